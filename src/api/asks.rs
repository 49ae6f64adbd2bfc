//! Asking, watching, answering and cancelling.

use axum::extract::State;
use axum::{Extension, Json};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::asks::answerer::{Answerer, Via};
use crate::domain::asks::ask::State as AskState;
use crate::domain::base::dates::Span;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::input::optional_name;
use crate::domain::call::Kind;
use crate::http::body_budget::Ticket;
use crate::http::decisions::{page_size, search_text};
use crate::http::extract::{Bearer, Body, IdempotencyKey, Path, Query};
use crate::http::passes::PassOr;
use crate::http::peer::ClientAddress;
use crate::service::{AskFilter, Listing, Reader, Result, Service, UsersAsk};
use crate::wire::{self, AnswerRequest, AskList, AskRecord, AskRequest, Reply};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(ask, list_asks))
        .routes(routes!(watch_ask, cancel_ask))
        .routes(routes!(take_back_vote))
        .routes(routes!(answer_ask))
}

/// Ask, or pick an answer up by sending the same call again. Takes an agent's key.
#[utoipa::path(
    post, path = "/v1/asks", tag = "asks", request_body = AskRequest,
    params(("Idempotency-Key" = Option<String>, Header, description = "Fresh for each execution. Replays a lost final reply for ten minutes.")),
    responses((status = 200, description = "The decision. Only `approved` is a go.", body = Reply))
)]
async fn ask(
    State(service): State<Service>,
    agent: Agent,
    IdempotencyKey(key): IdempotencyKey,
    Body(request): Body<Box<AskRequest>>,
) -> Result<Json<Reply>> {
    let (call, mut handling) = request.into_call(&service.config.limits)?;
    handling.idempotency_key = key;
    Ok(Json(service.calls.submit(&agent, call, handling).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ListParams {
    /// Every state, if absent.
    #[param(inline)]
    state: Option<AskState>,
    #[param(value_type = Option<String>)]
    agent: Option<AgentId>,
    #[param(inline)]
    kind: Option<Kind>,
    /// The call's `user`, exactly.
    user: Option<String>,
    /// The call's `session`, exactly.
    session: Option<String>,
    /// Words that must all be in the call, its agent's name, its conversation, its user or its answer, in
    /// any order. In quotes, they match only whole words. It is never a pattern.
    q: Option<String>,
    /// Asks made from this date or time on. With no zone it is in UTC.
    since: Option<String>,
    /// Asks made up to this time, or to the end of this date.
    until: Option<String>,
    /// Leaves out the open asks that wait only for other people's votes.
    for_me: Option<bool>,
    /// The `next` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<AskId>,
    /// 50 if absent. A page of very large calls is shorter.
    #[param(minimum = 1, maximum = 200)]
    limit: Option<u32>,
}

/// The asks that a person, or a user with a pass, may answer, newest first.
#[utoipa::path(get, path = "/v1/asks", tag = "asks", params(ListParams), responses((status = 200, description = "One page", body = AskList)))]
async fn list_asks(
    State(service): State<Service>,
    bearer: PassOr<Bearer>,
    Query(params): Query<ListParams>,
) -> Result<Json<AskList>> {
    let first = AskFilter::new(match params.state {
        None => Listing::All,
        Some(AskState::Open) => Listing::Open,
        state => Listing::History(state),
    });
    let mut filter = AskFilter {
        agent: params.agent,
        kind: params.kind,
        user: params.user,
        session: optional_name("session", params.session)?,
        cursor: params.cursor,
        limit: page_size(params.limit)?,
        text: search_text(params.q.as_deref())?,
        span: Span::read(params.since.as_deref(), params.until.as_deref())?,
        ..first
    };
    let for_me = params.for_me == Some(true);
    let bearer = match bearer {
        PassOr::Other(bearer) => bearer,
        PassOr::Pass(pass) => {
            let page = service.asks.asks_of_user(&pass, filter).await?;
            let mut asks = Vec::from_iter(page.items.iter().map(UsersAsk::record));
            asks.retain(|it| !for_me || it.ask.waits_for_user || it.ask.state != AskState::Open);
            let next = page.next;
            return Ok(Json(AskList { asks, next }));
        }
    };
    let (reader, person) = (bearer.reader(), bearer.0.into_person()?);
    if for_me {
        filter.except = service.asks.waiting_for_others(&person).await?;
    }
    let page = service.asks.asks(reader, &filter).await?;
    let asks = page.items.iter().map(|it| it.record(reader)).collect();
    Ok(Json(AskList {
        asks,
        next: page.next,
    }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WatchParams {
    /// Seconds to hold the request while the ask is open; none if absent.
    #[param(minimum = 0, maximum = 300)]
    wait: Option<f64>,
}

/// Look at an ask. This never picks its answer up. Secrets are masked, unless it is open and the caller may answer it.
#[utoipa::path(get, path = "/v1/asks/{id}", tag = "asks", params(("id" = AskId, Path), WatchParams), responses((status = 200, description = "The ask", body = AskRecord)))]
async fn watch_ask(
    State(service): State<Service>,
    bearer: PassOr<Bearer>,
    Path(id): Path<AskId>,
    Query(params): Query<WatchParams>,
    ticket: Option<Extension<Ticket>>,
) -> Result<Json<AskRecord>> {
    let wait = wire::wait(params.wait.unwrap_or(0.0))?;
    if let Some(ticket) = ticket.filter(|_| !wait.is_zero()) {
        ticket.end_turn();
    }
    let asks = &service.asks;
    Ok(Json(match bearer {
        PassOr::Pass(pass) => asks.watch_for_user(&pass, id, wait).await?.record(),
        PassOr::Other(bearer) => (asks.watch(&bearer.0, id, wait).await?).record(bearer.reader()),
    }))
}

/// Cancel an ask, or as a person take back an answer that has not been picked up. Taking back your own
/// opens the ask again. For someone who has voted on it, this takes back only their vote.
#[utoipa::path(delete, path = "/v1/asks/{id}", tag = "asks", params(("id" = AskId, Path)), responses((status = 200, description = "The ask", body = AskRecord)))]
async fn cancel_ask(
    State(service): State<Service>,
    bearer: Bearer,
    Path(id): Path<AskId>,
) -> Result<Json<AskRecord>> {
    Ok(Json(
        service
            .asks
            .cancel(&bearer.0, id)
            .await?
            .record(bearer.reader()),
    ))
}

/// Take back the caller's own vote. If it was needed for a yes that has not been picked up, the ask is open again.
#[utoipa::path(delete, path = "/v1/asks/{id}/vote", tag = "asks", params(("id" = AskId, Path)), responses((status = 200, description = "The ask", body = AskRecord)))]
async fn take_back_vote(
    State(service): State<Service>,
    person: Person,
    Path(id): Path<AskId>,
) -> Result<Json<AskRecord>> {
    Ok(Json(
        service
            .asks
            .take_back_vote(&person, id)
            .await?
            .record(Reader::of(&person)),
    ))
}

/// Answer an ask. Takes a personal token or a user's pass; the first answer wins. Where rules say who must approve, a yes
/// is a vote, and the ask stays open until there are enough.
#[utoipa::path(
    post, path = "/v1/asks/{id}/answer", tag = "asks", params(("id" = AskId, Path)), request_body = AnswerRequest,
    responses((status = 200, description = "The answered ask", body = AskRecord))
)]
async fn answer_ask(
    State(service): State<Service>,
    who: PassOr<Person>,
    ClientAddress(address): ClientAddress,
    Path(id): Path<AskId>,
    Body(request): Body<AnswerRequest>,
) -> Result<Json<AskRecord>> {
    let by = match &who {
        PassOr::Pass(pass) => Answerer::user(pass, address),
        PassOr::Other(person) => Answerer::person(person, Via::Api, Some(address)),
    };
    let shown = service.asks.answer(&by, id, request).await?.shown;
    Ok(Json(match &who {
        PassOr::Pass(pass) => service.asks.as_user_sees(pass, &shown).record(),
        PassOr::Other(person) => shown.record(Reader::of(person)),
    }))
}
