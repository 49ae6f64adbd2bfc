//! What admins decide for the whole server.

use axum::Json;
use axum::extract::State;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::person::Person;
use crate::http::extract::Body;
use crate::service::{Result, Service};
use crate::wire::{ServerSettings, SettingsChanges};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new().routes(routes!(get_settings, change_settings))
}

/// Whether the server is paused, and whether `bypass` is forbidden.
#[utoipa::path(get, path = "/v1/settings", tag = "people", responses((status = 200, description = "The settings", body = ServerSettings)))]
async fn get_settings(State(service): State<Service>, _: Person) -> Result<Json<ServerSettings>> {
    current(&service).await
}

/// Pause or resume all agents, or forbid or allow `bypass`. For admins.
#[utoipa::path(patch, path = "/v1/settings", tag = "people", request_body = SettingsChanges,
    responses((status = 200, description = "The settings", body = ServerSettings)))]
async fn change_settings(
    State(service): State<Service>,
    by: Person,
    Body(changes): Body<SettingsChanges>,
) -> Result<Json<ServerSettings>> {
    service.agents.change_settings(&by, changes).await?;
    current(&service).await
}

async fn current(service: &Service) -> Result<Json<ServerSettings>> {
    let pause = service.agents.pause().await?;
    Ok(Json(ServerSettings {
        forbid_bypass: service.agents.forbids_bypass().await?,
        paused: pause.is_some(),
        paused_at: pause.as_ref().map(|it| it.at),
        paused_by: pause.and_then(|it| it.by),
    }))
}
