//! An agent's callback, the messages that it gets, and picking an answer up by its ask's id.

use serde::{Deserialize, Serialize};

use crate::domain::asks::ask::State;
use crate::domain::base::id::{AskId, DeliveryId};
use crate::domain::base::json::Json;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::Timestamp;
use crate::domain::call::Call;
use crate::domain::notify::callback::CallbackDelivery;
pub use crate::domain::notify::callback::{CallbackType, DeliveryStatus};
use crate::domain::notify::delivery::Delivery;

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCallback {
    /// Where the agent's receiver listens.
    pub url: Secret,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct CallbackView {
    /// The URL, without its user name, password and query.
    pub url: String,
    pub created_at: Timestamp,
    /// What its messages are signed with. Shown once, when it is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<Secret>,
    /// The latest 20, and the latest 20 that have failed to arrive, newest first.
    pub deliveries: Vec<DeliveryView>,
    /// How many of the messages that are still kept have failed to arrive.
    pub undelivered: u32,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct DeliveryView {
    /// Its `webhook-id` is this, after `msg_`.
    pub id: DeliveryId,
    #[serde(rename = "type")]
    pub kind: CallbackType,
    pub ask_id: AskId,
    /// Finishes "*agent* asked to …".
    pub summary: String,
    pub status: DeliveryStatus,
    pub created_at: Timestamp,
    pub attempts: u32,
    pub last_attempt_at: Option<Timestamp>,
    /// Why the latest attempt failed; null if it did not.
    pub last_error: Option<String>,
    /// Null unless it is pending.
    pub next_attempt_at: Option<Timestamp>,
}

impl DeliveryView {
    pub(crate) fn new(queued: Delivery, now: Timestamp) -> anyhow::Result<Self> {
        let callback = CallbackDelivery::from_queued(&queued)?;
        Ok(Self {
            status: match (queued.due_at, &queued.error) {
                (Some(_), _) => DeliveryStatus::Pending,
                (None, None) => DeliveryStatus::Delivered,
                (None, Some(_)) => DeliveryStatus::Failed,
            },
            id: callback.id,
            kind: callback.kind,
            ask_id: callback.ask,
            summary: callback.summary,
            created_at: callback.created_at,
            attempts: queued.attempts,
            last_attempt_at: queued.attempted_at,
            last_error: queued.error,
            next_attempt_at: queued.due_at.map(|due| due.max(now)),
        })
    }
}

/// The body of a callback, signed as a Standard Webhook. It holds no answer, and is never a go.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct CallbackMessage {
    #[serde(rename = "type")]
    pub kind: CallbackType,
    /// When it happened.
    pub timestamp: Timestamp,
    pub data: CallbackData,
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct CallbackData {
    /// The ask to pick up.
    pub id: AskId,
    /// The state that the ask reached then. It may have moved on since.
    pub state: State,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    pub session: Option<String>,
    pub metadata: Option<Json>,
}

impl CallbackMessage {
    pub(crate) fn new(delivery: &CallbackDelivery, call: Call) -> Self {
        Self {
            kind: delivery.kind,
            timestamp: delivery.created_at,
            data: CallbackData {
                id: delivery.ask,
                state: delivery.kind.state(),
                reference: call.reference,
                user: call.user,
                session: call.session,
                metadata: call.metadata,
            },
        }
    }
}

optional_fields! {
    /// The whole body may be left out.
    #[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
    #[serde(deny_unknown_fields)]
    pub struct PickupRequest {
        /// Seconds to hold the request while the ask is open; none if absent.
        #[schema(minimum = 0, maximum = 300)]
        wait: f64,
        /// The tool that the caller would run. An ask about anything else is 409, and its answer stays.
        tool: String,
        /// The user that the caller would act for. Any other user's ask is 404, and its answer stays.
        #[serde(default, deserialize_with = "super::null_as_blank")]
        user: String,
    }
}
