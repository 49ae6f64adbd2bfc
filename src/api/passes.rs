//! Passes for an application's own users.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::base::input::required;
use crate::http::extract::{Body, Query};
use crate::service::{Result, Service, Voucher};
use crate::wire::{IssuedPass, NewPass};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new().routes(routes!(issue_pass, revoke_passes))
}

/// Make a pass with which one of the application's users answers their own asks. Takes a key that vouches.
#[utoipa::path(post, path = "/v1/user-passes", tag = "asks", request_body = NewPass,
    responses((status = 201, description = "The pass, which is shown only now", body = IssuedPass)))]
async fn issue_pass(
    State(service): State<Service>,
    voucher: Voucher,
    Body(new): Body<NewPass>,
) -> Result<(StatusCode, Json<IssuedPass>)> {
    let issued = service.passes.issue(&voucher, new).await?;
    Ok((StatusCode::CREATED, Json(issued)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct Whose {
    #[param(required = true, value_type = String)]
    user: Option<String>,
}

/// End all of one user's passes, as when they sign out. Takes a key that vouches.
#[utoipa::path(delete, path = "/v1/user-passes", tag = "asks", params(Whose),
    responses((status = 204, description = "They have no pass now")))]
async fn revoke_passes(
    State(service): State<Service>,
    voucher: Voucher,
    Query(whose): Query<Whose>,
) -> Result<StatusCode> {
    let user = required("user", whose.user)?;
    service.passes.revoke(&voucher, &user).await?;
    Ok(StatusCode::NO_CONTENT)
}
