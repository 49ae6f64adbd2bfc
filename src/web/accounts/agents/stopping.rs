//! The forms that suspend, resume and delete an agent.

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use super::page::Tab;
use crate::domain::base::id::AgentId;
use crate::service::Service;
use crate::service::access::check_may_delete;
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::ticked;
use crate::web::base::{Path, Posted, Reply, Visitor};
use crate::wire::AgentChanges;

pub(super) fn routes() -> Router<Service> {
    Router::new()
        .route("/agents/{id}/suspend", post(suspend))
        .route("/agents/{id}/delete", get(confirm_delete).post(delete))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SuspendForm {
    #[serde(deserialize_with = "ticked")]
    suspended: bool,
}

async fn suspend(
    State(service): State<Service>,
    Path(id): Path<AgentId>,
    posted: Posted<SuspendForm>,
) -> Reply {
    let changes = AgentChanges {
        suspended: Some(posted.form.suspended),
        ..AgentChanges::default()
    };
    let changed = service.agents.change_agent(&posted.person, id, changes);
    let said = match changed.await?.suspended {
        true => "The agent is suspended.",
        false => "The agent is resumed.",
    };
    Tab::Overview.done(&posted.context, id, said)
}

async fn confirm_delete(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<AgentId>,
) -> Reply {
    let agent = service.agents.agent(&visitor.person, id).await?;
    check_may_delete(&visitor.person, &agent)?;
    Confirmation {
        question: format!("Delete the agent {}?", agent.name),
        consequences: vec![
            "Its keys stop working, and its open asks close.".to_owned(),
            "Its calls stay in History. This cannot be undone.".to_owned(),
        ],
        button: "Yes, delete",
        back: Tab::Settings.path(id),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn delete(State(service): State<Service>, Path(id): Path<AgentId>, posted: Posted) -> Reply {
    service.agents.delete_agent(&posted.person, id).await?;
    posted.done("/agents", "The agent is deleted, and its asks are closed.")
}
