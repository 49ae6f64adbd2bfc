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

/// One replica's place in the log.
#[derive(Default)]
pub(in crate::service) struct Feed {
    /// The last event looked at. The stored cursor moves only when something is queued.
    read: i64,
}

impl Notices {
    pub async fn outbox_lag(&self) -> Result<OutboxLag> {
        let (waiting, since) = self.store.outbox_backlog().await?;
        let oldest = since.map_or(Duration::ZERO, |since| self.clock.now().since(since));
        Ok(OutboxLag { waiting, oldest })
    }
}

impl Feed {
    pub(crate) async fn catch_up(&mut self, notices: &Notices) -> Result<()> {
        // In this order, a channel that was made before any of these events is sure to be seen.
        let head = notices.store.end_of_log().await?;
        let Some(cursor) = notices.store.outbox_cursor().await? else {
            return Ok(());
        };
        self.read = self.read.max(cursor);
        while self.read < head {
            let through = head.min(self.read + BATCH);
            let events = self.read + 1..=through;
            if notices.store.has_news(&events).await?
                || !notices.chats.is_empty() && notices.store.touches_chat_messages(&events).await?
            {
                let queue = move |tx: Tx| async move {
                    tx.queue_news(&events).await?;
                    tx.touch_chat_messages(&events).await
                };
                notices.store.write(queue).await?;
            }
            self.read = through;
        }
        Ok(())
    }
}
