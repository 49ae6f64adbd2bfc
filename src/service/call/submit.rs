//! An agent's call: read, decide and apply; wait if a person is asked; and then the same again.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::Calls;
use super::decide::{Step, decide};
use super::snapshot::{Outdated, Progress, read_snapshot};
use super::submission::Submission;
use super::wait::Tried;
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Viewer;
use crate::domain::audit::event::actor;
use crate::domain::base::time::Timestamp;
use crate::domain::call::Call;
use crate::domain::changes::Changes;
use crate::domain::policy::gate;
use crate::domain::policy::outcome::Outcome;
use crate::service::base::agent_tx::{AgentLocks, AgentTx};
use crate::service::{Error, Result, access};
use crate::store::{Applied, Db};
use crate::wire::{Handling, Reply};

/// How often a call's changes may turn out stale before it takes its agent's lock.
const TRIES: usize = 3;
/// How often a call is matched again, or an ask of its brought up to date, before it does.
const UPDATES: usize = 8;

impl Calls {
    /// Decides `call`, holding it for up to `handling.wait` while a person is asked.
    ///
    /// Dropping the future, as a door does when its client has gone, picks nothing up.
    pub fn submit<'a>(
        &'a self,
        agent: &'a Agent,
        call: Call,
        handling: Handling,
    ) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            let deadline = Instant::now() + handling.wait;
            let submission = Arc::new(Box::pin(self.receive(agent, call, handling)).await?);
            let attempt = |progress| Box::pin(self.try_call(submission.clone(), progress));
            Ok(*self.until_decided(agent, deadline, attempt).await?)
        })
    }

    async fn try_call(
        &self,
        submission: Arc<Submission>,
        progress: Progress,
    ) -> Result<Tried<Box<Reply>>> {
        let call = &submission.analysed.call;
        let agent = submission.agent.id;
        let large = self.shares.turn_to_write(agent, call.size()).await;
        let signing_key = match call.audience {
            Some(_) => Some(Box::pin(self.receipts.key()).await?),
            None => None,
        };
        // All its tries share one turn, so a call that has been let into the queue keeps its place.
        let deciding = Box::pin(self.next_step(&submission, progress));
        let step = self
            .locks
            .in_turn(Viewer::Agent(agent), agent, deciding)
            .await?;
        drop(large);
        Ok(match step {
            Step::Decided { outcome, replayed } => {
                let receipt = match signing_key {
                    Some(key) => self.receipts.sign(&key, agent, call, &outcome)?,
                    None => None,
                };
                Tried::Done(Box::new(Reply {
                    receipt,
                    ..Reply::decided(*outcome, call, replayed)
                }))
            }
            Step::Waiting { ask, opened } => {
                let policy = submission.matched().policy.clone();
                let details = self
                    .locks
                    .details(&self.store, *ask, &submission.agent, &policy)
                    .await?;
                Tried::Waiting {
                    ask: details.ask.id,
                    meanwhile: Box::new(Reply {
                        metadata: call.metadata.clone(),
                        ..Reply::awaiting(details.view(), details.tally.as_ref(), opened)
                    }),
                    again_at: None,
                }
            }
            Step::Rating { rating, ours } => Tried::Rating {
                submission,
                rating,
                ours,
            },
        })
    }

    /// Decides the call once, and commits that. It takes the agent's lock only if it has to.
    async fn next_step(&self, submission: &Arc<Submission>, progress: Progress) -> Result<Step> {
        let mut tries = 0;
        for _ in 0..UPDATES {
            let (locks, shared) = (self.locks.clone(), submission.clone());
            let applied = self.store.decide_and_apply(move |db| async move {
                read_and_decide(&locks, &db, &shared, progress, locks.clock.now()).await
            });
            match applied.await? {
                Applied::Done(Ok(step)) => return Ok(step),
                Applied::Done(Err(Outdated::Matching(agent, edit))) => {
                    self.match_again(submission.clone(), &agent, edit).await?;
                }
                Applied::Done(Err(Outdated::Ask(ask))) => {
                    let catch_up =
                        move |locked: AgentTx| async move { locked.ask(ask).await.map(drop) };
                    self.locks
                        .lock_as_agent(&submission.agent, catch_up)
                        .await?;
                }
                Applied::Stale if tries + 1 < TRIES => tries += 1,
                Applied::Stale | Applied::NeedsLock => break,
            }
        }
        let shared = submission.clone();
        let under_lock = move |locked: AgentTx| async move {
            access::check_not_paused(&locked.agent)?;
            locked.decide(&shared, progress).await
        };
        self.locks
            .lock_as_agent(&submission.agent, under_lock)
            .await
    }
}

/// Gives a step with the changes that must be applied for it to count, or else what is out of date.
async fn read_and_decide(
    locks: &AgentLocks,
    db: &Db,
    submission: &Submission,
    progress: Progress,
    now: Timestamp,
) -> Result<(Result<Step, Outdated>, Option<Changes>)> {
    let snapshot = match read_snapshot(&locks.config, db, submission, progress, now).await? {
        Ok(snapshot) => snapshot,
        Err(outdated) => return Ok((Err(outdated), None)),
    };
    let (step, mut changes) = decide(&snapshot, submission, &locks.config)?;
    if changes.stored_bytes.is_some() && submission.is_charged.swap(true, Relaxed) {
        changes.stored_bytes = None;
    }
    locks.admit(&changes)?;
    Ok((Ok(step), Some(changes.made_by(actor::AGENT))))
}

impl AgentTx {
    /// Reads, decides and applies in this transaction.
    pub fn decide<'a>(
        &'a self,
        submission: &'a Submission,
        progress: Progress,
    ) -> BoxFuture<'a, Result<Step>> {
        Box::pin(async move {
            for _ in 0..UPDATES {
                let (step, changes) =
                    read_and_decide(&self.locks, &self.tx, submission, progress, self.now).await?;
                if let Some(changes) = changes {
                    self.tx.apply(changes).await?;
                }
                match step {
                    Ok(step) => return Ok(step),
                    Err(Outdated::Ask(ask)) => drop(self.ask(ask).await?),
                    // The policy changed between the last matching and the lock, which is rare.
                    Err(Outdated::Matching(agent, edit)) => {
                        submission.match_with(
                            edit.as_ref(),
                            self.policy.clone(),
                            agent.policy_version,
                            self.now,
                        );
                    }
                }
            }
            Err(Error::Internal(anyhow::anyhow!(
                "a call stayed outdated under its agent's lock"
            )))
        })
    }

    /// Whether a yes that was given to the call a moment ago still holds.
    pub fn still_goes(&self, given: &Outcome, submission: &Submission) -> bool {
        if !submission.matched().holds(&self.agent, None, self.now) {
            submission.match_with(
                None,
                self.policy.clone(),
                self.agent.policy_version,
                self.now,
            );
        }
        let found = &submission.matched().findings;
        gate::still_goes(found, given, &submission.analysed, &self.policy, self.now)
    }
}
