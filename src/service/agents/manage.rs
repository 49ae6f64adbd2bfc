//! Making, changing and deleting agents.

use serde_json::{Value, json};

use super::Agents;
use super::keys::issue;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::pass;
use crate::domain::accounts::person::{self, Person, Viewer};
use crate::domain::asks::ask::CloseReason;
use crate::domain::audit::event::Event;
use crate::domain::base::id::{AgentId, PersonId};
use crate::domain::base::input;
use crate::domain::base::time::Timestamp;
use crate::service::accounts::people::new_owner;
use crate::service::base::agent_tx::AgentTx;
use crate::service::base::parts::in_parts;
use crate::service::base::policy_cache::new_version;
use crate::service::{Error, Result, access};
use crate::store::{AskSelector, Db, Tx};
use crate::wire::{AgentChanges, AgentView, NewAgent, NewKey};

impl Agents {
    pub async fn agent(&self, person: &Person, id: AgentId) -> Result<Agent> {
        access::agent_seen_by(&self.store, person, id).await
    }

    /// Oldest first.
    pub async fn agents(&self, person: &Person) -> Result<Vec<Agent>> {
        Ok(self.store.agents(person.viewer()).await?)
    }

    /// The agent with its owner's and approvers' addresses.
    pub(crate) async fn describe_agent(&self, agent: Agent) -> Result<AgentView> {
        let held_back = self.held_back().await?.remove(&agent.id);
        let last_seen_at = self
            .last_seen(Viewer::Admin, &(agent.id..=agent.id))
            .await?
            .remove(&agent.id);
        let view = describe(&self.store, agent).await?;
        Ok(AgentView {
            held_back,
            last_seen_at,
            ..view
        })
    }

    /// The agent's approvers who cannot answer, because they are auditors or are suspended.
    pub(crate) async fn idle_approvers(&self, agent: &AgentView) -> Result<Vec<Person>> {
        let mut approvers = self.store.approvers(agent.id).await?;
        approvers.retain(|it| !access::may_act(it));
        Ok(approvers)
    }

    /// The view holds the agent's key, which is never shown again.
    pub(crate) async fn create_agent(&self, owner: &Person, new: NewAgent) -> Result<AgentView> {
        let (this, owner) = (self.clone(), owner.clone());
        self.store
            .write(move |tx| async move { this.create_agent_in(&tx, &owner, new).await })
            .await
    }

    pub(in crate::service) async fn create_agent_in(
        &self,
        tx: &Tx,
        owner: &Person,
        new: NewAgent,
    ) -> Result<AgentView> {
        let view = self.create_keyless_agent(tx, owner, new).await?;
        let first = NewKey::named("First key");
        let key = Some(issue(tx, view.id, owner, first, view.created_at).await?.key);
        Ok(AgentView { key, ..view })
    }

    pub(in crate::service) async fn create_keyless_agent(
        &self,
        tx: &Tx,
        owner: &Person,
        new: NewAgent,
    ) -> Result<AgentView> {
        tx.lock_rules_for_all().await?;
        let agent = Agent {
            id: AgentId::generate(),
            name: input::name("name", &new.name)?,
            owner: owner.id,
            key: None,
            keys_version: 0,
            deleted: false,
            mode: new.mode.unwrap_or_default(),
            remember: new.remember.unwrap_or(true),
            always_first: new.always_first.unwrap_or(false),
            has_callback: false,
            policy_version: new_version(),
            revision: 0,
            open_asks: 0,
            suspended: false,
            suspended_by_admin: false,
            paused: tx.pause().await?.is_some(),
            created_at: self.clock.now(),
        };
        access::check_still_acts(tx, owner).await?;
        access::check_mode(tx, agent.mode).await?;
        tx.insert_agent(&agent).await?;
        tx.set_approvers(
            agent.id,
            &find_approvers(tx, &new.approvers.unwrap_or_default()).await?,
        )
        .await?;
        let summary = format!("made the agent, in {} mode", agent.mode);
        let event = Event::setting(Some(agent.id), &owner.email, summary, agent.created_at);
        let view = describe(tx, agent).await?;
        tx.record(event.changing(Value::Null, view.settings()));
        let origins = new.embed_origins.unwrap_or_default();
        let embed_origins = set_origins(tx, owner, &view, &origins, view.created_at).await?;
        Ok(AgentView {
            embed_origins,
            ..view
        })
    }

    pub(crate) async fn change_agent(
        &self,
        person: &Person,
        id: AgentId,
        changes: AgentChanges,
    ) -> Result<AgentView> {
        self.change_agent_from(person, id, changes, None).await
    }

    /// Changes the agent, unless the settings are no longer those of the [version](AgentView::version) `expected`.
    pub(crate) async fn change_agent_from(
        &self,
        person: &Person,
        id: AgentId,
        changes: AgentChanges,
        expected: Option<String>,
    ) -> Result<AgentView> {
        self.locks.as_person(person, id, move |mut locked, person| async move {
            access::check_agent_manager(&person, &locked.agent)?;
            let before = describe(&locked.tx, locked.agent.clone()).await?;
            if expected.is_some_and(|it| it != before.version()) {
                return Err(Error::Conflict("Someone has changed these settings since you opened them, so nothing was saved.".to_owned()));
            }
            if let Some(name) = changes.name {
                locked.agent.name = input::name("name", &name)?;
                if locked.agent.name != before.name {
                    locked.tx.index_new_name(id, &locked.agent.name).await?;
                }
            }
            if let Some(approvers) = changes.approvers {
                locked.tx.set_approvers(id, &find_approvers(&locked.tx, &approvers).await?).await?;
            }
            if let Some(origins) = changes.embed_origins {
                set_origins(&locked.tx, &person, &before, &origins, locked.now).await?;
            }
            if let Some(email) = changes.owner {
                let owner = new_owner(&locked.tx, "owner", &email).await?;
                if owner.id != locked.agent.owner {
                    access::check_may_hand_over(&person)?;
                    locked.hand_to(&person, &owner, &[]).await?;
                }
            }
            locked.agent.remember = changes.remember.unwrap_or(locked.agent.remember);
            locked.agent.always_first = changes.always_first.unwrap_or(locked.agent.always_first);
            locked.agent.mode = changes.mode.unwrap_or(locked.agent.mode);
            if let Some(suspended) = changes.suspended {
                locked.set_suspended(&person, suspended).await?;
            }
            access::check_mode(&locked.tx, locked.agent.mode).await?;
            locked.policy_changed().await?;
            let after = describe(&locked.tx, locked.agent.clone()).await?;
            record_differences(&locked, &person, &before, &after);
            Ok(after)
        })
        .await
    }

    /// Ends all of the agent's keys at once, even for requests that are being held, and makes one.
    pub(crate) async fn replace_key(&self, person: &Person, id: AgentId) -> Result<AgentView> {
        self.locks
            .as_person(person, id, move |locked, person| async move {
                access::check_agent_manager(&person, &locked.agent)?;
                locked.end_all_keys().await?;
                let new = NewKey::named("Replacement key");
                let key = Some(issue(&locked.tx, id, &person, new, locked.now).await?.key);
                locked.record_change(&person, "replaced the key", Value::Null, Value::Null);
                let view = describe(&locked.tx, locked.agent.clone()).await?;
                Ok(AgentView { key, ..view })
            })
            .await
    }

    /// Its keys stop working and its asks close. Its history stays.
    pub(crate) async fn delete_agent(&self, person: &Person, id: AgentId) -> Result<()> {
        // Every ask that is open or uncollected is due at some time. The last transaction takes one part.
        let live = self.store.due_asks_of(id, Timestamp(i64::MAX)).await?;
        for part in in_parts(live).into_iter().skip(1) {
            let close = |locked: AgentTx, person| async move {
                access::check_may_delete(&person, &locked.agent)?;
                for ask in part {
                    let mut ask = locked.ask(ask).await?;
                    if ask.due_at().is_some() {
                        locked.close(&mut ask, CloseReason::AgentDeleted).await?;
                    }
                }
                Ok(())
            };
            self.locks.as_person(person, id, close).await?;
        }
        self.locks
            .as_person(person, id, move |mut locked, person| async move {
                access::check_may_delete(&person, &locked.agent)?;
                locked
                    .close_all(&AskSelector::All, CloseReason::AgentDeleted)
                    .await?;
                for standing in locked.policy.standing() {
                    locked.tx.delete_standing(standing.id).await?;
                }
                locked.end_all_keys().await?;
                locked.agent.deleted = true;
                let before = describe(&locked.tx, locked.agent.clone()).await?.settings();
                locked.record_change(&person, "deleted the agent", before, Value::Null);
                locked.policy_changed().await
            })
            .await?;
        self.compiled.keep_only(|agent| agent != id);
        Ok(())
    }
}

impl AgentTx {
    /// An admin who suspends an agent that its owner already has takes the suspension over.
    async fn set_suspended(&mut self, person: &Person, suspended: bool) -> Result<()> {
        let was = (self.agent.suspended, self.agent.suspended_by_admin);
        if !suspended {
            access::check_may_resume(person, &self.agent)?;
        }
        let by_admin =
            suspended && (self.agent.suspended_by_admin || access::may_administer(person));
        if was == (suspended, by_admin) {
            return Ok(());
        }
        (self.agent.suspended, self.agent.suspended_by_admin) = (suspended, by_admin);
        self.tx.save_suspension(&self.agent).await?;
        let said = match suspended {
            true => "suspended the agent",
            false => "resumed the agent",
        };
        let side = |it: bool| json!({ "suspended": it });
        self.record_change(person, said, side(was.0), side(suspended));
        Ok(())
    }
}

/// Sets the sites that may frame the cards of the agent's users, and gives them as they are stored.
async fn set_origins(
    tx: &Tx,
    by: &Person,
    agent: &AgentView,
    typed: &[String],
    now: Timestamp,
) -> Result<Vec<String>> {
    let origins = pass::embed_origins(typed)?;
    if origins != agent.embed_origins {
        access::check_may_embed(by)?;
        tx.set_embed_origins(agent.id, &origins).await?;
        let said = "changed the sites that may show its users' cards";
        let side = |it: &[String]| json!({ "embed_origins": it });
        let event = Event::setting(Some(agent.id), &by.email, said, now);
        tx.record(event.changing(side(&agent.embed_origins), side(&origins)));
    }
    Ok(origins)
}

async fn find_approvers(db: &Db, emails: &[String]) -> Result<Vec<PersonId>> {
    let mut people = Vec::new();
    for (at, email) in emails.iter().enumerate() {
        let field = format!("approvers[{at}]");
        let email = person::email(&field, email)?;
        let unknown = || Error::invalid(&field, format!("is {email}, who has no account here"));
        people.push(db.person_by_email(&email).await?.ok_or_else(unknown)?.0.id);
    }
    Ok(people)
}

async fn describe(db: &Db, agent: Agent) -> Result<AgentView> {
    let owner = db.person(agent.owner).await?.map(|it| it.email);
    let approvers = db.approvers(agent.id).await?.into_iter().map(|it| it.email);
    Ok(AgentView {
        embed_origins: db.embed_origins(agent.id).await?,
        ..AgentView::new(agent, owner.unwrap_or_default(), approvers.collect())
    })
}

/// Logs one event for all that differs, if anything does.
fn record_differences(locked: &AgentTx, person: &Person, before: &AgentView, after: &AgentView) {
    let (old, new) = (before.settings(), after.settings());
    let mut changes = vec![
        ("name", "renamed the agent".to_owned()),
        ("mode", format!("set the mode to {}", after.mode)),
        (
            "always_first",
            format!(
                "put {} first on its cards",
                if after.always_first { "Always" } else { "once" }
            ),
        ),
        ("approvers", "changed the approvers".to_owned()),
        (
            "remember",
            format!(
                "turned the offer to remember answers {}",
                if after.remember { "on" } else { "off" }
            ),
        ),
    ];
    changes.retain(|(field, _)| old[field] != new[field]);
    let changed = |all: &Value| {
        changes
            .iter()
            .map(|(field, _)| (*field, all[field].clone()))
            .collect()
    };
    let said: Vec<_> = changes.iter().map(|(_, words)| words.as_str()).collect();
    if !said.is_empty() {
        locked.record_change(person, said.join(", and "), changed(&old), changed(&new));
    }
}
