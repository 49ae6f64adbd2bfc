//! The forms of an agent's callback.

use axum::Router;
use axum::extract::State;
use axum::routing::post;
use serde::Deserialize;

use super::page::{self, Extra};
use super::{done, refuse};
use crate::domain::base::id::{AgentId, DeliveryId};
use crate::domain::base::keys::Secret;
use crate::service::Service;
use crate::web::base::{Path, Posted, Reply};
use crate::wire::NewCallback;

pub(crate) fn routes() -> Router<Service> {
    Router::new()
        .route("/agents/{id}/callback", post(set))
        .route("/agents/{id}/callback/delete", post(remove))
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
        Ok(callback_secret) => {
            let extra = Extra {
                callback_secret,
                ..Extra::default()
            };
            page::show(&service, &posted.person, &posted.context, id, extra).await
        }
        Err(error) => refuse(&service, posted, id, "callback", error).await,
    }
}

async fn remove(State(service): State<Service>, Path(id): Path<AgentId>, posted: Posted) -> Reply {
    service
        .callbacks
        .remove_callback(&posted.person, id)
        .await?;
    done(&posted.context, id, "The callback is removed.")
}

async fn resend(
    State(service): State<Service>,
    Path((id, delivery)): Path<(AgentId, DeliveryId)>,
    posted: Posted,
) -> Reply {
    let (own, by) = (service.clone(), posted.person.clone());
    let resend = async move { own.callbacks.resend_callback(&by, id, delivery).await };
    posted.once(&service, resend).await?;
    let back = format!("/agents/{id}#callback");
    Ok(posted
        .context
        .redirect_saying(&back, "The message is queued to be sent again."))
}
