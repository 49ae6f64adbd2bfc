//! A call that waits for a person, and the states that it passes through.

use std::borrow::Cow;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::answer::{Answer, Choice};
use super::ballot::Ballot;
use super::cause::Cause;
use super::link::Link;
use super::offers::Previews;
use super::tally::Tally;
use crate::domain::base::id::{AgentId, AskId, DecisionId, PersonId};
use crate::domain::base::json::Json;
use crate::domain::base::time::{DAY, HOUR, Timestamp};
use crate::domain::base::word::word_enum;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::{Call, Fingerprint, Kind};
use crate::domain::policy::outcome::Outcome;

/// How long a call that a person declined or edited is kept from passing unseen.
pub(crate) const OBJECTION_LASTS: Duration = DAY;

/// The least time that an agent has to pick an answer up.
const PICKUP_GRACE: Duration = HOUR;

#[derive(Debug, Clone)]
pub struct Ask {
    pub id: AskId,
    pub agent: AgentId,
    pub call: Call,
    pub fingerprint: Fingerprint,
    pub grounds: AskContext,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub state: AskState,
    /// Its place on the record, once it has ended.
    pub decision: Option<DecisionId>,
}

/// What the card says besides the call. It is stored as JSON, so a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AskContext {
    pub cause: Cause,
    /// What a person answered to the same call in the last day, if they declined or edited it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Answer>,
    pub previews: Previews,
    /// Present if rules say who must approve.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ballot: Option<Box<Ballot>>,
    /// Who has opened it again by taking their own answer back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reopened_by: Vec<PersonId>,
}

word_enum! {
    pub enum State {
        Open = "open",
        Answered = "answered",
        PickedUp = "picked_up",
        Expired = "expired",
        Closed = "closed",
    }
}

word_enum! {
    pub enum CloseReason {
        Cancelled = "cancelled",
        Undone = "undone",
        Withdrawn = "withdrawn",
        Revoked = "revoked",
        Uncollected = "uncollected",
        Restored = "restored",
        AnsweredAtDesk = "answered_at_desk",
        ToolChanged = "tool_changed",
        AgentDeleted = "agent_deleted",
    }
}

#[derive(Debug, Clone)]
pub enum AskState {
    Open,
    Answered(Answer),
    PickedUp {
        answer: Answer,
        at: Timestamp,
    },
    Expired,
    Closed {
        reason: CloseReason,
        answer: Option<Answer>,
        at: Timestamp,
    },
}

/// Why an ask cannot make the move that was wanted.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Refusal {
    #[error("This ask was already answered: {}.", .0.in_words())]
    Answered(Box<Answer>),
    #[error("The agent has already picked the answer up: {}.", .0.in_words())]
    PickedUp(Box<Answer>),
    #[error("This ask has expired. The agent asks again if it still needs to.")]
    Expired,
    #[error("This ask was closed: {}.", .0.in_words())]
    Closed(CloseReason),
}

impl Ask {
    pub fn open(
        agent: AgentId,
        analysed: &AnalysedCall,
        cause: Cause,
        earlier: Option<Answer>,
        now: Timestamp,
        ttl: Duration,
    ) -> Self {
        let previews = Previews::of(analysed, &cause);
        Self {
            id: AskId::generate(),
            agent,
            call: analysed.call.clone(),
            fingerprint: analysed.fingerprint.clone(),
            grounds: AskContext {
                cause,
                earlier,
                previews,
                ballot: None,
                reopened_by: Vec::new(),
            },
            created_at: now,
            expires_at: now + ttl,
            state: AskState::Open,
            decision: None,
        }
    }

    /// Whether `analysed` is this ask's call, from whichever session of its user.
    pub(crate) fn is_about(&self, analysed: &AnalysedCall) -> bool {
        let theirs = match self.call.kind() {
            // A question's hash holds its session.
            Kind::Question if analysed.call.kind() == Kind::Question => Call {
                session: self.call.session.clone(),
                any_session: self.call.any_session,
                ..analysed.call.clone()
            }
            .fingerprint(),
            _ => analysed.fingerprint.clone(),
        };
        self.fingerprint.in_any_session() == theirs.in_any_session()
    }

    pub fn link(&self) -> Link {
        Link {
            ask: self.id,
            agent: self.agent,
            expires_at: self.expires_at,
        }
    }

    /// When time alone will end it.
    pub(crate) fn due_at(&self) -> Option<Timestamp> {
        match &self.state {
            AskState::Open => Some(self.expires_at),
            AskState::Answered(answer) => {
                let kept_until = self.expires_at.max(answer.decided_at + PICKUP_GRACE);
                Some(
                    answer
                        .expires_at
                        .map_or(kept_until, |limit| limit.min(kept_until)),
                )
            }
            AskState::PickedUp { .. } | AskState::Expired | AskState::Closed { .. } => None,
        }
    }

    /// The state that time has moved it to, if it has.
    pub(crate) fn lapse(&self, now: Timestamp) -> Option<AskState> {
        let at = self.due_at().filter(|due| *due <= now)?;
        Some(match self.state.answer() {
            None => AskState::Expired,
            Some(answer) => AskState::Closed {
                reason: CloseReason::Uncollected,
                answer: Some(answer.clone()),
                at,
            },
        })
    }

    /// The ask as it stands at `now`, whether or not that has been written down yet.
    pub(crate) fn at(mut self, now: Timestamp) -> Self {
        if let Some(state) = self.lapse(now) {
            self.state = state;
        }
        self
    }

    /// What an agent that waited on this ask is told once it has ended.
    pub(crate) fn ending(&self) -> Option<Outcome> {
        let outcome = match &self.state {
            AskState::Open | AskState::Answered(_) => return None,
            AskState::PickedUp { .. } => {
                Outcome::closed(Some(self.id), "its answer was already picked up")
            }
            AskState::Expired => Outcome::expired(self.id),
            AskState::Closed { reason, .. } => Outcome::closed(Some(self.id), reason.in_words()),
        };
        Some(outcome.recorded_as(self.decision))
    }
}

impl Ask {
    pub(crate) fn ballot(&self) -> Option<&Ballot> {
        self.grounds.ballot.as_deref()
    }

    /// From here on the ask takes votes, and offers no standing answer.
    pub(crate) fn set_ballot(&mut self, ballot: Ballot) {
        self.grounds.previews = Previews::default();
        self.grounds.ballot = Some(Box::new(ballot));
    }

    /// The yes that waits to be picked up.
    pub(crate) fn waiting_yes(&self) -> Option<&Answer> {
        self.state
            .waiting()
            .filter(|it| it.decision == Choice::Approve)
    }

    /// The state that a waiting yes goes back to if its votes are no longer enough.
    pub(crate) fn recount(&self, tally: &Tally, now: Timestamp) -> Option<AskState> {
        self.waiting_yes().filter(|_| !tally.is_met())?;
        Some(self.reopened(now))
    }

    /// The state that it has once its waiting yes is gone.
    pub(crate) fn reopened(&self, now: Timestamp) -> AskState {
        match now < self.expires_at {
            true => AskState::Open,
            false => AskState::Closed {
                reason: CloseReason::Withdrawn,
                answer: self.state.answer().cloned(),
                at: now,
            },
        }
    }

    /// The edit that a yes is, or would be, for.
    pub(crate) fn live_edit(&self) -> Option<&Json> {
        match &self.state {
            AskState::Open => self.ballot()?.edited_args(),
            _ => self.waiting_yes()?.args.as_ref(),
        }
    }

    /// The call that a yes to this open ask is for: the agent's, unless a voter has edited it.
    pub(crate) fn proposed_call(&self) -> Cow<'_, Call> {
        let edit = self
            .live_edit()
            .filter(|_| self.state.name() == State::Open);
        let edited = edit.and_then(|args| self.call.with_args(args).ok());
        edited.map_or(Cow::Borrowed(&self.call), Cow::Owned)
    }

    /// The arguments as a person edited them, while they are kept.
    pub(crate) fn edited_args(&self) -> Option<&Json> {
        let edited = self.state.answer()?.args.as_ref();
        edited.filter(|_| !self.arguments_were_removed())
    }
}

impl AskState {
    pub fn name(&self) -> State {
        match self {
            Self::Open => State::Open,
            Self::Answered(_) => State::Answered,
            Self::PickedUp { .. } => State::PickedUp,
            Self::Expired => State::Expired,
            Self::Closed { .. } => State::Closed,
        }
    }

    /// The answer that was given, whatever became of it.
    pub fn answer(&self) -> Option<&Answer> {
        match self {
            Self::Answered(answer) | Self::PickedUp { answer, .. } => Some(answer),
            Self::Closed { answer, .. } => answer.as_ref(),
            Self::Open | Self::Expired => None,
        }
    }

    /// The answer that waits to be picked up.
    pub fn waiting(&self) -> Option<&Answer> {
        match self {
            Self::Answered(answer) => Some(answer),
            _ => None,
        }
    }

    /// Why it cannot be answered; `None` while it is open.
    pub(crate) fn refusal(&self) -> Option<Refusal> {
        match self {
            Self::Open => None,
            Self::Answered(answer) => Some(Refusal::Answered(Box::new(answer.clone()))),
            Self::PickedUp { answer, .. } => Some(Refusal::PickedUp(Box::new(answer.clone()))),
            Self::Expired => Some(Refusal::Expired),
            Self::Closed { reason, .. } => Some(Refusal::Closed(*reason)),
        }
    }

    /// The state after closing, which only an open or uncollected ask can reach.
    pub fn close(&self, reason: CloseReason, at: Timestamp) -> Result<Self, Refusal> {
        match self.refusal() {
            None | Some(Refusal::Answered(_)) => Ok(Self::Closed {
                reason,
                answer: self.answer().cloned(),
                at,
            }),
            Some(refusal) => Err(refusal),
        }
    }
}

impl CloseReason {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Cancelled => "it was cancelled",
            Self::AgentDeleted => "its agent was deleted",
            Self::Undone => "a person took the answer back",
            Self::Withdrawn => "its answer was withdrawn before it was picked up",
            Self::Revoked => "its connection was revoked",
            Self::ToolChanged => "a new version of its tool was published",
            Self::Uncollected => "its answer was not picked up in time",
            Self::AnsweredAtDesk => "the harness's own prompt was answered at the desk",
            Self::Restored => {
                "the server was restored from a backup, so its answer may have been used"
            }
        }
    }
}
