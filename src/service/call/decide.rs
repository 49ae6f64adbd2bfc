//! One pass of a call through the gate, under its agent's lock.

use std::time::Duration;

use super::matching::LastMatch;
use super::recording::Recording;
use crate::domain::accounts::agent::{Agent, Mode};
use crate::domain::asks::answer::{Answer, Choice};
use crate::domain::asks::ask::{Ask, AskState, CloseReason};
use crate::domain::asks::ballot::Ballot;
use crate::domain::asks::cause::Cause;
use crate::domain::audit::decision::{Report, Unasked};
use crate::domain::audit::event::{Event, EventType};
use crate::domain::audit::kept::Recordable;
use crate::domain::audit::kept::searchable;
use crate::domain::base::id::DecisionId;
use crate::domain::base::id::{AskId, RatingId};
use crate::domain::base::time::MINUTE;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::{Action, Call};
use crate::domain::policy::gate::{self, Decision};
use crate::domain::policy::outcome::{Outcome, Status};
use crate::domain::policy::rating::Ruling;
use crate::service::base::agent_tx::AgentTx;
use crate::service::{AskDetails, Error, Result};
use crate::store::Rating;
use crate::wire::Handling;

/// How long a final reply is repeated for its `Idempotency-Key`.
const REPLAY_LASTS: Duration = MINUTE.saturating_mul(10);

pub(in crate::service) struct Submission {
    /// The agent, as its key found it.
    pub agent: Agent,
    pub analysed: AnalysedCall,
    pub recording: Recording,
    pub matched: LastMatch,
    pub handling: Handling,
}

/// What this request has already waited for.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::service) struct Progress {
    pub waited_on: Option<AskId>,
    pub rating: Option<RatingId>,
}

pub(in crate::service) enum Step {
    Decided {
        outcome: Box<Outcome>,
        replayed: bool,
    },
    /// The ask is open. If it was `opened`, this pass made it.
    Waiting {
        details: Box<AskDetails>,
        opened: bool,
    },
    /// A ruling is needed first. If the rating is `ours`, nobody has asked the rater yet.
    Rating { rating: Box<Rating>, ours: bool },
}

impl From<Outcome> for Step {
    fn from(outcome: Outcome) -> Self {
        Self::Decided {
            outcome: Box::new(outcome),
            replayed: false,
        }
    }
}

impl AgentTx {
    pub async fn decide(&self, submission: &Submission, progress: Progress) -> Result<Step> {
        let Submission {
            analysed, handling, ..
        } = submission;
        let key = handling.idempotency_key.as_deref();
        if let Some(key) = key
            && let Some(outcome) = self.replay(key, submission).await?
        {
            return Ok(Step::Decided {
                outcome: Box::new(outcome),
                replayed: true,
            });
        }
        let step = self.step(submission, progress).await?;
        let ask = match &step {
            Step::Decided { outcome, .. } => outcome.ask,
            Step::Waiting { details, .. } => Some(details.ask.id),
            Step::Rating { .. } => None,
        };
        if let (Some(key), Some(ask)) = (key, ask) {
            super::idempotency::check_key(&self.tx, self.agent.id, ask, key).await?;
        }
        let (outcome, from) = match &step {
            Step::Decided { outcome, .. } => (Some(&**outcome), self.now),
            Step::Waiting { details, .. } => (None, details.ask.expires_at),
            Step::Rating { .. } => (None, self.now),
        };
        if let Some(key) = key {
            self.tx
                .save_replay(self.agent.id, key, analysed, outcome, from + REPLAY_LASTS)
                .await?;
        }
        if self.agent.mode == Mode::Auto && outcome.is_some_and(|it| it.status == Status::Approved)
        {
            self.tx
                .end_streak(self.agent.id, analysed.call.session.as_deref())
                .await?;
        }
        Ok(step)
    }

    /// Whether a yes that was given to the call a moment ago still holds.
    pub fn still_goes(&self, given: &Outcome, submission: &Submission) -> bool {
        let found = &self.matched(submission).findings;
        gate::still_goes_by(found, given, &submission.analysed, &self.policy, self.now)
    }

    async fn replay(&self, key: &str, submission: &Submission) -> Result<Option<Outcome>> {
        let Some(replay) = self.tx.replay(self.agent.id, key, self.now).await? else {
            return Ok(None);
        };
        let own = &submission.analysed.fingerprint;
        if replay.fingerprint != *own && replay.fingerprint != own.in_any_session() {
            return Err(Error::invalid(
                "Idempotency-Key",
                "was already used for a different call",
            ));
        }
        Ok(replay.outcome.map(|given| {
            match given.status != Status::Approved
                || replay.run.is_some()
                || self.still_goes(&given, submission)
            {
                true => given,
                false => Outcome::taken_back().recorded_as(given.decision),
            }
        }))
    }

    async fn step(&self, submission: &Submission, progress: Progress) -> Result<Step> {
        let analysed = &submission.analysed;
        if self.service.was_revoked(&self.tx, &analysed.call).await? {
            return self.end_by_revoke(submission, progress).await;
        }
        let mut live = self.live_ask(analysed).await?;
        // Naming an ask reaches it from another session.
        let named = submission.handling.ask_id;
        if let Some(id) = named.filter(|id| live.as_ref().is_none_or(|it| it.id != *id)) {
            let ask = Some(self.ask(id).await?);
            live = ask
                .filter(|it| it.due_at().is_some() && it.is_about(analysed))
                .or(live);
        }
        if let Some(outcome) = self
            .ending_of_awaited(submission, progress, live.as_ref())
            .await?
        {
            return Ok(outcome.into());
        }
        let found = &self.matched(submission).findings;
        let history = self
            .service
            .history_of(&self.tx, self.agent.id, analysed, found, live, self.now)
            .await?;
        let decision = history.decide(found, analysed, &self.policy);
        if !matches!(decision, Decision::EnableServer(_)) {
            self.collect_enabling(&analysed.call).await?;
        }
        match (decision, history.live.clone()) {
            (Decision::Final(outcome), _) => self.conclude(submission, *outcome).await,
            (Decision::PickUp(answer), Some(ask)) => self.pick_up(ask, answer).await,
            (Decision::Wait, Some(ask)) => self.wait_on(submission, ask, false).await,
            (Decision::PickUp(_) | Decision::Wait, None) => Err(Error::Internal(anyhow::anyhow!(
                "the gate chose an ask that is not there"
            ))),
            (Decision::EnableServer(server), _) => self.ask_to_enable(submission, server).await,
            (Decision::Ask(cause), _) => {
                self.open(submission, analysed, cause, history.objection())
                    .await
            }
            (Decision::Rate, _) => self.rate(submission, progress).await,
        }
    }

    /// If the revoke closed the ask that was awaited, that recorded it. An ask that ended in another way,
    /// as when a copy of the call took its yes, has a record that does not tell of this refusal.
    async fn end_by_revoke(&self, submission: &Submission, progress: Progress) -> Result<Step> {
        let awaited = progress.waited_on.or(submission.handling.ask_id);
        let outcome = Outcome::closed(awaited, CloseReason::Revoked.in_words());
        if let Some(id) = awaited {
            let ask = self.ask(id).await?;
            if let AskState::Closed { reason, .. } = ask.state
                && reason == CloseReason::Revoked
            {
                return Ok(outcome.recorded_as(ask.decision).into());
            }
        }
        self.conclude(submission, outcome).await
    }

    pub(super) async fn live_ask(&self, analysed: &AnalysedCall) -> Result<Option<Ask>> {
        let Some(ask) = self.tx.live_ask(self.agent.id, analysed).await? else {
            return Ok(None);
        };
        Ok(Some(self.catch_up(ask).await?).filter(|ask| ask.due_at().is_some()))
    }

    /// What to say if the ask that the request names, or has been held on, has ended.
    async fn ending_of_awaited(
        &self,
        submission: &Submission,
        progress: Progress,
        live: Option<&Ask>,
    ) -> Result<Option<Outcome>> {
        let (analysed, pinned) = (&submission.analysed, submission.handling.ask_id);
        let awaited = [pinned, progress.waited_on].into_iter().flatten();
        for id in awaited.filter(|id| live.is_none_or(|live| live.id != *id)) {
            let ask = self.ask(id).await?;
            let is_own = ask.is_about(analysed);
            if !is_own && !enables_server_of(&ask.call, &analysed.call) {
                return Err(Error::invalid(
                    "ask_id",
                    "names the ask of a different call",
                ));
            }
            match &ask.state {
                AskState::PickedUp { .. } if is_own && pinned == Some(id) => {
                    return Ok(ask.ending());
                }
                // Another copy took the no. Asking the person again at once would only nag.
                AskState::PickedUp { answer, .. }
                    if is_own && answer.decision == Choice::Decline =>
                {
                    return Ok(Some(
                        Outcome::picked_up(id, &ask.call, answer).recorded_as(ask.decision),
                    ));
                }
                AskState::Open | AskState::Answered(_) | AskState::PickedUp { .. } => {}
                AskState::Expired | AskState::Closed { .. } => return Ok(ask.ending()),
            }
        }
        Ok(None)
    }

    pub async fn pick_up(&self, mut ask: Ask, answer: &Answer) -> Result<Step> {
        let taken = AskState::PickedUp {
            answer: answer.clone(),
            at: self.now,
        };
        self.move_ask(&mut ask, taken).await?;
        Ok(Outcome::picked_up(ask.id, &ask.call, answer)
            .recorded_as(ask.decision)
            .into())
    }

    async fn conclude(&self, submission: &Submission, outcome: Outcome) -> Result<Step> {
        for spend in &outcome.spends {
            self.tx.spend(self.agent.id, spend, self.now).await?;
        }
        Ok(self
            .record_unasked(&submission.analysed, &self.recordable(submission), outcome)
            .await?
            .into())
    }

    /// Puts a call that no ask holds on the record, and in the events log.
    pub async fn record_unasked(
        &self,
        analysed: &AnalysedCall,
        recordable: &Recordable,
        outcome: Outcome,
    ) -> Result<Outcome> {
        self.admit_stored(recordable.kept.call.size())?;
        let (id, status) = (DecisionId::at(self.now), outcome.status);
        let mut event = Event::of_call(EventType::CallDecided, self.agent.id, analysed, self.now);
        event.detail.outcome = Some(status);
        event.detail.stage = outcome.decided_by.as_ref().map(|by| by.stage);
        self.tx.record(event);
        let unasked = Unasked::new(recordable.kept.clone(), &outcome);
        let report = Report::at_first(&analysed.call, status, self.now);
        self.tx
            .record_unasked(
                id,
                self.agent.id,
                status,
                &unasked,
                recordable.kept_search(),
                report.as_ref(),
            )
            .await?;
        Ok(outcome.recorded_as(Some(id)))
    }

    async fn wait_on(&self, submission: &Submission, ask: Ask, opened: bool) -> Result<Step> {
        match submission.handling.unattended {
            true => self.conclude(submission, Outcome::unattended()).await,
            false => Ok(Step::Waiting {
                details: Box::new(self.show(ask).await?),
                opened,
            }),
        }
    }

    /// Opens an ask about `about`, which is the submitted call or the enabling of its server.
    async fn open(
        &self,
        submission: &Submission,
        about: &AnalysedCall,
        cause: Cause,
        earlier: Option<Answer>,
    ) -> Result<Step> {
        let mut ask = Ask::open(
            self.agent.id,
            about,
            cause,
            earlier,
            self.now,
            submission.handling.ttl,
        );
        let is_own = about.fingerprint == submission.analysed.fingerprint;
        let mut terms = Vec::new();
        if is_own {
            let matched = self.matched(submission);
            ask.grounds.previews.widen(matched.wider.clone());
            terms.clone_from(&matched.findings.terms);
        }
        if !submission.handling.unattended {
            let limit = self.service.config.limits.open_asks;
            if self.agent.open_asks >= limit {
                let message = format!(
                    "This agent already has {limit} open asks (the limit is --max-open-asks). \
                     Wait for answers, or cancel some."
                );
                return Err(Error::TooMany {
                    message,
                    retry_after: MINUTE,
                });
            }
            let share = limit.div_ceil(10);
            if let Some(user) = &ask.call.user
                && self.agent.open_asks >= share
                && self.tx.open_asks_of_user(ask.agent, user).await? >= share
            {
                let message = format!(
                    "This user already has {share} open asks, which is a tenth of --max-open-asks. \
                     Wait for answers, or cancel some."
                );
                return Err(Error::TooMany {
                    message,
                    retry_after: MINUTE,
                });
            }
            self.admit_stored(ask.call.size())?;
            let search = match is_own {
                true => &self.recordable(submission).search,
                false => &searchable(&ask.call.headline()),
            };
            self.tx.open_ask(&ask, search).await?;
            if !terms.is_empty() {
                let ballot = Ballot::new(terms, self.agent.owner, self.now);
                Box::pin(self.save_ballot(&mut ask, ballot)).await?;
            }
        }
        self.wait_on(submission, ask, true).await
    }

    async fn ask_to_enable(&self, submission: &Submission, server: &str) -> Result<Step> {
        let enabling = enabling(server);
        match self.live_ask(&enabling).await? {
            Some(ask) if ask.state.waiting().is_none() => {
                return self.wait_on(submission, ask, false).await;
            }
            // Whatever that answer was, it no longer stands.
            Some(mut stale) => self.close(&mut stale, CloseReason::Withdrawn).await?,
            None => {}
        }
        let tool = submission
            .analysed
            .call
            .tool()
            .map(|it| it.tool.clone())
            .unwrap_or_default();
        self.open(submission, &enabling, Cause::ServerNeeded(tool), None)
            .await
    }

    /// Nobody comes for the answer to an ask that the gate itself opened to enable a server. The
    /// first call of one of its tools that is judged by that answer picks it up.
    async fn collect_enabling(&self, call: &Call) -> Result<()> {
        if let Some(server) = call.tool().and_then(|tool| tool.server.as_deref())
            && let Some(ask) = self.live_ask(&enabling(server)).await?
            && matches!(ask.grounds.cause, Cause::ServerNeeded(_))
            && let Some(answer) = ask.state.waiting().cloned()
        {
            self.pick_up(ask, &answer).await?;
        }
        Ok(())
    }

    async fn rate(&self, submission: &Submission, progress: Progress) -> Result<Step> {
        let analysed = &submission.analysed;
        let (rating, ours) = self.find_or_start_rating(analysed, progress.rating).await?;
        Ok(match rating.ruling.clone() {
            None => Step::Rating {
                rating: Box::new(rating),
                ours,
            },
            Some(Ruling::Approve(verdict)) => {
                self.conclude(submission, Outcome::rated_safe(verdict))
                    .await?
            }
            Some(Ruling::Reject(verdict)) => {
                self.conclude(submission, Outcome::rejected(verdict))
                    .await?
            }
            Some(Ruling::Halt(verdict)) => {
                self.conclude(submission, Outcome::halted(verdict)).await?
            }
            Some(ref ruling @ Ruling::Escalate(ref escalation)) => {
                // From here on, the open ask is what copies of the call find.
                self.tx.set_ruling(rating.id, ruling, false).await?;
                self.open(submission, analysed, Cause::Rater(escalation.clone()), None)
                    .await?
            }
        })
    }
}

/// Whether `enabling` asks to enable the MCP server that `call` is a tool of.
fn enables_server_of(enabling: &Call, call: &Call) -> bool {
    matches!((&enabling.action, call.tool()), (Action::McpServer { server, .. }, Some(tool))
        if tool.server.as_ref() == Some(server))
}

pub(super) fn enabling(server: &str) -> AnalysedCall {
    AnalysedCall::new(Call::new(Action::McpServer {
        server: server.to_owned(),
        config: None,
    }))
}
