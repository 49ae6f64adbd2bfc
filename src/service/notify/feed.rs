//! Feeds the delivery queue from the events log, which gives each channel that has news a job.
//!
//! Making an ask writes only its event, so no channel can slow it. Nothing here writes unless
//! there is something to send.

use std::time::Duration;

use super::Notices;
use crate::service::Result;
use crate::store::Tx;

/// The most events that one transaction queues the news of.
const BATCH: i64 = 1000;

/// How far behind notifications are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OutboxLag {
    /// Notifications of open asks that are still to be sent.
    pub waiting: u32,
    /// The age of the oldest of those asks; zero if there is none.
    pub oldest: Duration,
}

impl Notices {
    pub async fn outbox_lag(&self) -> Result<OutboxLag> {
        let (waiting, since) = self.store.outbox_backlog().await?;
        let oldest = since.map_or(Duration::ZERO, |since| self.clock.now().since(since));
        Ok(OutboxLag { waiting, oldest })
    }

    /// `read` is the last event that this replica has looked at. The stored cursor moves only when
    /// something is queued.
    pub(in crate::service) async fn feed_queue(&self, read: &mut i64) -> Result<()> {
        // In this order, a channel that was made before any of these events is sure to be seen.
        let head = self.store.end_of_log().await?;
        let Some(cursor) = self.store.outbox_cursor().await? else {
            return Ok(());
        };
        *read = cursor.max(*read);
        while *read < head {
            let through = head.min(*read + BATCH);
            let events = *read + 1..=through;
            if self.store.has_news(&events).await?
                || !self.chats.is_empty() && self.store.touches_chat_messages(&events).await?
            {
                let queue = move |tx: Tx| async move {
                    tx.queue_news(&events).await?;
                    tx.touch_chat_messages(&events).await
                };
                self.store.write(queue).await?;
            }
            *read = through;
        }
        Ok(())
    }
}
