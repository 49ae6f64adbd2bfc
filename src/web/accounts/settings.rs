//! Settings: the list of its pages, and what some of them share.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::{Deserialize, Serialize};

use crate::service::Service;
use crate::service::access::may_oversee;
use crate::web::base::{PageContext, Reply, Visitor, render};

/// The lives that a token or a key can be given, as seconds and in words.
pub(super) const TOKEN_LIVES: [(&str, &str); 6] = [
    ("", "Never"),
    ("86400", "In 1 day"),
    ("604800", "In 7 days"),
    ("2592000", "In 30 days"),
    ("7776000", "In 90 days"),
    ("31536000", "In a year"),
];

/// A token, key or link that has just been made, and is shown this once.
#[derive(Serialize, Deserialize)]
pub struct Fresh {
    pub caption: String,
    pub secret: String,
    pub advice: String,
}

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/settings", get(show))
}

#[derive(Template)]
#[template(path = "accounts/settings.html")]
struct SettingsPage<'a> {
    context: &'a PageContext,
    may_oversee: bool,
    is_in_a_group: bool,
    /// Why nobody can sign in through the provider, if that is so.
    trouble: Option<String>,
}

async fn show(State(service): State<Service>, visitor: Visitor) -> Reply {
    let me = service.accounts.describe_person(visitor.person).await?;
    render(&SettingsPage {
        context: &visitor.context,
        may_oversee: may_oversee(&me.person),
        is_in_a_group: !me.groups.is_empty(),
        trouble: service.accounts.provider_trouble().await,
    })
}
