//! Undo and Withdraw, on the card of an ask that has been answered.

use axum::Router;
use axum::extract::State;
use axum::routing::post;
use serde::Deserialize;

use super::link::{find, refuse};
use super::several::if_any;
use crate::domain::asks::ask::{Ask, AskState};
use crate::service::{Service, Undone};
use crate::web::base::fields::ticked;
use crate::web::base::words::sentences;
use crate::web::base::{Path, Posted, Reply};
use crate::web::policy::approvals::withdraw_and_tell;

const VOTE_TAKEN_BACK: &str = "Your vote is taken back.";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/pending/{id}/undo", post(undo))
        .route("/pending/{id}/withdraw", post(withdraw))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct UndoForm {
    /// The button said Take my vote back, so it does no more, however old its page is.
    #[serde(deserialize_with = "ticked")]
    only_vote: bool,
}

async fn undo(
    State(service): State<Service>,
    Path(id): Path<String>,
    posted: Posted<UndoForm>,
) -> Reply {
    let (person, context) = (&posted.person, &posted.context);
    let id = find(&service, person, &id).await?.ask.id;
    let said = match posted.form.only_vote {
        true => (service.asks.take_back_vote(person, id).await).map(|_| VOTE_TAKEN_BACK.to_owned()),
        false => (service.asks.undo(person, id).await)
            .map(|(details, undone)| what_was_undone(&details.ask, &undone)),
    };
    match said {
        Ok(said) => Ok(context.redirect_saying(&format!("/pending/{id}"), said)),
        Err(error) => refuse(&service, person, context, posted.fields, id, error).await,
    }
}

/// What happens to the call next is on the card, which asks the gate.
fn what_was_undone(ask: &Ask, undone: &Undone) -> String {
    let what = match ask.state {
        _ if undone.only_vote => VOTE_TAKEN_BACK,
        _ if undone.found_nothing => "The ask is open, and has no answer to take back.",
        AskState::Open => "Your answer is taken back, and the ask is open again.",
        AskState::Answered(_) => "Your answer is taken back, but another no now covers this call.",
        _ if ask.state.answer().is_none() => "The ask had already closed without an answer.",
        _ => "The answer is taken back, and the ask is closed.",
    };
    let revoked = match undone.revoked {
        true => "The connection is revoked, and its credential is deleted.",
        false => "",
    };
    sentences([
        what.to_owned(),
        revoked.to_owned(),
        if_any(undone.removed.len(), "standing answer", |it| {
            format!("Removed {it}.")
        }),
        if_any(undone.restored.len(), "earlier standing answer", |it| {
            format!("Restored {it}.")
        }),
        if_any(undone.taken_back as usize, "other answer", |it| {
            format!("Also took back {it}.")
        }),
        if_any(undone.reopened as usize, "other ask", |it| {
            format!("Reopened {it}.")
        }),
        if_any(undone.too_late as usize, "other answer", |it| {
            format!("Too late for {it}, which the agent had picked up.")
        }),
    ])
}

/// Withdraws the standing answers that were given on this card.
async fn withdraw(State(service): State<Service>, Path(id): Path<String>, posted: Posted) -> Reply {
    let ask = find(&service, &posted.person, &id).await?.ask;
    let mut said = "No answer from this card stands any longer.".to_owned();
    for standing in service.policies.standing_of(&ask).await? {
        said = withdraw_and_tell(&service, &posted.person, ask.agent, standing.id).await?;
    }
    let card = format!("/pending/{}", ask.id);
    Ok(posted.context.redirect_saying(&card, said))
}
