//! Matches a call against its agent's policy before the transaction, and inside it checks only that
//! the policy still has that version.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::decide::{Submission, enabling};
use futures_util::future::BoxFuture;

use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::findings::Findings;
use crate::domain::policy::{Grant, Policy};
use crate::service::base::agent_tx::AgentTx;
use crate::service::base::shares::{SMALL, cost};
use crate::service::{Error, Result, Service};
use crate::store::{AgentWrite, Db};

/// How often a call is matched again because people have changed its policy meanwhile. After that
/// it is matched under the lock, so that it does get decided, or refused if it is large.
const TRIES: usize = 8;
/// The size of a call that is small enough to work on under a lock.
pub(super) const READ_UNDER_LOCK: usize = 1024;

pub(in crate::service) struct Matched {
    policy_version: i64,
    pub findings: Findings,
    /// The grants beyond the call itself that its ask would offer.
    pub wider: Vec<Grant>,
}

impl Matched {
    pub fn new(analysed: &AnalysedCall, policy: &Policy, version: i64, now: Timestamp) -> Self {
        let findings = Findings::of(analysed, policy, now);
        let wider = match findings.leave_it_uncovered() {
            true => Grant::wider(analysed, policy, now),
            false => Vec::new(),
        };
        Self {
            policy_version: version,
            findings,
            wider,
        }
    }
}

/// The latest matching of one call.
pub(in crate::service) struct LastMatch(Mutex<Arc<Matched>>);

impl LastMatch {
    pub fn new(matched: Matched) -> Self {
        Self(Mutex::new(Arc::new(matched)))
    }

    fn lock(&self) -> MutexGuard<'_, Arc<Matched>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn if_current(&self, locked: &AgentTx) -> Option<Arc<Matched>> {
        Some(self.lock().clone()).filter(|it| {
            it.policy_version == locked.agent.policy_version && it.findings.hold_at(locked.now)
        })
    }
}

impl AgentTx {
    /// What the policy, as it is under this lock, says of the call.
    pub fn matched(&self, submission: &Submission) -> Arc<Matched> {
        submission.matched.if_current(self).unwrap_or_else(|| {
            let version = self.agent.policy_version;
            Matched::new(&submission.analysed, &self.policy, version, self.now).into()
        })
    }
}

impl Service {
    /// `work`, with what deciding the call reads unless something unusual has happened to it.
    fn deciding<W: Clone>(&self, submission: &Submission, work: W) -> AgentWrite<W> {
        let (agent, analysed) = (submission.agent.id, &submission.analysed);
        let reads = async |db: &Db| {
            let any_time = Timestamp(0);
            if let Some(key) = &submission.handling.idempotency_key {
                db.replay(agent, key, any_time).await?;
            }
            db.live_ask(agent, analysed).await?;
            db.reservation(agent, &analysed.fingerprint, any_time)
                .await?;
            if let Some(server) = analysed.call.tool().and_then(|it| it.server.as_deref()) {
                db.live_ask(agent, &enabling(server)).await?;
            }
            Ok(())
        };
        let write = self.store.routine(reads, work);
        write.alone_if(analysed.call.size() > SMALL)
    }

    /// Runs `work` as the call's agent, once the call has been matched against the policy that it finds.
    pub(in crate::service) fn with_matched<'a, T, F, W>(
        &'a self,
        submission: &'a Arc<Submission>,
        mut work: W,
    ) -> BoxFuture<'a, Result<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
        W: FnOnce(AgentTx) -> F + Clone + Send + 'static,
    {
        Box::pin(async move {
            let (agent, size) = (submission.agent.id, submission.analysed.call.size());
            let _turn = self.shares.turn_to_write(agent, size).await;
            let mut tries = 0;
            loop {
                let shared = submission.clone();
                let attempt = move |locked: AgentTx| async move {
                    match tries == TRIES || shared.matched.if_current(&locked).is_some() {
                        true => work(locked).await.map(Ok),
                        false => Ok(Err((work, locked.policy, locked.agent.policy_version))),
                    }
                };
                let tried =
                    self.write_as_agent(&submission.agent, self.deciding(submission, attempt));
                let (unused, policy, version) = match tried.await? {
                    Ok(done) => return Ok(done),
                    Err(changed) => changed,
                };
                if tries + 1 == TRIES && size > READ_UNDER_LOCK {
                    return Err(Error::TooMany {
                    message: "This agent's rules keep changing while its call is being read. Send it again.".to_owned(),
                    retry_after: Duration::from_secs(1),
                });
                }
                let (shared, now) = (submission.clone(), self.clock.now());
                let cost = cost(size, policy.size());
                let again = move || {
                    let matched = Matched::new(&shared.analysed, &policy, version, now);
                    *shared.matched.lock() = matched.into();
                };
                self.shares.compute(Some(agent), cost, again).await?;
                (work, tries) = (unused, tries + 1);
            }
        })
    }
}
