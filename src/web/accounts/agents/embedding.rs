//! The form that says which sites may show the cards of an agent's own users.

use axum::extract::State;
use serde::Deserialize;

use super::page::Tab;
use super::settings_tab::refuse;
use crate::domain::base::id::AgentId;
use crate::service::Service;
use crate::web::base::{Path, Posted, Reply};
use crate::wire::AgentChanges;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct OriginsForm {
    embed_origins: String,
}

pub(super) async fn submit(
    State(service): State<Service>,
    Path(id): Path<AgentId>,
    posted: Posted<OriginsForm>,
) -> Reply {
    let typed = (posted.form.embed_origins).split(|it: char| it.is_whitespace() || it == ',');
    let changes = AgentChanges {
        embed_origins: Some(typed.filter(|it| !it.is_empty()).map(Into::into).collect()),
        ..AgentChanges::default()
    };
    let saved = service.agents.change_agent(&posted.person, id, changes);
    match saved.await {
        Ok(_) => Tab::Settings.done(&posted.context, id, "The sites are saved."),
        Err(error) => refuse(&service, posted, id, "origins", error).await,
    }
}
