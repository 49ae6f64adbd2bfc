//! Removing a person, and handing on what was theirs.

use serde_json::{Map, Value, json};

use super::Accounts;
use super::left_behind::LeftBehind;
use super::people::{Change, new_owner};
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::audit::event::Event;
use crate::domain::base::id::PersonId;
use crate::domain::base::input;
use crate::domain::connections::connection::Connection;
use crate::domain::policy::rules::Effect;
use crate::domain::policy::standing::StandingAnswer;
use crate::service::agents::keys::end_keys_made_by;
use crate::service::base::agent_tx::AgentTx;
use crate::service::{Error, Result, access};
use crate::store::Tx;
use crate::wire::Removal;

const LISTED_AGENTS: usize = 20;

/// What a person owns, and the answers of theirs that stand.
pub(crate) struct Belongings {
    /// The oldest few of them.
    pub agents: Vec<Agent>,
    pub agent_count: usize,
    pub connections: Vec<Connection>,
    /// The standing answers that they gave, each with its agent's name.
    pub standing: Vec<(String, StandingAnswer)>,
}

impl Accounts {
    pub(crate) async fn belongings(&self, by: &Person, person: &Person) -> Result<Belongings> {
        access::check_overseer(by)?;
        let mut standing = self.store.standing_given_by(&person.email).await?;
        standing.retain(|it| it.1.is_live(self.clock.now()));
        let agents = (self.store).agents_after(
            Viewer::Admin,
            Some(person.id),
            &[],
            None,
            Some(LISTED_AGENTS),
        );
        Ok(Belongings {
            agents: agents.await?.into_iter().map(|it| it.0).collect(),
            agent_count: self.store.count_agents_of(person.id).await? as usize,
            connections: self.store.connections(Some(person.id)).await?,
            standing,
        })
    }

    /// Does all of it in one transaction, or none. Gives what they left behind.
    pub(crate) async fn remove_person(
        &self,
        by: &Person,
        id: PersonId,
        removal: Removal,
    ) -> Result<LeftBehind> {
        access::check_admin(by)?;
        let (this, by) = (self.clone(), by.clone());
        self.store
            .write(move |tx| async move {
                let mut change = Change::begin(&tx, id).await?;
                access::check_still_acts(&tx, &by).await?;
                tx.act_as(&by.email);
                let leaver = change.person.clone();
                let heir = match input::prose(removal.heir) {
                    Some(email) => Some(new_owner(&tx, "heir", &email).await?),
                    None => None,
                };
                if heir.as_ref().is_some_and(|it| it.id == id) {
                    return Err(Error::invalid("heir", "is the person who is being removed"));
                }
                let mut agents = this.locks.lock_agents(&tx, None).await?;
                let had_way_in = this.an_admin_can_sign_in(&tx).await?;
                let now = this.clock.now();
                let left = LeftBehind::by(&tx, &leaver, now).await?;
                // They go first, so that nothing below is told to the leaver's own address.
                if !removal.keep_keys {
                    end_keys_and_callbacks(&tx, &mut agents, &by, &leaver).await?;
                }
                let moved = match &heir {
                    Some(heir) if !removal.delete_connections => {
                        this.connections
                            .hand_on_connections(&tx, &by, &leaver, heir)
                            .await?
                    }
                    _ => Vec::new(),
                };
                for locked in &mut agents {
                    if removal.withdraw_yeses {
                        locked
                            .withdraw_standing_yeses_of(&by, &leaver.email)
                            .await?;
                    }
                    if let Some(heir) = heir.as_ref().filter(|_| locked.agent.owner == id) {
                        locked.hand_to(&by, heir, &moved).await?;
                    }
                }
                let receiver = heir.as_ref().filter(|_| !removal.delete_connections);
                let (ended, kept) = on_record(&left, receiver, removal.keep_keys);
                change.remove().await?;
                for locked in &agents {
                    locked.forget_voter(&leaver.email).await?;
                    locked.take_back_yeses_of(&leaver.email).await?;
                }
                change.finish(&by.email, now).await?;
                this.check_not_locked_out(&tx, had_way_in).await?;
                if !(ended.is_null() && kept.is_null()) {
                    let summary = format!("settled what {} left behind", leaver.email);
                    let event = Event::setting(None, &by.email, summary, now);
                    tx.record(event.changing(ended, kept));
                }
                Ok(left)
            })
            .await
    }
}

async fn end_keys_and_callbacks(
    tx: &Tx,
    agents: &mut [AgentTx],
    by: &Person,
    leaver: &Person,
) -> Result<()> {
    end_keys_made_by(tx, agents, by, leaver.id).await?;
    for callback in tx.callbacks_set_by(leaver.id).await? {
        tx.delete_callback(callback.agent).await?;
        if let Some(locked) = agents.iter_mut().find(|it| it.agent.id == callback.agent) {
            locked.agent.has_callback = false;
            let summary = format!("removed the callback, which {} had set", leaver.email);
            let before = json!({ "callback": callback.address });
            locked.record_change(by, summary, before, Value::Null);
        }
    }
    Ok(())
}

/// What a removal ends, and what it keeps or causes. `heir` is who gets the connections, if anyone does.
fn on_record(left: &LeftBehind, heir: Option<&Person>, keep_keys: bool) -> (Value, Value) {
    let (mut connections, mut tools) = (Vec::new(), left.tools_with_no_connection.clone());
    for it in &left.connections {
        match heir.filter(|heir| !it.clashes_with.contains(&heir.email)) {
            Some(heir) => {
                let replaced = it.replaces.iter().filter(|it| it.0 == heir.email);
                tools.extend(replaced.map(|(holder, name)| format!("{name} of {holder}")));
            }
            None => {
                connections.push(it.name.clone());
                tools.extend(it.tools.iter().cloned());
            }
        }
    }
    let mut before = vec![
        ("tokens", &left.tokens),
        ("channels", &left.channels),
        ("chat_accounts", &left.chat_accounts),
        ("votes", &left.votes),
        ("invitations", &left.invitations),
        ("connections", &connections),
        ("tools", &tools),
    ];
    let mut after = vec![
        ("groups_with_no_voter", &left.groups_with_no_voter),
        ("rules_with_too_few_voters", &left.rules_with_too_few_voters),
    ];
    match keep_keys {
        true => after.extend([
            ("keys_kept", &left.keys),
            ("callbacks_kept", &left.callbacks),
        ]),
        false => before.extend([("keys", &left.keys), ("callbacks", &left.callbacks)]),
    }
    let object = |lists: Vec<(&str, &Vec<String>)>| {
        let filled = lists.into_iter().filter(|it| !it.1.is_empty());
        let fields = Map::from_iter(filled.map(|(name, list)| (name.to_owned(), json!(list))));
        if fields.is_empty() {
            Value::Null
        } else {
            Value::Object(fields)
        }
    };
    (object(before), object(after))
}

impl AgentTx {
    /// Gives the agent to `owner`. `moved` names the vendors whose connections go with it.
    pub(in crate::service) async fn hand_to(
        &mut self,
        by: &Person,
        owner: &Person,
        moved: &[String],
    ) -> Result<()> {
        if owner.id == self.agent.owner {
            return Ok(());
        }
        self.leave_connections(moved).await?;
        let before = self.tx.person(self.agent.owner).await?.map(|it| it.email);
        self.agent.owner = owner.id;
        self.record_change(
            by,
            format!("gave the agent to {}", owner.email),
            json!({ "owner": before }),
            json!({ "owner": owner.email }),
        );
        self.policy_changed().await
    }

    /// Their standing noes stay: removing someone must never let more through.
    async fn withdraw_standing_yeses_of(&mut self, by: &Person, email: &str) -> Result<()> {
        let mut theirs = self.policy.standing().to_vec();
        theirs.retain(|it| {
            it.effect == Effect::Allow && it.decided_by == email && it.is_live(self.now)
        });
        // Undo could otherwise bring back one that another answer has replaced.
        for (it, _) in self.tx.replaced_standing(self.agent.id).await? {
            if it.effect == Effect::Allow && it.decided_by == email {
                self.tx.delete_standing(it.id).await?;
            }
        }
        for standing in theirs {
            self.withdraw_as(by, &standing).await?;
        }
        Ok(())
    }
}
