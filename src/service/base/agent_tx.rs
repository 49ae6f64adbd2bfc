//! A transaction that holds one agent's lock.
//!
//! Submitting, answering, picking up and taking back all lock the agent first and read second.
//! So they happen in one order, and a withdrawal cannot miss a yes that commits beside it.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::asks::ask::{Ask, AskState};
use crate::domain::audit::event::Event;
use crate::domain::audit::event::actor;
use crate::domain::base::id::{AgentId, AskId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::domain::policy::Policy;
use crate::service::asks::votes::tally_of;
use crate::service::policy::cache::new_version;
use crate::service::policy::screening::Screening;
use crate::service::{Error, Result, Service, access};
use crate::store::{AgentWrite, Tx};
use serde_json::Value;

pub(in crate::service) struct AgentTx {
    pub service: Service,
    pub tx: Tx,
    pub agent: Agent,
    pub policy: Arc<Policy>,
    pub screening: Screening,
    /// The time once the lock was won.
    pub now: Timestamp,
}

impl Service {
    /// Runs `work` in a transaction that holds the lock of an agent that `viewer` may see.
    pub(in crate::service) fn with_agent<'a, T, F>(
        &'a self,
        viewer: Viewer,
        id: AgentId,
        work: impl FnOnce(AgentTx) -> F + Send + 'static,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Box::pin(async move {
            self.write_with_agent(viewer, id, AgentWrite::plain(work))
                .await
        })
    }

    /// The same, for work that may be [routine](crate::store::Store::routine).
    fn write_with_agent<'a, T, F>(
        &'a self,
        viewer: Viewer,
        id: AgentId,
        write: AgentWrite<impl FnOnce(AgentTx) -> F + Send + 'static>,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Box::pin(async move {
            let own = Some(id).filter(|_| matches!(viewer, Viewer::Agent(_)));
            let note = |error: &Error| self.shares.note(own, error, self.clock.now());
            let _turn = self.queues.turn(viewer, id).await.inspect_err(note)?;
            if own.is_some() {
                self.store.check_room().await?;
            }
            let write = write.map(|work| {
                let service = self.clone();
                move |tx: Tx| async move {
                    match service.lock(&tx, id).await? {
                        Some(locked)
                            if access::may_see_agent(&tx, viewer, &locked.agent).await? =>
                        {
                            // Boxed, or its large state would be copied with each future around it.
                            Box::pin(work(locked)).await
                        }
                        None if matches!(viewer, Viewer::Agent(_)) => Err(Error::Unauthorized),
                        _ => Err(Error::NotFound("agent")),
                    }
                }
            });
            self.store.write_for(id, write).await.inspect_err(note)
        })
    }

    /// Runs `work` on an ask that `viewer` may see, under its agent's lock.
    pub(in crate::service) fn with_ask<'a, T, F>(
        &'a self,
        viewer: Viewer,
        id: AskId,
        work: impl FnOnce(AgentTx, Ask) -> F + Send + 'static,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Box::pin(async move {
            self.write_with_ask(viewer, id, AgentWrite::plain(work))
                .await
        })
    }

    /// The same, for work that may be [routine](crate::store::Store::routine).
    pub(in crate::service) fn write_with_ask<'a, T, F>(
        &'a self,
        viewer: Viewer,
        id: AskId,
        write: AgentWrite<impl FnOnce(AgentTx, Ask) -> F + Send + 'static>,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Box::pin(async move {
            let (agent, _) = self
                .store
                .ask_head(id)
                .await?
                .ok_or(Error::NotFound("ask"))?;
            // A member may see the ask without seeing its agent.
            let locker = match viewer {
                Viewer::Member(_) => Viewer::Admin,
                _ => viewer,
            };
            let write = write.map(|work| {
                move |locked: AgentTx| async move {
                    let ask = locked.ask(id).await?;
                    let tally = tally_of(&locked.tx, &locked.agent, &ask, locked.now).await?;
                    match access::may_see_ask(&locked.tx, viewer, &locked.agent, tally.as_ref())
                        .await?
                    {
                        true => work(locked, ask).await,
                        false => Err(Error::NotFound("ask")),
                    }
                }
            });
            match self.write_with_agent(locker, agent, write).await {
                // The ask is not the viewer's, or its agent was deleted, which ended it.
                Err(Error::NotFound("agent")) => {
                    let refusal = self.show(viewer, id).await?.ask.state.refusal();
                    Err(refusal.map_or(Error::NotFound("ask"), Error::from))
                }
                done => done,
            }
        })
    }

    /// Runs `work` as `person`, on an agent that they may see.
    pub(in crate::service) fn as_person<'a, T, F>(
        &'a self,
        person: &'a Person,
        id: AgentId,
        work: impl FnOnce(AgentTx, Person) -> F + Send + 'static,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Box::pin(async move {
            let person = person.clone();
            self.with_agent(person.viewer(), id, move |locked| async move {
                access::check_still_acts(&locked.tx, &person).await?;
                locked.tx.act_as(&person.email);
                work(locked, person).await
            })
            .await
        })
    }

    /// Runs `work` as the agent itself, unless its key has ended, it is suspended, or the server is paused.
    pub(in crate::service) fn as_agent<'a, T, F>(
        &'a self,
        agent: &'a Agent,
        work: impl FnOnce(AgentTx) -> F + Send + 'static,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Box::pin(async move { self.write_as_agent(agent, AgentWrite::plain(work)).await })
    }

    /// Like [`as_agent`](Self::as_agent), for a cancel or an outcome, which lets nothing go.
    pub(in crate::service) fn as_agent_even_if_paused<'a, T, F>(
        &'a self,
        agent: &'a Agent,
        work: impl FnOnce(AgentTx) -> F + Send + 'static,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Box::pin(async move {
            let arrived = agent.clone();
            self.with_agent(
                Viewer::Agent(agent.id),
                agent.id,
                move |locked| async move {
                    access::check_still_admitted(&locked.tx, &arrived, &locked.agent, locked.now)
                        .await?;
                    locked.tx.act_as(actor::AGENT);
                    work(locked).await
                },
            )
            .await
        })
    }

    /// Like [`as_agent`](Self::as_agent), for work that may be [routine](crate::store::Store::routine).
    pub(in crate::service) fn write_as_agent<'a, T, F>(
        &'a self,
        agent: &'a Agent,
        write: AgentWrite<impl FnOnce(AgentTx) -> F + Send + 'static>,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Box::pin(async move {
            let write = write.map(|work| {
                let arrived = agent.clone();
                move |locked: AgentTx| async move {
                    access::check_still_admitted(&locked.tx, &arrived, &locked.agent, locked.now)
                        .await?;
                    access::check_not_paused(&locked.agent)?;
                    locked.tx.act_as(actor::AGENT);
                    work(locked).await
                }
            });
            self.write_with_agent(Viewer::Agent(agent.id), agent.id, write)
                .await
        })
    }

    /// Runs `work` in a transaction that holds the lock of every agent of `owner`, or of everyone.
    pub(in crate::service) fn with_agents<'a, T, F>(
        &'a self,
        owner: Option<PersonId>,
        work: impl FnOnce(Tx, Vec<AgentTx>) -> F + Send + 'static,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Box::pin(async move {
            let service = self.clone();
            self.store
                .write(move |tx| async move {
                    let agents = service.lock_agents(&tx, owner).await?;
                    work(tx, agents).await
                })
                .await
        })
    }

    /// The one way to lock several agents: in the order of their ids, so that no two deadlock.
    pub(in crate::service) fn lock_agents<'a>(
        &'a self,
        tx: &'a Tx,
        owner: Option<PersonId>,
    ) -> BoxFuture<'a, Result<Vec<AgentTx>>> {
        Box::pin(async move {
            // Making an agent takes this lock too, so none is missed.
            tx.lock_rules_for_all().await?;
            tx.lock_agents_of(owner).await?;
            let agents = match owner {
                Some(owner) => tx.agents_of(owner).await?,
                None => tx.agents(Viewer::Admin).await?,
            };
            let mut locked = Vec::new();
            for agent in agents {
                locked.extend(self.lock(tx, agent.id).await?);
            }
            Ok(locked)
        })
    }

    /// Locks one agent; `None` if it is deleted.
    async fn lock(&self, tx: &Tx, id: AgentId) -> Result<Option<AgentTx>> {
        let Some(agent) = tx.lock_agent(id).await? else {
            return Ok(None);
        };
        Ok(Some(AgentTx {
            policy: self.policies.under_lock(tx, &agent).await?,
            screening: Screening::None,
            service: self.clone(),
            tx: tx.clone(),
            agent,
            now: self.clock.now(),
        }))
    }
}

impl AgentTx {
    /// One of this agent's asks, with whatever time, or a change of its voters, has done to it written down.
    pub fn ask<'a>(&'a self, id: AskId) -> BoxFuture<'a, Result<Ask>> {
        Box::pin(async move {
            let ask = self
                .tx
                .ask(id)
                .await?
                .filter(|ask| ask.agent == self.agent.id);
            self.catch_up(ask.ok_or(Error::NotFound("ask"))?).await
        })
    }

    pub async fn catch_up(&self, mut ask: Ask) -> Result<Ask> {
        if let Some(state) = ask.lapse(self.now) {
            self.move_ask(&mut ask, state).await?;
        }
        self.recount(&mut ask).await?;
        Ok(ask)
    }

    pub fn move_ask<'a>(&'a self, ask: &'a mut Ask, to: AskState) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            self.tx.move_ask(ask, to, self.now).await?;
            self.queue_callback(ask).await
        })
    }

    /// Call it before storing `bytes` of the agent's own.
    pub fn admit_stored(&self, bytes: usize) -> Result<()> {
        self.service
            .shares
            .admit_stored(self.agent.id, bytes, self.now)
    }

    /// Saves the agent under a new policy version. Call it after changing anything in the policy.
    pub fn policy_changed(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            self.agent.policy_version = new_version();
            self.tx.update_agent(&self.agent).await?;
            self.policy = self
                .service
                .policies
                .under_lock(&self.tx, &self.agent)
                .await?;
            Ok(())
        })
    }

    /// Logs that `person` changed something about this agent, from `before` to `after`.
    pub fn record_change(
        &self,
        person: &Person,
        summary: impl Into<String>,
        before: Value,
        after: Value,
    ) {
        let event = Event::setting(Some(self.agent.id), &person.email, summary, self.now);
        self.tx.record(event.changing(before, after));
    }
}
