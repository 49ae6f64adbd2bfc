//! Connections to vendors, and dry runs against them.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::ConnectionId;
use crate::domain::connections::toolbox::RequestTemplate;
use crate::http::extract::{Body, Path, Query};
use crate::service::{Caller, Result, Service};
use crate::wire::{
    ConnectionChanges, ConnectionList, ConnectionView, CredentialInput, DryRunReply, NewConnection,
};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(list_connections, add_connection))
        .routes(routes!(change_connection, revoke_connection))
        .routes(routes!(renew_credential))
        .routes(routes!(dry_run))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    /// For an admin: the email address of its owner. One's own, if absent.
    pub owner: Option<String>,
}

async fn find(
    service: &Service,
    person: &Person,
    whose: Whose,
    vendor: &str,
) -> Result<ConnectionId> {
    let owner = service
        .connections
        .owner_named(person, whose.owner.as_deref())
        .await?;
    Ok(service
        .connections
        .connection_to(person, owner, vendor)
        .await?
        .id)
}

/// The connections of an agent's owner, a member's own, or for an admin everyone's.
#[utoipa::path(get, path = "/v1/connections", tag = "connections",
    responses((status = 200, description = "By vendor", body = ConnectionList)))]
async fn list_connections(
    State(service): State<Service>,
    caller: Caller,
) -> Result<Json<ConnectionList>> {
    Ok(Json(ConnectionList {
        connections: service.connections.connections(&caller).await?,
    }))
}

/// Connect a vendor without an agent. Takes a personal token; the scheme `oauth2` needs the console.
#[utoipa::path(post, path = "/v1/connections", tag = "connections", request_body = NewConnection,
    responses((status = 201, description = "The connection", body = ConnectionView)))]
async fn add_connection(
    State(service): State<Service>,
    person: Person,
    Body(new): Body<NewConnection>,
) -> Result<(StatusCode, Json<ConnectionView>)> {
    let (spec, credential) = new.into_parts()?;
    let connection = service
        .connections
        .add_connection(&person, spec, credential)
        .await?;
    Ok((StatusCode::CREATED, Json(connection.into())))
}

/// Replace a connection's credential. Its approvals stay. Takes a personal token.
#[utoipa::path(put, path = "/v1/connections/{vendor}/credential", tag = "connections",
    params(("vendor" = String, Path), Whose), request_body = CredentialInput,
    responses((status = 200, description = "The connection", body = ConnectionView)))]
async fn renew_credential(
    State(service): State<Service>,
    person: Person,
    Path(vendor): Path<String>,
    Query(whose): Query<Whose>,
    Body(credential): Body<CredentialInput>,
) -> Result<Json<ConnectionView>> {
    let id = find(&service, &person, whose, &vendor).await?;
    Ok(Json(
        service
            .connections
            .renew_credential(&person, id, credential)
            .await?
            .into(),
    ))
}

/// Change what askfirst assumes of a vendor. What is absent stays as it is. Takes a personal token.
#[utoipa::path(patch, path = "/v1/connections/{vendor}", tag = "connections",
    params(("vendor" = String, Path), Whose), request_body = ConnectionChanges,
    responses((status = 200, description = "The connection", body = ConnectionView)))]
async fn change_connection(
    State(service): State<Service>,
    person: Person,
    Path(vendor): Path<String>,
    Query(whose): Query<Whose>,
    Body(changes): Body<ConnectionChanges>,
) -> Result<Json<ConnectionView>> {
    let id = find(&service, &person, whose, &vendor).await?;
    Ok(Json(
        service
            .connections
            .change_connection(&person, id, changes)
            .await?
            .into(),
    ))
}

/// Revoke a connection: its credential and every yes for it go, and its asks close.
#[utoipa::path(delete, path = "/v1/connections/{vendor}", tag = "connections",
    params(("vendor" = String, Path), Whose), responses((status = 204, description = "Revoked")))]
async fn revoke_connection(
    State(service): State<Service>,
    person: Person,
    Path(vendor): Path<String>,
    Query(whose): Query<Whose>,
) -> Result<StatusCode> {
    let id = find(&service, &person, whose, &vendor).await?;
    service
        .connections
        .revoke(&person, id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Try a request. A GET or a HEAD that only reads is sent; any other is described. Needs the acquire approval.
#[utoipa::path(post, path = "/v1/connections/{vendor}/dry-run", tag = "connections",
    params(("vendor" = String, Path)), request_body = RequestTemplate,
    responses((status = 200, description = "The request, and what came of it", body = DryRunReply)))]
async fn dry_run(
    State(service): State<Service>,
    agent: Agent,
    Path(vendor): Path<String>,
    Body(request): Body<RequestTemplate>,
) -> Result<Json<DryRunReply>> {
    Ok(Json(
        service.toolbox.dry_run(&agent, &vendor, request).await?,
    ))
}
