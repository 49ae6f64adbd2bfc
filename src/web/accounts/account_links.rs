//! The pages of one-time links: first-run set-up, an invitation, a password reset and recovery.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use serde::Deserialize;

use super::agents::snippets::Snippets;
use super::login::machine_page;
use super::tokens::settle_tokens;
use crate::domain::accounts::account_link::{AccountLink, Purpose};
use crate::service::{Enrolment, Error, Service, Source};
use crate::web::base::extract::{GuestPosted, Query};
use crate::web::base::fields::{filled, ticked};
use crate::web::base::reply::SignedIn;
use crate::web::base::request_context::RequestContext;
use crate::web::base::words::count;
use crate::web::base::{FormState, Message, PageContext, PageError, Reply, render};
use crate::wire::AgentView;

const FORM: &str = "account link";

pub(crate) fn routes() -> Router<Service> {
    let route = |router: Router<Service>, purpose| {
        router.route(&format!("/{purpose}"), get(show).post(redeem))
    };
    Purpose::ALL.iter().fold(Router::new(), route)
}

#[derive(Template)]
#[template(path = "accounts/account_link.html")]
struct AccountLinkPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    token: &'a str,
    machine: Option<&'a str>,
    link: AccountLink,
    takes_passwords: bool,
    provider: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "accounts/ready.html")]
struct ReadyPage<'a> {
    context: &'a PageContext,
    agent: &'a AgentView,
    snippets: Snippets,
}

impl AccountLinkPage<'_> {
    fn title(&self) -> &'static str {
        match self.link.purpose {
            Purpose::SetUp => "Set up askfirst",
            Purpose::Invitation => "Join askfirst",
            Purpose::Reset => "Choose a new password",
            Purpose::Recovery => "Sign in",
        }
    }

    fn asks_password(&self) -> bool {
        self.takes_passwords && self.link.purpose != Purpose::Recovery
    }

    /// The words on the form's button, if the form can be used.
    fn button(&self) -> Option<&'static str> {
        match self.link.purpose {
            Purpose::SetUp => Some("Create account"),
            Purpose::Invitation => self.takes_passwords.then_some("Create account"),
            Purpose::Reset => self.takes_passwords.then_some("Set password"),
            Purpose::Recovery => Some("Sign in"),
        }
    }
}

fn spent(error: Error) -> PageError {
    let Error::NotFound(_) = error else {
        return error.into();
    };
    let text = "It has been used, has expired or was cut short. An admin can make another.";
    let link = Some(("Sign in", "/login".to_owned()));
    Message {
        link,
        ..Message::new(StatusCode::GONE, "This link no longer works", text)
    }
    .into()
}

async fn page(
    service: &Service,
    context: &PageContext,
    form: &EnrolmentForm,
    form_state: &FormState,
) -> Reply {
    let (token, machine) = (form.token.as_str(), form.machine.as_deref());
    let link = service.accounts.pass(token).await.map_err(spent)?;
    form_state.render(&AccountLinkPage {
        context,
        form_state,
        token,
        machine: machine.filter(|_| link.purpose == Purpose::SetUp),
        link,
        takes_passwords: service.config.takes_passwords(),
        provider: service.accounts.provider_name(),
    })
}

/// The link's own query has only `token` and `machine`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct EnrolmentForm {
    #[serde(rename = "t")]
    token: String,
    /// At set-up, the code of a machine that is waiting to log in.
    #[serde(deserialize_with = "filled")]
    machine: Option<String>,
    email: String,
    password: String,
    agent: String,
    #[serde(deserialize_with = "ticked")]
    revoke_tokens: bool,
}

async fn show(
    State(service): State<Service>,
    request_context: RequestContext,
    Query(query): Query<EnrolmentForm>,
) -> Reply {
    let context = &request_context.context;
    page(&service, context, &query, &FormState::default()).await
}

async fn redeem(
    State(service): State<Service>,
    from: Source,
    GuestPosted {
        mut request_context,
        form,
        fields,
    }: GuestPosted<EnrolmentForm>,
) -> Reply {
    let given = Enrolment {
        email: &form.email,
        password: &form.password,
        agent: form.machine.is_none().then_some(&form.agent),
        revoke: form.revoke_tokens,
    };
    let purpose = service
        .accounts
        .pass(&form.token)
        .await
        .map_err(spent)?
        .purpose;
    let admitted = match service.accounts.redeem(&form.token, given).await {
        Ok(admitted) => admitted,
        Err(error) => {
            let form_state = FormState::refused(FORM, fields, error).map_err(spent)?;
            return page(&service, &request_context.context, &form, &form_state).await;
        }
    };
    let mut tokens = settle_tokens(&service, &admitted.person, false).await?;
    for (number, verb, noun) in [
        (admitted.revoked_tokens, "revoked", "personal token"),
        (admitted.unlinked_chats, "unlinked", "chat account"),
    ] {
        if number > 0 {
            tokens.push_str(&format!(" You {verb} {}.", count(number, noun)));
        }
    }
    request_context.sign_in(&service, admitted.person.clone(), admitted.session.clone());
    let context = &request_context.context;
    let response = match &admitted.agent {
        Some(agent) => render(&ReadyPage {
            context,
            agent,
            snippets: Snippets::new(&service, agent.key.as_ref()),
        })?,
        None if purpose == Purpose::SetUp => {
            let code = form.machine.unwrap_or_default();
            let too_late =
                "Your account is made. Run `askfirst setup` again to log the machine in.";
            match machine_page(&service, &admitted.person, context, &code, &from).await {
                Ok(page) => page?,
                Err(_) => context.redirect_saying("/device", too_late),
            }
        }
        None if purpose == Purpose::Recovery => {
            context.redirect_saying("/settings/account", "You are signed in for 12 hours.")
        }
        None => context.redirect_saying(
            "/pending",
            format!("Your password is set, and you are signed in.{tokens}"),
        ),
    };
    Ok(SignedIn(Some(admitted.session)).on(response))
}
