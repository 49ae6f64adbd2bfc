//! Reading the past, and looking after what is kept of it.

mod backfill;
pub(super) mod chain;
pub(super) mod events;
mod follow;
mod masking;
pub(super) mod metrics;
pub(crate) mod record;
pub(super) mod restore;
pub(super) mod retention;
mod sealing;
pub(super) mod verdict;
pub(super) mod verify;

use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::service::base::agent_tx::AgentLocks;
use crate::service::{Clock, Config};
use crate::store::Store;

#[derive(Clone)]
pub struct Record {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) shutdown: CancellationToken,
    pub(super) stream_turns: Arc<Semaphore>,
    pub(super) locks: Arc<AgentLocks>,
}
