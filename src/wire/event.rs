//! One event of `GET /v1/events`.

use serde::Serialize;

use crate::domain::audit::event::{Detail, EventType, Logged};
use crate::domain::audit::mask::mask_in_place;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::time::Timestamp;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct EventView {
    /// Send it back as `Last-Event-ID` to resume after this event.
    pub seq: i64,
    #[serde(rename = "type")]
    pub event_type: EventType,
    pub at: Timestamp,
    pub agent_id: Option<AgentId>,
    pub agent_name: Option<String>,
    pub ask_id: Option<AskId>,
    #[serde(flatten)]
    pub detail: Detail,
}

impl From<Logged> for EventView {
    fn from(logged: Logged) -> Self {
        let mut event = logged.event;
        // An earlier release knew fewer kinds of secret when it kept this.
        event.detail.command.iter_mut().for_each(mask_in_place);
        Self {
            seq: logged.seq,
            event_type: event.kind,
            at: event.at,
            agent_id: event.agent,
            agent_name: logged.agent_name,
            ask_id: event.ask,
            detail: event.detail,
        }
    }
}
