//! The kept versions of the rules: who saved each, and what it changed.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use crate::domain::base::id::AgentId;
use crate::service::access::{may_administer, may_manage_agent};
use crate::service::{RulesOwner, Service};
use crate::web::base::fields::filled;
use crate::web::base::text::Marked;
use crate::web::base::words::count;
use crate::web::base::{PageContext, Path, Reply, Visitor, render};
use crate::wire::RulesVersionList;

/// How many added or removed entries a version lists. The API has them all.
const LISTED: usize = 50;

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
    list: RulesVersionList,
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
    let list = service
        .policies
        .rule_versions(&visitor.person, owner, visitor.query.cursor);
    let (list, person) = (list.await?, &visitor.person);
    let action = match owner {
        RulesOwner::All => may_administer(person).then(|| "/agents/rules".to_owned()),
        // A deleted agent's versions can be read, and not restored.
        RulesOwner::Agent(id) => (service.agents.agent(person, id).await.ok())
            .filter(|agent| may_manage_agent(person, agent))
            .map(|_| format!("/agents/{id}/rules")),
    };
    render(&VersionsPage {
        list,
        action,
        is_first: visitor.query.cursor.is_none(),
        context: &visitor.context,
        back: match owner {
            RulesOwner::All => ("/agents/rules".to_owned(), "Rules for all agents"),
            RulesOwner::Agent(id) => (format!("/agents/{id}#rules"), "The agent's rules"),
        },
    })
}
