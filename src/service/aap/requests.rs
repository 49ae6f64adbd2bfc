//! Making, reading, cancelling and consuming requests.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::{Aap, Idempotent, digest_of};
use crate::domain::aap::{self, Grant, Refusal, Request, RequestState, Status, Submitted};
use crate::domain::accounts::agent::Agent;
use crate::domain::asks::ask::State;
use crate::domain::audit::decision::Report;
use crate::domain::base::id::{AskId, DecisionId, RequestId};
use crate::domain::base::input;
use crate::domain::base::keys::digest;
use crate::domain::call::Action;
use crate::service::base::agent_tx::AgentTx;
use crate::service::call::decide::Step;
use crate::service::call::snapshot::Progress;
use crate::service::call::submission::Submission;
use crate::service::call::wait::Tried;
use crate::service::{Error, Result, access};
use crate::wire::aap::NewReport;
use crate::wire::{Handling, MAX_TTL};

/// The longest that the protocol lets a read be held.
const MAX_WAIT: Duration = Duration::from_secs(30);

impl Aap {
    /// Puts the call to the gate. The request is saved in the transaction that decides it.
    pub(crate) async fn create_request(
        &self,
        agent: &Agent,
        key: &str,
        submitted: Submitted,
    ) -> Result<Idempotent<Request>> {
        let timeout = aap::duration("timeout", &submitted.timeout)?;
        let ttl = timeout.min(Duration::from_secs(MAX_TTL));
        let key_hash = digest(key);
        self.check_limits(&submitted)?;
        let submission = Arc::new(
            self.receive_request(agent, &submitted, &key_hash, ttl)
                .await?,
        );
        let size = submission.analysed.call.size();
        let _large = self.shares.turn_to_write(agent.id, size).await;
        let attempt = |progress| {
            let (shared, submitted, key_hash) =
                (submission.clone(), submitted.clone(), key_hash.clone());
            self.locks.as_agent(agent, move |locked| async move {
                locked
                    .try_to_create(shared, progress, key_hash, submitted)
                    .await
            })
        };
        match self
            .calls
            .until_decided(agent, Instant::now(), attempt)
            .await?
        {
            Idempotent::Replayed(earlier) => {
                Ok(Idempotent::Replayed(self.current(agent, earlier).await?))
            }
            made => Ok(made),
        }
    }

    /// The request once it is decided, or after `wait`.
    pub(crate) async fn watch_request(
        &self,
        agent: &Agent,
        id: RequestId,
        wait: Duration,
    ) -> Result<Request> {
        let read = || async {
            let _turn = self.shares.turn_to_load(Some(agent.id)).await;
            self.current(agent, self.stored_request(agent, id).await?)
                .await
        };
        let attempt = |_| async {
            let request = read().await?;
            Ok(match request.state {
                // It is read again at the end, so that its arguments are not held meanwhile.
                RequestState::Pending(ask) if !wait.is_zero() => Tried::Waiting {
                    ask,
                    meanwhile: None,
                    again_at: Some(Instant::now() + request.deadline_at.since(self.clock.now())),
                },
                _ => Tried::Done(Some(request)),
            })
        };
        match self
            .calls
            .until_decided(agent, Instant::now() + wait.min(MAX_WAIT), attempt)
            .await?
        {
            Some(request) => Ok(request),
            None => read().await,
        }
    }

    pub(crate) async fn cancel_request(&self, agent: &Agent, id: RequestId) -> Result<Request> {
        let request = self.stored_request(agent, id).await?;
        let cancel = |locked: AgentTx, request, submission| async move {
            locked.cancel_request(request, &submission).await
        };
        // The refusal comes after the commit, so that the decision which it tells of is kept.
        match self.with_request(agent, &request, cancel).await? {
            request if request.state.status() == Status::Cancelled => Ok(request),
            _ => Err(Refusal::AlreadyTerminal.into()),
        }
    }

    /// The pickup: `Ok` is the only go.
    pub(crate) async fn consume_request(
        &self,
        agent: &Agent,
        id: RequestId,
        key: &str,
    ) -> Result<Request> {
        let request = self
            .current(agent, self.stored_request(agent, id).await?)
            .await?;
        let key_hash = digest(key);
        self.with_request(
            agent,
            &request,
            move |locked, mut request, submission| async move {
                access::check_not_paused(&locked.agent)?;
                if let Some(grant) = request.state.consume(key_hash, locked.now)? {
                    locked.redeem(grant, submission).await?;
                    locked.tx.update_aap_request(&request).await?;
                }
                Ok(request)
            },
        )
        .await
    }

    pub(crate) async fn report_outcome(
        &self,
        agent: &Agent,
        id: RequestId,
        report: NewReport,
    ) -> Result<Request> {
        self.locks
            .as_agent_even_if_paused(agent, move |locked| async move {
                let mut request = locked.request(id).await?;
                let for_record =
                    Report::of_agent(report.status, report.note.clone(), None, locked.now)?;
                request
                    .state
                    .report(report.status, input::prose(report.note), locked.now)?;
                if let Some(decision) = locked.decision_of(&request).await? {
                    locked
                        .tx
                        .add_report(locked.agent.id, decision, &for_record)
                        .await?;
                }
                locked.tx.update_aap_request(&request).await?;
                Ok(request)
            })
            .await
    }

    async fn stored_request(&self, agent: &Agent, id: RequestId) -> Result<Request> {
        let request = self.store.aap_request(agent.id, id).await?;
        request.ok_or(Error::NotFound("request"))
    }

    /// The request as it stands. A decision is written down before it is shown, so it cannot change.
    async fn current(&self, agent: &Agent, request: Request) -> Result<Request> {
        match request.state {
            RequestState::Pending(ask) if !self.still_waits(&request, ask).await? => {
                let settle = |locked: AgentTx, request, submission| async move {
                    access::check_not_paused(&locked.agent)?;
                    locked.settle_request(request, &submission).await
                };
                self.with_request(agent, &request, settle).await
            }
            _ => Ok(request),
        }
    }

    async fn still_waits(&self, request: &Request, ask: AskId) -> Result<bool> {
        let is_open = matches!(self.store.ask_head(ask).await?, Some((_, State::Open)));
        Ok(is_open && self.clock.now() < request.deadline_at)
    }

    /// Runs `work` on the request, read afresh under its agent's lock, and on its call. A cancel is
    /// taken during a pause, so any other `work` must check for one.
    async fn with_request<F>(
        &self,
        agent: &Agent,
        request: &Request,
        work: impl FnOnce(AgentTx, Request, Submission) -> F + Send + 'static,
    ) -> Result<Request>
    where
        F: Future<Output = Result<Request>> + Send + 'static,
    {
        let (id, deadline_at) = (request.id, request.deadline_at);
        let received =
            self.receive_request(agent, &request.submitted, &request.key_hash, Duration::ZERO);
        let mut submission = received.await?;
        self.locks
            .as_agent_even_if_paused(agent, move |locked| async move {
                // An ask that is opened now has only the time that the request has left.
                submission.handling.ttl = deadline_at.since(locked.now);
                let request = locked.request(id).await?;
                work(locked, request, submission).await
            })
            .await
    }

    async fn receive_request(
        &self,
        agent: &Agent,
        submitted: &Submitted,
        key_hash: &str,
        ttl: Duration,
    ) -> Result<Submission> {
        let handling = Handling {
            ttl,
            ..Handling::default()
        };
        self.calls
            .receive(agent, submitted.call(key_hash)?, handling)
            .await
    }

    /// Call it before the call is received, which parses its command.
    fn check_limits(&self, submitted: &Submitted) -> Result<()> {
        let limits = &self.config.limits;
        limits.object("arguments", submitted.arguments.clone())?;
        if let Some(context) = &submitted.context {
            limits.object("context", context.clone())?;
        }
        if let Action::Shell(shell) = submitted.call("")?.action {
            limits
                .check_command(&shell.command)
                .map_err(|it| it.inside("arguments"))?;
        }
        Ok(())
    }
}

impl AgentTx {
    async fn request(&self, id: RequestId) -> Result<Request> {
        let request = self.tx.aap_request(self.agent.id, id).await?;
        request.ok_or(Error::NotFound("request"))
    }

    /// The decision that let an approved request go.
    async fn decision_of(&self, request: &Request) -> Result<Option<DecisionId>> {
        Ok(match &request.state {
            RequestState::Approved {
                grant: Grant::Gate(outcome),
                ..
            } => outcome.decision,
            RequestState::Approved {
                grant: Grant::Answer(ask),
                ..
            } => self.tx.ask(*ask).await?.and_then(|it| it.decision),
            RequestState::Pending(_) | RequestState::Refused(_) => None,
        })
    }

    async fn try_to_create(
        &self,
        submission: Arc<Submission>,
        progress: Progress,
        key_hash: String,
        submitted: Submitted,
    ) -> Result<Tried<Idempotent<Request>>> {
        if let Some(earlier) = self.tx.aap_request_by_key(self.agent.id, &key_hash).await? {
            let is_same = match self.tx.removed_aap_digest(earlier.id).await? {
                Some(digest) => digest == digest_of(&self.locks.config.keys, &submitted),
                None => earlier.submitted == submitted,
            };
            return match is_same {
                true => Ok(Tried::Done(Idempotent::Replayed(Request {
                    submitted,
                    ..earlier
                }))),
                false => Err(Refusal::IdempotencyConflict.into()),
            };
        }
        let state = match self.decide(&submission, progress).await? {
            Step::Decided { outcome, .. } => RequestState::decided(*outcome, self.now),
            Step::Waiting { ask, .. } => RequestState::Pending(ask.id),
            Step::Rating { rating, ours } => {
                return Ok(Tried::Rating {
                    submission,
                    rating,
                    ours,
                });
            }
        };
        let request = Request {
            id: RequestId::generate(),
            agent: self.agent.id,
            key_hash,
            submitted,
            created_at: self.now,
            deadline_at: self.now + submission.handling.ttl,
            state,
        };
        let copy = &request.submitted;
        let context = copy.context.as_ref().map_or(0, |it| it.text().len());
        self.admit_stored(copy.arguments.text().len() + context)?;
        self.tx.insert_aap_request(&request).await?;
        Ok(Tried::Done(Idempotent::Made(request)))
    }
}
