//! The routes that a provisioner calls.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;

use super::{RequiredKey, created};
use crate::domain::accounts::person::Person;
use crate::domain::base::id::AgentId;
use crate::http::extract::{Body, Path};
use crate::service::{Result, Service};
use crate::wire::aap::{ErrorReply, Instance, InstanceFields, Provisioned};

/// Make an agent, as an instance. Takes a personal token.
#[utoipa::path(post, path = "/aap/v1/instances", tag = "aap", operation_id = "aap_create_instance", request_body = InstanceFields,
    params(("Idempotency-Key" = String, Header)),
    responses((status = 201, description = "The instance, with its key", body = Provisioned),
        (status = 200, description = "The instance that this key made before", body = Provisioned),
        (status = "default", description = "A refusal", body = ErrorReply)))]
pub(crate) async fn provision(
    State(service): State<Service>,
    person: Person,
    RequiredKey(key): RequiredKey,
    Body(fields): Body<InstanceFields>,
) -> Result<(StatusCode, Json<Provisioned>)> {
    Ok(created(service.aap.provision(&person, &key, fields).await?))
}

/// One instance.
#[utoipa::path(get, path = "/aap/v1/instances/{id}", tag = "aap", operation_id = "aap_get_instance",
    params(("id" = String, Path, format = "uuid")),
    responses((status = 200, description = "The instance", body = Instance),
        (status = "default", description = "A refusal", body = ErrorReply)))]
pub async fn read(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
) -> Result<Json<Instance>> {
    Ok(Json(service.aap.instance(&person, id).await?))
}

/// Rename an instance.
#[utoipa::path(patch, path = "/aap/v1/instances/{id}", tag = "aap", operation_id = "aap_change_instance", request_body = InstanceFields,
    params(("id" = String, Path, format = "uuid"), ("Idempotency-Key" = String, Header)),
    responses((status = 200, description = "The instance", body = Instance),
        (status = "default", description = "A refusal", body = ErrorReply)))]
pub async fn change(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
    RequiredKey(key): RequiredKey,
    Body(fields): Body<InstanceFields>,
) -> Result<Json<Instance>> {
    Ok(Json(
        service
            .aap
            .change_instance(&person, id, &key, fields)
            .await?,
    ))
}

/// Delete an instance, and cancel its pending requests.
#[utoipa::path(delete, path = "/aap/v1/instances/{id}", tag = "aap", operation_id = "aap_delete_instance",
    params(("id" = String, Path, format = "uuid")),
    responses((status = 204, description = "Deleted"),
        (status = "default", description = "A refusal", body = ErrorReply)))]
pub async fn delete(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
) -> Result<StatusCode> {
    service.aap.delete_instance(&person, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
