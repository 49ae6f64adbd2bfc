//! An agent's call, from its arrival to its reply. `submit` is the place to start reading.

pub(super) mod decide;
mod desk;

mod idempotency;

pub(super) mod rating;
pub(super) mod snapshot;
pub(super) mod submission;
pub(super) mod submit;
pub(super) mod wait;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::outbound::rater::Rater;
use crate::service::asks::Asks;
use crate::service::base::agent_tx::AgentLocks;
use crate::service::base::policy_cache::PolicyCache;
use crate::service::base::shares::Shares;
use crate::service::connections::Connections;
use crate::service::policy::Policies;
use crate::service::receipts::Receipts;
use crate::service::{Clock, Config};
use crate::store::Store;

#[derive(Clone)]
pub struct Calls {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) shutdown: CancellationToken,
    pub(super) tasks: TaskTracker,
    pub(super) compiled: Arc<PolicyCache>,
    pub(super) shares: Arc<Shares>,
    pub(super) rater: Option<Arc<Rater>>,
    pub(super) locks: Arc<AgentLocks>,
    pub(super) policies: Arc<Policies>,
    pub(super) connections: Arc<Connections>,
    pub(super) asks: Arc<Asks>,
    pub(super) receipts: Arc<Receipts>,
}
