//! The pages: links, sign-in and the console.
//!
//! A handler takes a [`base::Visitor`] or a [`base::Posted`] form, calls the service, and gives a [`base::Reply`].
//! Its template extends a layout and has the [`base::PageContext`] as its field `context`.

mod accounts;
mod asks;
mod audit;
mod base;
mod connections;
mod notify;
mod policy;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::get;

use self::base::{PageError, RequestContext, assets, headers, request_context};
use crate::service::{Error, Service};

pub(crate) fn router(service: &Service) -> Router<Service> {
    let pages = Router::new()
        .route("/", get(home))
        .route("/live", get(asks::live::follow))
        .merge(accounts::sign_in::routes())
        .merge(accounts::oidc::routes())
        .merge(accounts::account_links::routes())
        .merge(accounts::forgotten::routes())
        .merge(accounts::login::routes())
        .merge(accounts::devices::routes())
        .merge(accounts::passkeys::routes())
        .merge(asks::link::routes())
        .merge(asks::take_back::routes())
        .merge(asks::pending::routes())
        .merge(asks::several::routes())
        .merge(accounts::agents::routes())
        .merge(accounts::groups::routes())
        .merge(policy::rules::routes())
        .merge(policy::packs::routes())
        .merge(policy::versions::routes())
        .merge(policy::approvals::routes())
        .merge(policy::try_call::routes())
        .merge(connections::routes())
        .merge(connections::toolbox::routes())
        .merge(audit::activity::routes())
        .merge(audit::history::routes())
        .merge(audit::decision::routes())
        .merge(accounts::settings::routes())
        .merge(accounts::people::routes())
        .merge(accounts::person::routes())
        .merge(accounts::person_forms::routes())
        .merge(accounts::removal::routes())
        .merge(accounts::safety::routes())
        .merge(accounts::bypass::routes())
        .merge(accounts::pause::routes())
        .merge(accounts::account::routes())
        .merge(accounts::tokens::routes())
        .merge(notify::channels::routes())
        .merge(notify::chat_accounts::routes())
        .method_not_allowed_fallback(request_context::reopen)
        .fallback(async || PageError::from(Error::NotFound("page")))
        .layer(from_fn_with_state(service.clone(), request_context::around))
        .route("/service-worker.js", get(assets::service_worker))
        .route("/static/{name}", get(assets::serve));
    headers::add_to(pages).merge(asks::pass::routes())
}

async fn home(request_context: RequestContext) -> axum::response::Response {
    request_context.context.redirect("/pending")
}
