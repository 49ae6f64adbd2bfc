//! The events log as a file.

use axum::extract::State;
use axum::response::Response;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::person::Person;
use crate::http::activity::{Selection, export};
use crate::http::export::Format;
use crate::http::extract::Query;
use crate::service::{Result, Service};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(export_json_lines))
        .routes(routes!(export_csv))
}

/// The events that a person may see, oldest first, as one JSON object a line.
#[utoipa::path(get, path = "/v1/activity.jsonl", tag = "operations", params(Selection),
    responses((status = 200, description = "Each line is an `EventView`", body = String, content_type = "application/x-ndjson")))]
async fn export_json_lines(
    State(service): State<Service>,
    person: Person,
    Query(selection): Query<Selection>,
) -> Result<Response> {
    export(&service, &person, selection, Format::JsonLines).await
}

/// The activity log as CSV. Text that does not start with a letter has an apostrophe put before it.
#[utoipa::path(get, path = "/v1/activity.csv", tag = "operations", params(Selection),
    responses((status = 200, description = "A row of headings, then a row for each event", body = String, content_type = "text/csv")))]
async fn export_csv(
    State(service): State<Service>,
    person: Person,
    Query(selection): Query<Selection>,
) -> Result<Response> {
    export(&service, &person, selection, Format::Csv).await
}
