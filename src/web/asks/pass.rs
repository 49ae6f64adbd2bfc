//! `/pass/<token>`: where an application's own user answers. The address is their whole credential,
//! so these pages read and set no cookie, and their form needs no token of its own.

use askama::Template;
use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;

use super::card::Card;
use super::card::for_user::headline;
use super::card::form::{self, AnswerForm, FORM};
use crate::domain::accounts::pass::Pass;
use crate::domain::asks::answer::Choice;
use crate::domain::asks::answerer::Answerer;
use crate::domain::base::id::AskId;
use crate::domain::base::keys::Secret;
use crate::http::extract::read_body;
use crate::http::passes::admit;
use crate::http::peer::client_address;
use crate::service::{AskFilter, Error, Listing, Result, Service, UsersAsk};
use crate::web::base::reply::{status_of, with_status};
use crate::web::base::text::Prose;
use crate::web::base::{Fields, FormState, PageContext, headers};

/// A user's form holds an answer to a question, and no arguments.
const MAX_FORM_BYTES: usize = 1 << 20;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/pass/{token}", get(serve))
        .route("/pass/{token}/{id}", get(serve).post(serve))
}

#[derive(Deserialize)]
struct Address {
    token: String,
    id: Option<String>,
}

#[derive(Template)]
#[template(path = "asks/pass.html")]
struct PassPage<'a> {
    context: &'a PageContext,
    content: Content<'a>,
}

enum Content<'a> {
    /// With the address of the list, if the pass has one.
    Card(Box<Card<'a>>, Option<String>),
    /// What waits for the user, and the list's own address.
    List(&'a [UsersAsk], String),
    /// A title and a sentence. `is_final` if reading the page again would not help.
    Trouble {
        title: &'static str,
        text: &'static str,
        is_final: bool,
    },
}

async fn serve(
    State(service): State<Service>,
    Path(address): Path<Address>,
    request: Request,
) -> Response {
    // A mail program may leave the sentence's full stop on the link.
    let bare = |text: &str| {
        let is_mark = |it: char| !it.is_ascii_alphanumeric();
        text.trim_end_matches(is_mark).to_owned()
    };
    let token = Secret(bare(&address.token));
    let id = address.id.as_deref().map(bare);
    let context = PageContext::of_stranger(&service);
    let mut response = match respond(&service, &context, &token, id, request).await {
        Ok(response) => response,
        Err(error) => trouble(&context, &error),
    };
    let framers = service.passes.framers(&token).await.unwrap_or_default();
    headers::add_for_framers(response.headers_mut(), &framers);
    let robots = HeaderValue::from_static("noindex");
    response.headers_mut().insert("x-robots-tag", robots);
    response
}

async fn respond(
    service: &Service,
    context: &PageContext,
    token: &Secret,
    id: Option<String>,
    request: Request,
) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let pass = admit(service, token, &parts).await?;
    let id = id.map(|it| it.parse().map_err(|_| Error::NotFound("ask")));
    let Some(id) = id.transpose()?.or(pass.ask) else {
        return list(service, context, &pass).await;
    };
    let mut form_state = FormState::default();
    if parts.method == Method::POST {
        let by = Answerer::user(&pass, client_address(&parts).0);
        let most = service.config.limits.body_bytes.min(MAX_FORM_BYTES);
        let fields = Fields::read(&read_body(Request::from_parts(parts, body), most).await?);
        match answer(service, &pass, &by, id, &fields).await {
            Ok(()) => return Ok(context.redirect(&pass.path(Some(id)))),
            Err(error) => form_state = FormState::refused(FORM, fields, error)?,
        }
    }
    let ask = service.asks.show_to_user(&pass, id).await?;
    card(context, &pass, &ask, &form_state)
}

async fn answer(
    service: &Service,
    pass: &Pass,
    by: &Answerer,
    id: AskId,
    fields: &Fields,
) -> Result<()> {
    let shown = service.asks.show_to_user(pass, id).await?;
    let (details, form) = (shown.details(), fields.decode::<AnswerForm>()?);
    let request = form::read(&form, fields, &details.ask.call)?;
    // After a second tap, the card says what came of the first.
    let is_repeat = request.decision == Choice::Approve && !details.waits_for_user;
    if is_repeat {
        return Ok(());
    }
    match service.asks.answer(by, id, request).await {
        Ok(_) | Err(Error::Refused(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

async fn list(service: &Service, context: &PageContext, pass: &Pass) -> Result<Response> {
    let open = AskFilter::new(Listing::Open);
    let mut asks = service.asks.asks_of_user(pass, open).await?.items;
    asks.retain(|it| it.details().waits_for_user);
    if let [only] = asks.as_slice() {
        return card(context, pass, only, &FormState::default());
    }
    let address = format!("{}{}", context.base, pass.path(None));
    render(context, Content::List(&asks, address))
}

fn card(
    context: &PageContext,
    pass: &Pass,
    ask: &UsersAsk,
    form_state: &FormState,
) -> Result<Response> {
    let address = |ask| format!("{}{}", context.base, pass.path(ask));
    let own = address(Some(ask.details().ask.id));
    let card = Card::for_user(context, ask, form_state, own);
    let list = pass.ask.is_none().then(|| address(None));
    let page = render(context, Content::Card(card.into(), list))?;
    Ok(form_state.with_status(page))
}

fn trouble(context: &PageContext, error: &Error) -> Response {
    error.log();
    let (status, title, text) = match error {
        Error::Unauthorized | Error::NotFound(_) => (
            StatusCode::NOT_FOUND,
            "This link no longer works",
            "It has expired, or is not for this request. Go back to where you got it for a new one.",
        ),
        _ => (
            status_of(error),
            "This is not available just now",
            "Try again in a little while.",
        ),
    };
    let content = Content::Trouble {
        title,
        text,
        is_final: status == StatusCode::NOT_FOUND,
    };
    let page = render(context, content).unwrap_or_else(|_| title.into_response());
    with_status(page, status, error.retry_after())
}

fn render(context: &PageContext, content: Content<'_>) -> Result<Response> {
    let html = PassPage { context, content }.render();
    let html = html.map_err(|fault| Error::Internal(fault.into()))?;
    Ok(Html(html).into_response())
}
