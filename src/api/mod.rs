//! The JSON routes and the events stream.

mod agents;
mod approvals;
mod asks;
mod callbacks;
mod channels;
mod connections;
mod decisions;
mod events;
mod export;
mod filters;
mod groups;
mod harness;
mod health;
mod openapi;
mod passes;
mod people;
mod receipts;
mod replay;
mod rules;
mod search;
mod settings;
mod tokens;
mod toolbox;

use axum::Router;
use axum::routing::get;
use utoipa::openapi::OpenApi;
use utoipa_axum::router::OpenApiRouter;

use crate::http::problem;
use crate::service::Service;

/// The API's routes. `/openapi.json` describes those of `another` door too.
pub(crate) fn router(another: OpenApi) -> Router<Service> {
    let (router, document) = OpenApiRouter::new()
        .merge(asks::routes())
        .merge(events::routes())
        .merge(passes::routes())
        .merge(receipts::routes())
        .merge(agents::routes())
        .merge(callbacks::routes())
        .merge(approvals::routes())
        .merge(rules::routes())
        .merge(harness::routes())
        .merge(replay::routes())
        .merge(groups::routes())
        .merge(connections::routes())
        .merge(toolbox::routes())
        .merge(channels::routes())
        .merge(people::routes())
        .merge(tokens::routes())
        .merge(settings::routes())
        .merge(decisions::routes())
        .merge(export::routes())
        .merge(health::routes())
        .split_for_parts();
    filters::refuse_unknown(router, &document)
        .route(
            "/openapi.json",
            get(openapi::handler(document.merge_from(another))),
        )
        .route("/v1/{*rest}", axum::routing::any(problem::no_such_route))
        .method_not_allowed_fallback(problem::no_such_method)
}
