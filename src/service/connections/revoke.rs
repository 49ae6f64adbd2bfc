//! Takes a connection or a tool back from all of an owner's agents, in one transaction.

use serde_json::{Value, json};

use super::{Connections, Error, Result};
use crate::domain::accounts::person::Person;
use crate::domain::asks::ask::{Ask, CloseReason};
use crate::domain::audit::event::Event;
use crate::domain::base::id::{AskId, ConnectionId, PersonId};
use crate::domain::call::Kind;
use crate::domain::connections::connection::Connection;
use crate::domain::policy::rules::{Effect, Entry, EntryType};
use crate::domain::policy::standing::StandingAnswer;
use crate::service::access;
use crate::service::base::agent_tx::AgentTx;
use crate::store::{AskSelector, Tx};

impl Connections {
    /// Deletes the credential and every yes that was given for the vendor, and closes its asks.
    pub async fn revoke(&self, person: &Person, id: ConnectionId) -> Result<()> {
        access::check_may_act(person)?;
        let connection = self.connection(person, id).await?;
        let (this, person) = (self.clone(), person.clone());
        self.locks
            .with_agents(Some(connection.owner), move |tx, agents| async move {
                this.revoke_in(&tx, agents, &person, &connection, None)
                    .await
            })
            .await
    }

    async fn revoke_in(
        &self,
        tx: &Tx,
        agents: Vec<AgentTx>,
        person: &Person,
        connection: &Connection,
        spared: Option<AskId>,
    ) -> Result<()> {
        tx.act_as(&person.email);
        if !tx.delete_connection(connection.id).await? {
            return Err(Error::NotFound("connection"));
        }
        let vendor = &connection.spec.vendor;
        let its_asks = AskSelector::Vendor(vendor.clone());
        for mut locked in agents {
            locked
                .drop_yeses(|it| it.vendor.as_ref() == Some(vendor))
                .await?;
            locked
                .close_all_but(spared, &its_asks, CloseReason::Revoked)
                .await?;
        }
        let summary = format!("revoked the connection {}", connection.spec.name);
        let event = Event::setting(None, &person.email, summary, self.clock.now());
        tx.record(
            event
                .about(connection.owner)
                .changing(json!(connection.spec), Value::Null),
        );
        Ok(())
    }

    /// Undoes a yes that made a connection, by revoking it. `false` if the ask has no such yes waiting.
    pub(in crate::service) async fn undo_connecting(
        &self,
        person: &Person,
        ask: &Ask,
    ) -> Result<bool> {
        let (id, agent) = (ask.id, ask.agent);
        let is_yes = ask.waiting_yes().is_some();
        if !(is_yes && matches!(ask.call.kind(), Kind::Connect | Kind::Credential)) {
            return Ok(false);
        }
        let owner = access::agent_seen_by(&self.store, person, ask.agent)
            .await?
            .owner;
        access::check_connection_manager(person, owner)?;
        let (this, person) = (self.clone(), person.clone());
        self.locks.with_agents(Some(owner), move |tx, agents| async move {
            tx.act_as(&person.email);
            let asker = agents.iter().find(|it| it.agent.id == agent);
            let asker = asker.ok_or(Error::NotFound("ask"))?;
            let mut ask = asker.ask(id).await?;
            // The answer may have been picked up or taken back while the locks were awaited.
            if ask.waiting_yes().is_none() {
                return Ok(false);
            }
            asker.take_answer_back(&person, &mut ask).await?;
            let found = tx.connection_to(owner, ask.call.vendor().unwrap_or_default()).await?;
            // Another agent's ask for the same connection may have made it, and settled this one.
            let was_settled = |it: &Connection| ask.call.connection.is_none() && it.entered_at == it.created_at;
            let made = found.filter(|it| it.made_by == Some(id) || was_settled(it)).ok_or_else(|| {
                let why = "The new credential has already replaced the old one. Enter another, or revoke the connection.";
                Error::Conflict(why.into())
            })?;
            this.revoke_in(&tx, agents, &person, &made, Some(id)).await?;
            Ok(true)
        })
        .await
    }

    /// Deletes a tool and the yeses for it, and closes its asks.
    pub(crate) async fn remove_tool(
        &self,
        person: &Person,
        owner: PersonId,
        name: &str,
    ) -> Result<()> {
        access::check_may_act(person)?;
        let name = self.tool(person, owner, name).await?.0.name;
        let summary = format!("removed the tool {name}");
        let event = Event::setting(None, &person.email, summary, self.clock.now())
            .about(owner)
            .changing(json!({ "tool": name.to_string() }), Value::Null);
        let email = person.email.clone();
        self.locks
            .with_agents(Some(owner), move |tx, agents| async move {
                tx.act_as(&email);
                if !tx.delete_tool(owner, &name).await? {
                    return Err(Error::NotFound("tool"));
                }
                let entry = Entry::exact(EntryType::Tool, &name.to_string());
                for mut locked in agents {
                    locked.drop_yeses(|it| it.entry.shares_name(&entry)).await?;
                    locked
                        .close_all(&AskSelector::Family(entry.family()), CloseReason::Cancelled)
                        .await?;
                }
                tx.record(event);
                Ok(())
            })
            .await
    }
}

impl AgentTx {
    /// A standing no stays: taking something back must never let more through. The yeses that
    /// other answers have replaced go too, or Undo would bring them back.
    pub(super) async fn drop_yeses(
        &mut self,
        is_meant: impl Fn(&StandingAnswer) -> bool,
    ) -> Result<()> {
        let replaced = self.tx.replaced_standing(self.agent.id).await?;
        let all = self
            .policy
            .standing()
            .iter()
            .chain(replaced.iter().map(|(it, _)| it));
        let yeses = all.filter(|it| it.effect == Effect::Allow && is_meant(it));
        for id in yeses.map(|it| it.id).collect::<Vec<_>>() {
            self.tx.delete_standing(id).await?;
        }
        self.policy_changed().await
    }
}
