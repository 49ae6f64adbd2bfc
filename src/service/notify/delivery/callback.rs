//! Tells an agent's callback that an ask was answered or has ended.

use tokio::sync::Mutex;

use super::Outcome;
use crate::domain::connections::connection::vault;
use crate::domain::notify::callback::CallbackDelivery;
use crate::domain::notify::delivery::Delivery;
use crate::outbound::notify::{Undelivered, send_callback};
use crate::service::notify::Notices;
use crate::service::{Error, Result};
use crate::wire::CallbackMessage;

/// An ask may be megabytes, so it is read only while holding `reading`.
pub(super) async fn send(
    notices: &Notices,
    queued: &Delivery,
    reading: &Mutex<()>,
) -> Result<Outcome> {
    let gone = |why: &str| {
        Outcome::from(Err(Undelivered {
            is_gone: true,
            ..Undelivered::because(why)
        }))
    };
    let delivery = CallbackDelivery::from_queued(queued).map_err(Error::Internal)?;
    let turn = reading.lock().await;
    let Some(to) = notices.store.callback(delivery.agent).await? else {
        return Ok(gone("the callback was removed"));
    };
    let message = match notices.store.ask(delivery.ask).await? {
        Some(ask) => CallbackMessage::new(&delivery, ask.call),
        None => return Ok(gone("its ask is no longer kept")),
    };
    drop(turn);
    let (id, now) = (format!("msg_{}", delivery.id), notices.clock.now());
    let attempt = match vault::open(&notices.config.keys, &to.binding(), &to.endpoint) {
        Ok(endpoint) => send_callback(&notices.egress, &endpoint, &id, &message, now).await,
        Err(_) => Err(Undelivered::because(
            "its address cannot be decrypted with this server's secrets, so set it again",
        )),
    };
    Ok(Outcome {
        attempt: Some(attempt),
        kept: Some(queued.content.clone()),
    })
}
