//! The forms that make and end an agent's keys.

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use super::page::{self, Extra};
use super::{done, refuse};
use crate::domain::accounts::agent_key::KeyRole;
use crate::domain::base::id::{AgentId, KeyId};
use crate::domain::base::keys::{Secret, VOUCHING_KEY_PREFIX};
use crate::service::{Error, Service};
use crate::web::base::confirm::Confirmation;
use crate::web::base::fields::filled;
use crate::web::base::{Path, Posted, Reply, Visitor};
use crate::wire::NewKey;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/agents/{id}/key", post(replace_all))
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

async fn reveal<F>(
    service: &Service,
    posted: Posted<F>,
    id: AgentId,
    mut key: Option<Secret>,
) -> Reply {
    let extra = Extra {
        vouching_key: key.take_if(|it| it.0.starts_with(VOUCHING_KEY_PREFIX)),
        key,
        ..Extra::default()
    };
    page::show(service, &posted.person, &posted.context, id, extra).await
}

async fn confirm_end(
    State(service): State<Service>,
    visitor: Visitor,
    Path((id, key)): Path<(AgentId, KeyId)>,
) -> Reply {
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
        back: format!("/agents/{id}#keys-of-agent"),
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
    done(&posted.context, id, "The key has ended.")
}
