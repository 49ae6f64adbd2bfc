//! The stream that keeps an open console's count up to date.

use std::time::Duration;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde::Serialize;

use crate::domain::accounts::person::Person;
use crate::domain::audit::event::{EventType, Logged};
use crate::domain::base::id::AskId;
use crate::domain::base::keys::Secret;
use crate::service::{Error, EventFilter, Result, Service};
use crate::web::base::request_context::RequestContext;
use crate::web::base::{Message, Reply};

/// However busy the log is, a console is told at most this often.
const PACE: Duration = Duration::from_millis(100);
/// The most events that one message sums up.
const BATCH: usize = 1000;

/// The script's `Tally`.
#[derive(Serialize)]
struct Tally {
    waiting: u32,
    newest: Option<AskId>,
    ended: Vec<AskId>,
}

pub async fn follow(State(service): State<Service>, request_context: RequestContext) -> Reply {
    let signed_out = || {
        Message::new(
            axum::http::StatusCode::UNAUTHORIZED,
            "Signed out",
            "Sign in to follow what is waiting.",
        )
    };
    let (_, token) = request_context.session.ok_or_else(signed_out)?;
    let (checker, checked) = (service.clone(), token.clone());
    let events = service
        .record
        .follow_asks(service.record.last_event().await?, move || {
            let (service, token) = (checker.clone(), checked.clone());
            async move { Ok(EventFilter::new(person(&service, &token).await?.viewer())) }
        });
    let batches = events.ready_chunks(BATCH).then(|batch| async {
        tokio::time::sleep(PACE).await;
        batch
    });
    let tallies = stream::iter([Vec::new()])
        .chain(batches)
        .then(move |batch| {
            let (service, token) = (service.clone(), token.clone());
            async move {
                Ok::<_, axum::BoxError>(
                    Event::default().json_data(tally(&service, &token, batch).await?)?,
                )
            }
        });
    Ok((
        [("x-accel-buffering", "no")],
        Sse::new(tallies).keep_alive(KeepAlive::default()),
    )
        .into_response())
}

/// Asked again for each message, so that a sign-in that has ended learns no more.
async fn person(service: &Service, token: &Secret) -> Result<Person> {
    service
        .accounts
        .signed_in(token)
        .await?
        .ok_or(Error::Unauthorized)
}

async fn tally(service: &Service, token: &Secret, events: Vec<Logged>) -> Result<Tally> {
    let viewer = person(service, token).await?.viewer();
    let asks = service.asks.clone();
    let reads = async move {
        Ok((
            asks.open_count(viewer).await?,
            asks.newest_open(viewer).await?,
        ))
    };
    let (waiting, newest) = service.record.in_stream_turn(reads).await?;
    let endings = events
        .into_iter()
        .filter(|it| it.event.kind.ends_ask() || it.event.kind == EventType::AskAnswered);
    Ok(Tally {
        ended: endings.filter_map(|it| it.event.ask).collect(),
        waiting,
        newest,
    })
}
