//! Keeps each agent's policy compiled between changes.
//!
//! A cached policy is used only while its version is the one in the agent's row. Versions are
//! random, so one from a transaction that was rolled back is never seen again.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use crate::domain::accounts::agent::Agent;
use crate::domain::base::id::AgentId;
use crate::domain::base::input::Invalid;
use crate::domain::base::keys::random;
use crate::domain::policy::Policy;
use crate::domain::policy::rules::{RuleLists, Rules};
use crate::service::{Error, FairSemaphore, Result};
use crate::store::{Db, RulesOwner, Store};

pub(in crate::service) fn new_version() -> i64 {
    i64::from_le_bytes(random())
}

/// The latest value seen for each key, with its version.
pub(in crate::service) struct Versioned<K, V>(Mutex<HashMap<K, (i64, Arc<V>)>>);

impl<K, V> Default for Versioned<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V> Versioned<K, V> {
    fn get(&self, key: &K, version: i64) -> Option<Arc<V>> {
        let values = self.0.lock();
        values
            .get(key)
            .filter(|(kept, _)| *kept == version)
            .map(|(_, value)| value.clone())
    }

    /// Gives how many were dropped.
    fn retain(&self, wanted: impl Fn(&K) -> bool) -> usize {
        let mut values = self.0.lock();
        let before = values.len();
        values.retain(|key, _| wanted(key));
        before - values.len()
    }

    pub fn put(&self, key: K, version: i64, value: impl Into<Arc<V>>) -> Arc<V> {
        let value = value.into();
        self.0.lock().insert(key, (version, value.clone()));
        value
    }
}

pub(in crate::service) struct PolicyCache {
    by_agent: Versioned<AgentId, Policy>,
    /// Kept apart, so that a new standing answer does not compile the rules again.
    pub rules: Versioned<RulesOwner, Rules>,
    compiling: FairSemaphore,
}

impl Default for PolicyCache {
    fn default() -> Self {
        Self {
            by_agent: Versioned::default(),
            rules: Versioned::default(),
            compiling: FairSemaphore::new(FairSemaphore::LARGEST, 1),
        }
    }
}

impl PolicyCache {
    pub(crate) fn if_compiled(&self, agent: &Agent) -> Option<Arc<Policy>> {
        self.by_agent.get(&agent.id, agent.policy_version)
    }

    /// Long lists take seconds to compile, so that is done off the runtime, once for all who wait.
    pub fn of<'a>(
        &'a self,
        store: &'a Store,
        agent: &'a Agent,
    ) -> BoxFuture<'a, Result<Arc<Policy>>> {
        Box::pin(async move {
            if let Some(policy) = self.if_compiled(agent) {
                return Ok(policy);
            }
            self.rules_of(store, RulesOwner::All).await?;
            self.rules_of(store, RulesOwner::Agent(agent.id)).await?;
            self.under_lock(store, agent).await
        })
    }

    /// The agent's policy for a transaction, which can wait for no other thread.
    pub(crate) fn under_lock<'a>(
        &'a self,
        db: &'a Db,
        agent: &'a Agent,
    ) -> BoxFuture<'a, Result<Arc<Policy>>> {
        Box::pin(async move {
            match self.if_compiled(agent) {
                Some(policy) => Ok(policy),
                None => Box::pin(self.load(db, agent)).await,
            }
        })
    }

    async fn load(&self, db: &Db, agent: &Agent) -> Result<Arc<Policy>> {
        let here = |lists| std::future::ready(Ok(Rules::compile(lists)));
        let rules = [
            self.compiled(db, RulesOwner::All, here).await?,
            self.compiled(db, RulesOwner::Agent(agent.id), here).await?,
        ];
        let (standing, halts) = (db.standing(agent.id).await?, db.halts(agent.id).await?);
        let policy =
            Policy::new(agent.mode, agent.remember, rules, standing, halts).map_err(unreadable)?;
        let policy = policy.forbidding_bypass(db.forbids_bypass().await?);
        Ok(self.by_agent.put(agent.id, agent.policy_version, policy))
    }

    pub(crate) fn rules_of<'a>(
        &'a self,
        store: &'a Store,
        owner: RulesOwner,
    ) -> BoxFuture<'a, Result<Arc<Rules>>> {
        Box::pin(async move {
            let holder = match owner {
                RulesOwner::All => None,
                RulesOwner::Agent(id) => Some(id),
            };
            let _turn = self.compiling.claim_share(holder, 1).await;
            let elsewhere =
                |lists| tokio::task::spawn_blocking(|| Rules::compile(lists)).err_into();
            self.compiled(store, owner, elsewhere).await
        })
    }

    async fn compiled<F>(
        &self,
        db: &Db,
        owner: RulesOwner,
        compile: impl FnOnce(RuleLists) -> F,
    ) -> Result<Arc<Rules>>
    where
        F: Future<Output = Result<Result<Rules, Invalid>>>,
    {
        if let Some(rules) = self.rules.get(&owner, db.rules_version(owner).await?) {
            return Ok(rules);
        }
        let (version, lists) = db.rules(owner).await?;
        let rules = compile(lists).await?.map_err(unreadable)?;
        Ok(self.rules.put(owner, version, rules))
    }
}

fn unreadable(fault: Invalid) -> Error {
    Error::Internal(anyhow::anyhow!(
        "the stored entry at {} no longer compiles",
        fault.field
    ))
}

impl PolicyCache {
    /// Drops all that is compiled for the agents that are not `wanted`, and gives how many they were.
    pub(crate) fn keep_only(&self, wanted: impl Fn(AgentId) -> bool) -> usize {
        self.rules.retain(|owner| match owner {
            RulesOwner::All => true,
            RulesOwner::Agent(agent) => wanted(*agent),
        });
        self.by_agent.retain(|agent| wanted(*agent))
    }
}
