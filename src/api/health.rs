//! What a load balancer asks.

use axum::extract::State;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::service::{Result, Service};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(alive))
        .routes(routes!(ready))
}

/// The process is running.
#[utoipa::path(get, path = "/healthz", tag = "operations", responses((status = 200, description = "It is", body = String)))]
async fn alive() -> &'static str {
    "ok\n"
}

/// The database replies, and the server is not shutting down.
#[utoipa::path(get, path = "/readyz", tag = "operations", responses((status = 200, description = "Ready", body = String)))]
async fn ready(State(service): State<Service>) -> Result<&'static str> {
    service.check_ready().await.map(|()| "ok\n")
}
