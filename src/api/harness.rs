//! What a harness's hook needs besides asking. These routes take an agent's key.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::agent::Agent;
use crate::http::extract::Body;
use crate::service::{Error, Result, Service};
use crate::wire::{AgentRules, AgentStatus, DeskAnswer, DeskAnswerRecord};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(get_own_rules))
        .routes(routes!(get_own_status))
        .routes(routes!(record_desk_answer))
}

/// Whose agent this key is for, and which of its asks are waiting.
#[utoipa::path(get, path = "/v1/agent/status", tag = "agents",
    responses((status = 200, description = "The agent", body = AgentStatus)))]
async fn get_own_status(State(service): State<Service>, agent: Agent) -> Result<Json<AgentStatus>> {
    service.asks.status_of(agent).await.map(Json)
}

/// The entries that could stop one of this agent's calls, so that its hook knows which reads to send.
#[utoipa::path(
    get, path = "/v1/agent/rules", tag = "rules",
    params(("If-None-Match" = Option<String>, Header, description = "The `ETag` of an earlier reply.")),
    responses((status = 200, description = "The entries", body = AgentRules), (status = 304, description = "They have not changed"))
)]
async fn get_own_rules(
    State(service): State<Service>,
    agent: Agent,
    headers: HeaderMap,
) -> Result<Response> {
    let rules = service.policies.own_rules(&agent).await?;
    let json = serde_json::to_string(&rules).map_err(|error| Error::Internal(error.into()))?;
    let tag = AgentRules::etag(&json);
    let known = headers.get(IF_NONE_MATCH).and_then(|it| it.to_str().ok());
    let is_known = known.is_some_and(|tags| tags.contains(&tag));
    let headers = [(ETAG, tag), (CACHE_CONTROL, "private, no-cache".to_owned())];
    Ok(match is_known {
        true => (StatusCode::NOT_MODIFIED, headers).into_response(),
        false => (headers, [(CONTENT_TYPE, "application/json")], json).into_response(),
    })
}

/// Record the answer that a harness's own prompt got, and close that prompt's ask. It lets nothing go.
#[utoipa::path(post, path = "/v1/agent/desk-answers", tag = "asks", request_body = DeskAnswer,
    responses((status = 200, description = "It is on the record", body = DeskAnswerRecord)))]
async fn record_desk_answer(
    State(service): State<Service>,
    agent: Agent,
    Body(answer): Body<Box<DeskAnswer>>,
) -> Result<Json<DeskAnswerRecord>> {
    let call = answer.call.into_call(&service.config.limits);
    let (call, _) = call.map_err(|fault| fault.inside("call"))?;
    let decision_id = service
        .calls
        .answered_at_the_desk(&agent, call, answer.decision)
        .await?;
    Ok(Json(DeskAnswerRecord { decision_id }))
}
