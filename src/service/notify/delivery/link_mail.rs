//! Mails an invitation or a reset link. It is encrypted while it waits, and its id is its token's hash.

use serde_json::json;

use super::Outcome;
use crate::domain::base::keys::digest;
use crate::domain::base::time::Timestamp;
use crate::domain::connections::connection::vault::{self, Binding, Sealed};
use crate::domain::notify::channel::ChannelType;
use crate::domain::notify::delivery::{Delivery, DeliveryKind};
use crate::domain::notify::mail::Mail;
use crate::outbound::notify::Undelivered;
use crate::service::Result;
use crate::service::notify::Notices;
use crate::service::notify::destination::not_set_up;
use crate::store::Tx;

impl Notices {
    /// Queues a mail with `url`, the link that `tx` has just issued, if mail is set up.
    pub(in crate::service) async fn mail_link(
        &self,
        tx: &Tx,
        token_hash: &str,
        url: &str,
    ) -> Result<()> {
        if self.config.mail.is_some() {
            let sealed = vault::seal(&self.config.keys, &Binding::mailed_link(token_hash), &url);
            let (content, now) = (json!({ "link": sealed.0 }), self.clock.now());
            let mail = Delivery::new(DeliveryKind::LinkMail, "", token_hash, content, now);
            tx.enqueue(&mail).await?;
        }
        Ok(())
    }
}

/// A link that no longer works is not sent.
pub(super) async fn send(notices: &Notices, delivery: &Delivery) -> Result<Outcome> {
    let (token_hash, keys) = (&delivery.id, &notices.config.keys);
    let Some(link) = notices
        .store
        .account_link(token_hash, notices.clock.now())
        .await?
    else {
        return Ok(Outcome::default());
    };
    let sealed = Sealed(delivery.content["link"].as_str().unwrap_or("").to_owned());
    let url = vault::open::<String>(keys, &Binding::mailed_link(token_hash), &sealed);
    Ok(Outcome::from(match (&notices.config.mail, url) {
        (None, _) => Err(not_set_up(ChannelType::Email)),
        (_, Err(_)) => Err(Undelivered::because(
            "the link cannot be decrypted with this server's secrets, so make it again",
        )),
        (Some(server), Ok(url)) => {
            let id = format!("link_{}", &digest(token_hash)[..32]);
            let mail = Mail::with_link(&link, &url);
            server.send(&id, &link.email, mail).await
        }
    }))
}

/// The console warns from the first failure until no mail is left to send.
pub(super) async fn update_outage(tx: &Tx, tried: &Delivery, now: Timestamp) -> Result<()> {
    if let Some(error) = &tried.error {
        tx.note_outage(ChannelType::Email, error, now).await?;
    } else if tx.pending_deliveries(&tried.recipient, 1).await?.is_empty() {
        tx.end_outage(ChannelType::Email).await?;
    }
    Ok(())
}
