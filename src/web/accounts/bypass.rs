//! The form with which an admin forbids or allows `bypass` mode.

use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use super::safety::HOME;
use crate::domain::base::text::shorten;
use crate::service::Service;
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::ticked;
use crate::web::base::words::count;
use crate::web::base::{Posted, Reply, Visitor};

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/settings/bypass", get(confirm).post(switch))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SwitchForm {
    #[serde(deserialize_with = "ticked")]
    allow: bool,
}

async fn confirm(State(service): State<Service>, visitor: Visitor) -> Reply {
    let names = service.agents.in_bypass(&visitor.person).await?;
    let effect = match names.len() {
        0 => "No agent is in bypass mode now.".to_owned(),
        number => format!(
            "{} will go into manual mode at once, and stay there if you allow bypass again: {}.",
            count(number, "agent"),
            shorten(&names.join(", "), 500)
        ),
    };
    Confirmation {
        question: "Forbid bypass mode?".to_owned(),
        consequences: vec![
            "Nobody, not even an admin, can choose it for an agent.".to_owned(),
            "An allow rule applies only if it begins with the whole name of a program, tool or server. So “git *” goes on working, and “*” and “get_*” do not.".to_owned(),
            effect,
        ],
        button: "Yes, forbid",
        back: HOME.to_owned(),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn switch(State(service): State<Service>, posted: Posted<SwitchForm>) -> Reply {
    let forbidden = !posted.form.allow;
    let notice = match service
        .agents
        .set_forbids_bypass(&posted.person, forbidden)
        .await?
    {
        _ if !forbidden => "Bypass mode can be chosen again.".to_owned(),
        0 => "Bypass mode is forbidden.".to_owned(),
        moved => format!(
            "Bypass mode is forbidden, and {} went into manual mode.",
            count(moved, "agent")
        ),
    };
    posted.done(HOME, notice)
}
