//! Answering several asks with one form.

use std::net::IpAddr;

use axum::Router;
use axum::extract::State;
use axum::routing::post;
use serde::Deserialize;

use super::card::Part;
use crate::domain::accounts::person::Person;
use crate::domain::asks::answer::{Answer, Choice, Scope};
use crate::domain::asks::answerer::{Answerer, Via};
use crate::domain::asks::ask::AskState;
use crate::domain::base::id::AskId;
use crate::domain::base::input::required;
use crate::http::peer::ClientAddress;
use crate::service::{Error, Service};
use crate::web::base::fields::filled;
use crate::web::base::words::{count, sentences};
use crate::web::base::{Posted, Reply};
use crate::wire::AnswerRequest;

/// The most asks that one form answers.
pub(crate) const MAX_TICKED: usize = 200;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/pending", post(answer_several))
        .route("/pending/undo", post(undo_several))
}

/// How many of the ticked asks met each fate.
#[derive(Default)]
struct Fates {
    answered: usize,
    /// The person's yes is counted, and they need others'.
    voted: usize,
    /// Rules name other people to approve them.
    not_theirs: usize,
    /// Somebody else was first, or time was.
    too_late: usize,
    /// They take more than a once-only yes or no: a question, or a server to enable.
    left_open: usize,
}

/// The sentence that `say` makes of words such as "2 asks". Empty if there are none.
pub(super) fn if_any(number: usize, noun: &str, say: impl Fn(String) -> String) -> String {
    match number {
        0 => String::new(),
        _ => say(count(number, noun)),
    }
}

/// The ids in `text`, which has commas between them.
pub(super) fn ids_in(text: &str) -> impl Iterator<Item = AskId> {
    text.split(',').filter_map(|it| it.parse().ok())
}

pub(crate) fn check_ticked(ids: &[AskId]) -> Result<(), Error> {
    match ids.len() {
        ..=MAX_TICKED => Ok(()),
        _ => Err(Error::invalid(
            "ask",
            format!("must be given at most {MAX_TICKED} times"),
        )),
    }
}

/// Answers each of the asks `ids` for its own call alone, so that nothing comes to stand.
async fn answer_each_once(
    service: &Service,
    person: &Person,
    address: IpAddr,
    ids: &[AskId],
    decision: Choice,
) -> Result<Fates, Error> {
    let by = Answerer::person(person, Via::Inbox, Some(address));
    let mut fates = Fates::default();
    for &id in ids {
        let request = AnswerRequest {
            scope: Some(Scope::Once),
            ..AnswerRequest::new(decision)
        };
        match service.asks.answer(&by, id, request).await {
            Ok(it) if it.shown.ask.state.refusal().is_none() => fates.voted += 1,
            Ok(_) => fates.answered += 1,
            Err(Error::Forbidden(_) | Error::Conflict(_))
                if Part::of(
                    &service.asks.show(person.viewer(), id).await?,
                    &person.email,
                ) != Part::MayVote =>
            {
                fates.not_theirs += 1
            }
            Err(Error::Refused(_)) => fates.too_late += 1,
            Err(
                Error::Invalid(_)
                | Error::Forbidden(_)
                | Error::Conflict(_)
                | Error::NeedsPasskey { .. },
            ) => fates.left_open += 1,
            Err(error) => return Err(error),
        }
    }
    Ok(fates)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SeveralForm {
    #[serde(deserialize_with = "filled")]
    decision: Option<Choice>,
    #[serde(rename = "ask")]
    asks: Vec<AskId>,
    /// More of them, with commas between, from the box that selects all.
    all: String,
    /// As `all`, from each box that selects a group.
    many: Vec<String>,
    /// Show the calls, and answer none of them yet.
    review: Option<String>,
}

impl SeveralForm {
    fn ticked(&self) -> Result<Vec<AskId>, Error> {
        let all = self
            .many
            .iter()
            .chain([&self.all])
            .flat_map(|it| ids_in(it));
        let mut ids = Vec::from_iter(self.asks.iter().copied().chain(all));
        ids.sort_unstable_by(|one, other| other.cmp(one));
        ids.dedup();
        check_ticked(&ids).map(|()| ids)
    }
}

async fn answer_several(
    State(service): State<Service>,
    ClientAddress(address): ClientAddress,
    posted: Posted<SeveralForm>,
) -> Reply {
    let (person, context, form) = (&posted.person, &posted.context, &posted.form);
    let ticked = form.ticked()?;
    let decision = match form.review {
        Some(_) if ticked.is_empty() => Choice::Approve,
        Some(_) => return super::review::show(&service, person, context, &ticked).await,
        None => required("decision", form.decision)?,
    };
    if ticked.is_empty() {
        let notice = "No ask was ticked, so nothing was answered.";
        return Ok(context.redirect_saying(&context.here, notice));
    }
    let fates = answer_each_once(&service, person, address, &ticked, decision).await?;
    let notice = sentences([
        if_any(fates.answered, "ask", |asks| match decision {
            Choice::Approve => format!("Approved {asks}."),
            Choice::Decline => format!("Declined {asks}."),
        }),
        if_any(fates.voted, "ask", |asks| {
            format!("Voted for {asks}, where more votes are needed.")
        }),
        if_any(fates.not_theirs, "ask", |asks| {
            format!("Left {asks} to other people's votes.")
        }),
        if_any(fates.too_late, "ask", |asks| {
            format!("{asks} had already been answered or had ended.")
        }),
        if_any(fates.left_open, "ask", |asks| {
            format!("{asks} can only be answered on the card.")
        }),
    ]);
    Ok(context.redirect_saying(&context.here, notice))
}

/// Takes back the person's own once-only answers to these asks, where they still wait.
async fn undo_several(State(service): State<Service>, posted: Posted<SeveralForm>) -> Reply {
    let (person, mut undone, mut too_late) = (&posted.person, 0, 0);
    for id in posted.form.ticked()? {
        let ask = service.asks.show(person.viewer(), id).await?.ask;
        let mut votes = ask.ballot().into_iter().flat_map(|it| &it.votes);
        let has_vote = votes.any(|it| it.is_of(&person.email))
            && (ask.state.answer()).is_none_or(|it| it.decision == Choice::Approve);
        let state = ask.state;
        let is_theirs = |it: &Answer| {
            it.scope == Scope::Once && it.decided_by.person.as_ref() == Some(&person.email)
        };
        if matches!(state, AskState::Closed { .. })
            || !(has_vote || state.answer().is_some_and(is_theirs))
        {
            continue;
        }
        match service.asks.undo(person, id).await {
            Ok(_) => undone += 1,
            Err(Error::Refused(_)) => too_late += 1,
            Err(error) => return Err(error.into()),
        }
    }
    let said = sentences([
        format!("Took back {}.", count(undone, "answer")),
        if_any(too_late, "answer", |it| {
            format!("Too late for {it}, which the agent had picked up.")
        }),
    ]);
    Ok(posted.context.redirect_saying("/pending", said))
}
