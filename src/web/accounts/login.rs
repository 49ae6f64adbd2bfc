//! `askfirst login`: the machine's requests, by RFC 8628, and the page where a person allows it.

use askama::Template;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::domain::accounts::login::Login;
use crate::domain::accounts::person::Person;
use crate::domain::base::keys::Secret;
use crate::domain::policy::packs::Pack;
use crate::domain::policy::rules::RuleLists;
use crate::http::extract::read_body;
use crate::service::{Error, RulesOwner, Service, Source};
use crate::web::base::fields::{decode, ticked};
use crate::web::base::{FormState, Message, PageContext, Posted, Reply, Visitor, render};
use crate::wire::{DEVICE_GRANT, DeviceCodes, PollError, Polled};

const FORM: &str = "code";
const MAX_REQUEST_BYTES: usize = 4096;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/device", get(show).post(answer))
        .route("/device/code", post(begin))
        .route("/device/token", post(poll))
        .route("/device/revoke", post(revoke))
}

#[derive(Template)]
#[template(path = "accounts/device_code.html")]
struct CodePage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
}

#[derive(Template)]
#[template(path = "accounts/machine.html")]
struct MachinePage<'a> {
    context: &'a PageContext,
    login: &'a Login,
    code: &'a str,
    own_address: String,
}

#[derive(Template)]
#[template(path = "accounts/machine_allowed.html")]
struct AllowedPage<'a> {
    context: &'a PageContext,
    machine: &'a str,
    has_coding: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CodeForm {
    code: String,
    decision: String,
    #[serde(deserialize_with = "ticked")]
    coding: bool,
}

/// The code is never taken from the address, so that a stranger's link cannot fill it in.
async fn show(visitor: Visitor) -> Reply {
    render(&CodePage {
        context: &visitor.context,
        form_state: &visitor.form_state,
    })
}

/// Shows the machine that is waiting under `code`.
pub(super) async fn machine_page(
    service: &Service,
    person: &Person,
    context: &PageContext,
    code: &str,
    from: &Source,
) -> Result<Reply, Error> {
    let login = service.accounts.waiting_login(person, code, from).await?;
    Ok(render(&MachinePage {
        context,
        login: &login,
        code,
        own_address: from.address.to_string(),
    }))
}

async fn answer(State(service): State<Service>, from: Source, posted: Posted<CodeForm>) -> Reply {
    let (person, context, form) = (&posted.person, &posted.context, &posted.form);
    let answered = match form.decision.as_str() {
        "allow" | "refuse" => decide(&service, &posted, &from).await,
        _ => machine_page(&service, person, context, &form.code, &from).await,
    };
    answered.or_else(|error| {
        let fields = posted.fields.clone();
        let form_state = match error {
            Error::Invalid(it) if it.field == "code" => {
                let problem = format!("That code {}.", it.problem);
                FormState::wrong(FORM, fields, StatusCode::UNPROCESSABLE_ENTITY, problem)
            }
            error => FormState::refused(FORM, fields, error)?,
        };
        Ok::<_, Error>(form_state.render(&CodePage {
            context,
            form_state: &form_state,
        }))
    })?
}

async fn decide(
    service: &Service,
    posted: &Posted<CodeForm>,
    from: &Source,
) -> Result<Reply, Error> {
    let (person, context, form) = (&posted.person, &posted.context, &posted.form);
    let login = service
        .accounts
        .waiting_login(person, &form.code, from)
        .await?;
    if form.decision == "refuse" {
        service.accounts.refuse_login(person, login).await?;
        let text = "It gets no key, and its code no longer works.";
        let message = Message::new(StatusCode::OK, "The machine is refused", text);
        return Ok(Ok(message.show(context)));
    }
    let machine = login.machine_name.clone();
    let owner = RulesOwner::Agent(service.accounts.allow_login(person, login).await?);
    if form.coding {
        let add = |mut rules: RuleLists| {
            let packs = rules.packs.get_or_insert_default();
            if !packs.contains(&Pack::Coding) {
                packs.push(Pack::Coding);
            }
            Ok(rules)
        };
        service.policies.edit_rules(person, owner, "", add).await?;
    }
    Ok(render(&AllowedPage {
        context,
        machine: &machine,
        has_coding: form.coding,
    }))
}

/// A machine has no cookie, so its forms have no CSRF token.
async fn machines_form<T: DeserializeOwned>(request: Request) -> Result<T, Error> {
    Ok(decode(&read_body(request, MAX_REQUEST_BYTES).await?)?)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Begin {
    machine_name: String,
    machine_id: Secret,
    #[serde(deserialize_with = "ticked")]
    offer_coding: bool,
}

async fn begin(
    State(service): State<Service>,
    from: Source,
    request: Request,
) -> Result<Json<DeviceCodes>, Error> {
    let form: Begin = machines_form(request).await?;
    let (name, id) = (&form.machine_name, &form.machine_id);
    let codes = service
        .accounts
        .begin_login(name, id, form.offer_coding, from.address);
    codes.await.map(Json)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Poll {
    grant_type: String,
    device_code: Secret,
}

async fn poll(
    State(service): State<Service>,
    request: Request,
) -> Result<(StatusCode, Json<Polled>), Error> {
    let form: Poll = machines_form(request).await?;
    let collected = match form.grant_type == DEVICE_GRANT {
        true => service.accounts.collect_key(&form.device_code).await?,
        false => Err(PollError::UnsupportedGrantType),
    };
    Ok(match collected {
        Ok(access_token) => {
            let token_type = "Bearer".to_owned();
            (
                StatusCode::OK,
                Json(Polled::Key {
                    access_token,
                    token_type,
                }),
            )
        }
        Err(error) => (StatusCode::BAD_REQUEST, Json(Polled::NoKey { error })),
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Revoke {
    token: Secret,
}

/// By RFC 7009, the reply does not say whether there was such a key.
async fn revoke(State(service): State<Service>, request: Request) -> Result<(), Error> {
    let form: Revoke = machines_form(request).await?;
    service.accounts.end_login(&form.token).await
}
