//! The events log as a resumable stream of server-sent events.

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::person::Viewer;
use crate::domain::base::time::Timestamp;
use crate::http::extract::{Query, bearer};
use crate::http::passes::pass_token;
use crate::service::{Caller, Error, EventFilter, Result, Service};
use crate::wire::EventView;

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new().routes(routes!(follow_events))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Resume {
    /// Start after this event; 0 is the start of the log. If absent, only new events are sent.
    after: Option<i64>,
}

/// What the bearer in `headers` may see now, and when it expires.
async fn admit(service: &Service, headers: &HeaderMap) -> Result<(EventFilter, Option<Timestamp>)> {
    if let Some(token) = pass_token(headers) {
        let pass = service.passes.admit(&token).await?;
        let (mut filter, end) = (EventFilter::new(Viewer::Agent(pass.agent)), pass.expires_at);
        filter.pass = Some(pass);
        return Ok((filter, Some(end)));
    }
    let (caller, token) = service.agents.authenticate(bearer(headers)?).await?;
    let end = match &caller {
        Caller::Agent(agent) => agent.key.and_then(|it| it.expires_at),
        Caller::Person(_) => token.and_then(|it| it.expires_at),
    };
    Ok((EventFilter::new(caller.viewer()), end))
}

/// Follow the asks that the caller may see. Each event's `id` is its number and `event` its type.
#[utoipa::path(
    get, path = "/v1/events", tag = "asks",
    params(Resume, ("Last-Event-ID" = Option<i64>, Header, description = "Takes the place of `after`.")),
    responses((status = 200, description = "An endless stream", body = EventView, content_type = "text/event-stream"))
)]
async fn follow_events(
    State(service): State<Service>,
    headers: HeaderMap,
    Query(resume): Query<Resume>,
) -> Result<Response> {
    let (seen, expires_at) = admit(&service, &headers).await?;
    let (given, checker) = (headers.clone(), service.clone());
    let viewer = move || {
        let (service, headers) = (checker.clone(), given.clone());
        async move { Ok(admit(&service, &headers).await?.0) }
    };
    let last_seen = headers
        .get("last-event-id")
        .filter(|it| !it.is_empty())
        .map(|value| {
            let number = value.to_str().ok().and_then(|it| it.trim().parse().ok());
            number.ok_or_else(|| Error::invalid("Last-Event-ID", "must be the number of an event"))
        });
    // A number from beyond the log's end, as after a restore, must not hide what comes next.
    let head = service.record.last_event().await?;
    let after = last_seen
        .transpose()?
        .or(resume.after)
        .map_or(head, |after: i64| after.min(head));
    let events = service
        .record
        .follow_asks(after, viewer)
        .map(move |logged| {
            let logged = match seen.pass {
                Some(_) => logged.for_its_user(),
                None => logged,
            };
            let event = Event::default()
                .id(logged.seq.to_string())
                .event(logged.event.kind.as_str());
            event.json_data(EventView::from(logged))
        });
    let clock = service.clock.clone();
    let events = events.take_until(async move { clock.reaches(expires_at).await });
    let opening = stream::once(async { Ok(Event::default().comment("listening")) });
    let body = Sse::new(opening.chain(events)).keep_alive(KeepAlive::default());
    Ok(([("x-accel-buffering", "no")], body).into_response())
}
