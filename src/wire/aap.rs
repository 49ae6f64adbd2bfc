//! The bodies of the Agent Approval Protocol. Its clients refuse a null or an unknown field.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use crate::domain::aap::{Decision, Report, Request, RequestState, RunStatus, Status, Submitted};
use crate::domain::base::id::AgentId;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::Timestamp;

#[derive(Debug, Serialize, utoipa::ToSchema)]
#[schema(as = AapRequest)]
pub struct RequestView {
    id: String,
    #[serde(flatten)]
    submitted: AapRequestFields,
    #[schema(inline)]
    status: Status,
    created_at: Timestamp,
    deadline_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<Decision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    consumption: Option<ConsumptionView>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
#[schema(as = AapConsumption)]
struct ConsumptionView {
    consumed_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Report>,
}

/// The fields of a request as they came, beside others.
#[derive(Debug, Serialize)]
#[serde(transparent)]
struct AapRequestFields(Submitted);

impl utoipa::PartialSchema for AapRequestFields {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        super::beside_others(Submitted::schema())
    }
}

impl utoipa::ToSchema for AapRequestFields {}

impl From<Request> for RequestView {
    fn from(request: Request) -> Self {
        let status = request.state.status();
        let (decision, consumption) = match request.state {
            RequestState::Pending(_) => (None, None),
            RequestState::Refused(decision) => (Some(decision), None),
            RequestState::Approved {
                decision,
                consumption,
                ..
            } => (Some(decision), consumption),
        };
        Self {
            id: request.id.0.hyphenated().to_string(),
            submitted: AapRequestFields(request.submitted),
            status,
            created_at: request.created_at,
            deadline_at: request.deadline_at,
            decision,
            consumption: consumption.map(|it| ConsumptionView {
                consumed_at: it.consumed_at,
                outcome: it.outcome,
            }),
        }
    }
}

#[derive(Debug, Deserialize, utoipa::ToSchema)]
#[schema(as = AapNewOutcome)]
#[serde(deny_unknown_fields)]
pub struct NewReport {
    pub status: RunStatus,
    pub note: Option<String>,
}

/// What a new instance is given, or what is changed in one.
#[derive(Debug, Deserialize, utoipa::ToSchema)]
#[schema(as = AapInstanceFields)]
#[serde(deny_unknown_fields)]
pub struct InstanceFields {
    pub instance_name: Option<String>,
    /// Only null is accepted, which asks for no delivery.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Object>)]
    pub delivery: Option<Option<IgnoredAny>>,
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
#[schema(as = AapInstance)]
pub struct Instance {
    id: String,
    name: String,
}

impl Instance {
    pub fn new(agent: AgentId, name: String) -> Self {
        let id = agent.0.hyphenated().to_string();
        Self { id, name }
    }
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
#[schema(as = AapProvisioned)]
pub struct Provisioned {
    pub instance: Instance,
    pub credential: Credential,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
#[schema(as = AapCredential)]
pub struct Credential {
    pub token: Secret,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
#[schema(as = AapErrorReply)]
pub struct ErrorReply {
    pub error: ErrorFields,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
#[schema(as = AapError)]
pub struct ErrorFields {
    pub r#type: &'static str,
    pub code: String,
    pub message: String,
    /// Names the HTTP exchange, as `X-Request-ID` does.
    pub request_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub param: Option<String>,
}
