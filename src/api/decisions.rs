//! The record: every decided call, and how it went.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::DecisionId;
use crate::http::decisions::DecisionQuery;
use crate::http::export::Format;
use crate::http::extract::{Body, Path, Query};
use crate::service::{Result, Service};
use crate::wire::{CheckpointView, DecisionList, DecisionView, OutcomeReport, RunReport};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(list_decisions))
        .routes(routes!(get_decision))
        .routes(routes!(report_outcome))
        .routes(routes!(get_checkpoint))
        .routes(routes!(export_decisions_csv))
        .routes(routes!(export_decisions_json_lines))
}

/// The decided calls that a person may see, newest first. With `after` they come oldest first, and none is ever skipped.
#[utoipa::path(get, path = "/v1/decisions", tag = "record", params(DecisionQuery),
    responses((status = 200, description = "One page", body = DecisionList)))]
async fn list_decisions(
    State(service): State<Service>,
    person: Person,
    Query(query): Query<DecisionQuery>,
) -> Result<Json<DecisionList>> {
    Ok(Json(
        service
            .record
            .decisions(person.viewer(), &query.filter()?)
            .await?,
    ))
}

/// One decided call.
#[utoipa::path(get, path = "/v1/decisions/{id}", tag = "record", params(("id" = DecisionId, Path)),
    responses((status = 200, description = "The decision", body = DecisionView)))]
async fn get_decision(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<DecisionId>,
) -> Result<Json<DecisionView>> {
    Ok(Json(service.record.decision(person.viewer(), id).await?))
}

/// The signed head of the sealed record. For admins and auditors.
#[utoipa::path(get, path = "/v1/record/checkpoint", tag = "record",
    responses((status = 200, description = "The checkpoint", body = CheckpointView)))]
async fn get_checkpoint(
    State(service): State<Service>,
    person: Person,
) -> Result<Json<CheckpointView>> {
    let checkpoint = service.record.checkpoint(&person).await?;
    Ok(Json(CheckpointView { checkpoint }))
}

/// Say how an approved call went. Takes the agent's key. The same report may be sent again; another is 409.
#[utoipa::path(post, path = "/v1/decisions/{id}/outcome", tag = "record", params(("id" = DecisionId, Path)), request_body = OutcomeReport,
    responses((status = 200, description = "The outcome as it is kept", body = RunReport)))]
async fn report_outcome(
    State(service): State<Service>,
    agent: Agent,
    Path(id): Path<DecisionId>,
    Body(report): Body<OutcomeReport>,
) -> Result<Json<RunReport>> {
    Ok(Json(service.record.report_run(&agent, id, report).await?))
}

/// Every decision that the filters select, as CSV. Text that does not start with a letter has an apostrophe put before it.
#[utoipa::path(get, path = "/v1/decisions.csv", tag = "record", params(DecisionQuery),
    responses((status = 200, description = "A row of headings, then a row for each decision", body = String, content_type = "text/csv")))]
async fn export_decisions_csv(
    State(service): State<Service>,
    person: Person,
    Query(query): Query<DecisionQuery>,
) -> Result<Response> {
    query.export(&service, &person, Format::Csv)
}

/// Every matching decision, as one JSON object a line.
#[utoipa::path(get, path = "/v1/decisions.jsonl", tag = "record", params(DecisionQuery),
    responses((status = 200, description = "Each line is a `DecisionView`", body = String, content_type = "application/x-ndjson")))]
async fn export_decisions_json_lines(
    State(service): State<Service>,
    person: Person,
    Query(query): Query<DecisionQuery>,
) -> Result<Response> {
    query.export(&service, &person, Format::JsonLines)
}
