//! The way to the sign-in provider and back, and the forms that link an account to it.

use std::time::Duration;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use url::Url;

use super::account::HOME;
use super::sign_in::{CHOOSE, Onward, next};
use crate::domain::accounts::identity::TOO_MANY_GROUPS;
use crate::domain::base::id::PersonId;
use crate::domain::base::keys::{Secret, digest};
use crate::domain::connections::connection::vault::Sealed;
use crate::service::{Arrival, Departure, OIDC_CALLBACK_PATH, Service, Source, TRIP_LASTS};
use crate::web::base::extract::Query;
use crate::web::base::reply::SignedIn;
use crate::web::base::site::{cookie, set_cookie, sign_in_path};
use crate::web::base::{Message, PageContext, Path, Posted, Reply, RequestContext, render};
use crate::wire::{LinkChange, PersonChanges};

/// A cookie holds 4 KiB, and sealing makes its content a third longer.
const MAX_NEXT_BYTES: usize = 2000;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/login/oidc", get(leave))
        .route(OIDC_CALLBACK_PATH, get(come_back))
        .route("/settings/link", post(link_own))
        .route("/settings/links", post(allow_links))
        .route("/settings/people/{id}/link", post(change_link))
}

/// A page that moves on by itself: the content security policy keeps a form from leading to another site.
#[derive(Template)]
#[template(path = "accounts/leaving.html")]
struct LeavingPage<'a> {
    context: &'a PageContext,
    url: &'a Url,
}

/// Each trip has a cookie of its own, so that several tabs can be away at once.
fn cookie_name(state: &Secret) -> String {
    format!("askfirst_trip_{}", &digest(&state.0)[..12])
}

fn with_trip(
    mut response: Response,
    context: &PageContext,
    state: &Secret,
    trip: Option<&Sealed>,
) -> Response {
    let (value, life) = trip.map_or(("", Duration::ZERO), |it| (&it.0, TRIP_LASTS));
    let name = cookie_name(state);
    set_cookie(&mut response, &context.public_url, &name, value, life);
    response
}

fn not_signed_in(status: StatusCode, why: String, next: &str) -> Message {
    Message {
        link: Some(("Back to sign-in", sign_in_path(next) + CHOOSE)),
        ..Message::new(status, "You are not signed in", why)
    }
}

fn not_linked(status: StatusCode, why: String) -> Message {
    Message {
        link: Some(("Back to your account", HOME.to_owned())),
        ..Message::new(status, "Your account is not linked", why)
    }
}

async fn leave(
    State(service): State<Service>,
    request_context: RequestContext,
    Query(query): Query<Onward>,
) -> Reply {
    let next = next(
        &request_context,
        query.next.filter(|it| it.len() <= MAX_NEXT_BYTES),
    );
    let Departure { url, state, trip } = service
        .accounts
        .leave_for_provider(next.clone(), None, query.choose)
        .await?
        .map_err(|why| not_signed_in(StatusCode::BAD_GATEWAY, why, &next))?;
    let response = Redirect::to(url.as_str()).into_response();
    let context = &request_context.context;
    Ok(with_trip(response, context, &state, Some(&trip)))
}

async fn link_own(State(service): State<Service>, posted: Posted) -> Reply {
    let Departure { url, state, trip } = service
        .accounts
        .leave_for_provider(HOME.to_owned(), Some(&posted.person), false)
        .await?
        .map_err(|why| not_linked(StatusCode::BAD_GATEWAY, why))?;
    let response = render(&LeavingPage {
        context: &posted.context,
        url: &url,
    })?;
    Ok(with_trip(response, &posted.context, &state, Some(&trip)))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Returned {
    state: Secret,
    code: Option<Secret>,
    error: String,
    error_description: String,
}

async fn come_back(
    State(service): State<Service>,
    request_context: RequestContext,
    from: Source,
    headers: HeaderMap,
    Query(returned): Query<Returned>,
) -> Reply {
    let (context, state) = (&request_context.context, &returned.state);
    let trip = Sealed(cookie(&headers, &cookie_name(state)).unwrap_or_default());
    let said = format!("{} ({})", returned.error_description, returned.error);
    let reply = returned
        .code
        .ok_or(match returned.error_description.is_empty() {
            true => returned.error,
            false => said,
        });
    let present = request_context.session.as_ref();
    let arrival = service
        .accounts
        .return_from_provider((state, &trip), reply, present.map(|it| &it.0), from)
        .await?;
    let response = match arrival {
        Some(Arrival {
            next,
            was_linking,
            lacks_groups,
            session: Ok(token),
        }) => {
            let notice = if lacks_groups {
                TOO_MANY_GROUPS
            } else if was_linking {
                "Your account is linked."
            } else {
                ""
            };
            SignedIn(Some(token)).on(context.redirect_saying(&next, notice))
        }
        Some(Arrival {
            was_linking: true,
            session: Err(why),
            ..
        }) => not_linked(StatusCode::FORBIDDEN, why).show(context),
        Some(Arrival {
            next,
            session: Err(why),
            ..
        }) => not_signed_in(StatusCode::FORBIDDEN, why, &next).show(context),
        // Back, or a reload, after a sign-in that worked.
        None if present.is_some() => context.redirect("/pending"),
        None => {
            let why = format!(
                "This sign-in has been used, took over 15 minutes, or did not begin in this browser at {}.",
                context.public_url.absolute("")
            );
            not_signed_in(StatusCode::FORBIDDEN, why, "/pending").show(context)
        }
    };
    Ok(with_trip(response, context, state, None))
}

async fn allow_links(State(service): State<Service>, posted: Posted) -> Reply {
    service.accounts.allow_all_to_link(&posted.person).await?;
    let notice = "Their next sign-in through the provider, within seven days, links their account.";
    posted.done("/settings/people", notice)
}

#[derive(Deserialize)]
struct LinkForm {
    oidc: LinkChange,
}

async fn change_link(
    State(service): State<Service>,
    Path(id): Path<PersonId>,
    posted: Posted<LinkForm>,
) -> Reply {
    let changes = PersonChanges {
        oidc: Some(posted.form.oidc),
        ..PersonChanges::default()
    };
    service
        .accounts
        .change_person(&posted.person, id, changes)
        .await?;
    let notice = match posted.form.oidc {
        LinkChange::AllowLink => {
            "Their next sign-in through the provider, within seven days, links this account."
        }
        LinkChange::Unlink => {
            "The account is not linked. Any sign-ins and groups from the provider have ended."
        }
    };
    posted.done(&format!("/settings/people/{id}"), notice)
}
