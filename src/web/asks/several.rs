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

#[derive(Default)]
struct Tally {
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
) -> Result<Tally, Error> {
    let by = Answerer::person(person, Via::Inbox, Some(address));
    let mut tally = Tally::default();
    for &id in ids {
        let request = AnswerRequest {
            scope: Some(Scope::Once),
            ..AnswerRequest::new(decision)
        };
        match service.asks.answer(&by, id, request).await {
            Ok(it) if it.shown.ask.state.refusal().is_none() => tally.voted += 1,
            Ok(_) => tally.answered += 1,
            Err(Error::Forbidden(_) | Error::Conflict(_))
                if Part::of(
                    &service.asks.show(person.viewer(), id).await?,
                    &person.email,
                ) != Part::MayVote =>
            {
                tally.not_theirs += 1
            }
            Err(Error::Refused(_)) => tally.too_late += 1,
            Err(
                Error::Invalid(_)
                | Error::Forbidden(_)
                | Error::Conflict(_)
                | Error::NeedsPasskey { .. },
            ) => tally.left_open += 1,
            Err(error) => return Err(error),
        }
    }
    Ok(tally)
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
    Posted {
        person,
        context,
        form,
        ..
    }: Posted<SeveralForm>,
) -> Reply {
    let ticked = form.ticked()?;
    let decision = match form.review {
        Some(_) if ticked.is_empty() => Choice::Approve,
        Some(_) => return super::review::show(&service, &person, &context, &ticked).await,
        None => required("decision", form.decision)?,
    };
    let tally = answer_each_once(&service, &person, address, &ticked, decision).await?;
    let done = if decision == Choice::Approve {
        "Approved"
    } else {
        "Declined"
    };
    let sentences = [
        (
            tally.answered,
            format!("{done} {}.", count(tally.answered, "ask")),
        ),
        (
            tally.voted,
            format!(
                "Voted for {}, where more votes are needed.",
                count(tally.voted, "ask")
            ),
        ),
        (
            tally.not_theirs,
            format!(
                "Left {} to other people's votes.",
                count(tally.not_theirs, "ask")
            ),
        ),
        (
            tally.too_late,
            format!(
                "{} had already been answered or had ended.",
                count(tally.too_late, "ask")
            ),
        ),
        (
            tally.left_open,
            format!(
                "{} can only be answered on the card.",
                count(tally.left_open, "ask")
            ),
        ),
    ];
    let said: Vec<_> = sentences
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(_, it)| it)
        .collect();
    let notice = if said.is_empty() {
        "No ask was ticked, so nothing was answered.".to_owned()
    } else {
        said.join(" ")
    };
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
    let late = format!(
        "Too late for {}, which the agent had picked up.",
        count(too_late, "answer")
    );
    let said = [format!("Took back {}.", count(undone, "answer"))];
    let said = sentences(said.into_iter().chain((too_late > 0).then_some(late)));
    Ok(posted.context.redirect_saying("/pending", said))
}
