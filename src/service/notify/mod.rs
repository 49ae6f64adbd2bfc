//! A person's notification channels, and the queue that delivers to them, to mailboxes and to callbacks.

mod chat_accounts;
mod chat_listener;
mod delivery;
mod destination;
mod feed;
mod push;

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub(crate) use self::chat_accounts::{ChatLink, LinkCode};
use self::destination::group_for;
pub use self::feed::OutboxLag;
use super::{Error, Result};
use crate::domain::accounts::person::Person;
use crate::domain::audit::event::Event;
use crate::domain::base::id::ChannelId;
use crate::domain::base::job::{Job, JobKind};
use crate::domain::base::jwt::SigningKey;
use crate::domain::base::keys::random_word;
use crate::domain::base::time::Timestamp;
use crate::domain::connections::connection::vault::{self, Binding};
use crate::domain::notify::channel::{
    Channel, ChannelType, Destination, Endpoint, Failure, Outage,
};
use crate::outbound::chat::Chat;
use crate::outbound::egress::EgressClient;
use crate::outbound::notify::{Content, Message, Undelivered};
use crate::service::asks::Asks;
use crate::service::base::alarm::Alarm;
use crate::service::{Clock, Config, access};
use crate::store::{Store, Tx};
use crate::wire::{ChannelTest, ChannelView, NewChannel};

/// The most channels that one person may have.
const MAX_CHANNELS: usize = 20;

/// How an attempt to send went.
type Attempt = std::result::Result<(), Undelivered>;

#[derive(Clone)]
pub struct Notices {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) shutdown: CancellationToken,
    pub(super) tasks: TaskTracker,
    pub(super) alarm: Arc<Alarm>,
    pub(super) chats: Arc<[Chat]>,
    pub(super) egress: Arc<EgressClient>,
    pub(super) asks: Arc<Asks>,
    /// It never changes, so it is read once.
    pub(super) push_key: Arc<OnceCell<Arc<SigningKey>>>,
}

impl Notices {
    /// Oldest first.
    pub async fn channels(&self, person: &Person) -> Result<Vec<ChannelView>> {
        let channels = self.store.channels_of(person.id).await?;
        Ok(channels.into_iter().map(ChannelView::from).collect())
    }

    pub async fn channel(&self, person: &Person, id: ChannelId) -> Result<Channel> {
        let channel = self.store.channel(id).await?;
        channel
            .filter(|it| access::may_use_channel(person, it))
            .ok_or(Error::NotFound("channel"))
    }

    /// The view holds a webhook's signing secret, which is never shown again.
    pub(crate) async fn create_channel(
        &self,
        person: &Person,
        new: NewChannel,
    ) -> Result<ChannelView> {
        let (notices, person) = (self.clone(), person.clone());
        self.store
            .write(move |tx| async move {
                tx.lock_people().await?;
                notices.add_channel(&tx, &person, new).await
            })
            .await
    }

    /// `tx` must have locked the people.
    async fn add_channel(&self, tx: &Tx, person: &Person, new: NewChannel) -> Result<ChannelView> {
        let (destination, address) = self.destination_for(tx, person, &new).await?;
        let group = group_for(tx, person, &new, &destination).await?;
        if tx.channels_of(person.id).await?.len() >= MAX_CHANNELS {
            return Err(Error::Conflict(format!(
                "You have {MAX_CHANNELS} channels, which is the limit. Remove one first."
            )));
        }
        let id = ChannelId::generate();
        let binding = Binding::channel(id, person.id);
        let channel = Channel {
            id,
            person: person.id,
            kind: new.kind,
            address,
            endpoint: vault::seal(&self.config.keys, &binding, &destination),
            include_args: new.include_args.unwrap_or(false),
            created_at: self.clock.now(),
            disabled: false,
            delivered_at: None,
            failure: None,
            group,
        };
        tx.insert_channel(&channel).await?;
        tx.record(self.channel_event(person, true, &channel));
        Ok(ChannelView {
            secret: match destination {
                Destination::Url(Endpoint::Webhook { secret, .. }) => Some(secret),
                _ => None,
            },
            ..channel.into()
        })
    }

    /// Whether the operator has set up what channels of this type need.
    pub(crate) fn offers_channel(&self, kind: ChannelType) -> bool {
        match kind.chat() {
            Some(provider) => self.chat(provider).is_some(),
            None => kind != ChannelType::Email || self.config.mail.is_some(),
        }
    }

    /// The outages that concern `person`: all for an admin, and otherwise those of their chats.
    pub(crate) async fn outages(&self, person: &Person) -> Result<Vec<Outage>> {
        if self.chats.is_empty() && self.config.mail.is_none() {
            return Ok(Vec::new());
        }
        let mut outages = self.store.outages().await?;
        outages.retain(|it| self.offers_channel(it.of));
        if !outages.is_empty() && !access::may_administer(person) {
            let linked = self.chat_accounts(person).await?;
            outages.retain(|outage| {
                linked
                    .iter()
                    .any(|it| it.provider.channel_type() == outage.of)
            });
        }
        Ok(outages)
    }

    pub(crate) async fn delete_channel(&self, person: &Person, id: ChannelId) -> Result<()> {
        let event = self.channel_event(person, false, &self.channel(person, id).await?);
        self.store
            .write(move |tx| async move {
                tx.record(event);
                Ok(tx.delete_channel(id).await?)
            })
            .await
    }

    /// Sends a test message now. If it arrives, the channel stops waiting out earlier failures.
    pub(crate) async fn test_channel(&self, person: &Person, id: ChannelId) -> Result<ChannelTest> {
        let message = Message {
            id: format!("test_{}", random_word()),
            content: Content::Test {
                url: self.config.public_url.absolute("/pending"),
            },
        };
        let attempt = self
            .send_to(&self.channel(person, id).await?, &message)
            .await?;
        let now = self.clock.now();
        self.store
            .write(move |tx| async move {
                note_attempt(&tx, id, &attempt, now).await?;
                if attempt.is_ok() {
                    tx.hasten_deliveries(&Job::new(JobKind::Notify, id)).await?;
                }
                Ok(ChannelTest {
                    delivered: attempt.is_ok(),
                    error: attempt.err().map(|it| it.error),
                })
            })
            .await
    }

    /// Encrypts every channel under the current secret, so that earlier ones can be dropped.
    pub(super) async fn reseal_channels(&self) -> Result<()> {
        for channel in self.store.all_channels().await? {
            match vault::reseal(&self.config.keys, &channel.binding(), &channel.endpoint) {
                Ok(None) => {}
                Ok(Some(sealed)) => {
                    let save = move |tx: Tx| async move {
                        tx.set_channel_endpoint(channel.id, &sealed).await
                    };
                    self.store.write(save).await?;
                }
                Err(_) => tracing::warn!(channel = %channel.id, "a channel cannot be decrypted"),
            }
        }
        Ok(())
    }

    fn channel_event(&self, person: &Person, is_new: bool, channel: &Channel) -> Event {
        let verb = if is_new { "added" } else { "removed" };
        let summary = format!("{verb} a notification channel ({})", channel.kind);
        let mut shown = json!({ "type": channel.kind, "url": channel.address, "include_args": channel.include_args });
        if let Some(group) = &channel.group {
            shown["group"] = group.as_str().into();
        }
        let (before, after) = if is_new {
            (Value::Null, shown)
        } else {
            (shown, Value::Null)
        };
        Event::own_setting(person, summary, self.clock.now()).changing(before, after)
    }
}

/// Keeps on the channel how its latest attempt went.
async fn note_attempt(tx: &Tx, id: ChannelId, attempt: &Attempt, at: Timestamp) -> Result<()> {
    let Err(undelivered) = attempt else {
        return Ok(tx.channel_worked(id, at).await?);
    };
    let error = undelivered.error.clone();
    tx.channel_failed(id, &Failure { at, error }).await?;
    if undelivered.is_gone {
        tx.disable_channel(id).await?;
    }
    Ok(())
}
