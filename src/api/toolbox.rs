//! Publishing and running the toolbox's tools.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::connections::Whose;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::connections::toolbox::Definition;
use crate::http::extract::{Body, IdempotencyKey, Path, Query};
use crate::service::{Caller, Result, Service};
use crate::wire::{Reply, RunRequest, ToolList, ToolView};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(list_tools))
        .routes(routes!(publish_tool, remove_tool))
        .routes(routes!(run_tool))
}

/// The tools that an agent may ask to run, a member's own, or for an admin everyone's.
#[utoipa::path(get, path = "/v1/tools", tag = "toolbox",
    responses((status = 200, description = "By name", body = ToolList)))]
async fn list_tools(State(service): State<Service>, caller: Caller) -> Result<Json<ToolList>> {
    let tools = service.connections.tools(&caller).await?.into_iter();
    let tools = tools.map(|(tool, connection)| ToolView::new(tool, connection.as_ref()));
    Ok(Json(ToolList {
        tools: tools.collect(),
    }))
}

/// Publish a tool. A changed definition is a new version. Needs the acquire approval.
#[utoipa::path(put, path = "/v1/tools/{name}", tag = "toolbox",
    params(("name" = String, Path, description = "`vendor__name`")), request_body = Definition,
    responses((status = 200, description = "The tool", body = ToolView)))]
async fn publish_tool(
    State(service): State<Service>,
    agent: Agent,
    Path(name): Path<String>,
    Body(definition): Body<Definition>,
) -> Result<Json<ToolView>> {
    let (tool, connection) = service.toolbox.publish(&agent, &name, definition).await?;
    Ok(Json(ToolView::new(tool, Some(&connection))))
}

/// Remove a tool, with its approvals and its asks. Takes a personal token.
#[utoipa::path(delete, path = "/v1/tools/{name}", tag = "toolbox",
    params(("name" = String, Path), Whose), responses((status = 204, description = "Removed")))]
async fn remove_tool(
    State(service): State<Service>,
    person: Person,
    Path(name): Path<String>,
    Query(whose): Query<Whose>,
) -> Result<StatusCode> {
    let owner = service
        .connections
        .owner_named(&person, whose.owner.as_deref())
        .await?;
    service
        .connections
        .remove_tool(&person, owner, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Ask to run a tool. On a yes, askfirst sends its request with the credential.
#[utoipa::path(post, path = "/v1/tools/{name}/run", tag = "toolbox", request_body = RunRequest,
    params(("name" = String, Path),
        ("Idempotency-Key" = Option<String>, Header, description = "Fresh for each execution. A replay gives the first result, and sends nothing.")),
    responses((status = 200, description = "The decision, with `result` if it is `approved`", body = Reply)))]
async fn run_tool(
    State(service): State<Service>,
    agent: Agent,
    Path(name): Path<String>,
    IdempotencyKey(key): IdempotencyKey,
    Body(request): Body<RunRequest>,
) -> Result<Json<Reply>> {
    Ok(Json(
        service
            .toolbox
            .run_tool(&agent, &name, request, key)
            .await?,
    ))
}
