//! Puts a shell command to the rater, once however many copies of it are waiting.

use std::sync::Arc;

use super::Calls;
use super::submission::Submission;
use crate::domain::accounts::person::Viewer;
use crate::domain::audit::event::{Event, EventType};
use crate::domain::base::id::RatingId;
use crate::domain::call::Action;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::Halt;
use crate::domain::policy::rating::{Attempt, Escalation, Ruling, Verdict};
use crate::outbound::rater;
use crate::service::base::agent_tx::AgentTx;
use crate::service::{Error, Result};
use crate::store::Rating;

/// A verdict, or why there is none.
type Rated = std::result::Result<Verdict, String>;

impl AgentTx {
    /// Turns the verdict into a ruling, and writes down the round or the halt that it means.
    async fn settle(mut self, id: RatingId, analysed: &AnalysedCall, rated: Rated) -> Result<()> {
        let (agent, call) = (self.agent.id, &analysed.call);
        let session = call.session.as_deref();
        let ruling = match (rated, analysed.command()) {
            (Ok(verdict), Some((command, analysis))) => {
                let mut negotiation = self.tx.negotiation(agent, session).await?;
                let before = negotiation.attempts();
                let attempt = Attempt {
                    command,
                    analysis,
                    justification: call.justification.as_deref(),
                };
                let ruling = negotiation.rule(self.agent.mode, attempt, verdict);
                if negotiation.attempts() != before {
                    self.tx
                        .save_negotiation(agent, session, &negotiation, self.now)
                        .await?;
                }
                ruling
            }
            (rated, _) => Ruling::Escalate(Escalation::Unrated(rated.err().unwrap_or_default())),
        };
        if let Ruling::Halt(verdict) = &ruling {
            let halt = Halt {
                session: call.session.clone(),
                verdict: verdict.clone(),
                halted_at: self.now,
            };
            self.tx.insert_halt(agent, &halt).await?;
            self.policy_changed().await?;
        }
        // A copy that arrives before an escalation has opened its ask must not be rated afresh.
        self.tx
            .set_ruling(id, &ruling, matches!(ruling, Ruling::Escalate(_)))
            .await?;
        let mut event = Event::of_call(EventType::CallRated, agent, analysed, self.now);
        event.detail.action = Some(ruling.action());
        self.tx.record(event);
        Ok(())
    }
}

impl Calls {
    /// Returns once `rating` has its ruling or its lease is over. If it is `ours`, asks the rater.
    pub(in crate::service) async fn await_ruling(
        &self,
        submission: &Arc<Submission>,
        rating: Rating,
        ours: bool,
    ) -> Result<()> {
        if ours {
            // In a task, so that the other copies get their ruling even if this client goes.
            let (this, submission) = (self.clone(), submission.clone());
            return self
                .tasks
                .spawn(async move { this.rate(submission, rating.id).await })
                .await?;
        }
        let mut log = self.store.wakeups().on_log();
        let ruled = async {
            while self
                .store
                .rating(rating.id)
                .await?
                .is_some_and(|it| it.ruling.is_none())
            {
                let _ = log.changed().await;
            }
            Ok::<_, Error>(())
        };
        let lease = rating.lease_until.since(self.clock.now());
        tokio::time::timeout(lease, ruled).await.unwrap_or(Ok(()))
    }

    async fn rate(&self, submission: Arc<Submission>, id: RatingId) -> Result<()> {
        let agent = submission.agent.id;
        let rated = tokio::select! {
            rated = self.ask_rater(&submission) => rated?,
            () = self.shutdown.cancelled() => Err("the server was shutting down".to_owned()),
        };
        if let Err(why) = &rated {
            tracing::warn!(%agent, why, "a command is unrated");
        }
        self.locks
            .with_agent(Viewer::Agent(agent), agent, move |locked| async move {
                locked.settle(id, &submission.analysed, rated).await
            })
            .await
    }

    async fn ask_rater(
        &self,
        Submission {
            agent, analysed, ..
        }: &Submission,
    ) -> Result<Rated> {
        let call = &analysed.call;
        let (Some(rater), Action::Shell(shell), Some(analysis)) =
            (&self.rater, &call.action, &analysed.shell)
        else {
            return Ok(Err("there is no rater for it".to_owned()));
        };
        let rounds = self
            .store
            .negotiation(agent.id, call.session.as_deref())
            .await?
            .rounds;
        let submission = rater::Submission {
            command: &shell.command,
            cwd: shell.cwd.as_deref(),
            resolved: analysis.is_resolved(),
            // A first look is at the command alone, so that prose cannot talk it past the rater.
            justification: call.justification.as_deref().filter(|_| !rounds.is_empty()),
            rounds: &rounds,
        };
        Ok(rater
            .rate(submission)
            .await
            .map_err(|error| error.to_string()))
    }
}
