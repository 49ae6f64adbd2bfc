//! Agents and their keys.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::search::SearchQuery;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::{AgentId, KeyId};
use crate::http::extract::{Body, Path, Query};
use crate::service::{Result, Service};
use crate::wire::{AgentChanges, AgentList, AgentView, IssuedKey, KeyList, NewAgent, NewKey};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(create_agent, list_agents))
        .routes(routes!(get_agent, change_agent, delete_agent))
        .routes(routes!(replace_key))
        .routes(routes!(add_key, list_keys))
        .routes(routes!(end_key))
}

/// Make an agent that the caller owns.
#[utoipa::path(post, path = "/v1/agents", tag = "agents", request_body = NewAgent,
    responses((status = 201, description = "The agent, with its key", body = AgentView)))]
async fn create_agent(
    State(service): State<Service>,
    person: Person,
    Body(new): Body<NewAgent>,
) -> Result<(StatusCode, Json<AgentView>)> {
    Ok((
        StatusCode::CREATED,
        Json(service.agents.create_agent(&person, new).await?),
    ))
}

/// The agents that the caller may answer.
#[utoipa::path(get, path = "/v1/agents", tag = "agents", params(SearchQuery),
    responses((status = 200, description = "Oldest first", body = AgentList)))]
async fn list_agents(
    State(service): State<Service>,
    person: Person,
    Query(query): Query<SearchQuery>,
) -> Result<Json<AgentList>> {
    Ok(Json(service.agents.list(&person, &query.search()?).await?))
}

/// One agent.
#[utoipa::path(get, path = "/v1/agents/{id}", tag = "agents", params(("id" = AgentId, Path)),
    responses((status = 200, description = "The agent", body = AgentView)))]
async fn get_agent(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
) -> Result<Json<AgentView>> {
    Ok(Json(
        service
            .agents
            .describe_agent(service.agents.agent(&person, id).await?)
            .await?,
    ))
}

/// Change an agent's settings or its owner, or suspend or resume it.
#[utoipa::path(patch, path = "/v1/agents/{id}", tag = "agents", params(("id" = AgentId, Path)), request_body = AgentChanges,
    responses((status = 200, description = "The agent", body = AgentView)))]
async fn change_agent(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
    Body(changes): Body<AgentChanges>,
) -> Result<Json<AgentView>> {
    Ok(Json(
        service.agents.change_agent(&person, id, changes).await?,
    ))
}

/// Delete an agent. Its asks close, and its history stays.
#[utoipa::path(delete, path = "/v1/agents/{id}", tag = "agents", params(("id" = AgentId, Path)), responses((status = 204, description = "Deleted")))]
async fn delete_agent(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
) -> Result<StatusCode> {
    service
        .agents
        .delete_agent(&person, id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// End all of an agent's keys at once, and make one.
#[utoipa::path(post, path = "/v1/agents/{id}/key", tag = "agents", params(("id" = AgentId, Path)),
    responses((status = 200, description = "The agent, with its new key", body = AgentView)))]
async fn replace_key(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
) -> Result<Json<AgentView>> {
    Ok(Json(service.agents.replace_key(&person, id).await?))
}

/// Make another key for an agent. Its other keys go on working.
#[utoipa::path(post, path = "/v1/agents/{id}/keys", tag = "agents", params(("id" = AgentId, Path)), request_body = NewKey,
    responses((status = 201, description = "The key, shown once", body = IssuedKey)))]
async fn add_key(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
    Body(new): Body<NewKey>,
) -> Result<(StatusCode, Json<IssuedKey>)> {
    let issued = service.agents.add_key(&person, id, new).await?;
    Ok((StatusCode::CREATED, Json(issued)))
}

/// An agent's keys: who made each, when it expires, and when it was last used.
#[utoipa::path(get, path = "/v1/agents/{id}/keys", tag = "agents", params(("id" = AgentId, Path)),
    responses((status = 200, description = "Oldest first", body = KeyList)))]
async fn list_keys(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AgentId>,
) -> Result<Json<KeyList>> {
    let keys = service.agents.keys(&person, id).await?;
    Ok(Json(KeyList { keys }))
}

/// End one of an agent's keys, and the requests that are being held for it.
#[utoipa::path(delete, path = "/v1/agents/{id}/keys/{key}", tag = "agents", params(("id" = AgentId, Path), ("key" = KeyId, Path)),
    responses((status = 204, description = "Ended")))]
async fn end_key(
    State(service): State<Service>,
    person: Person,
    Path((id, key)): Path<(AgentId, KeyId)>,
) -> Result<StatusCode> {
    service.agents.end_key(&person, id, key).await?;
    Ok(StatusCode::NO_CONTENT)
}
