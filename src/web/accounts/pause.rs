//! The forms with which an admin pauses and resumes all agents.

use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use super::safety::HOME;
use crate::service::Service;
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::ticked;
use crate::web::base::{Posted, Reply, Visitor};

const AFTER_A_PAUSE: [&str; 1] =
    ["Agents can make calls again, and pick up the answers that are waiting for them."];

const AFTER_A_RESTORE: [&str; 7] = [
    "Everything is as it was when the backup was made. Before you resume, do again whatever was taken away since then.",
    "Keys: in each agent's Settings, end the keys that had been ended or replaced. Suspend or delete the agents that had been.",
    "People: in Settings, under People, remove or suspend those who have left, and check roles and groups. Old passwords work again.",
    "Personal tokens and chat links: revoke those that had been revoked. They work again as soon as you resume.",
    "Standing answers, rules and modes: withdraw the yeses that had been withdrawn, and add the deny rules and standing noes that are missing.",
    "Connections and callbacks: revoke or remove those that had been. Their credentials are back too.",
    "Open asks: some may have been answered and acted on already, so check before you approve one.",
];

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/settings/pause", get(confirm_resume).post(switch))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SwitchForm {
    #[serde(deserialize_with = "ticked")]
    resume: bool,
}

async fn confirm_resume(visitor: Visitor) -> Reply {
    let context = &visitor.context;
    let sentences = match context.pause.as_ref().filter(|_| context.is_admin) {
        None => return Ok(context.redirect(HOME)),
        Some(pause) if pause.is_after_restore() => &AFTER_A_RESTORE[..],
        Some(_) => &AFTER_A_PAUSE[..],
    };
    Confirmation {
        question: "Resume all agents?".to_owned(),
        consequences: sentences.iter().map(|&it| it.to_owned()).collect(),
        button: "Yes, resume",
        fields: vec![("resume", "on".to_owned())],
        back: HOME.to_owned(),
    }
    .show(context)
}

async fn switch(State(service): State<Service>, posted: Posted<SwitchForm>) -> Reply {
    let paused = !posted.form.resume;
    service.agents.set_paused(&posted.person, paused).await?;
    Ok(match paused {
        true => posted.context.redirect(HOME),
        false => posted.context.redirect_saying(HOME, "The pause is over."),
    })
}
