//! The one loop in which every door's request waits: try, wait for a person or the rater, try again.

use std::sync::Arc;

use tokio::time::Instant;

use super::Calls;
use super::snapshot::Progress;
use super::submission::Submission;
use crate::domain::accounts::agent::Agent;
use crate::domain::base::id::AskId;
use crate::service::Result;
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

impl Calls {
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
                    let has_changed = self
                        .asks
                        .unless_stopped(agent, self.asks.hold(ask, until))
                        .await?;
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
                    self.asks.unless_stopped(agent, ruling).await?;
                }
            }
        }
    }
}
