//! Web Push: the key that this server signs with, and a device's own channel.

use super::Notices;
use crate::domain::accounts::person::Person;
use crate::domain::base::jwt::{KeyError, SigningKey};
use crate::domain::base::keys::{Secret, digest};
use crate::domain::connections::connection::vault::{self, Binding, Sealed};
use crate::domain::notify::channel::ChannelType;
use crate::domain::notify::push::PushKeys;
use crate::outbound::notify::push::Sender;
use crate::service::{Error, Result};
use crate::wire::NewChannel;

/// Names the stored key. Every subscription is bound to it, so it outlives a change of the secret.
const PUSH_KEY: &str = "push key";
/// Apple refuses a contact at a host that is not public.
const NO_CONTACT: &str = "mailto:askfirst@example.org";

impl Notices {
    /// Makes the key if there is none, and encrypts it under the current secret.
    pub(in crate::service) async fn keep_push_key(&self) -> Result<()> {
        let config = self.config.clone();
        self.store
            .write(move |tx| async move {
                let (keys, binding) = (&config.keys, Binding::push_key());
                let stored = Sealed(tx.lock_meta(PUSH_KEY, "").await?);
                let sealed = match vault::reseal(keys, &binding, &stored) {
                    Ok(None) => return Ok(()),
                    Ok(Some(sealed)) => sealed,
                    Err(_) => vault::seal(keys, &binding, &SigningKey::generate()?),
                };
                Ok(tx.set_meta(PUSH_KEY, &sealed.0).await?)
            })
            .await
    }

    pub(crate) async fn push_sender(&self) -> Result<Sender> {
        let stored = Sealed(self.store.meta(PUSH_KEY).await?.unwrap_or_default());
        let key = vault::open::<Secret>(&self.config.keys, &Binding::push_key(), &stored);
        let key = key.map_err(|_| KeyError)?;
        let url = &self.config.public_url;
        let is_public = url.host_name().is_some_and(|host| {
            let ending = host.rsplit_once('.').map(|(_, ending)| ending);
            ending.is_some_and(|it| !["localhost", "local", "invalid"].contains(&it))
        });
        Ok(Sender {
            key: SigningKey::read(&key)?,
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
