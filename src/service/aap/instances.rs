//! Instances, which are agents, as a provisioner sees them.

use serde_json::json;

use super::{Aap, Idempotent};
use crate::domain::aap::Refusal;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::base::id::AgentId;
use crate::domain::base::input;
use crate::domain::base::keys::{digest, random};
use crate::domain::connections::connection::vault::{self, Binding};
use crate::service::{Error, Result, access};
use crate::store::{SavedReply, Tx};
use crate::wire::NewAgent;
use crate::wire::aap::{Credential, Instance, InstanceFields, Provisioned};

impl Aap {
    /// Makes an agent that `person` owns. Its key is kept, encrypted, for a replay.
    pub(crate) async fn provision(
        &self,
        person: &Person,
        key: &str,
        fields: InstanceFields,
    ) -> Result<Idempotent<Provisioned>> {
        let (this, person) = (self.clone(), person.clone());
        let (asked_name, key_hash) = (asked_name(fields)?, digest(&format!("provision {key}")));
        self.store
            .write(move |tx| async move {
                tx.lock_replies().await?;
                if let Some(earlier) = earlier_use(&tx, &person, &key_hash, &asked_name).await? {
                    let agent = tx.agent(Viewer::Admin, earlier.agent).await?;
                    agent
                        .filter(|it| !it.deleted)
                        .ok_or(Refusal::InstanceDeleted)?;
                    return this.provisioned(earlier).map(Idempotent::Replayed);
                }
                let made_up = || format!("instance-{}", hex::encode(random::<4>()));
                let name = asked_name.clone().unwrap_or_else(made_up);
                let new = NewAgent {
                    name,
                    ..NewAgent::default()
                };
                let agent = this.agents.create_agent_in(&tx, &person, new).await?;
                let binding = Binding::instance(agent.id, person.id);
                let reply = SavedReply {
                    person: person.id,
                    key_hash,
                    asked_name,
                    agent: agent.id,
                    name: agent.name,
                    token: agent
                        .key
                        .map(|key| vault::seal(&this.config.keys, &binding, &key)),
                    created_at: agent.created_at,
                };
                tx.save_reply(&reply).await?;
                this.provisioned(reply).map(Idempotent::Made)
            })
            .await
    }

    pub(crate) async fn instance(&self, person: &Person, id: AgentId) -> Result<Instance> {
        let agent = self.store.agent(person.viewer(), id).await?;
        let agent = agent.filter(|it| access::may_manage_agent(person, it) && !it.deleted);
        Ok(Instance::new(
            id,
            agent.ok_or(Error::NotFound("instance"))?.name,
        ))
    }

    /// A replay gives the first reply, and does not undo a later change.
    pub(crate) async fn change_instance(
        &self,
        person: &Person,
        id: AgentId,
        key: &str,
        fields: InstanceFields,
    ) -> Result<Instance> {
        if fields.instance_name.is_none() && fields.delivery.is_none() {
            return Err(Error::invalid("instance_name", "is required"));
        }
        let (asked_name, key_hash) = (asked_name(fields)?, digest(&format!("change {id} {key}")));
        self.instance(person, id).await?;
        self.locks
            .as_person(person, id, move |mut locked, person| async move {
                access::check_agent_manager(&person, &locked.agent)?;
                if let Some(earlier) =
                    earlier_use(&locked.tx, &person, &key_hash, &asked_name).await?
                {
                    return Ok(Instance::new(id, earlier.name));
                }
                if let Some(name) = &asked_name {
                    let before = std::mem::replace(&mut locked.agent.name, name.clone());
                    locked.tx.update_agent(&locked.agent).await?;
                    locked.record_change(
                        &person,
                        "renamed the agent",
                        json!({ "name": before }),
                        json!({ "name": name }),
                    );
                }
                let reply = SavedReply {
                    person: person.id,
                    key_hash,
                    asked_name,
                    agent: id,
                    name: locked.agent.name,
                    token: None,
                    created_at: locked.now,
                };
                locked.tx.save_reply(&reply).await?;
                Ok(Instance::new(id, reply.name))
            })
            .await
    }

    /// Deletes the agent, which closes its asks. Doing so again is no error.
    pub(crate) async fn delete_instance(&self, person: &Person, id: AgentId) -> Result<()> {
        let agent = self.store.agent(person.viewer(), id).await?;
        agent
            .filter(|it| access::may_manage_agent(person, it))
            .ok_or(Error::NotFound("instance"))?;
        match self.agents.delete_agent(person, id).await {
            Err(Error::NotFound(_)) => Ok(()),
            deleted => deleted,
        }
    }

    /// Encrypts the keys that are kept for replays under the current secret.
    pub(in crate::service) async fn reseal_replies(&self) -> Result<()> {
        for mut reply in self.store.replies_with_tokens().await? {
            let reseal = |token| vault::reseal(&self.config.keys, &reply.binding(), token).ok()?;
            if let Some(token) = reply.token.as_ref().and_then(reseal) {
                reply.token = Some(token);
                self.store
                    .write(move |tx| async move { tx.save_reply(&reply).await })
                    .await?;
            }
        }
        Ok(())
    }

    fn provisioned(&self, reply: SavedReply) -> Result<Provisioned> {
        let open = |token| vault::open(&self.config.keys, &reply.binding(), token).ok();
        let token = reply.token.as_ref().and_then(open);
        let token = token.ok_or_else(|| {
            Error::Internal(anyhow::anyhow!("an instance's key cannot be decrypted"))
        })?;
        Ok(Provisioned {
            instance: Instance::new(reply.agent, reply.name),
            credential: Credential { token },
        })
    }
}

fn asked_name(fields: InstanceFields) -> Result<Option<String>> {
    if fields.delivery.flatten().is_some() {
        return Err(Refusal::UnsupportedDeliveryType.into());
    }
    let name = fields
        .instance_name
        .map(|it| input::name("instance_name", &it));
    Ok(name.transpose()?)
}

/// What the key gave before, if it has been used, and for the same input.
async fn earlier_use(
    tx: &Tx,
    person: &Person,
    key_hash: &str,
    asked_name: &Option<String>,
) -> Result<Option<SavedReply>> {
    match tx.saved_reply(person.id, key_hash).await? {
        Some(earlier) if earlier.asked_name != *asked_name => {
            Err(Refusal::IdempotencyConflict.into())
        }
        earlier => Ok(earlier),
    }
}
