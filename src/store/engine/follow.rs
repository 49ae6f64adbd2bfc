//! Wakes this process's waiters for what other processes commit, by reading the events log.

use tokio::sync::Notify;

use super::wakeups::{SLOW_SWEEP, Wakeups};
use crate::store::{Db, Result};

impl Wakeups {
    /// Reads the log when poked, and now and then besides, and wakes whoever it concerns.
    pub(in crate::store) async fn follow(&self, db: &Db, poke: &Notify) {
        let mut seen = None;
        loop {
            match self.catch_up(db, seen).await {
                Ok(head) => seen = Some(head),
                Err(error) => tracing::debug!(%error, "cannot follow the events log"),
            }
            let _ = tokio::time::timeout(SLOW_SWEEP, poke.notified()).await;
        }
    }

    async fn catch_up(&self, db: &Db, seen: Option<i64>) -> Result<i64> {
        let head = db.end_of_log().await?;
        let waited_on = || self.asks.lock().keys().copied().collect::<Vec<_>>();
        let changed = match seen {
            Some(seen) if seen == head => return Ok(head),
            _ if self.asks.lock().is_empty() => Vec::new(),
            Some(seen) if seen < head => db.asks_changed(seen, head).await?,
            _ => waited_on(),
        };
        self.asks_changed(changed.into_iter());
        self.agents
            .lock()
            .retain(|_, waiters| waiters.receiver_count() > 0);
        let changed = match seen {
            _ if self.agents.lock().is_empty() => Vec::new(),
            Some(seen) if seen < head => db.settings_changed(seen, head).await?,
            _ => vec![None],
        };
        self.settings_changed(changed.into_iter());
        self.log_grew();
        Ok(head)
    }
}
