//! The layer around every page. It finds who is signed in, and finishes each reply.

use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::csrf::Csrf;
use super::page_context::{Notice, PageContext};
use super::reply::{PageError, SignedIn};
use super::site::{cookie, page_of_form, set_cookie, sign_in_path};
use crate::domain::accounts::person::Person;
use crate::domain::base::id::PersonId;
use crate::domain::base::json::cut_text;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::{DAY, MINUTE};
use crate::http::body_budget::{Client, Ticket};
use crate::http::peer::client_address;
use crate::service::{Error, Result, SESSION_LASTS, Service, access};

const SESSION_COOKIE: &str = "askfirst_session";
/// What the CSRF token is made from before there is a session.
const GUEST_COOKIE: &str = "askfirst_guest";
/// Shows that the browser has been signed in. It stays after signing out.
pub(super) const BROWSER_COOKIE: &str = "askfirst_browser";
const BROWSER_KNOWN_FOR: Duration = DAY.saturating_mul(365);
/// Encoding makes it up to three times as long, and a cookie holds 4 KiB.
const MAX_NOTICE_BYTES: usize = 1200;
const NOTICE_COOKIE: &str = "askfirst_notice";

#[derive(Clone)]
pub struct RequestContext {
    pub context: PageContext,
    /// Who is signed in, and the token that says so.
    pub session: Option<(Person, Secret)>,
    pub guest: Secret,
}

pub(crate) async fn around(
    State(service): State<Service>,
    request: Request,
    next: Next,
) -> Response {
    let (parts, body) = request.into_parts();
    let (browser, from) = (
        user_agent(&parts.headers).to_owned(),
        client_address(&parts).0,
    );
    let mut request = Request::from_parts(parts, body);
    let mut request_context = RequestContext::begin(&service, &request);
    let is_post = request.method() == Method::POST;
    let token = cookie(request.headers(), SESSION_COOKIE).map(Secret);
    let mark = cookie(request.headers(), BROWSER_COOKIE);
    let ticket = request.extensions().get::<Ticket>().cloned();
    let method = request.method().clone();
    let admitted = match (
        request_context.identify(&service, token.clone()).await,
        ticket,
    ) {
        (Ok(Some(person)), Some(ticket)) => ticket.admit(Client::Person(person), &method).await,
        (identified, _) => identified.map(drop),
    };
    let response = match admitted {
        Ok(()) => {
            request.extensions_mut().insert(request_context.clone());
            next.run(request).await
        }
        Err(error) => PageError::from(error).into_response(),
    };
    let sign_in = response.extensions().get::<SignedIn>().cloned();
    let person = match sign_in {
        Some(SignedIn(Some(new))) => {
            let noted = service
                .accounts
                .note_arrival(&new, token.as_ref(), &browser, from);
            noted.await.unwrap_or_else(|error| error.log());
            service.accounts.signed_in(&new).await.ok().flatten()
        }
        _ => request_context.session.as_ref().map(|it| it.0.clone()),
    };
    let new_mark = person
        .map(|it| service.accounts.browser_mark(&it.email))
        .filter(|it| mark.as_ref() != Some(it));
    let mut response = request_context.finish(response, is_post);
    if let Some(mark) = new_mark {
        let site = &service.config.public_url;
        set_cookie(
            &mut response,
            site,
            BROWSER_COOKIE,
            &mark,
            BROWSER_KNOWN_FOR,
        );
    }
    response
}

pub(crate) fn user_agent(headers: &HeaderMap) -> &str {
    let value = headers.get(header::USER_AGENT);
    value.and_then(|it| it.to_str().ok()).unwrap_or_default()
}

impl RequestContext {
    /// Who is signed in, and the token that says so.
    pub(crate) fn signed_in(&self) -> Result<(&Person, &Secret)> {
        let (person, token) = self.session.as_ref().ok_or(Error::Unauthorized)?;
        Ok((person, token))
    }

    fn begin(service: &Service, request: &Request) -> Self {
        let guest =
            cookie(request.headers(), GUEST_COOKIE).map_or_else(|| Secret::generate(""), Secret);
        let notice = cookie(request.headers(), NOTICE_COOKIE);
        let context = PageContext {
            here: request
                .uri()
                .path_and_query()
                .map_or("/", |it| it.as_str())
                .to_owned(),
            csrf: Csrf::of(&guest),
            notice: notice.map(|it| percent_decode_str(&it).decode_utf8_lossy().into_owned()),
            ..PageContext::of_stranger(service)
        };
        Self {
            context,
            session: None,
            guest,
        }
    }

    /// Gives who is signed in.
    async fn identify(
        &mut self,
        service: &Service,
        token: Option<Secret>,
    ) -> Result<Option<PersonId>> {
        if let Some(token) = token
            && let Some(person) = service.accounts.resume_session(&token).await?
        {
            self.context.pause = service.agents.pause().await?;
            self.context.waiting = service.asks.waiting_count(person.viewer()).await?;
            self.context.has_connections = service.connections.are_used_by(&person).await?;
            self.sign_in(service, person, token);
        }
        Ok(self.session.as_ref().map(|(person, _)| person.id))
    }

    pub fn sign_in(&mut self, service: &Service, person: Person, token: Secret) {
        self.context.csrf = Csrf::signed(&token, person.id, &service.config.keys);
        self.context.email.clone_from(&person.email);
        self.context.read_only = !access::may_act(&person);
        self.context.is_admin = access::may_administer(&person);
        self.session = Some((person, token));
    }

    fn finish(self, mut response: Response, is_post: bool) -> Response {
        let context = &self.context;
        let mut response = match response.extensions_mut().remove::<PageError>() {
            Some(PageError::Message(message)) => message.show(context),
            Some(PageError::SignIn) if is_post => {
                context.redirect(&sign_in_path(&page_of_form(&context.here)))
            }
            Some(PageError::SignIn) => context.redirect(&sign_in_path(&context.here)),
            Some(PageError::Kept(page)) if self.session.is_some() => context.redirect(&page),
            Some(PageError::Kept(page)) => context.redirect_saying(
                &sign_in_path(&page),
                "Your sign-in had ended. What you typed is kept for when you have signed in.",
            ),
            None => response,
        };
        let media_type = response.headers().get(header::CONTENT_TYPE);
        let is_page = media_type.is_some_and(|it| it.as_bytes().starts_with(b"text/html"))
            && response.status() != StatusCode::NOT_FOUND;

        let session = match (response.extensions_mut().remove(), self.session) {
            (Some(SignedIn(Some(token))), _) => Some((SESSION_COOKIE, token.0, SESSION_LASTS)),
            (Some(SignedIn(None)), _) => Some((SESSION_COOKIE, String::new(), Duration::ZERO)),
            (None, Some((_, token))) => is_page.then_some((SESSION_COOKIE, token.0, SESSION_LASTS)),
            (None, None) => is_page.then_some((GUEST_COOKIE, self.guest.0, SESSION_LASTS)),
        };
        let notice = match response.extensions_mut().remove() {
            Some(Notice(text)) if !text.is_empty() => {
                let encoded =
                    utf8_percent_encode(&cut_text(&text, MAX_NOTICE_BYTES), NON_ALPHANUMERIC)
                        .to_string();
                Some((NOTICE_COOKIE, encoded, MINUTE))
            }
            _ if is_page && context.notice.is_some() => {
                Some((NOTICE_COOKIE, String::new(), Duration::ZERO))
            }
            _ => None,
        };
        for (name, value, life) in session.into_iter().chain(notice) {
            set_cookie(&mut response, &context.public_url, name, &value, life);
        }
        response
    }
}

/// Opening a form's address, as a reloaded tab does, changes nothing and leads to the form's page.
pub(crate) async fn reopen(method: Method, request_context: RequestContext) -> Response {
    match method {
        Method::GET => request_context
            .context
            .redirect(&page_of_form(&request_context.context.here)),
        _ => StatusCode::METHOD_NOT_ALLOWED.into_response(),
    }
}
