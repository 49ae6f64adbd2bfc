//! Settings: one's own devices, with their pushes and passkeys, and the QR code that adds one.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{get, post};
use qrcode::QrCode;
use qrcode::render::svg;
use serde::Deserialize;

use crate::domain::accounts::device::Device;
use crate::domain::accounts::passkey::Passkey;
use crate::domain::base::keys::{Secret, digest};
use crate::domain::notify::push::PushKeys;
use crate::service::{DeadCode, Error, Passkeys, Service, Source};
use crate::web::base::extract::{GuestPosted, Query};
use crate::web::base::fields::ticked;
use crate::web::base::reply::{SignedIn, status_of};
use crate::web::base::{
    Fields, FormState, Message, PageContext, PageError, Path, Posted, Reply, RequestContext,
    Visitor, render,
};

pub(super) const HOME: &str = "/settings/devices";
/// What a check confirms when it is only to let a passkey sign in again.
const TURNING_ON: &str = "sign in with this passkey again";

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route(HOME, get(show))
        .route("/settings/devices/pair", post(show_code))
        .route("/settings/devices/push", post(turn_pushes_on))
        .route("/settings/devices/passkeys/turn-on", post(turn_passkey_on))
        .route("/settings/devices/{id}/sign-out", post(sign_out))
        .route("/pair", get(show_pairing).post(pair))
}

#[derive(Template)]
#[template(path = "accounts/devices.html")]
struct DevicesPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    devices: Vec<Device>,
    /// The id of the one that is looking.
    own_id: String,
    passkeys: Vec<Passkey>,
    passkey_host: Option<&'a str>,
    passkeys_sign_in: bool,
    is_recent: bool,
    push_key: String,
    /// A link that has just been made, and its QR code as SVG.
    pairing: Option<(String, String)>,
}

impl DevicesPage<'_> {
    fn gets_pushes_here(&self) -> bool {
        (self.devices.iter()).any(|it| it.id == self.own_id && it.gets_pushes)
    }

    fn works_here(&self, passkey: &Passkey) -> bool {
        self.passkey_host == Some(passkey.host.as_str())
    }

    fn has_usable_passkey(&self) -> bool {
        self.passkeys.iter().any(|it| self.works_here(it))
    }

    fn removing(&self, passkey: &Passkey) -> String {
        Passkeys::removing(passkey.id)
    }
}

async fn page(
    service: &Service,
    request: &RequestContext,
    form_state: &FormState,
    pairing: Option<(String, String)>,
) -> Reply {
    let (person, session) = request.signed_in()?;
    form_state.render(&DevicesPage {
        context: &request.context,
        form_state,
        devices: service.accounts.devices(person).await?,
        own_id: digest(&session.0),
        passkeys: service.passkeys.all_of(person.id).await?,
        passkey_host: service.passkeys.host(),
        passkeys_sign_in: service.accounts.has_password(person).await?,
        is_recent: service.passkeys.is_recent(session).await?,
        push_key: service.notices.push_sender().await?.public_key(),
        pairing,
    })
}

/// Goes back to the page, saying `notice` or why nothing was `done`.
pub(super) async fn report(
    service: &Service,
    request: &RequestContext,
    done: Result<(), Error>,
    notice: &str,
) -> Reply {
    match done {
        Ok(()) => Ok(request.context.redirect_saying(HOME, notice)),
        Err(error @ (Error::Forbidden(_) | Error::Conflict(_) | Error::Invalid(_))) => {
            let (status, why) = (status_of(&error), error.to_string());
            let form_state = FormState::wrong("devices", Fields::default(), status, why);
            page(service, request, &form_state, None).await
        }
        Err(error) => Err(error.into()),
    }
}

async fn show(State(service): State<Service>, request: RequestContext, visitor: Visitor) -> Reply {
    page(&service, &request, &visitor.form_state, None).await
}

async fn show_code(State(service): State<Service>, request: RequestContext, _: Posted) -> Reply {
    let link = service
        .accounts
        .pairing_link(request.signed_in()?.1)
        .await?;
    let code = QrCode::new(&link).map_err(|it| Error::Internal(anyhow::anyhow!("{it}")))?;
    let image = code.render::<svg::Color<'_>>().build();
    // The XML declaration has no place inside a page.
    let image = image[image.find("<svg").unwrap_or(0)..].to_owned();
    page(
        &service,
        &request,
        &FormState::default(),
        Some((link, image)),
    )
    .await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PushForm {
    endpoint: Secret,
    p256dh: String,
    auth: Secret,
    #[serde(deserialize_with = "ticked")]
    include_args: bool,
}

async fn turn_pushes_on(
    State(service): State<Service>,
    request: RequestContext,
    Posted { person, form, .. }: Posted<PushForm>,
) -> Reply {
    let (session, p256dh, auth) = (request.signed_in()?.1, form.p256dh, form.auth);
    let keys = PushKeys { p256dh, auth };
    let done = (service.notices)
        .push_to_device(&person, session, form.endpoint, keys, form.include_args)
        .await;
    let notice = "This device now gets a push for each ask that you may answer.";
    report(&service, &request, done, notice).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PasskeyForm {
    /// The browser's reply to a challenge.
    pub passkey: String,
}

async fn turn_passkey_on(
    State(service): State<Service>,
    request: RequestContext,
    Posted { person, form, .. }: Posted<PasskeyForm>,
) -> Reply {
    let checked = service
        .passkeys
        .check_if_any(&person, TURNING_ON, &form.passkey);
    let notice = "The passkey that you used signs you in again.";
    report(&service, &request, checked.await, notice).await
}

async fn sign_out(State(service): State<Service>, Path(id): Path<String>, posted: Posted) -> Reply {
    let name = service
        .accounts
        .sign_out_device(&posted.person, &id)
        .await?;
    let notice = format!("{name} is signed out, and gets no pushes.");
    posted.done(HOME, notice)
}

#[derive(Template)]
#[template(path = "accounts/pair.html")]
struct PairPage<'a> {
    context: &'a PageContext,
    code: &'a str,
    email: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Code {
    t: String,
}

fn dead(why: DeadCode) -> PageError {
    Message {
        footnote: Some("On a device that is signed in, Settings shows a new one under Devices."),
        link: Some(("Sign in another way", "/login".to_owned())),
        ..Message::new(
            StatusCode::GONE,
            "This code no longer works",
            why.to_string(),
        )
    }
    .into()
}

async fn show_pairing(
    State(service): State<Service>,
    request: RequestContext,
    Query(code): Query<Code>,
) -> Reply {
    let person = service.accounts.pairing(&code.t).await?.map_err(dead)?;
    render(&PairPage {
        context: &request.context,
        code: &code.t,
        email: &person.email,
    })
}

async fn pair(State(service): State<Service>, from: Source, posted: GuestPosted<Code>) -> Reply {
    let paired = service.accounts.pair(&posted.form.t, &from).await?;
    let context = &posted.request_context.context;
    let onward = context.redirect_saying(HOME, "This device is signed in.");
    Ok(SignedIn(Some(paired.map_err(dead)?)).on(onward))
}
