//! Tools that an agent has published against a connection, which askfirst runs for it.

mod acquired;
mod run;
mod send;
mod versions;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::outbound::egress::EgressClient;
use crate::service::asks::Asks;
use crate::service::base::agent_tx::AgentLocks;
use crate::service::base::policy_cache::PolicyCache;
use crate::service::base::shares::Shares;
use crate::service::call::Calls;
use crate::service::connections::Connections;
use crate::service::{Clock, Config};
use crate::store::Store;

#[derive(Clone)]
pub struct Toolbox {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) shutdown: CancellationToken,
    pub(super) tasks: TaskTracker,
    pub(super) compiled: Arc<PolicyCache>,
    pub(super) shares: Arc<Shares>,
    pub(super) egress: Arc<EgressClient>,
    pub(super) locks: Arc<AgentLocks>,
    pub(super) connections: Arc<Connections>,
    pub(super) asks: Arc<Asks>,
    pub(super) calls: Arc<Calls>,
}
