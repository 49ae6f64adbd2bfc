//! Making, listing and ending an agent's keys.

use serde_json::{Value, json};

use super::Agents;
use crate::domain::accounts::agent_key::{AgentKey, KeyRole};
use crate::domain::accounts::person::Person;
use crate::domain::base::id::{AgentId, KeyId, PersonId};
use crate::domain::base::input;
use crate::domain::base::keys::{AGENT_KEY_PREFIX, Secret, VOUCHING_KEY_PREFIX, digest};
use crate::domain::base::time::Timestamp;
use crate::service::accounts::tokens::LONGEST_LIFE;
use crate::service::base::agent_tx::AgentTx;
use crate::service::{Error, Result, access};
use crate::store::Tx;
use crate::wire::{IssuedKey, NewKey};

const MOST_KEYS: usize = 100;

impl Agents {
    /// Oldest first, with those that have expired.
    pub(crate) async fn keys(&self, person: &Person, agent: AgentId) -> Result<Vec<AgentKey>> {
        access::agent_seen_by(&self.store, person, agent).await?;
        // Copied first, since a use that is saved during the read would be in neither place.
        let unsaved = self.key_uses.unsaved().clone();
        let mut keys = self.store.keys_of(agent).await?;
        for key in &mut keys {
            key.last_used_at = key.last_used_at.max(unsaved.get(&key.id).copied());
        }
        Ok(keys)
    }

    /// The agent's other keys go on working.
    pub(crate) async fn add_key(
        &self,
        person: &Person,
        agent: AgentId,
        new: NewKey,
    ) -> Result<IssuedKey> {
        self.locks
            .as_person(person, agent, move |locked, person| async move {
                access::check_agent_manager(&person, &locked.agent)?;
                locked.make_room_for_key().await?;
                let issued = issue(&locked.tx, agent, &person, new, locked.now).await?;
                let said = match issued.about.role {
                    KeyRole::Ask => format!("made the key {}", issued.about.name),
                    KeyRole::Vouch => format!("made the vouching key {}", issued.about.name),
                };
                locked.record_change(&person, said, Value::Null, describe(&issued.about));
                Ok(issued)
            })
            .await
    }

    /// It stops working at once, even for a request that is being held.
    pub(crate) async fn end_key(&self, person: &Person, agent: AgentId, id: KeyId) -> Result<()> {
        self.locks
            .as_person(person, agent, move |locked, person| async move {
                access::check_agent_manager(&person, &locked.agent)?;
                let keys = locked.tx.keys_of(agent).await?;
                let key = keys.iter().find(|it| it.id == id);
                locked
                    .end_key(&person, key.ok_or(Error::NotFound("key"))?)
                    .await
            })
            .await
    }
}

/// Ends every key that `maker` made for one of `agents`.
pub(in crate::service) async fn end_keys_made_by(
    tx: &Tx,
    agents: &[AgentTx],
    by: &Person,
    maker: PersonId,
) -> Result<()> {
    for key in tx.keys_made_by(maker).await? {
        if let Some(locked) = agents.iter().find(|it| it.agent.id == key.agent_id) {
            locked.end_key(by, &key).await?;
        }
    }
    Ok(())
}

impl AgentTx {
    /// The event also wakes the key's held requests, on every replica.
    async fn end_key(&self, by: &Person, key: &AgentKey) -> Result<()> {
        self.tx.delete_key(key).await?;
        let said = format!("ended the key {}", key.name);
        self.record_change(by, said, describe(key), Value::Null);
        Ok(())
    }

    /// The caller records why, which wakes their held requests.
    pub(in crate::service) async fn end_all_keys(&self) -> Result<()> {
        for key in self.tx.keys_of(self.agent.id).await? {
            self.tx.delete_key(&key).await?;
        }
        Ok(())
    }

    /// Expired keys stay on the list, to say why they stopped, until their places are needed.
    pub(in crate::service) async fn make_room_for_key(&self) -> Result<()> {
        let keys = self.tx.keys_of(self.agent.id).await?;
        if keys.len() < MOST_KEYS {
            return Ok(());
        }
        let expired = keys.iter().find(|it| !it.is_live(self.now));
        let full = || Error::Conflict(format!("This agent has {MOST_KEYS} keys. End one first."));
        Ok(self.tx.delete_key(expired.ok_or_else(full)?).await?)
    }
}

pub(in crate::service) async fn issue(
    tx: &Tx,
    agent: AgentId,
    maker: &Person,
    new: NewKey,
    now: Timestamp,
) -> Result<IssuedKey> {
    let life = new
        .seconds
        .map(|it| input::seconds("seconds", it, 1..=LONGEST_LIFE));
    let about = AgentKey {
        id: KeyId::generate(),
        agent_id: agent,
        name: input::name("name", &new.name)?,
        role: new.role.unwrap_or_default(),
        made_by: Some(maker.email.clone()),
        created_at: now,
        expires_at: life.transpose()?.map(|it| now + it),
        last_used_at: None,
    };
    let key = Secret::generate(match about.role {
        KeyRole::Ask => AGENT_KEY_PREFIX,
        KeyRole::Vouch => access::check_may_embed(maker).map(|()| VOUCHING_KEY_PREFIX)?,
    });
    tx.insert_key(&about, maker.id, &digest(&key.0)).await?;
    Ok(IssuedKey { about, key })
}

fn describe(key: &AgentKey) -> Value {
    json!({ "key": key.name, "key_id": key.id, "made_by": key.made_by, "expires_at": key.expires_at })
}
