//! Rules, standing answers and halts, and what changing them does to asks.

pub(super) mod approvals;
pub(super) mod budget_use;
pub(super) mod entry_matcher;
pub(super) mod forecast;
pub(super) mod outlook;
mod own_rules;
mod passkey_rules;
mod quorums;
mod replay;
mod restore;
pub(super) mod rules;
mod samples;
pub(super) mod screening;
pub(super) mod take_back;

use std::sync::Arc;

use crate::service::base::agent_tx::AgentLocks;
use crate::service::base::policy_cache::PolicyCache;
use crate::service::base::shares::Shares;
use crate::service::passkeys::Passkeys;
use crate::service::{Clock, Config};
use crate::store::Store;

#[derive(Clone)]
pub struct Policies {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) compiled: Arc<PolicyCache>,
    pub(super) shares: Arc<Shares>,
    pub(super) locks: Arc<AgentLocks>,
    pub(super) passkeys: Arc<Passkeys>,
}
