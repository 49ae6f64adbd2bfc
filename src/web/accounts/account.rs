//! Settings: one's own password and link to the sign-in provider.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use super::tokens::settle_tokens;
use crate::domain::accounts::person::Person;
use crate::service::{Linking, Service, Source};
use crate::web::base::fields::ticked;
use crate::web::base::reply::SignedIn;
use crate::web::base::{FormState, PageContext, Posted, Reply, Visitor};

pub(super) const HOME: &str = "/settings/account";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route(HOME, get(show))
        .route("/settings/password", post(change_password))
}

#[derive(Template)]
#[template(path = "accounts/account.html")]
struct AccountPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    me: &'a Person,
    has_password: bool,
    has_tokens: bool,
    linking: Option<Linking>,
}

async fn show(State(service): State<Service>, visitor: Visitor) -> Reply {
    let (me, form_state) = (&visitor.person, &visitor.form_state);
    form_state.render(&AccountPage {
        context: &visitor.context,
        form_state,
        me,
        has_password: service.accounts.has_password(me).await?,
        has_tokens: !service.people.tokens(me).await?.is_empty(),
        linking: service.accounts.linking_of(me.id).await?,
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PasswordForm {
    current_password: String,
    password: String,
    #[serde(deserialize_with = "ticked")]
    revoke_tokens: bool,
}

async fn change_password(
    State(service): State<Service>,
    from: Source,
    posted: Posted<PasswordForm>,
) -> Reply {
    let (person, form) = (&posted.person, &posted.form);
    match service
        .accounts
        .change_password(person, &form.current_password, &form.password, from.address)
        .await
    {
        Ok(session) => {
            let tokens = settle_tokens(&service, person, form.revoke_tokens).await?;
            let notice = format!(
                "Your password is changed, and you are signed out everywhere else.{tokens}"
            );
            Ok(SignedIn(Some(session)).on(posted.context.redirect_saying(HOME, notice)))
        }
        Err(error) => show(State(service), posted.refused("password", error)?).await,
    }
}
