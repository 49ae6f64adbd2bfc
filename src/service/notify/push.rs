//! Web Push: the key that this server signs with, and a device's own channel.

use std::sync::Arc;

use super::Notices;
use crate::domain::accounts::person::Person;
use crate::domain::base::jwt::{KeyError, SigningKey};
use crate::domain::base::keys::{Secret, digest};
use crate::domain::notify::channel::ChannelType;
use crate::domain::notify::push::PushKeys;
use crate::outbound::notify::push::Sender;
use crate::service::stored_key::StoredKey;
use crate::service::{Error, Result};
use crate::wire::NewChannel;

/// Apple refuses a contact at a host that is not public.
const NO_CONTACT: &str = "mailto:askfirst@example.org";

impl Notices {
    async fn read_push_key(&self) -> Result<Arc<SigningKey>> {
        let key = StoredKey::Push.read(&self.store, &self.config.keys).await?;
        Ok(Arc::new(SigningKey::read(&key.ok_or(KeyError)?)?))
    }

    pub(crate) async fn push_sender(&self) -> Result<Sender> {
        let key = self.push_key.get_or_try_init(|| self.read_push_key());
        let key = key.await?.clone();
        let url = &self.config.public_url;
        let is_public = url.host_name().is_some_and(|host| {
            let ending = host.rsplit_once('.').map(|(_, ending)| ending);
            ending.is_some_and(|it| !["localhost", "local", "invalid"].contains(&it))
        });
        Ok(Sender {
            key,
            contact: match url.is_https() && is_public {
                true => url.absolute(""),
                false => NO_CONTACT.to_owned(),
            },
        })
    }

    /// Sends pushes to the browser that is signed in with `session`, until it is signed out.
    pub(crate) async fn push_to_device(
        &self,
        person: &Person,
        session: &Secret,
        endpoint: Secret,
        keys: PushKeys,
        include_args: bool,
    ) -> Result<()> {
        let new = NewChannel {
            kind: ChannelType::WebPush,
            url: endpoint,
            keys: Some(keys),
            include_args: Some(include_args),
            to: None,
            group: None,
            token: None,
        };
        let (this, person, session) = (self.clone(), person.clone(), digest(&session.0));
        self.store
            .write(move |tx| async move {
                tx.lock_people().await?;
                let devices = tx.devices(person.id, this.clock.now()).await?;
                let device = devices.into_iter().find(|it| it.id == session);
                let device = device.ok_or(Error::Unauthorized)?;
                tx.end_pushes_to(&device).await?;
                let channel = this.add_channel(&tx, &person, new).await?;
                Ok(tx.tie_channel(channel.id, &device).await?)
            })
            .await
    }
}
