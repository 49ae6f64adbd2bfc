//! The routes that an instance calls.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::Deserialize;

use super::{RequiredKey, created};
use crate::domain::aap::{self, Submitted};
use crate::domain::accounts::agent::Agent;
use crate::domain::base::id::RequestId;
use crate::http::body_budget::Ticket;
use crate::http::extract::{Body, Path, Query};
use crate::service::{Result, Service};
use crate::wire::aap::{ErrorReply, NewReport, RequestView};

#[derive(Deserialize)]
pub struct Watch {
    wait: Option<String>,
}

/// Ask about a call. Takes an agent's key.
#[utoipa::path(post, path = "/aap/v1/requests", tag = "aap", operation_id = "aap_create_request", request_body = Submitted,
    params(("Idempotency-Key" = String, Header)),
    responses((status = 201, description = "The new request", body = RequestView),
        (status = 200, description = "The request that this key made before", body = RequestView),
        (status = "default", description = "A refusal", body = ErrorReply)))]
pub async fn create(
    State(service): State<Service>,
    agent: Agent,
    RequiredKey(key): RequiredKey,
    Body(submitted): Body<Submitted>,
) -> Result<(StatusCode, Json<RequestView>)> {
    Ok(created(
        service.aap.create_request(&agent, &key, submitted).await?,
    ))
}

/// Read a request. `approved` is no go until it is consumed.
#[utoipa::path(get, path = "/aap/v1/requests/{id}", tag = "aap", operation_id = "aap_get_request",
    params(("id" = String, Path, format = "uuid"), ("wait" = Option<String>, Query, description = "How long to hold a pending request, such as `30s`, which is the most.")),
    responses((status = 200, description = "The request", body = RequestView),
        (status = "default", description = "A refusal", body = ErrorReply)))]
pub async fn watch(
    State(service): State<Service>,
    agent: Agent,
    Path(id): Path<RequestId>,
    Query(Watch { wait }): Query<Watch>,
    ticket: Option<Extension<Ticket>>,
) -> Result<Json<RequestView>> {
    let wait = wait.map(|it| aap::duration("wait", &it)).transpose()?;
    if let Some(ticket) = ticket.filter(|_| wait.is_some()) {
        ticket.end_turn();
    }
    let request = service
        .aap
        .watch_request(&agent, id, wait.unwrap_or_default())
        .await?;
    Ok(Json(request.into()))
}

/// Cancel a pending request.
#[utoipa::path(delete, path = "/aap/v1/requests/{id}", tag = "aap", operation_id = "aap_cancel_request",
    params(("id" = String, Path, format = "uuid")),
    responses((status = 200, description = "The cancelled request", body = RequestView),
        (status = "default", description = "A refusal", body = ErrorReply)))]
pub async fn cancel(
    State(service): State<Service>,
    agent: Agent,
    Path(id): Path<RequestId>,
) -> Result<Json<RequestView>> {
    Ok(Json(service.aap.cancel_request(&agent, id).await?.into()))
}

/// Use an approval, once. This is the go.
#[utoipa::path(post, path = "/aap/v1/requests/{id}/consume", tag = "aap", operation_id = "aap_consume_request",
    params(("id" = String, Path, format = "uuid"), ("Idempotency-Key" = String, Header)),
    responses((status = 200, description = "The consumed request", body = RequestView),
        (status = "default", description = "A refusal", body = ErrorReply)))]
pub async fn consume(
    State(service): State<Service>,
    agent: Agent,
    Path(id): Path<RequestId>,
    RequiredKey(key): RequiredKey,
) -> Result<Json<RequestView>> {
    Ok(Json(
        service.aap.consume_request(&agent, id, &key).await?.into(),
    ))
}

/// Say how a consumed call went.
#[utoipa::path(post, path = "/aap/v1/requests/{id}/outcome", tag = "aap", operation_id = "aap_report_outcome", request_body = NewReport,
    params(("id" = String, Path, format = "uuid")),
    responses((status = 200, description = "The request, with its outcome", body = RequestView),
        (status = "default", description = "A refusal", body = ErrorReply)))]
pub async fn report(
    State(service): State<Service>,
    agent: Agent,
    Path(id): Path<RequestId>,
    Body(report): Body<NewReport>,
) -> Result<Json<RequestView>> {
    Ok(Json(
        service.aap.report_outcome(&agent, id, report).await?.into(),
    ))
}
