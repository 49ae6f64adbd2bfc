//! The Agent Approval Protocol's operations, on top of the same gate and asks as every other door.

mod instances;
mod requests;
mod settle;

use std::sync::Arc;

use super::Result;
use crate::domain::aap::{RETENTION, Submitted};
use crate::domain::audit::kept::HASH_PURPOSE;
use crate::domain::base::json::Json;
use crate::domain::base::keys::{Keyring, hmac};
use crate::service::agents::Agents;
use crate::service::base::agent_tx::AgentLocks;
use crate::service::base::shares::Shares;
use crate::service::call::Calls;
use crate::service::{Clock, Config};
use crate::store::{Store, Tx};

/// What an operation with an `Idempotency-Key` gave.
#[derive(Debug, Clone)]
pub enum Idempotent<T> {
    Made(T),
    /// The key had been used before.
    Replayed(T),
}

#[derive(Clone)]
pub struct Aap {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) shares: Arc<Shares>,
    pub(super) locks: Arc<AgentLocks>,
    pub(super) calls: Arc<Calls>,
    pub(super) agents: Arc<Agents>,
}

impl Aap {
    /// Drops the requests and keys that the protocol no longer needs kept.
    pub(super) async fn tidy_aap(&self) -> Result<()> {
        let time = self.clock.now() - RETENTION;
        while self.store.has_aap_before(time).await? {
            let delete = move |tx: Tx| async move { tx.delete_aap_before(time).await };
            self.store.write(delete).await?;
        }
        Ok(())
    }
}

/// What tells a replay from another request once the arguments have gone.
pub(super) fn digest_of(keys: &Keyring, submitted: &Submitted) -> String {
    let text = Json::of(submitted)
        .map(|it| it.canonical())
        .unwrap_or_default();
    hex::encode(hmac(&keys.current(HASH_PURPOSE), text.as_bytes()))
}
