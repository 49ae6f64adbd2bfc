//! The answer that a harness's own prompt got. It goes on the record, and lets nothing go.

use super::Calls;
use crate::domain::accounts::agent::Agent;
use crate::domain::asks::answer::{Answer, Choice};
use crate::domain::asks::ask::{AskState, CloseReason};
use crate::domain::asks::cause::Cause;
use crate::domain::base::id::DecisionId;
use crate::domain::call::{Call, Relay};
use crate::domain::policy::outcome::Outcome;
use crate::service::base::agent_tx::AgentTx;
use crate::service::call::submission::Submission;
use crate::service::{Error, Result};
use crate::wire::Handling;

impl Calls {
    pub(crate) async fn answered_at_the_desk(
        &self,
        agent: &Agent,
        call: Call,
        choice: Choice,
    ) -> Result<DecisionId> {
        if matches!(call.relay, None | Some(Relay::Before)) {
            return Err(Error::invalid(
                "call.relay",
                "must be prompt, leaving_sandbox or plan_mode, since only a harness's own prompt is answered at the desk",
            ));
        }
        let submission = self.receive(agent, call, Handling::default()).await?;
        let record = move |locked: AgentTx| async move {
            locked.record_desk_answer(&submission, choice).await
        };
        let decision = self.locks.as_agent_even_if_paused(agent, record).await?;
        decision
            .ok_or_else(|| Error::Internal(anyhow::anyhow!("an answer at the desk left no record")))
    }
}

impl AgentTx {
    async fn record_desk_answer(
        &self,
        submission: &Submission,
        choice: Choice,
    ) -> Result<Option<DecisionId>> {
        let analysed = &submission.analysed;
        let (answer, reason) = (
            Answer::at_the_desk(choice, self.now),
            CloseReason::AnsweredAtDesk,
        );
        let rows = self.tx.call_rows(self.agent.id, analysed, None, self.now);
        let live = match rows.await?.and_then(|it| it.live) {
            Some(ask) => Some(self.catch_up(ask).await?),
            None => None,
        };
        match live.filter(|ask| ask.due_at().is_some()) {
            // An answer through the link came too late for the harness, and is recorded as unused.
            Some(mut ask) if ask.state.waiting().is_some() => self.close(&mut ask, reason).await?,
            Some(ask)
                if choice == Choice::Approve
                    && (ask.ballot().is_some()
                        || matches!(
                            ask.grounds.cause,
                            Cause::EscalateRule(_)
                                | Cause::AskEveryTime(_)
                                | Cause::MayBeStopped(_)
                                | Cause::MayHitFloor
                        )) =>
            {
                return Err(Error::Conflict(
                    "This call always asks, so only a person who is signed in can approve it."
                        .to_owned(),
                ));
            }
            Some(mut ask) => {
                let closed = AskState::Closed {
                    reason,
                    answer: Some(answer),
                    at: self.now,
                };
                self.move_ask(&mut ask, closed).await?;
                return Ok(ask.decision);
            }
            None => {}
        }
        let outcome = Outcome::at_the_desk(answer.status_of(analysed.call.kind()));
        Ok(self
            .record_unasked(analysed, &submission.recordable, outcome)
            .await?
            .decision)
    }
}
