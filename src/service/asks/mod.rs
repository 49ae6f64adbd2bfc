//! Showing asks, and answering them.

pub(super) mod answer;
pub(super) mod counting;
mod expiry;
pub(super) mod for_user;
mod hold;
pub(super) mod inbox;
mod lock;
mod remind;
pub(super) mod show;
mod status;
pub(super) mod undo;
pub(super) mod votes;
mod with_passkey;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::service::base::agent_tx::AgentLocks;
use crate::service::base::policy_cache::PolicyCache;
use crate::service::base::shares::Shares;
use crate::service::connections::Connections;
use crate::service::passkeys::Passkeys;
use crate::service::policy::Policies;
use crate::service::{Clock, Config};
use crate::store::Store;

#[derive(Clone)]
pub struct Asks {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) shutdown: CancellationToken,
    pub(super) compiled: Arc<PolicyCache>,
    pub(super) shares: Arc<Shares>,
    pub(super) locks: Arc<AgentLocks>,
    pub(super) policies: Arc<Policies>,
    pub(super) connections: Arc<Connections>,
    pub(super) passkeys: Arc<Passkeys>,
}
