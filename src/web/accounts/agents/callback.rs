//! The forms of an agent's callback.

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use serde::Deserialize;

use super::page::Tab;
use super::settings_tab::{page, refuse};
use crate::domain::base::id::{AgentId, DeliveryId};
use crate::domain::base::keys::Secret;
use crate::service::Service;
use crate::service::access::check_agent_manager;
use crate::web::accounts::settings::Fresh;
use crate::web::base::confirm::Confirmation;
use crate::web::base::{Path, Posted, Reply, Visitor};
use crate::wire::NewCallback;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/agents/{id}/callback", post(set))
        .route(
            "/agents/{id}/callback/delete",
            get(confirm_remove).post(remove),
        )
        .route("/agents/{id}/callback/{delivery}/resend", post(resend))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CallbackForm {
    url: Secret,
}

async fn set(
    State(service): State<Service>,
    Path(id): Path<AgentId>,
    posted: Posted<CallbackForm>,
) -> Reply {
    let (own, by, url) = (
        service.clone(),
        posted.person.clone(),
        posted.form.url.clone(),
    );
    let set = async move {
        Ok(own
            .callbacks
            .set_callback(&by, id, NewCallback { url })
            .await?
            .secret)
    };
    match posted.once(&service, set).await {
        Ok(secret) => {
            let fresh = secret.map(|secret| Fresh {
                caption: "The callback's signing secret".to_owned(),
                secret: secret.0,
                advice: "It is shown only now. Give it to the agent as ASKFIRST_CALLBACK_SECRET."
                    .to_owned(),
            });
            page(&service, &posted.into_visitor(), id, fresh).await
        }
        Err(error) => refuse(&service, posted, id, "callback", error).await,
    }
}

async fn confirm_remove(
    State(service): State<Service>,
    visitor: Visitor,
    Path(id): Path<AgentId>,
) -> Reply {
    let agent = service.agents.agent(&visitor.person, id).await?;
    check_agent_manager(&visitor.person, &agent)?;
    Confirmation {
        question: format!("Remove the callback of {}?", agent.name),
        consequences: vec![
            "Messages that have not arrived are dropped.".to_owned(),
            "The agent then hears of an answer only by asking.".to_owned(),
        ],
        button: "Yes, remove",
        back: Tab::Settings.path(id),
        ..Confirmation::default()
    }
    .show(&visitor.context)
}

async fn remove(State(service): State<Service>, Path(id): Path<AgentId>, posted: Posted) -> Reply {
    service
        .callbacks
        .remove_callback(&posted.person, id)
        .await?;
    Tab::Settings.done(&posted.context, id, "The callback is removed.")
}

async fn resend(
    State(service): State<Service>,
    Path((id, delivery)): Path<(AgentId, DeliveryId)>,
    posted: Posted,
) -> Reply {
    let (own, by) = (service.clone(), posted.person.clone());
    let resend = async move { own.callbacks.resend_callback(&by, id, delivery).await };
    posted.once(&service, resend).await?;
    let back = format!("/agents/{id}/settings#callback");
    posted.done(&back, "The message is queued to be sent again.")
}
