//! The one screen on which an admin removes someone, and hands on what was theirs.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use serde::Deserialize;

use super::people::HOME;
use crate::domain::accounts::person::Person;
use crate::domain::policy::rules::Effect;
use crate::service::access::check_admin;
use crate::service::{Belongings, LeftBehind, Service};
use crate::web::base::fields::{filled, ticked};
use crate::web::base::text::{Marked, Text};
use crate::web::base::words::count;
use crate::web::base::{FormState, PageContext, Path, Posted, Reply, Visitor};
use crate::wire::Removal;

const FORM: &str = "removal";
/// How many of each thing that ends are named.
const LISTED: usize = 50;

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/settings/people/{id}/remove", get(show).post(remove))
}

#[derive(Template)]
#[template(path = "accounts/removal.html")]
struct RemovalPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    person: Person,
    theirs: Belongings,
    left: LeftBehind,
}

impl RemovalPage<'_> {
    fn yeses(&self) -> usize {
        let all = self.theirs.standing.iter();
        all.filter(|(_, it)| it.effect == Effect::Allow).count()
    }

    /// What happens whatever the admin chooses: a heading for each list that is not empty.
    fn losses(&self) -> Vec<(&'static str, &[String])> {
        let left = &self.left;
        let mut lists: Vec<(_, &[String])> = vec![
            (
                "These groups will have nobody who can vote",
                &left.groups_with_no_voter,
            ),
            (
                "These rules will have too few voters, so their calls cannot be approved",
                &left.rules_with_too_few_voters,
            ),
            (
                "Their votes and edits on these asks go for good",
                &left.votes,
            ),
            ("The invitations that they sent end", &left.invitations),
            ("Their personal tokens are deleted", &left.tokens),
            ("Their channels are deleted", &left.channels),
            ("Their chat accounts are unlinked", &left.chat_accounts),
            (
                "Their tools that have no connection are deleted",
                &left.tools_with_no_connection,
            ),
        ];
        lists.retain(|it| !it.1.is_empty());
        lists
    }

    /// What is lost with one heir or another, a sentence each.
    fn clashes(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        for it in &self.left.connections {
            let tools = match it.tools.len() {
                0 => String::new(),
                number => format!(
                    ", with its {}: {}",
                    count(number, "tool"),
                    it.tools.join(", ")
                ),
            };
            for heir in &it.clashes_with {
                sentences.push(format!(
                    "{heir} already has a connection of the same short name as {0}. If they take over, {0} is deleted{tools}.",
                    it.name
                ));
            }
            for (heir, tool) in &it.replaces {
                sentences.push(format!(
                    "If {heir} takes over, their own tool {tool} is replaced."
                ));
            }
        }
        sentences
    }

    /// The tools that go if the connections are deleted.
    fn tools(&self) -> String {
        let tools = self.left.connections.iter().flat_map(|it| &it.tools);
        Vec::from_iter(tools.map(String::as_str)).join(", ")
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RemovalForm {
    #[serde(deserialize_with = "filled")]
    heir: Option<String>,
    #[serde(deserialize_with = "ticked")]
    delete_connections: bool,
    #[serde(deserialize_with = "ticked")]
    withdraw_yeses: bool,
    #[serde(deserialize_with = "ticked")]
    keep_keys: bool,
}

async fn show(State(service): State<Service>, visitor: Visitor, Path(id): Path<String>) -> Reply {
    let (by, form_state) = (&visitor.person, &visitor.form_state);
    let person = service.people.find(by, &id).await?;
    check_admin(by)?;
    form_state.render(&RemovalPage {
        context: &visitor.context,
        form_state,
        left: service.accounts.left_behind(by, &person).await?,
        theirs: service.accounts.belongings(by, &person).await?,
        person,
    })
}

async fn remove(
    State(service): State<Service>,
    Path(id): Path<String>,
    posted: Posted<RemovalForm>,
) -> Reply {
    let (by, form) = (&posted.person, &posted.form);
    let person = service.people.find(by, &id).await?;
    let mut notice = match &form.heir {
        Some(heir) => {
            format!("The person is removed, with their sign-ins and tokens. {heir} has taken over.")
        }
        None => "The person is removed, with their sign-ins and tokens.".to_owned(),
    };
    let removal = Removal {
        heir: form.heir.clone(),
        delete_connections: form.delete_connections,
        withdraw_yeses: form.withdraw_yeses,
        keep_keys: form.keep_keys,
    };
    match service.accounts.remove_person(by, person.id, removal).await {
        Ok(left) => {
            for (number, noun) in [(left.keys.len(), "key"), (left.callbacks.len(), "callback")] {
                if number > 0 {
                    let verb = if form.keep_keys { "kept" } else { "ended" };
                    notice.push_str(&format!(" You {verb} {}.", count(number, noun)));
                }
            }
            posted.done(HOME, notice)
        }
        Err(error) => show(State(service), posted.refused(FORM, error)?, Path(id)).await,
    }
}
