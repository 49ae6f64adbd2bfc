//! Posts asks to chat, and keeps each message up to date with its ask.
//!
//! Both are done by the channel's one job, so an update never overtakes its message.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Outcome, channel_and_ask};
use crate::domain::base::id::AskId;
use crate::domain::base::time::DAY;
use crate::domain::notify::channel::{Channel, Recipient};
use crate::domain::notify::chat::{ChatProvider, MessagePlace};
use crate::domain::notify::chat_message::{ChatMessage, Subject};
use crate::domain::notify::delivery::{Delivery, DeliveryKind};
use crate::outbound::chat::Chat;
use crate::outbound::notify::{Content, Undelivered};
use crate::service::notify::destination::not_set_up;
use crate::service::notify::{Attempt, Notices};
use crate::service::{Error, Result, access};
use crate::store::Tx;

/// Longer than any ask is open.
const FOLLOWED_FOR: Duration = DAY.saturating_mul(14);

/// The content of an update.
#[derive(Serialize, Deserialize)]
struct Posted {
    place: MessagePlace,
    /// A digest of what the message says.
    shown: String,
}

/// What a message should say now.
struct Wanted {
    message: ChatMessage,
    /// Its ask will not change again.
    is_final: bool,
}

impl Notices {
    pub(in crate::service::notify) fn chat(&self, provider: ChatProvider) -> Option<&Chat> {
        self.chats.iter().find(|it| it.provider() == provider)
    }

    pub(in crate::service::notify) async fn post_to_chat(
        &self,
        channel: &Channel,
        provider: ChatProvider,
        to: Recipient,
        content: &Content,
    ) -> Result<Attempt> {
        let Some(chat) = self.chat(provider) else {
            return Ok(Err(not_set_up(channel.kind)));
        };
        let to = match to {
            Recipient::Team(id) => id,
            Recipient::Owner => match self.store.chat_account_of(channel.person, provider).await? {
                Some(account) => account.user.id,
                None => return Ok(Err(Undelivered::because("no chat account is linked"))),
            },
        };
        let ask = match content {
            Content::Ask(notice) => notice.id,
            Content::Test { url } => {
                let note = "This channel works. New asks will arrive here.";
                let test = ChatMessage::plain("A test from askfirst", note, url.clone());
                return Ok(chat.post(&to, &test).await.map(drop));
            }
        };
        let message = self.wanted(channel, ask).await?.message;
        let place = match chat.post(&to, &message).await {
            Ok(place) => place,
            Err(undelivered) => return Ok(Err(undelivered)),
        };
        // The id sorts after those of notices, so that new asks go before updates.
        let id = format!("message {} {}", place.conversation, place.id);
        let (shown, now) = (message.digest(), self.clock.now());
        let content = json!(Posted { place, shown });
        // It is due at once, since its ask may have changed while it was being posted.
        let update = Delivery {
            ask: Some(ask),
            give_up_at: Some(now + FOLLOWED_FOR),
            ..Delivery::new(DeliveryKind::ChatUpdate, channel.id, id, content, now)
        };
        let follow = move |tx: Tx| async move { tx.enqueue(&update).await };
        Ok(Ok(self.store.write(follow).await?))
    }

    /// A message says no more than the channel's owner may see at this moment.
    async fn wanted(&self, channel: &Channel, ask: AskId) -> Result<Wanted> {
        let owner = self.store.person(channel.person).await?;
        let shown = match owner.filter(access::may_act) {
            Some(owner) => self.asks.show(owner.viewer(), ask).await,
            None => Err(Error::NotFound("ask")),
        };
        let details = match shown {
            Err(Error::NotFound(_)) => {
                let url = self.config.public_url.absolute("/pending");
                let note = "This channel no longer follows this ask.";
                let message = ChatMessage::plain("An agent asked for something", note, url);
                return Ok(Wanted {
                    message,
                    is_final: true,
                });
            }
            shown => shown?,
        };
        let is_final = details.ask.due_at().is_none();
        let subject = Subject {
            ask: details.ask,
            agent_name: details.agent_name,
            url: details.url,
            tally: details.tally,
            include_args: channel.include_args,
        };
        let message = ChatMessage::of(subject, &self.config.keys);
        Ok(Wanted { message, is_final })
    }
}

pub(super) async fn update(notices: &Notices, delivery: &Delivery) -> Result<Outcome> {
    let (channel, ask) = channel_and_ask(delivery)?;
    let Some(channel) = notices.store.channel(channel).await? else {
        return Ok(Outcome::default());
    };
    let Some(chat) = channel.kind.chat().and_then(|it| notices.chat(it)) else {
        return Ok(Outcome::from(Err(not_set_up(channel.kind))));
    };
    let posted = Posted::deserialize(&delivery.content).map_err(|it| Error::Internal(it.into()))?;
    let Wanted { message, is_final } = notices.wanted(&channel, ask).await?;
    // An update that failed may have arrived, so what the message says is then not known.
    let (shown, has_failed) = (message.digest(), delivery.error.is_some());
    if shown != posted.shown || has_failed {
        match chat.update(&posted.place, &message).await {
            Ok(()) => {}
            Err(it) if it.is_gone => return Ok(Outcome::default()),
            failed => return Ok(failed.into()),
        }
    }
    Ok(Outcome {
        attempt: has_failed.then_some(Ok(())),
        kept: (!is_final).then(|| json!(Posted { shown, ..posted })),
    })
}
