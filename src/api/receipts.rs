//! The keys that receipts are checked with.

use axum::Json;
use axum::extract::State;
use axum::http::header::CACHE_CONTROL;
use axum::response::{IntoResponse, Response};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::person::Person;
use crate::service::{Result, Service};
use crate::wire::ReceiptKeys;

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(receipt_keys))
        .routes(routes!(rotate_receipt_key))
}

/// The public keys of receipts. A retired key is listed until its last receipt has expired.
#[utoipa::path(get, path = "/.well-known/jwks.json", tag = "asks",
    responses((status = 200, description = "The keys", body = ReceiptKeys)))]
async fn receipt_keys(State(service): State<Service>) -> Result<Response> {
    let keys = service.receipts.jwks().await?;
    // A new key signs at once, so no proxy may answer with an earlier list.
    Ok(([(CACHE_CONTROL, "no-cache")], Json(ReceiptKeys { keys })).into_response())
}

/// Sign receipts with a new key from now on. For admins.
#[utoipa::path(post, path = "/v1/receipt-key", tag = "asks",
    responses((status = 200, description = "The keys", body = ReceiptKeys)))]
async fn rotate_receipt_key(State(service): State<Service>, admin: Person) -> Result<Response> {
    service.receipts.rotate(&admin).await?;
    receipt_keys(State(service)).await
}
