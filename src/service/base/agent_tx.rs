//! A transaction that holds one agent's lock.
//!
//! Whatever changes an agent locks it first and reads second, or else is applied only if the agent's
//! revision is still the one that it read. So changes happen in one order, and a withdrawal cannot
//! miss a yes that commits beside it.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::asks::ask::{Ask, AskState};
use crate::domain::audit::event::{Event, actor};
use crate::domain::audit::kept::Recordable;
use crate::domain::base::id::{AgentId, AskId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::changes::{Change, Changes};
use crate::domain::policy::Policy;
use crate::domain::policy::outcome::Outcome;
use crate::service::base::agent_queue::AgentQueues;
use crate::service::base::alarm::Alarm;
use crate::service::base::policy_cache::{PolicyCache, new_version};
use crate::service::base::shares::Shares;
use crate::service::policy::screening::Screening;
use crate::service::{Clock, Config, Error, Result, access};
use crate::store::{Store, Tx};

pub(in crate::service) struct AgentTx {
    pub locks: AgentLocks,
    pub tx: Tx,
    pub agent: Agent,
    pub policy: Arc<Policy>,
    pub screening: Screening,
    /// The time once the lock was won.
    pub now: Timestamp,
}

/// Hands out transactions on locked agents, each in its agent's turn.
#[derive(Clone)]
pub(in crate::service) struct AgentLocks {
    pub config: Arc<Config>,
    pub clock: Clock,
    pub store: Store,
    pub queues: Arc<AgentQueues>,
    pub compiled: Arc<PolicyCache>,
    pub shares: Arc<Shares>,
    pub alarm: Arc<Alarm>,
}

impl AgentLocks {
    /// Runs one of the agent's writes in its turn.
    pub(in crate::service) fn in_turn<'a, T: 'a>(
        &'a self,
        viewer: Viewer,
        id: AgentId,
        write: BoxFuture<'a, Result<T>>,
    ) -> BoxFuture<'a, Result<T>> {
        Box::pin(async move {
            let own = Some(id).filter(|_| matches!(viewer, Viewer::Agent(_)));
            let note = |error: &Error| self.shares.note(own, error, self.clock.now());
            let _turn = self.queues.turn(viewer, id).await.inspect_err(note)?;
            if own.is_some() {
                self.store.check_room().await?;
            }
            write.await.inspect_err(note)
        })
    }

    /// Call it before applying `changes`. It refuses an agent that has stored too much lately, and
    /// has any callback sent as soon as they commit.
    pub(in crate::service) fn admit(&self, changes: &Changes) -> Result<()> {
        if let Some(bytes) = changes.stored_bytes {
            self.shares
                .admit_stored(changes.agent, bytes, changes.now)?;
        }
        for change in &changes.list {
            if let Change::QueueCallback(delivery) = change {
                self.alarm.set_for(delivery.ask);
            }
        }
        Ok(())
    }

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
        // With one type for all work, what follows is compiled once for each type of result.
        self.with_agent_boxed(viewer, id, Box::new(move |locked| Box::pin(work(locked))))
    }

    fn with_agent_boxed<T: Send + 'static>(
        &self,
        viewer: Viewer,
        id: AgentId,
        work: Box<dyn FnOnce(AgentTx) -> BoxFuture<'static, Result<T>> + Send>,
    ) -> BoxFuture<'_, Result<T>> {
        let this = self.clone();
        let locking = move |tx: Tx| async move {
            match this.lock(&tx, id).await? {
                Some(locked) if access::may_see_agent(&tx, viewer, &locked.agent).await? => {
                    work(locked).await
                }
                None if matches!(viewer, Viewer::Agent(_)) => Err(Error::Unauthorized),
                _ => Err(Error::NotFound("agent")),
            }
        };
        Box::pin(async move {
            self.compile_policies(Vec::from_iter(self.store.live_agent(id).await?))
                .await?;
            self.in_turn(viewer, id, self.store.write_for(Some(id), locking))
                .await
        })
    }

    /// Long rules take seconds to compile, so that is done before any lock is taken.
    async fn compile_policies(&self, agents: Vec<Agent>) -> Result<()> {
        for agent in agents {
            self.compiled.of(&self.store, &agent).await?;
        }
        Ok(())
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
        self.as_agent_even_if_paused(agent, |locked| async move {
            access::check_not_paused(&locked.agent)?;
            work(locked).await
        })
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
            self.compile_policies(Vec::from_iter(self.store.live_agent(agent.id).await?))
                .await?;
            let write = self.lock_as_agent(agent, work);
            self.in_turn(Viewer::Agent(agent.id), agent.id, write).await
        })
    }

    /// Runs `work` as the agent, for a caller that has the agent's turn already.
    pub(in crate::service) fn lock_as_agent<T, F>(
        &self,
        agent: &Agent,
        work: impl FnOnce(AgentTx) -> F + Send + 'static,
    ) -> BoxFuture<'_, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let (this, arrived) = (self.clone(), agent.clone());
        self.store.write_for(Some(agent.id), move |tx| async move {
            let locked = this.lock(&tx, arrived.id).await?;
            let locked = locked.ok_or(Error::Unauthorized)?;
            access::check_still_admitted(&tx, &arrived, &locked.agent, locked.now).await?;
            tx.act_as(actor::AGENT);
            work(locked).await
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
            let agents = match owner {
                Some(owner) => self.store.agents_of(owner).await?,
                None => self.store.agents(Viewer::Admin).await?,
            };
            self.compile_policies(agents).await?;
            let this = self.clone();
            self.store
                .write(move |tx| async move {
                    let agents = this.lock_agents(&tx, owner).await?;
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
            policy: self.compiled.under_lock(tx, &agent).await?,
            screening: Screening::None,
            locks: self.clone(),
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

    pub(crate) async fn catch_up(&self, mut ask: Ask) -> Result<Ask> {
        if let Some(state) = ask.lapse(self.now) {
            self.move_ask(&mut ask, state).await?;
        }
        self.recount(&mut ask).await?;
        Ok(ask)
    }

    /// An empty list of changes, to fill and [apply](Self::apply).
    pub(crate) fn changes(&self) -> Changes {
        Changes::new(&self.agent, self.now)
    }

    pub(crate) fn apply(&self, changes: Changes) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            self.locks.admit(&changes)?;
            Ok(self.tx.apply(changes).await?)
        })
    }

    pub(crate) fn move_ask(&self, ask: &mut Ask, to: AskState) -> BoxFuture<'_, Result<()>> {
        let mut changes = self.changes();
        changes.move_ask(ask, to);
        self.apply(changes)
    }

    /// Puts a call that no ask holds on the record, and gives its outcome with the decision's id.
    pub(crate) async fn record_unasked(
        &self,
        analysed: &AnalysedCall,
        recordable: &Recordable,
        outcome: Outcome,
    ) -> Result<Outcome> {
        let mut changes = self.changes();
        let outcome = changes.record_unasked(analysed, recordable, outcome);
        self.apply(changes).await.map(|()| outcome)
    }

    /// Call it before storing `bytes` of the agent's own.
    pub(crate) fn admit_stored(&self, bytes: usize) -> Result<()> {
        self.locks
            .shares
            .admit_stored(self.agent.id, bytes, self.now)
    }

    /// Saves the agent under a new policy version. Call it after changing anything in the policy.
    pub(crate) fn policy_changed(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            self.agent.policy_version = new_version();
            self.tx.update_agent(&self.agent).await?;
            self.policy = self
                .locks
                .compiled
                .under_lock(&self.tx, &self.agent)
                .await?;
            Ok(())
        })
    }

    /// Logs that `person` changed something about this agent, from `before` to `after`.
    pub(crate) fn record_change(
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
