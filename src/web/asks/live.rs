//! The stream that tells an open console how many asks are waiting, whenever any of them has changed.

use std::time::Duration;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::domain::accounts::person::Person;
use crate::domain::base::keys::Secret;
use crate::service::{Error, EventFilter, Result, Service};
use crate::web::base::request_context::RequestContext;
use crate::web::base::{Message, Reply};

/// However busy the log is, a console is told at most this often.
const PACE: Duration = Duration::from_millis(100);
/// The most events that one message sums up.
const BATCH: usize = 1000;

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
    let batches = events
        .ready_chunks(BATCH)
        .then(|_| tokio::time::sleep(PACE));
    let counts = stream::iter([()]).chain(batches).then(move |()| {
        let (service, token) = (service.clone(), token.clone());
        async move {
            Ok::<_, axum::BoxError>(Event::default().json_data(count(&service, &token).await?)?)
        }
    });
    Ok((
        [("x-accel-buffering", "no")],
        Sse::new(counts).keep_alive(KeepAlive::default()),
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

async fn count(service: &Service, token: &Secret) -> Result<Value> {
    let (viewer, asks) = (person(service, token).await?.viewer(), service.asks.clone());
    let read = async move { asks.waiting_count(viewer).await };
    let waiting = service.record.in_stream_turn(read).await?;
    Ok(json!({ "waiting": waiting }))
}
