//! The Agent Approval Protocol (AAP), version 1, as a synchronous provider.
//!
//! An agent's key is the instance credential, and a personal token is the provisioner token.

mod envelope;
mod instances;
mod requests;

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::from_fn;
use axum::routing::any;
use axum::{Json, Router};
use utoipa::openapi::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::base::input;
use crate::http::body_budget::limit_reply;
use crate::http::extract::IdempotencyKey;
use crate::http::problem;
use crate::service::{Error, Idempotent, Result, Service};

fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(requests::create))
        .routes(routes!(requests::watch, requests::cancel))
        .routes(routes!(requests::consume))
        .routes(routes!(requests::report))
        .routes(routes!(instances::provision))
        .routes(routes!(
            instances::read,
            instances::change,
            instances::delete
        ))
}

/// This door's part of `/openapi.json`.
pub(crate) fn document() -> OpenApi {
    routes().into_openapi()
}

pub(crate) fn router() -> Router<Service> {
    let routes = Router::from(routes())
        .route("/aap/{*rest}", any(problem::no_such_route))
        .method_not_allowed_fallback(problem::no_such_method)
        // Inside the envelope, so that its refusal has the protocol's shape.
        .layer(from_fn(limit_reply));
    envelope::around(routes)
}

/// The `Idempotency-Key` header, where the protocol requires one.
struct RequiredKey(String);

impl FromRequestParts<Service> for RequiredKey {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        let IdempotencyKey(key) = IdempotencyKey::from_request_parts(parts, service).await?;
        Ok(Self(input::required("Idempotency-Key", key)?))
    }
}

/// 201 for what was made, and 200 for a replay.
fn created<T: Into<V>, V>(keyed: Idempotent<T>) -> (StatusCode, Json<V>) {
    match keyed {
        Idempotent::Made(it) => (StatusCode::CREATED, Json(it.into())),
        Idempotent::Replayed(it) => (StatusCode::OK, Json(it.into())),
    }
}
