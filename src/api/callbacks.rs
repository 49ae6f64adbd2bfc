//! An agent's callback, and picking up the answer that it tells of.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::{AgentId, AskId, DeliveryId};
use crate::http::extract::{Body, IdempotencyKey, OptionalBody, Path};
use crate::service::{Error, Result, Service};
use crate::wire::{CallbackView, NewCallback, PickupRequest, Reply};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(set_callback, get_callback, remove_callback))
        .routes(routes!(resend_callback))
        .routes(routes!(pick_up))
}

/// Set where the agent is sent a `CallbackMessage` when an ask is answered, expires or is closed.
#[utoipa::path(put, path = "/v1/agents/{id}/callback", tag = "callbacks", params(("id" = AgentId, Path)), request_body = NewCallback,
    responses((status = 200, description = "The callback, with a new secret", body = CallbackView)))]
async fn set_callback(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
    Body(new): Body<NewCallback>,
) -> Result<Json<CallbackView>> {
    Ok(Json(
        service.callbacks.set_callback(&person, id, new).await?,
    ))
}

/// The agent's callback, with its latest deliveries.
#[utoipa::path(get, path = "/v1/agents/{id}/callback", tag = "callbacks", params(("id" = AgentId, Path)),
    responses((status = 200, description = "The callback", body = CallbackView)))]
async fn get_callback(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
) -> Result<Json<CallbackView>> {
    let callback = service.callbacks.callback(&person, id).await?;
    callback.map(Json).ok_or(Error::NotFound("callback"))
}

/// Remove the agent's callback, and all that it had still to send.
#[utoipa::path(delete, path = "/v1/agents/{id}/callback", tag = "callbacks", params(("id" = AgentId, Path)),
    responses((status = 204, description = "It has none now")))]
async fn remove_callback(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
) -> Result<StatusCode> {
    service.callbacks.remove_callback(&person, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Send one of the callback's messages again.
#[utoipa::path(post, path = "/v1/agents/{id}/callback/deliveries/{delivery}/resend", tag = "callbacks",
    params(("id" = AgentId, Path), ("delivery" = DeliveryId, Path)),
    responses((status = 202, description = "It is queued")))]
async fn resend_callback(
    State(service): State<Service>,
    person: Person,
    Path((id, delivery)): Path<(AgentId, DeliveryId)>,
) -> Result<StatusCode> {
    service
        .callbacks
        .resend_callback(&person, id, delivery)
        .await?;
    Ok(StatusCode::ACCEPTED)
}

/// Pick an answer up, as sending the ask's call again with `ask_id` would. Takes the agent's key.
#[utoipa::path(post, path = "/v1/asks/{id}/pickup", tag = "asks", request_body = Option<PickupRequest>,
    params(("id" = AskId, Path),
        ("Idempotency-Key" = Option<String>, Header, description = "Fresh for each execution. Replays a lost final reply for ten minutes.")),
    responses((status = 200, description = "The decision, with the `tool` that it is for. Only `approved` is a go.", body = Reply)))]
async fn pick_up(
    State(service): State<Service>,
    agent: Agent,
    Path(id): Path<AskId>,
    IdempotencyKey(key): IdempotencyKey,
    OptionalBody(request): OptionalBody<PickupRequest>,
) -> Result<Json<Reply>> {
    Ok(Json(
        service.pickups.pick_up(&agent, id, request, key).await?,
    ))
}
