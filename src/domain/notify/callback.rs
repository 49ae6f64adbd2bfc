//! Where an agent hears that one of its asks was answered or has ended.

use std::time::Duration;

use anyhow::Context;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::delivery::{Delivery, DeliveryKind};
use crate::domain::asks::ask::{Ask, State};
use crate::domain::base::id::{AgentId, AskId, DeliveryId};
use crate::domain::base::time::{DAY, Timestamp};
use crate::domain::base::word::word_enum;
use crate::domain::connections::connection::vault::{Binding, Sealed};

/// How long a message is tried again.
pub(crate) const RETRIED_FOR: Duration = DAY;

word_enum! {
    pub enum CallbackType {
        Answered = "ask.answered",
        Expired = "ask.expired",
        Closed = "ask.closed",
    }
}

word_enum! {
    pub enum DeliveryStatus {
        /// It has not arrived yet, and will be tried.
        Pending = "pending",
        Delivered = "delivered",
        /// It did not arrive, and is no longer tried.
        Failed = "failed",
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Callback {
    pub agent: AgentId,
    /// What anyone may be shown of its URL.
    pub address: String,
    /// A webhook's [`Endpoint`](super::channel::Endpoint).
    pub endpoint: Sealed,
    pub created_at: Timestamp,
}

/// One message to a callback.
#[derive(Debug, Clone)]
pub(crate) struct CallbackDelivery {
    pub id: DeliveryId,
    pub agent: AgentId,
    pub ask: AskId,
    pub kind: CallbackType,
    pub summary: String,
    pub created_at: Timestamp,
}

impl CallbackType {
    /// The state that the ask had reached.
    pub(crate) fn state(self) -> State {
        match self {
            Self::Answered => State::Answered,
            Self::Expired => State::Expired,
            Self::Closed => State::Closed,
        }
    }
}

impl Callback {
    pub fn binding(&self) -> Binding {
        Binding::callback(self.agent)
    }
}

impl CallbackDelivery {
    /// The message for `ask` having reached its state, if that state has one.
    pub fn of(ask: &Ask, now: Timestamp) -> Option<Self> {
        let mut kinds = CallbackType::ALL.iter().copied();
        Some(Self {
            kind: kinds.find(|it| it.state() == ask.state.name())?,
            id: DeliveryId::generate(),
            agent: ask.agent,
            ask: ask.id,
            summary: ask.call.headline(),
            created_at: now,
        })
    }

    pub(crate) fn to_queued(&self) -> Delivery {
        let (content, at) = (
            json!({ "type": self.kind, "summary": self.summary }),
            self.created_at,
        );
        Delivery {
            ask: Some(self.ask),
            give_up_at: Some(at + RETRIED_FOR),
            ..Delivery::new(DeliveryKind::Callback, self.agent, self.id, content, at)
        }
    }

    pub(crate) fn from_queued(queued: &Delivery) -> anyhow::Result<Self> {
        Ok(Self {
            id: queued.id.parse()?,
            agent: queued.recipient.parse()?,
            ask: queued.ask.context("a callback has no ask")?,
            kind: CallbackType::deserialize(&queued.content["type"])?,
            summary: String::deserialize(&queued.content["summary"])?,
            created_at: queued.created_at,
        })
    }
}

/// `url` without the parts that usually hold a password or a token.
pub(crate) fn without_credentials(url: &Url) -> String {
    let query = if url.query().is_some() { "?…" } else { "" };
    format!(
        "{}{}{query}",
        url.origin().ascii_serialization(),
        url.path()
    )
}
