//! The forms that make and end an agent's keys.

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use super::connect;
use super::page::Tab;
use super::settings_tab::{self, refuse};
use crate::domain::accounts::agent_key::KeyRole;
use crate::domain::base::id::{AgentId, KeyId};
use crate::domain::base::keys::{Secret, VOUCHING_KEY_PREFIX, random_word};
use crate::service::access::check_agent_manager;
use crate::service::{Error, Service};
use crate::web::accounts::settings::Fresh;
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::filled;
use crate::web::base::{Path, Posted, Reply, Visitor};
use crate::wire::NewKey;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route(
            "/agents/{id}/key",
            get(confirm_replace_all).post(replace_all),
        )
        .route("/agents/{id}/keys", post(add))
        .route("/agents/{id}/keys/{key}/end", get(confirm_end).post(end))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct KeyForm {
    key_name: String,
    #[serde(deserialize_with = "filled")]
    key_seconds: Option<f64>,
    #[serde(deserialize_with = "filled")]
    key_role: Option<KeyRole>,
}

async fn add(
    State(service): State<Service>,
    Path(id): Path<AgentId>,
    posted: Posted<KeyForm>,
) -> Reply {
    let new = NewKey {
        seconds: posted.form.key_seconds,
        role: posted.form.key_role,
        ..NewKey::named(&posted.form.key_name)
    };
    let (own, by) = (service.clone(), posted.person.clone());
    let add = async move { Ok(own.agents.add_key(&by, id, new).await?.key) };
    match posted.once(&service, add).await {
        Ok(key) => reveal(&service, posted, id, Some(key)).await,
        Err(Error::Invalid(fault)) => {
            let of_control = Error::invalid(format!("key_{}", fault.field), fault.problem);
            refuse(&service, posted, id, "key", of_control).await
        }
        Err(error) => refuse(&service, posted, id, "key", error).await,
    }
}

async fn replace_all(
    State(service): State<Service>,
    Path(id): Path<AgentId>,
    posted: Posted,
) -> Reply {
    let (own, by) = (service.clone(), posted.person.clone());
    let replace = async move { Ok(own.agents.replace_key(&by, id).await?.key) };
    let key = posted.once(&service, replace).await?;
    reveal(&service, posted, id, key).await
}

/// A key that asks is shown on the Connect tab, where it is filled in.
async fn reveal<F>(
    service: &Service,
    posted: Posted<F>,
    id: AgentId,
    mut key: Option<Secret>,
) -> Reply {
    let Some(vouching) = key.take_if(|it| it.0.starts_with(VOUCHING_KEY_PREFIX)) else {
        let way = posted.fields.get("key_name").unwrap_or_default().to_owned();
        return connect::page(service, &posted.into_visitor(), id, key, &way).await;
    };
    let fresh = Fresh {
        caption: "The key that vouches for users".to_owned(),
        secret: vouching.0,
        advice: "It is shown only now. Give it to the application's backend as ASKFIRST_VOUCH_KEY, and keep it from the agent.".to_owned(),
    };
    settings_tab::page(service, &posted.into_visitor(), id, Some(fresh)).await
}

async fn confirm_replace_all(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<AgentId>,
) -> Reply {
    let agent = service.agents.agent(&visitor.person, id).await?;
    check_agent_manager(&visitor.person, &agent)?;
    Confirmation {
        question: format!("Replace all the keys of {}?", agent.name),
        consequences: vec![
            "Every key that it has stops working at once, and you get one new key.".to_owned(),
            "Its rules and standing answers stay.".to_owned(),
        ],
        button: "Yes, replace them",
        fields: vec![("once", random_word())],
        back: Tab::Settings.path(id),
    }
    .show(&visitor.context)
}

async fn confirm_end(
    State(service): State<Service>,
    visitor: Visitor,
    Path((id, key)): Path<(AgentId, KeyId)>,
) -> Reply {
    let agent = service.agents.agent(&visitor.person, id).await?;
    check_agent_manager(&visitor.person, &agent)?;
    let keys = service.agents.keys(&visitor.person, id).await?;
    let found = keys.iter().find(|it| it.id == key);
    let found = found.ok_or(Error::NotFound("key"))?;
    let name = &found.name;
    let has_another = keys
        .iter()
        .any(|it| it.id != key && it.role == KeyRole::Ask && it.is_live(visitor.context.now));
    let rest = match has_another {
        _ if found.role == KeyRole::Vouch => "So does every pass that it has made for a user.",
        true => "The agent's other keys go on working.",
        false => "The agent has no other key that works, so it cannot ask until you create one.",
    };
    Confirmation {
        question: format!("End the key {name}?"),
        consequences: vec![
            "It stops working at once, even for a request that is waiting for an answer. This cannot be undone.".to_owned(),
            rest.to_owned(),
        ],
        button: "Yes, end it",
        back: format!("/agents/{id}/settings#keys-of-agent"),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn end(
    State(service): State<Service>,
    Path((id, key)): Path<(AgentId, KeyId)>,
    posted: Posted,
) -> Reply {
    service.agents.end_key(&posted.person, id, key).await?;
    Tab::Settings.done(&posted.context, id, "The key has ended.")
}
