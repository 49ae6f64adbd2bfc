//! `/pending/<id>`: the small page that a link opens, and the forms on its card.

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;

use super::card::form::{self, AnswerForm, FORM};
use super::card::{Aftermath, Card, CardEnding, Place, undo_revokes};
use super::several::check_ticked;
use crate::domain::accounts::person::Person;
use crate::domain::asks::answer::Choice;
use crate::domain::asks::answerer::{Answerer, Via};
use crate::domain::asks::ask::{AskState, CloseReason};
use crate::domain::asks::link::without_trailing_marks;
use crate::domain::base::id::AskId;
use crate::http::peer::ClientAddress;
use crate::service::vendor_sign_in::Purpose;
use crate::service::{Answered, AskDetails, Challenge, Error, Service};
use crate::web::base::site::inside;
use crate::web::base::words::{count, sentences};
use crate::web::base::{
    Fields, FormState, Message, PageContext, PageError, Path, Posted, Reply, Visitor,
};
use crate::web::connections::leave_for_vendor;

const NOTHING_HAPPENED: &str = "Nothing has been approved or declined by opening it.";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/pending/{id}", get(open))
        .route("/pending/{id}/answer", post(answer))
        .route("/pending/{id}/passkey", post(begin_passkey))
}

#[derive(Template)]
#[template(path = "asks/link.html")]
struct LinkPage<'a> {
    context: &'a PageContext,
    card: Card<'a>,
    arrival: Arrival,
    /// How the agent comes to hear of an answer that has just been given.
    word_to_agent: &'static str,
}

/// How the person came to the page.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arrival {
    ByLink,
    FromConsole,
    /// The inbox's script wants the card, to put beside the list.
    FromList,
    /// They have just answered. `awaited` means that a call was being held for it.
    Done {
        awaited: bool,
    },
}

async fn page(
    service: &Service,
    person: &Person,
    context: &PageContext,
    details: &AskDetails,
    arrival: Arrival,
    form_state: &FormState,
) -> Reply {
    let place = match arrival {
        Arrival::FromList => Place::Listed {
            back: "/pending".to_owned(),
        },
        _ => Place::Alone {
            closes: arrival == Arrival::ByLink,
        },
    };
    let ask = &details.ask;
    let word_to_agent = match arrival {
        Arrival::Done { awaited: false } if ask.state.waiting().is_some() => {
            match details.has_callback {
                // The card, or the line above it, says what the answer waits for.
                _ if details.agent_is_suspended || context.pause.is_some() => "",
                false => "No call is waiting just now, so tell the agent that you have answered.",
                true if service.callbacks.is_failing(ask.agent, ask.id).await? => {
                    "The agent's callback is failing, so tell the agent that you have answered."
                }
                true => "askfirst sends word to the agent.",
            }
        }
        _ => "",
    };
    form_state.render(&LinkPage {
        word_to_agent,
        card: Card::load(service, person, context, details, form_state, place).await?,
        context,
        arrival,
    })
}

pub async fn find(service: &Service, person: &Person, id: &str) -> Reply<AskDetails> {
    let found = match without_trailing_marks(id).parse() {
        Ok(id) => service.asks.show(person.viewer(), id).await,
        Err(_) => Err(Error::NotFound("ask")),
    };
    found.map_err(|error| match error {
        Error::NotFound(_) => Message {
            footnote: Some(NOTHING_HAPPENED),
            ..error.into()
        }
        .into(),
        error => error.into(),
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LinkQuery {
    #[serde(rename = "t")]
    token: Option<String>,
    done: Option<String>,
    listed: Option<String>,
}

async fn open(
    State(service): State<Service>,
    visitor: Visitor<LinkQuery>,
    Path(id): Path<String>,
) -> Reply {
    let details = find(&service, &visitor.person, &id).await?;
    let arrival = match (&visitor.query.token, &visitor.query.done) {
        (Some(token), _) => check_link(&service, &details, token).map(|()| Arrival::ByLink)?,
        (None, Some(done)) if has_fresh_answer(&details) => Arrival::Done {
            awaited: done == "awaited",
        },
        (None, _) if visitor.query.listed.is_some() => Arrival::FromList,
        (None, _) => Arrival::FromConsole,
    };
    let (person, context, form_state) = (&visitor.person, &visitor.context, &visitor.form_state);
    page(&service, person, context, &details, arrival, form_state).await
}

fn has_fresh_answer(details: &AskDetails) -> bool {
    matches!(
        details.ask.state,
        AskState::Answered(_) | AskState::PickedUp { .. }
    )
}

fn check_link(service: &Service, details: &AskDetails, token: &str) -> Result<(), PageError> {
    let ask = &details.ask;
    let is_ours = ask.link().verify(&service.config.keys, token);
    let (status, icon, title, text) = match &ask.state {
        _ if !is_ours => (
            StatusCode::FORBIDDEN,
            "alert",
            "This link is not one askfirst issued",
            "Its token does not match the action. It may have been cut short or changed on its way to you.".into(),
        ),
        AskState::Open | AskState::Answered(_) => return Ok(()),
        _ if details.agent_is_deleted => (
            StatusCode::GONE,
            "info",
            "This ask was closed",
            "It can no longer be answered, and its agent has been deleted.".into(),
        ),
        AskState::Expired | AskState::Closed { reason: CloseReason::Uncollected, .. } => (
            StatusCode::GONE,
            "clock",
            "This link has expired",
            match details.agent_is_suspended {
                true => "The ask outlived its time, and its agent is suspended.".into(),
                false => "The ask outlived its time. The agent asks again if it still needs to.".into(),
            },
        ),
        AskState::PickedUp { answer, .. } => (
            StatusCode::CONFLICT,
            "info",
            "This link was already used",
            format!("The agent has taken the answer: {}.", answer.in_words()),
        ),
        AskState::Closed { reason, .. } => (
            StatusCode::GONE,
            "info",
            "This ask was closed",
            format!("It can no longer be answered, because {}.", reason.in_words()),
        ),
    };
    Err(Message {
        icon,
        footnote: Some(NOTHING_HAPPENED),
        link: is_ours.then(|| ("See what happened", format!("/pending/{}", ask.id))),
        ..Message::new(status, title, text)
    }
    .into())
}

/// The challenge for the answer that the card's form holds.
async fn begin_passkey(
    State(service): State<Service>,
    Path(id): Path<AskId>,
    posted: Posted<AnswerForm>,
) -> Result<Json<Challenge>, Error> {
    let ask = service.asks.show(posted.person.viewer(), id).await?.ask;
    let request = form::read(&posted.form, &posted.fields, &ask.proposed_call())?;
    let challenge = service.asks.begin_passkey(&posted.person, &ask, &request);
    challenge.await.map(Json)
}

async fn answer(
    State(service): State<Service>,
    Path(id): Path<String>,
    ClientAddress(address): ClientAddress,
    posted: Posted<AnswerForm>,
) -> Reply {
    let Posted {
        person,
        context,
        form,
        fields,
    } = posted;
    let details = find(&service, &person, &id).await?;
    let revision = details.tally.as_ref().map_or(1, |it| it.revision);
    let answered = match (
        details.ask.state.refusal(),
        form::read(&form, &fields, &details.ask.proposed_call()),
    ) {
        // The form's controls hold the call as it was, and would undo the edit if they came back.
        (None, Ok(request))
            if request.decision == Choice::Approve && form.revision.unwrap_or(1) != revision =>
        {
            let notice = "This call was edited after you opened it, so your vote was not counted. Read it again.";
            return Ok(context.redirect_saying(&format!("/pending/{}", details.ask.id), notice));
        }
        (Some(refusal), _) => Err(refusal.into()),
        (None, Err(invalid)) => Err(invalid.into()),
        (None, Ok(request))
            if request.decision == Choice::Approve && details.ask.call.needs_sign_in() =>
        {
            let purpose = Purpose::Approve {
                ask: details.ask.id,
                note: request.note,
            };
            match service
                .vendor_sign_ins
                .begin_sign_in(&person, purpose, &form.credential.input())
                .await
            {
                Ok(url) => return leave_for_vendor(&context, &url),
                Err(error) => Err(error),
            }
        }
        (None, Ok(request)) => {
            check_ticked(&form.also)?;
            let (id, also) = (details.ask.id, form.also.clone());
            let via = form.back.as_ref().map_or(Via::Card, |_| Via::Inbox);
            let by = Answerer::person(&person, via, Some(address));
            if form.passkey.is_empty() || !also.is_empty() {
                service.asks.answer_with(&by, id, request, also).await
            } else {
                let answer =
                    service
                        .asks
                        .answer_with_passkey(by, &details.ask, request, &form.passkey);
                Box::pin(answer).await.map(|it| (it, 0))
            }
        }
    };
    match answered {
        Ok((answered, others)) => {
            after_answering(&service, &person, &context, &form, &answered, others).await
        }
        Err(error) => refuse(&service, &person, &context, fields, details.ask.id, error).await,
    }
}

/// Leads back to the list, or on to Done. `others` is how many ticked asks got the same answer.
async fn after_answering(
    service: &Service,
    person: &Person,
    context: &PageContext,
    form: &AnswerForm,
    answered: &Answered,
    others: usize,
) -> Reply {
    let ask = &answered.shown.ask;
    let notice = match (&answered.shown.tally, &ask.state) {
        (Some(tally), AskState::Open) => tally.word_to_voter(),
        _ if undo_revokes(ask) => "Undo would revoke the connection.".to_owned(),
        _ if form.also.is_empty() => String::new(),
        _ => format!("{} got the same answer.", count(others, "other ask")),
    };
    let site = &service.config.public_url;
    let Some(list) = form.back.as_deref().and_then(|back| inside(site, back)) else {
        return Ok(context.redirect_saying(&done_path(answered), notice));
    };
    let word = CardEnding::of(ask).word;
    let (agent, wish) = (&answered.shown.agent_name, ask.call.headline());
    let reach = match ask.state.answer().filter(|it| it.approval.is_some()) {
        Some(answer) => Aftermath::of(service, person, ask)
            .await?
            .meaning(ask, answer),
        None => String::new(),
    };
    let said = [format!("{word}: {agent} asked to {wish}."), reach, notice];
    let (path, query) = list.split_once('?').unwrap_or((&list, ""));
    let query = Fields::read(query.as_bytes()).with("answered", ask.id);
    Ok(context.redirect_saying(&format!("{path}?{query}"), sentences(said)))
}

/// The page that says Done.
pub(crate) fn done_path(answered: &Answered) -> String {
    let done = if answered.was_awaited { "awaited" } else { "1" };
    format!("/pending/{}?done={done}", answered.shown.ask.id)
}

/// Shows the card as it now is, with why the form was refused and all that was typed.
pub(crate) async fn refuse(
    service: &Service,
    person: &Person,
    context: &PageContext,
    mut fields: Fields,
    id: AskId,
    error: Error,
) -> Reply {
    // An edit can bring a call under a rule that asks for a passkey, which only the refusal shows.
    if let Error::NeedsPasskey { .. } = error {
        fields.set("needs_passkey", Some("on"));
    }
    let form_state = FormState::refused(FORM, fields, error)?;
    let details = service.asks.show(person.viewer(), id).await?;
    let arrival = Arrival::FromConsole;
    page(service, person, context, &details, arrival, &form_state).await
}
