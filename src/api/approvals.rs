//! An agent's standing answers and halts.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::person::Person;
use crate::domain::base::id::{AgentId, ApprovalId};
use crate::http::extract::{Body, Path};
use crate::service::{Result, Service};
use crate::wire::{ApprovalChanges, ApprovalList, ApprovalView, HaltList};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(list_approvals))
        .routes(routes!(change_approval, withdraw_approval))
        .routes(routes!(list_halts, lift_halts))
}

/// An agent's standing answers.
#[utoipa::path(get, path = "/v1/agents/{id}/approvals", tag = "approvals", params(("id" = AgentId, Path)),
    responses((status = 200, description = "Newest first", body = ApprovalList)))]
async fn list_approvals(
    State(service): State<Service>,
    person: Person,
    Path(agent): Path<AgentId>,
) -> Result<Json<ApprovalList>> {
    let (approvals, acquired) = service
        .policies
        .approvals_and_acquires(&person, agent)
        .await?;
    Ok(Json(ApprovalList {
        approvals: approvals.into_iter().map(Into::into).collect(),
        acquired: acquired.into_iter().map(Into::into).collect(),
    }))
}

/// Turn Ask every time on or off. Turning it on closes any yes not yet picked up.
#[utoipa::path(patch, path = "/v1/agents/{id}/approvals/{approval}", tag = "approvals",
    params(("id" = AgentId, Path), ("approval" = ApprovalId, Path)), request_body = ApprovalChanges,
    responses((status = 200, description = "The approval", body = ApprovalView)))]
async fn change_approval(
    State(service): State<Service>,
    person: Person,
    Path((agent, id)): Path<(AgentId, ApprovalId)>,
    Body(changes): Body<ApprovalChanges>,
) -> Result<Json<ApprovalView>> {
    Ok(Json(
        service
            .policies
            .set_ask_every_time(&person, agent, id, changes.ask_every_time)
            .await?
            .into(),
    ))
}

/// Withdraw a standing answer, and any like it that has not been picked up.
#[utoipa::path(delete, path = "/v1/agents/{id}/approvals/{approval}", tag = "approvals",
    params(("id" = AgentId, Path), ("approval" = ApprovalId, Path)), responses((status = 204, description = "Withdrawn")))]
async fn withdraw_approval(
    State(service): State<Service>,
    person: Person,
    Path((agent, id)): Path<(AgentId, ApprovalId)>,
) -> Result<StatusCode> {
    service
        .policies
        .withdraw(&person, agent, id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// The sessions of an agent that the rater has halted.
#[utoipa::path(get, path = "/v1/agents/{id}/halts", tag = "approvals", params(("id" = AgentId, Path)),
    responses((status = 200, description = "Oldest first", body = HaltList)))]
async fn list_halts(
    State(service): State<Service>,
    person: Person,
    Path(agent): Path<AgentId>,
) -> Result<Json<HaltList>> {
    Ok(Json(HaltList {
        halts: service.policies.halts(&person, agent).await?,
    }))
}

/// Lift every halt of an agent.
#[utoipa::path(delete, path = "/v1/agents/{id}/halts", tag = "approvals", params(("id" = AgentId, Path)), responses((status = 204, description = "Lifted")))]
async fn lift_halts(
    State(service): State<Service>,
    person: Person,
    Path(agent): Path<AgentId>,
) -> Result<StatusCode> {
    service
        .policies
        .lift_halts(&person, agent)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}
