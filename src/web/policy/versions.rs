//! The kept versions of the rules: who saved each, and what it changed.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use super::editor::path_of;
use crate::domain::base::id::AgentId;
use crate::service::access::{may_administer, may_manage_agent};
use crate::service::{Error, RulesOwner, Save, Service};
use crate::web::base::fields::filled;
use crate::web::base::text::Marked;
use crate::web::base::words::count;
use crate::web::base::{PageContext, Path, Reply, Visitor, render};

pub(crate) fn routes() -> Router<Service> {
    let for_all = |State(service), visitor| show(service, visitor, RulesOwner::All);
    let for_one = |State(service), Path::<AgentId>(id), visitor| {
        show(service, visitor, RulesOwner::Agent(id))
    };
    Router::new()
        .route("/agents/rules/history", get(for_all))
        .route("/agents/{id}/rules/history", get(for_one))
}

#[derive(Template)]
#[template(path = "policy/versions.html")]
struct VersionsPage<'a> {
    context: &'a PageContext,
    /// The path of the rules as they are, and its words.
    back: (String, &'static str),
    saves: Vec<Save>,
    next: Option<u32>,
    /// Where Restore posts, if the reader may change these rules.
    action: Option<String>,
    /// The page starts with the version that is in force.
    is_first: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct VersionsQuery {
    #[serde(deserialize_with = "filled")]
    cursor: Option<u32>,
}

async fn show(service: Service, visitor: Visitor<VersionsQuery>, owner: RulesOwner) -> Reply {
    let (person, cursor) = (&visitor.person, visitor.query.cursor);
    let (saves, next) = service
        .policies
        .saves_of_rules(person, owner, cursor)
        .await?;
    let (back, may_restore) = match owner {
        RulesOwner::All => (
            (path_of(owner), "Rules for all agents"),
            may_administer(person),
        ),
        RulesOwner::Agent(id) => match service.agents.agent(person, id).await {
            Ok(agent) => (
                (path_of(owner), "The agent's rules"),
                may_manage_agent(person, &agent),
            ),
            // A deleted agent's versions can be read, and not restored.
            Err(Error::NotFound(_)) => (("/agents".to_owned(), "Agents"), false),
            Err(error) => return Err(error.into()),
        },
    };
    render(&VersionsPage {
        context: &visitor.context,
        action: may_restore.then(|| path_of(owner)),
        is_first: cursor.is_none(),
        back,
        saves,
        next,
    })
}
