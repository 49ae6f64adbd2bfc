//! The one loop in which every door's request waits: try, wait for a person or the rater, try again.

use std::sync::Arc;

use tokio::time::Instant;

use super::snapshot::Progress;
use super::submission::Submission;
use crate::domain::accounts::agent::Agent;
use crate::domain::asks::ask::State;
use crate::domain::base::id::AskId;
use crate::service::{Error, Result, Service, access};
use crate::store::Rating;

/// How one try ended.
pub(in crate::service) enum Tried<T> {
    Done(T),
    /// A person has yet to answer.
    Waiting {
        ask: AskId,
        /// The reply if the deadline or a shutdown comes first.
        meanwhile: T,
        /// When to try again even if the ask is still open.
        again_at: Option<Instant>,
    },
    /// A ruling is needed first. If the rating is `ours`, nobody has asked the rater yet.
    Rating {
        submission: Arc<Submission>,
        rating: Box<Rating>,
        ours: bool,
    },
}

impl Service {
    /// Repeats `attempt` until it is done. Only the wait for a person ends at `deadline`.
    pub(in crate::service) async fn until_decided<T, F>(
        &self,
        agent: &Agent,
        deadline: Instant,
        attempt: impl Fn(Progress) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Tried<T>>>,
    {
        let mut progress = Progress::default();
        loop {
            match attempt(progress).await? {
                Tried::Done(reply) => return Ok(reply),
                Tried::Waiting {
                    ask,
                    meanwhile,
                    again_at,
                } => {
                    let until = again_at.map_or(deadline, |at| at.min(deadline));
                    let has_changed = self.unless_stopped(agent, self.hold(ask, until)).await?;
                    if !has_changed && (until == deadline || self.shutdown.is_cancelled()) {
                        return Ok(meanwhile);
                    }
                    progress.waited_on = Some(ask);
                }
                Tried::Rating {
                    submission,
                    rating,
                    ours,
                } => {
                    progress.rating = Some(rating.id);
                    let ruling = Box::pin(self.await_ruling(&submission, *rating, ours));
                    self.unless_stopped(agent, ruling).await?;
                }
            }
        }
    }

    /// Drops `waiting` as soon as the agent's key ends, it is suspended or deleted, or the server is paused.
    pub(in crate::service) async fn unless_stopped<T>(
        &self,
        agent: &Agent,
        waiting: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let stopped = async {
            let mut settings = self.store.wakeups().on_settings(agent.id);
            loop {
                if let Err(refusal) = Box::pin(self.check_not_stopped(agent)).await {
                    return refusal;
                }
                tokio::select! {
                    _ = settings.changed() => {}
                    () = self.clock.reaches(agent.key.and_then(|it| it.expires_at)) => {}
                }
            }
        };
        tokio::select! {
            biased;
            done = waiting => done,
            refusal = stopped => Err(refusal),
        }
    }

    pub(in crate::service) async fn check_not_stopped(&self, arrived: &Agent) -> Result<()> {
        self.store.check_schema()?;
        let current = self.store.live_agent(arrived.id).await?;
        let current = current.ok_or(Error::Unauthorized)?;
        access::check_still_admitted(&self.store, arrived, &current, self.clock.now()).await?;
        access::check_not_paused(&current)
    }

    /// Waits until the ask is no longer open. `false` means that the deadline or a shutdown came first.
    pub(in crate::service) async fn hold(&self, ask: AskId, deadline: Instant) -> Result<bool> {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        let mut subscription = self.store.wakeups().on_ask(ask);
        while let Some((_, State::Open)) = self.store.ask_head(ask).await? {
            tokio::select! {
                () = subscription.changed() => {}
                () = tokio::time::sleep_until(deadline) => return Ok(false),
                () = self.shutdown.cancelled() => return Ok(false),
            }
        }
        Ok(true)
    }
}
