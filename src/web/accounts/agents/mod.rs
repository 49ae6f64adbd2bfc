//! Agents: the list, and each one's page. Its Rules tab is in `policy`.

mod callback;
mod change;
mod connect;
mod embedding;
mod keys;
mod overview;
pub(crate) mod page;
mod settings;
mod settings_tab;
pub(crate) mod snippets;
mod stopping;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use self::page::Tab;
use crate::domain::base::id::AgentId;
use crate::domain::base::json::Json;
use crate::domain::base::keys::random_word;
use crate::domain::base::time::HOUR;
use crate::domain::call::{Action, Call, ToolCall};
use crate::domain::policy::Pack;
use crate::domain::policy::rules::RuleLists;
use crate::service::{Error, Service};
use crate::web::base::fields::ticked;
use crate::web::base::search::{is_short, search_of};
use crate::web::base::{FormState, PageContext, Path, Posted, Reply, Visitor};
use crate::wire::{AgentList, AgentView, Handling, NewAgent};

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/agents", get(list).post(create))
        .route("/agents/{id}", get(overview::show).post(change::submit))
        .route("/agents/{id}/connect", get(connect::show))
        .route("/agents/{id}/settings", get(settings_tab::show))
        .route("/agents/{id}/owner", post(change::hand_over))
        .route("/agents/{id}/origins", post(embedding::submit))
        .route("/agents/{id}/try", post(try_it))
        .merge(callback::routes())
        .merge(keys::routes())
        .merge(stopping::routes())
}

#[derive(Template)]
#[template(path = "accounts/agents.html")]
struct ListPage<'a> {
    context: &'a PageContext,
    form_state: &'a FormState,
    agents: Vec<AgentView>,
    next: Option<String>,
}

async fn list(State(service): State<Service>, visitor: Visitor) -> Reply {
    let (person, context, form_state) = (&visitor.person, &visitor.context, &visitor.form_state);
    let AgentList { agents, next } = service.agents.list(person, &search_of(context)).await?;
    form_state.render(&ListPage {
        next,
        context,
        form_state,
        agents,
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CreateForm {
    name: String,
    #[serde(deserialize_with = "ticked")]
    coding: bool,
}

async fn create(State(service): State<Service>, posted: Posted<CreateForm>) -> Reply {
    let new = NewAgent {
        name: posted.form.name.clone(),
        ..NewAgent::default()
    };
    let (own, owner) = (service.clone(), posted.person.clone());
    let packs = posted.form.coding.then(|| vec![Pack::Coding]);
    let create = async move {
        let agent = own.agents.create_agent(&owner, new).await?;
        if packs.is_some() {
            let rules = RuleLists {
                packs,
                ..RuleLists::default()
            };
            own.policies.set_rules(&owner, agent.id, rules).await?;
        }
        Ok((agent.id, agent.key))
    };
    match posted.once(&service, create).await {
        Ok((id, key)) => connect::page(&service, &posted.into_visitor(), id, key, "").await,
        Err(error) => list(State(service), posted.refused("create", error)?).await,
    }
}

/// Asks as the agent, through the same gate as any of its calls.
async fn try_it(State(service): State<Service>, Path(id): Path<AgentId>, posted: Posted) -> Reply {
    let agent = service.agents.agent(&posted.person, id).await?;
    let args = [
        ("to", posted.person.email.as_str()),
        ("message", "Hello from askfirst."),
    ];
    let args = Json::of(&std::collections::BTreeMap::from(args))
        .map_err(|it| Error::Internal(it.into()))?;
    let call = Call {
        reference: Some("Try it, on the agent's page. Nothing is sent.".to_owned()),
        editable: true,
        remember: false,
        nonce: Some(random_word()),
        ..Call::new(Action::Tool(ToolCall::new(
            "send_greeting".to_owned(),
            args,
        )))
    };
    let handling = Handling {
        wait: std::time::Duration::ZERO,
        ttl: HOUR,
        ..Handling::default()
    };
    let own = service.clone();
    let ask = async move {
        let reply = own.calls.submit(&agent, call, handling).await?;
        Ok((reply.ask.map(|it| it.id), reply.status))
    };
    match posted.once(&service, ask).await? {
        (Some(ask), _) => Ok(posted.context.redirect(&format!("/pending/{ask}"))),
        (None, status) => Tab::Overview.done(
            &posted.context,
            id,
            format!("The call was decided without asking: {status}."),
        ),
    }
}
