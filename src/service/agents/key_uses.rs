//! When each key was last used. A request only notes it in memory, at most once a minute for a key.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use parking_lot::{Mutex, MutexGuard};

use super::Agents;
use crate::domain::base::id::KeyId;
use crate::domain::base::time::{MINUTE, Timestamp};
use crate::service::Result;
use crate::store::Tx;

const SAVED_EVERY: Duration = Duration::from_secs(5);
/// Each key is saved by itself, so that this never holds one row while it waits for another.
const SAVED_AT_ONCE: usize = 2;

/// The uses that are still to be saved.
#[derive(Default)]
pub(in crate::service) struct KeyUses(Mutex<HashMap<KeyId, Timestamp>>);

impl KeyUses {
    pub fn note(&self, key: KeyId, saved: Option<Timestamp>, now: Timestamp) {
        if saved.is_none_or(|at| now.since(at) >= MINUTE) {
            self.unsaved().insert(key, now);
        }
    }

    pub(crate) fn unsaved(&self) -> MutexGuard<'_, HashMap<KeyId, Timestamp>> {
        self.0.lock()
    }
}

impl Agents {
    /// It never returns.
    pub(in crate::service) async fn keep_saving_key_uses(&self) {
        loop {
            tokio::time::sleep(SAVED_EVERY).await;
            let uses = self.key_uses.unsaved().clone();
            let save = |(key, at)| {
                let this = self.clone();
                async move {
                    if let Err(error) = this.save_key_use(key, at).await {
                        tracing::debug!(%error, "a key's last use is not saved yet");
                    }
                }
            };
            stream::iter(uses)
                .for_each_concurrent(SAVED_AT_ONCE, save)
                .await;
        }
    }

    async fn save_key_use(&self, key: KeyId, at: Timestamp) -> Result<()> {
        self.store.check_room().await?;
        let save = move |tx: Tx| async move {
            tx.hold_briefly().await?;
            tx.set_key_used(key, at).await
        };
        self.store.write(save).await?;
        self.key_uses.unsaved().remove(&key);
        Ok(())
    }
}
