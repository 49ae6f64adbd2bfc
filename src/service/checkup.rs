//! What `askfirst doctor` learns from a database. It needs no running service, and writes nothing.

use super::open::SECRET_CHECK;
use super::{Config, Location};
use crate::domain::base::keys::Keyring;
use crate::domain::connections::connection::{Connection, Credential, vault};
use crate::domain::notify::channel::{Channel, Destination};
use crate::outbound::egress::{EgressClient, SendError};
use crate::store::{self, Inspection, StoreError};
pub(crate) use crate::store::{Defect, Tables};

pub(crate) struct Checkup(Inspection);

/// A channel or a connection, and what is wrong with it.
pub(crate) struct Examined {
    /// What it is and whose, with nothing secret.
    pub name: String,
    pub ailment: Option<Ailment>,
}

pub(crate) enum Ailment {
    Undecryptable,
    Guarded(SendError),
    /// The text is a clause.
    Failing(String),
}

impl Checkup {
    pub async fn of(location: &Location) -> Result<Self, StoreError> {
        store::inspect(location, true).await.map(Self)
    }

    /// It does not look for a defect, which takes long in a large database.
    pub(crate) async fn unchecked(location: &Location) -> Result<Self, StoreError> {
        store::inspect(location, false).await.map(Self)
    }

    pub(crate) fn tables(&self) -> Tables {
        self.0.tables
    }

    pub(crate) fn defect(&self) -> Option<Defect> {
        self.0.defect
    }

    /// Whether a server with these secrets would start. `None` stands for one that it would make.
    pub(crate) async fn accepts(&self, keys: Option<&Keyring>) -> Result<bool, StoreError> {
        let Some(stored) = self.0.db.meta(SECRET_CHECK).await? else {
            return Ok(true);
        };
        Ok(keys.is_some_and(|keys| keys.all(SECRET_CHECK).any(|key| hex::encode(key) == stored)))
    }

    pub(crate) async fn has_people(&self) -> Result<bool, StoreError> {
        Ok(!self.0.db.people().await?.is_empty())
    }

    pub async fn channels(&self, config: &Config) -> Result<Vec<Examined>, StoreError> {
        let (guard, mut all) = (EgressClient::new(config.private_hosts.clone()), Vec::new());
        for channel in self.0.db.all_channels().await? {
            let owner = self.0.db.person(channel.person).await?;
            let owner = owner.map(|it| it.email).unwrap_or_default();
            all.push(Examined {
                name: format!(
                    "The {} channel {} of {owner}",
                    channel.kind, channel.address
                ),
                ailment: ailment_of_channel(&channel, &config.keys, &guard),
            });
        }
        Ok(all)
    }

    pub async fn connections(&self, config: &Config) -> Result<Vec<Examined>, StoreError> {
        let guard = EgressClient::new(config.private_hosts.clone());
        let examine = |it: Connection| Examined {
            name: format!("The connection {} of {}", it.spec.vendor, it.owner_email),
            ailment: ailment_of_connection(&it, &config.keys, &guard),
        };
        Ok(self
            .0
            .db
            .connections(None)
            .await?
            .into_iter()
            .map(examine)
            .collect())
    }
}

fn ailment_of_channel(channel: &Channel, keys: &Keyring, guard: &EgressClient) -> Option<Ailment> {
    let Some(destination) = channel.destination(keys) else {
        return Some(Ailment::Undecryptable);
    };
    let failing = channel
        .failure
        .as_ref()
        .map(|it| Ailment::Failing(it.error.clone()));
    let url = match &destination {
        Destination::Url(endpoint) => endpoint.url(),
        Destination::Push(subscription) => &subscription.endpoint,
        Destination::Through(_) => return failing,
    };
    guard.check(url).err().map(Ailment::Guarded).or(failing)
}

fn ailment_of_connection(it: &Connection, keys: &Keyring, guard: &EgressClient) -> Option<Ailment> {
    if vault::open::<Credential>(keys, &it.binding(), &it.credential).is_err() {
        return Some(Ailment::Undecryptable);
    }
    let guarded = it
        .spec
        .endpoints()
        .find_map(|(_, url)| guard.check(url).err());
    let refused = it
        .refused_at
        .map(|_| Ailment::Failing("the vendor refused its credential".into()));
    guarded.map(Ailment::Guarded).or(refused)
}
