//! Where each type of channel sends, and by what.

use url::Url;

use super::{Attempt, Notices};
use crate::domain::accounts::person::Person;
use crate::domain::base::input;
use crate::domain::notify::channel::{
    Channel, ChannelType, Destination, Endpoint, Recipient, web_address,
};
use crate::domain::notify::push::PushSubscription;
use crate::outbound::notify::{self, Message, Undelivered};
use crate::service::{Error, Result, access};
use crate::store::Db;
use crate::wire::NewChannel;

pub(super) fn not_set_up(kind: ChannelType) -> Undelivered {
    Undelivered::because(format!("{} is not set up on this server", kind.noun()))
}

impl Notices {
    /// Checks what `person` asked for. Gives where it leads, and what may be shown of that.
    pub(super) async fn destination_for(
        &self,
        db: &Db,
        person: &Person,
        new: &NewChannel,
    ) -> Result<(Destination, String)> {
        let (kind, to) = (new.kind, input::prose(new.to.clone()));
        if !self.offers_channel(kind) {
            return Err(Error::invalid(
                "type",
                format!("cannot be {kind}: {}", not_set_up(kind).error),
            ));
        }
        if to.is_some() && kind != ChannelType::SlackApp {
            return Err(Error::invalid("to", "applies only to slack_app"));
        }
        let guard = |url: &Url| {
            let refused = |why| Error::invalid("url", format!("cannot be used: {why}"));
            self.egress.check(url).map_err(refused)
        };
        if kind == ChannelType::WebPush {
            let keys = input::required("keys", new.keys.clone())?;
            keys.read()?;
            let endpoint = web_address(&new.url.0)?;
            guard(&endpoint)?;
            if new.token.is_some() {
                return Err(Error::invalid("token", "applies only to ntfy"));
            }
            let address = format!("{}/…", endpoint.origin().ascii_serialization());
            return Ok((
                Destination::Push(PushSubscription { endpoint, keys }),
                address,
            ));
        }
        if new.keys.is_some() {
            return Err(Error::invalid("keys", "applies only to web_push"));
        }
        if kind.has_url() {
            let endpoint = Endpoint::new(kind, &new.url.0, new.token.clone())?;
            guard(endpoint.url())?;
            let address = endpoint.address();
            return Ok((Destination::Url(endpoint), address));
        }
        for (field, given) in [("url", Some(&new.url)), ("token", new.token.as_ref())] {
            if given.is_some_and(|it| !input::trim(&it.0).is_empty()) {
                return Err(Error::invalid(field, format!("does not apply to {kind}")));
            }
        }
        let recipient = to
            .as_deref()
            .map_or(Ok(Recipient::Owner), Recipient::team)?;
        let address = match (&recipient, kind.chat()) {
            (Recipient::Team(id), _) => id.clone(),
            (Recipient::Owner, None) => person.email.clone(),
            (Recipient::Owner, Some(provider)) => {
                let unlinked = || {
                    let name = provider.name();
                    Error::Conflict(format!(
                        "Link your {name} account first, under Settings, then Channels."
                    ))
                };
                let account = db.chat_account_of(person.id, provider).await?;
                account.ok_or_else(unlinked)?.user.name
            }
        };
        Ok((Destination::Through(recipient), address))
    }

    pub(super) async fn send_to(&self, channel: &Channel, message: &Message) -> Result<Attempt> {
        Ok(
            match (channel.destination(&self.config.keys), channel.kind.chat()) {
                (None, _) => Err(Undelivered::because(
                    "its address cannot be decrypted with this server's secrets, so add it again",
                )),
                (Some(Destination::Url(endpoint)), _) => {
                    notify::send(&self.egress, &endpoint, message, self.clock.now()).await
                }
                (Some(Destination::Push(to)), _) => {
                    let (sender, now) = (self.push_sender().await?, self.clock.now());
                    notify::push::send(&self.egress, &sender, &to, message, now).await
                }
                (Some(Destination::Through(to)), Some(provider)) => {
                    self.post_to_chat(channel, provider, to, &message.content)
                        .await?
                }
                (Some(Destination::Through(_)), None) => {
                    let owner = self.store.person(channel.person).await?;
                    match self.config.mail.as_ref().zip(owner) {
                        Some((mail, owner)) => {
                            mail.send(&message.id, &owner.email, message.content.mail())
                                .await
                        }
                        None => Err(not_set_up(channel.kind)),
                    }
                }
            },
        )
    }
}

/// The group that a new channel is tied to, if any.
pub(super) async fn group_for(
    db: &Db,
    person: &Person,
    new: &NewChannel,
    destination: &Destination,
) -> Result<Option<String>> {
    let Some(name) = input::optional_name("group", new.group.clone())? else {
        return Ok(None);
    };
    access::check_admin(person)?;
    if destination.is_owner() {
        return Err(Error::invalid(
            "group",
            "applies only to a team's channel, and this one sends to you alone",
        ));
    }
    let name = name.to_lowercase();
    let name = name.strip_prefix("group:").unwrap_or(&name).to_owned();
    match db.joinable_groups().await?.contains(&name) {
        true => Ok(Some(name)),
        false => Err(Error::invalid(
            "group",
            format!("names no group: there is none called {name}"),
        )),
    }
}
