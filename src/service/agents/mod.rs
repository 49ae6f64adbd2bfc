//! Agents, their keys, and the admins' switches over all of them.

mod bearer;
mod bypass;
mod forget;
mod held_back;
pub(super) mod key_uses;
pub(super) mod keys;
mod list;
mod manage;
mod pause;

use std::sync::Arc;

use crate::service::Clock;
use crate::service::agents::key_uses::KeyUses;
use crate::service::base::agent_tx::AgentLocks;
use crate::service::base::policy_cache::PolicyCache;
use crate::service::base::shares::Shares;
use crate::store::Store;

#[derive(Clone)]
pub struct Agents {
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) compiled: Arc<PolicyCache>,
    pub(super) key_uses: Arc<KeyUses>,
    pub(super) shares: Arc<Shares>,
    pub(super) locks: Arc<AgentLocks>,
}
