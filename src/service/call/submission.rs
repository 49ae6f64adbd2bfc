//! A call that has been read and matched against its agent's policy. That is the costly part of
//! deciding, so it is done on the agent's own turn. It is repeated under the agent's lock only if
//! the policy has changed just before that was taken.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;

use super::Calls;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::audit::kept::{HASH_PURPOSE, Recordable};
use crate::domain::base::id::AgentId;
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::call::Call;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::findings::Findings;
use crate::domain::policy::{Grant, Policy};
use crate::service::base::shares::{Shares, cost};
use crate::service::{Result, access};
use crate::wire::{Explanation, Handling};

pub(in crate::service) struct Submission {
    /// The agent, as its key found it.
    pub agent: Agent,
    pub analysed: AnalysedCall,
    pub recordable: Recordable,
    pub handling: Handling,
    /// An earlier try has counted the call against what its agent may store.
    pub is_charged: AtomicBool,
    matched: Mutex<Arc<Matched>>,
}

/// What one version of the policy says of a call.
pub(in crate::service) struct Matched {
    pub policy: Arc<Policy>,
    policy_version: i64,
    pub findings: Findings,
    /// The grants beyond the call itself that its ask would offer.
    pub wider: Vec<Grant>,
}

impl Matched {
    /// `edit` is the arguments that a person has given the call in place of its own.
    pub fn new(
        analysed: &AnalysedCall,
        edit: Option<&Json>,
        policy: Arc<Policy>,
        policy_version: i64,
        now: Timestamp,
    ) -> Self {
        let findings =
            Findings::of(analysed, &policy, now).with_edit(&analysed.call, edit, &policy, now);
        let wider = match findings.leave_it_uncovered() {
            true => Grant::wider(analysed, &policy, now),
            false => Vec::new(),
        };
        Self {
            policy,
            policy_version,
            findings,
            wider,
        }
    }

    /// Whether matching again would find the same.
    pub fn holds(&self, agent: &Agent, edit: Option<&Json>, now: Timestamp) -> bool {
        self.policy_version == agent.policy_version
            && self.findings.hold_at(now)
            && edit.is_none_or(|it| self.findings.cover_edit(it))
    }
}

impl Submission {
    /// The latest matching.
    pub(crate) fn matched(&self) -> Arc<Matched> {
        self.matched.lock().clone()
    }

    pub(crate) fn match_with(
        &self,
        edit: Option<&Json>,
        policy: Arc<Policy>,
        version: i64,
        now: Timestamp,
    ) {
        let matched = Matched::new(&self.analysed, edit, policy, version, now);
        *self.matched.lock() = matched.into();
    }
}

impl Calls {
    pub(in crate::service) async fn receive(
        &self,
        agent: &Agent,
        call: Call,
        handling: Handling,
    ) -> Result<Submission> {
        let call = self.connections.prepare(agent, call, &handling).await?;
        let call = match call.has_schema() {
            true => {
                let check = || call.check_schemas().map(|()| call);
                self.shares
                    .compute(Some(agent.id), Shares::COSTLY, check)
                    .await??
            }
            false => call,
        };
        let policy = self.compiled.of(&self.store, agent).await?;
        let (agent, now) = (agent.clone(), self.clock.now());
        let key = self.config.keys.current(HASH_PURPOSE);
        let (id, cost) = (agent.id, cost(call.size(), policy.size()));
        let read = move || {
            let recordable = Recordable::of(&call, &key);
            let analysed = AnalysedCall::new(call);
            let matched = Matched::new(&analysed, None, policy, agent.policy_version, now);
            Submission {
                agent,
                analysed,
                recordable,
                handling,
                is_charged: AtomicBool::new(false),
                matched: Mutex::new(matched.into()),
            }
        };
        self.shares.compute(Some(id), cost, read).await
    }

    /// Says what the gate would do with a call, and records nothing.
    pub(crate) async fn explain(
        &self,
        person: &Person,
        agent: AgentId,
        call: Call,
        unattended: bool,
    ) -> Result<Explanation> {
        let agent = access::agent_seen_by(&self.store, person, agent).await?;
        let handling = Handling {
            unattended,
            ..Handling::default()
        };
        let analysed = self.receive(&agent, call, handling).await?.analysed;
        let forecast = (self.policies).forecast(&agent, &analysed, |_| true, unattended);
        Ok(forecast.await?.unless_stopped(&agent))
    }

    /// Matches the call with the policy that `agent` now has, and with a person's `edit`.
    pub(super) async fn match_again(
        &self,
        submission: Arc<Submission>,
        agent: &Agent,
        edit: Option<Json>,
    ) -> Result<()> {
        let policy = self.compiled.of(&self.store, agent).await?;
        let size = submission.analysed.call.size() + edit.as_ref().map_or(0, |it| it.text().len());
        let (cost, version, now) = (
            cost(size, policy.size()),
            agent.policy_version,
            self.clock.now(),
        );
        let again = move || submission.match_with(edit.as_ref(), policy, version, now);
        self.shares.compute(Some(agent.id), cost, again).await
    }
}
