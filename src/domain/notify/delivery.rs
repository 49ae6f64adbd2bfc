//! One message in the queue that serves everything askfirst sends by itself.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use crate::domain::base::id::AskId;
use crate::domain::base::job::{Job, JobKind, backoff};
use crate::domain::base::time::{DAY, Timestamp};
use crate::domain::base::word::word_enum;

/// How long a delivery is kept after its `give_up_at`. A callback is listed, and can be sent again, until then.
pub(crate) const KEPT_FOR: Duration = DAY.saturating_mul(7);

word_enum! {
    pub enum DeliveryKind {
        /// Tells a channel of an open ask.
        Notice = "notice",
        /// Brings a message in chat up to date with its ask.
        ChatUpdate = "chat_update",
        /// Mails an invitation or a reset link.
        LinkMail = "link_mail",
        /// Tells an agent that its ask was answered or has ended.
        Callback = "callback",
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Delivery {
    /// A channel's id, an agent's id, or nothing for the mail server.
    pub recipient: String,
    /// Of a recipient's new deliveries, the one whose id sorts first is sent first.
    pub id: String,
    pub kind: DeliveryKind,
    pub ask: Option<AskId>,
    /// What else its kind needs.
    pub content: Value,
    pub created_at: Timestamp,
    /// When it is next sent; `None` while it is kept with nothing to send.
    pub due_at: Option<Timestamp>,
    /// Without it, it is tried for as long as there is something to say.
    pub give_up_at: Option<Timestamp>,
    pub attempts: u32,
    pub attempted_at: Option<Timestamp>,
    /// Why its latest attempt failed.
    pub error: Option<String>,
    /// How often its ask has changed.
    pub changes: i64,
}

impl Delivery {
    pub fn new(
        kind: DeliveryKind,
        recipient: impl fmt::Display,
        id: impl fmt::Display,
        content: Value,
        now: Timestamp,
    ) -> Self {
        Self {
            recipient: recipient.to_string(),
            id: id.to_string(),
            kind,
            ask: None,
            content,
            created_at: now,
            due_at: Some(now),
            give_up_at: None,
            attempts: 0,
            attempted_at: None,
            error: None,
            changes: 0,
        }
    }

    /// The job that sends all of its recipient's deliveries.
    pub(crate) fn job(&self) -> Job {
        let kind = match self.kind {
            DeliveryKind::Notice | DeliveryKind::ChatUpdate => JobKind::Notify,
            DeliveryKind::LinkMail => JobKind::Mail,
            DeliveryKind::Callback => JobKind::Callback,
        };
        Job::new(kind, &self.recipient)
    }

    /// When to try again after one more failure; `None` once its time is up.
    pub(crate) fn retry_at(
        &self,
        now: Timestamp,
        asked_rest: Option<Duration>,
    ) -> Option<Timestamp> {
        let next =
            now + backoff(self.attempts.saturating_add(1)).max(asked_rest.unwrap_or_default());
        match self.give_up_at {
            Some(end) => (now < end).then(|| end.min(next)),
            None => Some(next),
        }
    }
}
