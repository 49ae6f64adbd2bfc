//! Keeps a request and its ask in step, under their agent's lock.

use crate::domain::aap::{Grant, Refusal, Request, RequestState, Status};
use crate::domain::asks::ask::{Ask, AskState, CloseReason, State};
use crate::domain::policy::outcome;
use crate::service::base::agent_tx::AgentTx;
use crate::service::call::decide::Step;
use crate::service::call::snapshot::Progress;
use crate::service::call::submission::Submission;
use crate::service::{Error, Result};

impl AgentTx {
    /// Writes down what has become of a pending request.
    pub(super) async fn settle_request(
        &self,
        mut request: Request,
        submission: &Submission,
    ) -> Result<Request> {
        let RequestState::Pending(id) = request.state else {
            return Ok(request);
        };
        let state = match self.ask(id).await {
            // The ask is so old that it has been removed from the record.
            Err(Error::NotFound(_)) => {
                RequestState::refused(Status::Expired, None, request.deadline_at)
            }
            Err(error) => return Err(error),
            Ok(ask) if ask.fingerprint == submission.analysed.fingerprint => {
                self.follow_own_ask(ask).await?
            }
            Ok(ask) => self.follow_server_ask(ask, &request, submission).await?,
        };
        request.enter(state);
        self.tx.update_aap_request(&request).await?;
        Ok(request)
    }

    /// Cancels the request, unless it turns out to be decided.
    pub(super) async fn cancel_request(
        &self,
        mut request: Request,
        submission: &Submission,
    ) -> Result<Request> {
        let RequestState::Pending(id) = request.state else {
            return Ok(request);
        };
        let mut ask = self.ask(id).await?;
        // An ask to enable a server is left open, since other requests may wait on it.
        let is_own = ask.fingerprint == submission.analysed.fingerprint;
        if self.now >= request.deadline_at || (is_own && ask.state.name() != State::Open) {
            return self.settle_request(request, submission).await;
        }
        if is_own {
            self.close(&mut ask, CloseReason::Cancelled).await?;
        }
        request.enter(RequestState::closed(CloseReason::Cancelled, self.now));
        self.tx.update_aap_request(&request).await?;
        Ok(request)
    }

    /// Passes the gate again, and picks a person's yes up. `Err` undoes whatever this wrote.
    pub(super) async fn redeem(&self, grant: Grant, mut submission: Submission) -> Result<()> {
        let goes = match grant {
            Grant::Gate(given) => self.still_goes(&given, &submission),
            Grant::Answer(ask) => {
                submission.handling.ask_id = Some(ask);
                matches!(self.decide(&submission, Progress::default()).await?,
                    Step::Decided { outcome, .. }
                        if outcome.status == outcome::Status::Approved && outcome.ask == Some(ask))
            }
        };
        goes.then_some(()).ok_or(Refusal::TakenBack.into())
    }

    /// A yes waits to be consumed. A no is picked up as it is shown, so it is then too late to undo.
    async fn follow_own_ask(&self, mut ask: Ask) -> Result<RequestState> {
        let state = RequestState::of_ask(&ask);
        if state.status() == Status::Denied
            && let Some(no) = ask.state.waiting().cloned()
        {
            let taken = AskState::PickedUp {
                answer: no,
                at: self.now,
            };
            self.move_ask(&mut ask, taken).await?;
        }
        Ok(state)
    }

    /// Enabling a server approves none of its tools, so the call then goes to the gate again.
    async fn follow_server_ask(
        &self,
        ask: Ask,
        request: &Request,
        submission: &Submission,
    ) -> Result<RequestState> {
        match ask.state {
            _ if self.now >= request.deadline_at => Ok(RequestState::refused(
                Status::Expired,
                None,
                request.deadline_at,
            )),
            AskState::Closed { reason, at, .. } if reason != CloseReason::Uncollected => {
                Ok(RequestState::closed(reason, at))
            }
            _ => match self.decide(submission, Progress::default()).await? {
                Step::Decided { outcome, .. } => Ok(RequestState::decided(*outcome, self.now)),
                Step::Waiting { ask, .. } => Ok(RequestState::Pending(ask.id)),
                Step::Rating { .. } => Err(Error::Internal(anyhow::anyhow!(
                    "the gate sent a tool to the rater"
                ))),
            },
        }
    }
}
