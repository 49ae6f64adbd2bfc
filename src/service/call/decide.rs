//! Decides a call: from its snapshot to a reply and a list of changes. Nothing here reads or
//! writes, so it can be repeated safely.

use std::time::Duration;

use super::snapshot::{Snapshot, enabling};
use super::submission::Submission;
use crate::domain::accounts::agent::Mode;
use crate::domain::asks::answer::{Answer, Choice, Reservation};
use crate::domain::asks::ask::{Ask, AskState, CloseReason};
use crate::domain::asks::ballot::Ballot;
use crate::domain::asks::cause::Cause;
use crate::domain::audit::kept::searchable;
use crate::domain::base::id::RatingId;
use crate::domain::base::time::MINUTE;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::{Action, Call};
use crate::domain::changes::{Change, Changes};
use crate::domain::policy::gate::{self, Judgement, Situation};
use crate::domain::policy::outcome::{Outcome, Status};
use crate::domain::policy::rating::Ruling;
use crate::service::{Config, Error, Result};
use crate::store::Rating;
use crate::wire::Limits;

/// How long a final reply is repeated for its `Idempotency-Key`.
const REPLAY_LASTS: Duration = MINUTE.saturating_mul(10);

pub(in crate::service) enum Step {
    Decided {
        outcome: Box<Outcome>,
        replayed: bool,
    },
    /// The ask is open. If it was `opened`, this decision made it.
    Waiting { ask: Box<Ask>, opened: bool },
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

struct Deciding<'a> {
    snapshot: &'a Snapshot,
    submission: &'a Submission,
    limits: &'a Limits,
    rating_lease: Option<Duration>,
    changes: Changes,
}

pub(super) fn decide(
    snapshot: &Snapshot,
    submission: &Submission,
    config: &Config,
) -> Result<(Step, Changes)> {
    let mut deciding = Deciding {
        changes: Changes::new(&snapshot.agent, snapshot.now),
        snapshot,
        submission,
        limits: &config.limits,
        rating_lease: config.rating_lease(),
    };
    let step = match deciding.replay()? {
        Some(outcome) => Step::Decided {
            outcome: Box::new(outcome),
            replayed: true,
        },
        None => {
            let step = deciding.step()?;
            deciding.remember(&step);
            step
        }
    };
    Ok((step, deciding.changes))
}

impl Deciding<'_> {
    /// The reply that the call's `Idempotency-Key` got before, unless that has been taken back.
    fn replay(&self) -> Result<Option<Outcome>> {
        let (Snapshot { matched, now, .. }, analysed) = (self.snapshot, &self.submission.analysed);
        let Some(replay) = &self.snapshot.replay else {
            return Ok(None);
        };
        let own = &analysed.fingerprint;
        if replay.fingerprint != *own && replay.fingerprint != own.in_any_session() {
            return Err(Error::invalid(
                "Idempotency-Key",
                "was already used for a different call",
            ));
        }
        Ok(replay.outcome.clone().map(|given| {
            match given.status != Status::Approved
                || replay.run.is_some()
                || gate::still_goes(&matched.findings, &given, analysed, &matched.policy, *now)
            {
                true => given,
                false => Outcome::taken_back().recorded_as(given.decision),
            }
        }))
    }

    fn step(&mut self) -> Result<Step> {
        let (snapshot, analysed) = (self.snapshot, &self.submission.analysed);
        if snapshot.revoked {
            return Ok(self.end_by_revoke());
        }
        if let Some(outcome) = self.ending_of_awaited()? {
            return Ok(outcome.into());
        }
        let (matched, live) = (&snapshot.matched, snapshot.live.as_ref());
        let situation = Situation::of(
            live,
            snapshot.reservation.as_ref(),
            &snapshot.spent,
            self.rating_lease.is_some(),
            snapshot.now,
        );
        let decision = gate::decide_by(&matched.findings, analysed, &matched.policy, situation);
        if !matches!(decision, Judgement::EnableServer(_)) {
            self.collect_enabling();
        }
        match (decision, live) {
            (Judgement::Final(outcome), _) => Ok(self.conclude(*outcome)),
            (Judgement::PickUp(answer), Some(ask)) => Ok(self.pick_up(ask, answer)),
            (Judgement::Wait, Some(ask)) => Ok(self.wait_on(ask.clone(), false)),
            (Judgement::PickUp(_) | Judgement::Wait, None) => Err(Error::Internal(
                anyhow::anyhow!("the gate chose an ask that is not there"),
            )),
            (Judgement::EnableServer(server), _) => self.ask_to_enable(server),
            (Judgement::Ask(cause), _) => {
                let earlier = snapshot
                    .reservation
                    .clone()
                    .and_then(Reservation::into_objection);
                self.open(analysed, cause, earlier)
            }
            (Judgement::Rate, _) => self.rate(),
        }
    }

    /// Keeps what a retry of this request, or the session's next command, needs to know.
    fn remember(&mut self, step: &Step) {
        let Submission {
            analysed, handling, ..
        } = self.submission;
        let (outcome, from) = match step {
            Step::Decided { outcome, .. } => (Some(outcome), self.snapshot.now),
            Step::Waiting { ask, .. } => (None, ask.expires_at),
            Step::Rating { .. } => (None, self.snapshot.now),
        };
        if let Some(key) = &handling.idempotency_key {
            self.changes.push(Change::SaveReplay {
                key: key.clone(),
                call: analysed.call.clone().into(),
                fingerprint: analysed.fingerprint.clone(),
                outcome: outcome.cloned(),
                until: from + REPLAY_LASTS,
            });
        }
        if self.snapshot.agent.mode == Mode::Auto
            && outcome.is_some_and(|it| it.status == Status::Approved)
        {
            self.changes
                .push(Change::EndStreak(analysed.call.session.clone()));
        }
    }

    /// If the revoke closed the ask that was awaited, that recorded it. An ask that ended in another way,
    /// as when a copy of the call took its yes, has a record that does not tell of this refusal.
    fn end_by_revoke(&mut self) -> Step {
        let awaited = self.snapshot.awaited.last();
        let outcome = Outcome::closed(awaited.map(|it| it.id), CloseReason::Revoked.in_words());
        match awaited {
            Some(ask)
                if matches!(
                    ask.state,
                    AskState::Closed {
                        reason: CloseReason::Revoked,
                        ..
                    }
                ) =>
            {
                outcome.recorded_as(ask.decision).into()
            }
            _ => self.conclude(outcome),
        }
    }

    /// What to say if the ask that the request names, or has been held on, has ended.
    fn ending_of_awaited(&self) -> Result<Option<Outcome>> {
        let (analysed, named) = (&self.submission.analysed, self.submission.handling.ask_id);
        for ask in &self.snapshot.awaited {
            let is_own = ask.is_about(analysed);
            if !is_own && !enables_server_of(&ask.call, &analysed.call) {
                return Err(Error::invalid(
                    "ask_id",
                    "names the ask of a different call",
                ));
            }
            match &ask.state {
                AskState::PickedUp { .. } if is_own && named == Some(ask.id) => {
                    return Ok(ask.ending());
                }
                // Another copy took the no. Asking the person again at once would only nag.
                AskState::PickedUp { answer, .. }
                    if is_own && answer.decision == Choice::Decline =>
                {
                    let no = Outcome::picked_up(ask.id, &ask.call, answer);
                    return Ok(Some(no.recorded_as(ask.decision)));
                }
                AskState::Open | AskState::Answered(_) | AskState::PickedUp { .. } => {}
                AskState::Expired | AskState::Closed { .. } => return Ok(ask.ending()),
            }
        }
        Ok(None)
    }

    fn pick_up(&mut self, ask: &Ask, answer: &Answer) -> Step {
        let mut ask = ask.clone();
        let taken = AskState::PickedUp {
            answer: answer.clone(),
            at: self.snapshot.now,
        };
        // Its votes were counted among the people who may vote now.
        self.changes.needs_lock |= ask.ballot().is_some();
        self.changes.move_ask(&mut ask, taken);
        Outcome::picked_up(ask.id, &ask.call, answer)
            .recorded_as(ask.decision)
            .into()
    }

    /// Ends a call that no person is asked about.
    fn conclude(&mut self, outcome: Outcome) -> Step {
        let Submission {
            analysed,
            recordable,
            ..
        } = self.submission;
        let spends = outcome.spends.iter().cloned().map(Change::Spend);
        self.changes.list.extend(spends);
        self.changes
            .record_unasked(analysed, recordable, outcome)
            .with_receipt_for(&analysed.call)
            .into()
    }

    fn wait_on(&mut self, ask: Ask, opened: bool) -> Step {
        match self.submission.handling.unattended {
            true => self.conclude(Outcome::unattended()),
            false => Step::Waiting {
                ask: ask.into(),
                opened,
            },
        }
    }

    /// Opens an ask about `about`, which is the submitted call or the enabling of its server.
    fn open(
        &mut self,
        about: &AnalysedCall,
        cause: Cause,
        earlier: Option<Answer>,
    ) -> Result<Step> {
        let (
            Snapshot {
                agent,
                matched,
                now,
                ..
            },
            submission,
        ) = (self.snapshot, self.submission);
        if submission.handling.unattended {
            return Ok(self.conclude(Outcome::unattended()));
        }
        self.check_room_for(&about.call)?;
        let mut ask = Ask::open(
            agent.id,
            about,
            cause,
            earlier,
            *now,
            submission.handling.ttl,
        );
        if about.fingerprint != submission.analysed.fingerprint {
            self.changes
                .open_ask(&ask, searchable(&ask.call.headline()));
            return Ok(self.wait_on(ask, true));
        }
        ask.grounds.previews.widen(matched.wider.clone());
        self.changes
            .open_ask(&ask, submission.recordable.search.clone());
        if !matched.findings.terms.is_empty() {
            ask.set_ballot(Ballot::new(
                matched.findings.terms.clone(),
                agent.owner,
                *now,
            ));
            self.changes.push(Change::SaveBallot(ask.clone().into()));
        }
        Ok(self.wait_on(ask, true))
    }

    fn check_room_for(&self, call: &Call) -> Result<()> {
        let (limit, share) = (self.limits.open_asks, self.limits.open_asks_of_a_user());
        let problem = if self.snapshot.agent.open_asks >= limit {
            format!("This agent already has {limit} open asks (the limit is --max-open-asks).")
        } else if call.user.is_some() && self.snapshot.open_of_user >= share {
            format!("This user already has {share} open asks, which is a tenth of --max-open-asks.")
        } else {
            return Ok(());
        };
        Err(Error::TooMany {
            message: format!("{problem} Wait for answers, or cancel some."),
            retry_after: MINUTE,
        })
    }

    fn ask_to_enable(&mut self, server: &str) -> Result<Step> {
        match self.snapshot.enabling.clone() {
            Some(ask) if ask.state.waiting().is_none() => return Ok(self.wait_on(ask, false)),
            // Whatever that answer was, it no longer stands.
            Some(mut stale) => {
                let closed = stale
                    .state
                    .close(CloseReason::Withdrawn, self.snapshot.now)?;
                self.changes.move_ask(&mut stale, closed);
            }
            None => {}
        }
        let tool = self
            .submission
            .analysed
            .call
            .tool()
            .map(|it| it.tool.clone());
        self.open(
            &enabling(server),
            Cause::ServerNeeded(tool.unwrap_or_default()),
            None,
        )
    }

    /// Nobody comes for the answer to an ask that the gate itself opened to enable a server. The
    /// first call of one of its tools that is judged by that answer picks it up.
    fn collect_enabling(&mut self) {
        let snapshot = self.snapshot;
        if let Some(ask) = &snapshot.enabling
            && matches!(ask.grounds.cause, Cause::ServerNeeded(_))
            && let Some(answer) = ask.state.waiting()
        {
            self.pick_up(ask, answer);
        }
    }

    fn rate(&mut self) -> Result<Step> {
        let analysed = &self.submission.analysed;
        let Some(rating) = self.snapshot.rating.clone() else {
            return Ok(self.start_rating());
        };
        Ok(match rating.ruling.clone() {
            None => Step::Rating {
                rating: rating.into(),
                ours: false,
            },
            Some(Ruling::Approve(verdict)) => self.conclude(Outcome::rated_safe(verdict)),
            Some(Ruling::Reject(verdict)) => self.conclude(Outcome::rejected(verdict)),
            Some(Ruling::Halt(verdict)) => self.conclude(Outcome::halted(verdict)),
            Some(ref ruling @ Ruling::Escalate(ref escalation)) => {
                // From here on, the open ask is what copies of the call find.
                self.changes
                    .push(Change::CloseRating(rating.id, ruling.clone().into()));
                self.open(analysed, Cause::Rater(escalation.clone()), None)?
            }
        })
    }

    fn start_rating(&mut self) -> Step {
        let analysed = &self.submission.analysed;
        let rating = Rating {
            id: RatingId::generate(),
            lease_until: self.snapshot.now + self.rating_lease.unwrap_or_default(),
            ruling: None,
        };
        self.changes.push(Change::StartRating {
            id: rating.id,
            fingerprint: analysed.fingerprint.clone(),
            session: analysed.call.session.clone(),
            lease_until: rating.lease_until,
        });
        Step::Rating {
            rating: rating.into(),
            ours: true,
        }
    }
}

/// Whether `enabling` asks to enable the MCP server that `call` is a tool of.
fn enables_server_of(enabling: &Call, call: &Call) -> bool {
    matches!((&enabling.action, call.tool()), (Action::McpServer { server, .. }, Some(tool))
        if tool.server.as_ref() == Some(server))
}
