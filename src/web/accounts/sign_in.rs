//! Signing in and out.

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;

use crate::service::{Challenge, Error, Service, Source};
use crate::web::base::extract::{GuestPosted, Query};
use crate::web::base::fields::{NoFields, filled, ticked};
use crate::web::base::reply::SignedIn;
use crate::web::base::request_context::RequestContext;
use crate::web::base::site::{inside, sign_in_path};
use crate::web::base::{FormState, PageContext, Posted, Reply};

const FORM: &str = "sign in";
/// In a query, it has the provider ask who is signing in, where it would take the last account again.
pub(super) const CHOOSE: &str = "&choose=on";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/login", get(show).post(sign_in))
        .route("/login/passkey", post(begin_passkey))
        .route("/logout", post(sign_out))
}

#[derive(Template)]
#[template(path = "accounts/sign_in.html")]
struct SignInPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    next: &'a str,
    needs_set_up: bool,
    mails_reset_links: bool,
    takes_passwords: bool,
    takes_passkeys: bool,
    provider: Option<&'a str>,
    trouble: Option<String>,
}

impl SignInPage<'_> {
    fn way_to_provider(&self) -> String {
        let choose = self.context.query().get("choose").map_or("", |_| CHOOSE);
        sign_in_path(self.next).replacen("/login", "/login/oidc", 1) + choose
    }
}

/// Where to go afterwards.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Onward {
    #[serde(deserialize_with = "filled")]
    pub next: Option<String>,
    #[serde(deserialize_with = "ticked")]
    pub choose: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SignInForm {
    email: String,
    password: String,
    /// A passkey's reply, in place of those two.
    passkey: Option<String>,
    #[serde(deserialize_with = "filled")]
    next: Option<String>,
}

pub fn next(request_context: &RequestContext, given: Option<String>) -> String {
    given
        .and_then(|it| inside(&request_context.context.public_url, &it))
        .unwrap_or_else(|| "/pending".to_owned())
}

async fn page(
    service: &Service,
    context: &PageContext,
    next: &str,
    form_state: &FormState,
) -> Reply {
    let needs_set_up = service.accounts.needs_set_up().await?;
    form_state.render(&SignInPage {
        context,
        form_state,
        next,
        needs_set_up,
        takes_passwords: service.config.takes_passwords(),
        takes_passkeys: service.accounts.passkeys_sign_in() && !needs_set_up,
        provider: service.accounts.provider_name(),
        trouble: service.accounts.provider_trouble().await,
        mails_reset_links: service.accounts.mails_reset_links(),
    })
}

async fn show(
    State(service): State<Service>,
    request_context: RequestContext,
    Query(query): Query<Onward>,
) -> Reply {
    let next = next(&request_context, query.next);
    page(
        &service,
        &request_context.context,
        &next,
        &FormState::default(),
    )
    .await
}

async fn sign_in(
    State(service): State<Service>,
    from: Source,
    Query(query): Query<Onward>,
    GuestPosted {
        request_context,
        form,
        fields,
    }: GuestPosted<SignInForm>,
) -> Reply {
    let next = next(&request_context, form.next.or(query.next));
    let accounts = &service.accounts;
    let signed_in = match &form.passkey {
        Some(reply) => accounts.sign_in_with_passkey(reply, &from).await.map(Some),
        None => accounts.sign_in(&form.email, &form.password, from).await,
    };
    let form_state = match signed_in {
        Ok(Some(token)) => {
            return Ok(SignedIn(Some(token)).on(request_context.context.redirect(&next)));
        }
        Ok(None) => {
            let problem = "That email address and password do not match.".to_owned();
            FormState::wrong(FORM, fields, StatusCode::UNAUTHORIZED, problem)
        }
        Err(Error::Forbidden(why)) => {
            FormState::wrong(FORM, fields, StatusCode::FORBIDDEN, why.to_owned())
        }
        Err(error) => FormState::refused(FORM, fields, error)?,
    };
    page(&service, &request_context.context, &next, &form_state).await
}

async fn begin_passkey(
    State(service): State<Service>,
    from: Source,
    _: GuestPosted<NoFields>,
) -> Result<Json<Challenge>, Error> {
    service
        .accounts
        .begin_passkey_sign_in(&from)
        .await
        .map(Json)
}

async fn sign_out(
    State(service): State<Service>,
    request_context: RequestContext,
    posted: Posted<Onward>,
) -> Reply {
    if let Some((_, token)) = &request_context.session {
        service.accounts.sign_out(token).await?;
    }
    let choose = service.accounts.provider_name().map_or("", |_| CHOOSE);
    let onward = sign_in_path(&next(&request_context, posted.form.next)) + choose;
    Ok(SignedIn(None).on(request_context
        .context
        .redirect_saying(&onward, "You are signed out.")))
}
