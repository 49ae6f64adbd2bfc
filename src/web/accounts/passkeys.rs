//! The forms that add, remove and reset passkeys, and the challenges that their script asks for.

use axum::extract::State;
use axum::http::HeaderMap;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;

use super::devices::{PasskeyForm, report};
use crate::domain::accounts::device::device_name;
use crate::domain::base::id::{PasskeyId, PersonId};
use crate::service::{Challenge, Error, Service};
use crate::web::base::request_context::user_agent;
use crate::web::base::{Path, Posted, Reply, RequestContext};

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/settings/devices/passkeys", post(add))
        .route("/settings/devices/passkeys/new", post(begin_adding))
        .route("/settings/devices/passkeys/check", post(begin_check))
        .route("/settings/devices/passkeys/{id}/remove", post(remove))
        .route("/settings/people/{id}/confirm-passkey", post(confirm))
        .route("/settings/people/{id}/reset-passkeys", post(reset))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CheckForm {
    /// The text to confirm. The form's own handler works it out again, and takes no other.
    confirms: String,
}

async fn begin_check(
    State(service): State<Service>,
    Posted { person, form, .. }: Posted<CheckForm>,
) -> Result<Json<Challenge>, Error> {
    let challenge = service.passkeys.begin_check(&person, &form.confirms);
    challenge.await.map(Json)
}

async fn begin_adding(
    State(service): State<Service>,
    request: RequestContext,
    posted: Posted<PasskeyForm>,
) -> Result<Json<Challenge>, Error> {
    let (person, session) = request.signed_in()?;
    let challenge = service
        .passkeys
        .begin_adding(person, session, &posted.form.passkey);
    challenge.await.map(Json)
}

async fn add(
    State(service): State<Service>,
    request: RequestContext,
    headers: HeaderMap,
    posted: Posted<PasskeyForm>,
) -> Reply {
    let ((person, session), device) = (request.signed_in()?, device_name(user_agent(&headers)));
    let added = service
        .passkeys
        .finish_adding(person, session, device, &posted.form.passkey);
    report(&service, &request, added.await, "The passkey is added.").await
}

async fn remove(
    State(service): State<Service>,
    request: RequestContext,
    Path(id): Path<PasskeyId>,
    Posted { person, form, .. }: Posted<PasskeyForm>,
) -> Reply {
    let removed = service.passkeys.remove(&person, id, &form.passkey).await;
    report(&service, &request, removed, "The passkey is removed.").await
}

async fn confirm(
    State(service): State<Service>,
    Path(id): Path<PersonId>,
    posted: Posted<PasskeyForm>,
) -> Reply {
    let (by, reply) = (&posted.person, &posted.form.passkey);
    service.passkeys.confirm_first(by, id, reply).await?;
    let page = format!("/settings/people/{id}");
    posted.done(&page, "Their passkey now counts.")
}

async fn reset(
    State(service): State<Service>,
    Path(id): Path<PersonId>,
    posted: Posted<PasskeyForm>,
) -> Reply {
    let (by, reply) = (&posted.person, &posted.form.passkey);
    service.accounts.reset_passkeys(by, id, reply).await?;
    let page = format!("/settings/people/{id}");
    posted.done(&page, "Their passkeys are removed.")
}
