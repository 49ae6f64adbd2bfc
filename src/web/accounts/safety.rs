//! Settings: the switches over all agents. Their forms are in `pause` and `bypass`.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;

use crate::service::Service;
use crate::service::access::check_overseer;
use crate::web::base::{PageContext, Reply, Visitor, render};

pub(super) const HOME: &str = "/settings/safety";

pub(crate) fn routes() -> Router<Service> {
    Router::new().route(HOME, get(show))
}

#[derive(Template)]
#[template(path = "accounts/safety.html")]
struct SafetyPage<'a> {
    context: &'a PageContext,
    forbids_bypass: bool,
}

async fn show(State(service): State<Service>, visitor: Visitor) -> Reply {
    check_overseer(&visitor.person)?;
    render(&SafetyPage {
        context: &visitor.context,
        forbids_bypass: service.agents.forbids_bypass().await?,
    })
}
