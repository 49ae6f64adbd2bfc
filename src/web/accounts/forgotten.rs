//! The page on which someone who has forgotten their password asks for a reset link.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use crate::service::{Error, Service};
use crate::web::base::extract::GuestPosted;
use crate::web::base::request_context::RequestContext;
use crate::web::base::{FormState, PageContext, Reply};

const FORM: &str = "forgotten";

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/forgot", get(show).post(ask))
}

#[derive(Template)]
#[template(path = "accounts/forgotten.html")]
struct ForgottenPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ForgottenForm {
    email: String,
}

fn page(context: &PageContext, form_state: &FormState) -> Reply {
    form_state.render(&ForgottenPage {
        context,
        form_state,
    })
}

async fn show(State(service): State<Service>, request_context: RequestContext) -> Reply {
    match service.accounts.mails_reset_links() {
        true => page(&request_context.context, &FormState::default()),
        false => Err(Error::NotFound("page").into()),
    }
}

async fn ask(State(service): State<Service>, posted: GuestPosted<ForgottenForm>) -> Reply {
    let context = &posted.request_context.context;
    match service.accounts.forgot_password(&posted.form.email).await {
        Ok(()) => Ok(context.redirect_saying(
            "/login",
            "If that address signs in here with a password, a reset link is on its way to it.",
        )),
        Err(error) => page(context, &FormState::refused(FORM, posted.fields, error)?),
    }
}
