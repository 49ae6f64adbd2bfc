//! What handlers take. A handler's signature says who may call it, and every refusal is a problem.

use axum::extract::{FromRequest, FromRequestParts, MatchedPath, Request};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{Extensions, HeaderMap, Method};
use serde::de::DeserializeOwned;

pub use super::body_budget::read_body;
use super::body_budget::{Client, Ticket};
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::{Person, PersonalToken, TokenScope};
use crate::domain::base::input;
use crate::service::{Caller, Error, Reader, Result, Service, access};
use crate::wire::read_json;

/// The key in `Authorization: Bearer …`.
pub(crate) fn bearer(headers: &HeaderMap) -> Result<&str> {
    let value = headers
        .get(AUTHORIZATION)
        .and_then(|it| str::from_utf8(it.as_bytes()).ok());
    match value.and_then(|it| it.trim().split_once(char::is_whitespace)) {
        Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => Ok(input::trim(key)),
        _ => Err(Error::Unauthorized),
    }
}

/// Refuses a request that is beyond the person's role, or beyond `scope`.
pub(crate) fn check_route(
    service: &Service,
    person: &Person,
    scope: TokenScope,
    method: &Method,
    extensions: &Extensions,
) -> Result<()> {
    let route = extensions.get().map_or("", MatchedPath::as_str);
    let prefix = service.config.public_url.prefix();
    access::check_route(person, scope, method.as_str(), route, prefix)
}

/// A caller who may use the route, and the personal token that they came with.
pub(crate) struct Bearer(pub Caller, pub Option<PersonalToken>);

impl FromRequestParts<Service> for Bearer {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        let (caller, token) = service.agents.authenticate(bearer(&parts.headers)?).await?;
        let (method, extensions) = (&parts.method, &parts.extensions);
        let client = match &caller {
            Caller::Person(person) => {
                if let Some(token) = &token {
                    check_route(service, person, token.scope, method, extensions)?;
                }
                Client::Person(person.id)
            }
            Caller::Agent(agent) => {
                let route = extensions.get().map_or("", MatchedPath::as_str);
                let prefix = service.config.public_url.prefix();
                access::check_agent_route(agent, method.as_str(), route, prefix)?;
                Client::Agent(agent.id)
            }
        };
        client.admit(parts).await?;
        Ok(Self(caller, token))
    }
}

impl Bearer {
    pub(crate) fn reader(&self) -> Reader {
        Reader::of_caller(&self.0, self.1.as_ref().map(|it| it.scope))
    }
}

impl FromRequestParts<Service> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        Ok(Bearer::from_request_parts(parts, service).await?.0)
    }
}

impl FromRequestParts<Service> for Agent {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        Caller::from_request_parts(parts, service)
            .await?
            .into_agent()
    }
}

impl FromRequestParts<Service> for Person {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        Caller::from_request_parts(parts, service)
            .await?
            .into_person()
    }
}

/// A JSON body, whatever its `Content-Type` says.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned + Send + 'static> FromRequest<Service> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, service: &Service) -> Result<Self> {
        let holder = request.extensions().get().and_then(Ticket::holder);
        let body = read_body(request, service.config.limits.body_bytes).await;
        let body =
            body.inspect_err(|error| service.shares.note(holder, error, service.clock.now()))?;
        // Reading JSON costs much less for each byte than reading a command does.
        let read = service
            .shares
            .compute(holder, body.len() / 16, move || read_json(&body));
        Ok(Self(read.await??))
    }
}

/// A JSON body, where no body stands for the default.
pub(crate) struct OptionalBody<T>(pub T);

impl<T: DeserializeOwned + Default> FromRequest<Service> for OptionalBody<T> {
    type Rejection = Error;

    async fn from_request(request: Request, service: &Service) -> Result<Self> {
        let body = read_body(request, service.config.limits.body_bytes).await?;
        Ok(Self(match body.trim_ascii() {
            [] => T::default(),
            text => read_json(text)?,
        }))
    }
}

/// The ids in a path. One that is not an id names nothing.
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Service> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        let found = axum::extract::Path::from_request_parts(parts, service).await;
        found
            .map(|it| Self(it.0))
            .map_err(|_| Error::NotFound("id"))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Service> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Service) -> Result<Self> {
        axum::extract::Query::try_from_uri(&parts.uri)
            .map(|it| Self(it.0))
            .map_err(|rejection| {
                let text = rejection.body_text();
                match text.splitn(3, ": ").collect::<Vec<_>>()[..] {
                    [_, field, problem] if problem.starts_with("unknown field") => {
                        Error::invalid(field, "is not a filter of this route")
                    }
                    [_, field, problem] if problem.starts_with("must") => {
                        Error::invalid(field, problem)
                    }
                    [_, field, problem] => {
                        Error::invalid(field, format!("is not valid: {problem}"))
                    }
                    _ => Error::invalid("query", text),
                }
            })
    }
}

/// The `Idempotency-Key` header, if there is one.
pub struct IdempotencyKey(pub Option<String>);

impl FromRequestParts<Service> for IdempotencyKey {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Service) -> Result<Self> {
        const NAME: &str = "Idempotency-Key";
        let key = parts
            .headers
            .get(NAME)
            .map(|it| it.as_bytes().escape_ascii().to_string());
        Ok(Self(input::optional_name(NAME, key)?))
    }
}
