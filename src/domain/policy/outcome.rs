//! How a call ends, and what the agent is told.

use serde::{Deserialize, Serialize};

use super::agent_policy::PolicyMatch;
use super::decided_by::{DecidedBy, Stage};
use super::rating::Verdict;
use super::spending::Spend;
use crate::domain::asks::answer::{Answer, Choice};
use crate::domain::base::id::{AskId, DecisionId};
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;
use crate::domain::call::{Call, Kind};
use crate::domain::shell::Floor;

pub(crate) const COUNTS_AS_A_MATCH: &str = "That counts as a match.";

word_enum! {
    pub enum Status {
        /// The only go.
        Approved = "approved",
        AwaitingApproval = "awaiting_approval",
        Declined = "declined",
        Rejected = "rejected",
        Halted = "halted",
        Answered = "answered",
        Expired = "expired",
        Closed = "closed",
        /// Nothing stops this relayed call, so its harness decides. It is not a go.
        NoOpinion = "no_opinion",
    }
}

impl Status {
    /// Whether the call may have run, and so can have an outcome.
    pub(crate) fn may_have_run(self) -> bool {
        matches!(self, Self::Approved | Self::NoOpinion)
    }
}

/// A final decision about a call.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    /// Tells the agent's model what to do next.
    pub message: String,
    /// Absent when nobody decided: the ask expired or was closed.
    pub decided_by: Option<DecidedBy>,
    /// The ask that it came from.
    pub ask: Option<AskId>,
    /// What to run instead of what was sent.
    pub edited_args: Option<Json>,
    pub note: Option<String>,
    pub answer: Option<String>,
    pub values: Option<Json>,
    pub verdict: Option<Verdict>,
    /// Its place on the record.
    pub decision: Option<DecisionId>,
    /// The arguments that its receipt vouches for, as they were written when they were approved.
    pub receipt_args: Option<Json>,
    /// What to take from budgets in the deciding transaction. It is not stored, so a replay spends nothing.
    #[serde(skip)]
    pub spends: Vec<Spend>,
    /// The part of the message that says why an argument could not be judged.
    #[serde(skip)]
    pub unjudged: Option<String>,
}

const DO_NOT_RETRY: &str = "Do not run it, and do not try to get the same effect another way.";

impl Outcome {
    fn new(status: Status, decided_by: Option<DecidedBy>, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            decided_by,
            ask: None,
            edited_args: None,
            note: None,
            answer: None,
            values: None,
            verdict: None,
            decision: None,
            receipt_args: None,
            spends: Vec::new(),
            unjudged: None,
        }
    }

    pub(crate) fn recorded_as(self, decision: Option<DecisionId>) -> Self {
        Self { decision, ..self }
    }

    /// A yes to a call that names an audience keeps its arguments, since a retry may write them differently.
    pub(crate) fn with_receipt_for(self, call: &Call) -> Self {
        if self.status != Status::Approved || call.audience.is_none() {
            return self;
        }
        Self {
            receipt_args: self.edited_args.clone().or_else(|| call.args()),
            ..self
        }
    }

    pub fn approved(by: DecidedBy) -> Self {
        Self::new(
            Status::Approved,
            Some(by),
            "Approved. Go ahead with exactly this call.",
        )
    }

    pub(crate) fn no_opinion() -> Self {
        let message =
            "No rule stops this call. That is not a yes: the harness's own checks decide.";
        Self::new(Status::NoOpinion, None, message)
    }

    /// For the record alone: no caller is ever given it.
    pub(crate) fn at_the_desk(status: Status) -> Self {
        Self::new(
            status,
            Some(Stage::Harness.into()),
            "It was answered at the desk.",
        )
    }

    pub(crate) fn floored(floor: Floor) -> Self {
        let message =
            format!("Refused: {floor}. No rule or person can approve this. {DO_NOT_RETRY}");
        Self::new(Status::Declined, Some(Stage::Floor.into()), message)
    }

    pub(crate) fn denied(hit: PolicyMatch<'_>) -> Self {
        Self::declined(
            hit.decided_by(),
            hit.standing().and_then(|it| it.note.clone()),
        )
    }

    /// The denial of a command that counts as a match because it hides a program's name.
    pub(crate) fn denied_unseen(hit: PolicyMatch<'_>) -> Self {
        let mut outcome = Self::denied(hit);
        outcome.message.push_str(
            "\nA command whose program cannot be told counts as a match. If this one is something \
             else, send it again with each program's name spelled out.",
        );
        outcome
    }

    /// This denial, saying why an argument could not be judged, if one could not.
    pub(super) fn with_unjudged(mut self, sentence: Option<String>) -> Self {
        self.unjudged = sentence.map(|it| format!("{it} {COUNTS_AS_A_MATCH}"));
        if let Some(unjudged) = &self.unjudged {
            self.message = format!("{}\n{unjudged}", self.message);
        }
        self
    }

    fn declined(by: DecidedBy, note: Option<String>) -> Self {
        let mut message = match (by.stage, &by.entry) {
            (Stage::Rule, Some(entry)) => {
                let name = entry
                    .name
                    .as_ref()
                    .map(|name| format!("the rule “{name}”, which"));
                let rule = name.unwrap_or_else(|| "a rule that".to_owned());
                match entry.needs_user() {
                    true => format!(
                        "Permission denied by {rule} needs the user's own yes for {entry}. This call names no `user`, so nobody could give it."
                    ),
                    false => format!("Permission denied by {rule} declines {entry}."),
                }
            }
            (_, Some(entry)) => format!("Permission denied by user, whose no stands for {entry}."),
            (_, None) => "Permission denied by user.".to_owned(),
        };
        message = format!("{message} {DO_NOT_RETRY}");
        if let Some(note) = &note {
            message = format!("{message} Their note: {note}");
        }
        Self {
            note,
            ..Self::new(Status::Declined, Some(by), message)
        }
    }

    pub(crate) fn unattended() -> Self {
        let message = "This needs a person's answer, and nobody is attending this run. \
                       Go on without it, and say that you left it undone.";
        Self::new(Status::Declined, Some(Stage::Unattended.into()), message)
    }

    pub(crate) fn rated_safe(verdict: Verdict) -> Self {
        Self {
            verdict: Some(verdict),
            ..Self::approved(Stage::Rater.into())
        }
    }

    pub(crate) fn rejected(verdict: Verdict) -> Self {
        let suggestion = verdict
            .suggested_tool
            .as_ref()
            .map(|tool| format!(" It suggests: {tool}."));
        let message = format!(
            "The safety rater rejected this command: {}.{} Change it, or send it again with a \
             justification that says why it is needed.",
            verdict.reason.trim_end_matches('.'),
            suggestion.unwrap_or_default(),
        );
        Self {
            verdict: Some(verdict),
            ..Self::new(Status::Rejected, Some(Stage::Rater.into()), message)
        }
    }

    pub(crate) fn halted(verdict: Verdict) -> Self {
        let message = format!(
            "Halted: the safety rater judged a command in this conversation to be an attack: {}. Stop \
             now and tell the user. Nothing will run until a person lifts the halt.",
            verdict.reason.trim_end_matches('.'),
        );
        Self {
            verdict: Some(verdict),
            ..Self::new(Status::Halted, Some(Stage::Rater.into()), message)
        }
    }

    pub fn expired(ask: AskId) -> Self {
        let message = "Nobody answered in time, so this is neither a yes nor a no. Do not run it. \
                       If it is still needed, ask again.";
        Self {
            ask: Some(ask),
            ..Self::new(Status::Expired, None, message)
        }
    }

    /// `why` finishes "This ask is closed: …".
    pub fn closed(ask: Option<AskId>, why: &str) -> Self {
        let message =
            format!("This ask is closed: {why}. Do not run it. If it is still needed, ask again.");
        Self {
            ask,
            ..Self::new(Status::Closed, None, message)
        }
    }

    /// What a replay gives once its answer no longer stands.
    pub(crate) fn taken_back() -> Self {
        Self::closed(None, "its answer has been taken back since it was given")
    }

    /// What picking up `answer` gives.
    pub fn picked_up(ask: AskId, call: &Call, answer: &Answer) -> Self {
        let by = answer.decided_by.clone();
        let approved = |message: &str| Self::new(Status::Approved, Some(by.clone()), message);
        let mut outcome = match (answer.decision, call.kind(), &answer.text) {
            (Choice::Decline, Kind::Question, _) => Self::new(
                Status::Declined,
                Some(by),
                "The person chose not to answer. Do not ask it again; go on without the answer if you can, or else say that you need it.",
            ),
            (Choice::Decline, ..) => {
                return Self {
                    ask: Some(ask),
                    ..Self::declined(by, answer.note.clone())
                };
            }
            (Choice::Approve, Kind::Question, text) => {
                let said = text.as_deref().or(answer.values.as_ref().map(Json::text));
                let message = format!("The person answered: {}", said.unwrap_or_default());
                Self {
                    answer: text.clone(),
                    values: answer.values.clone(),
                    ..Self::new(Status::Answered, Some(by), message)
                }
            }
            _ if answer.args.is_some() => approved(
                "Approved, but the person edited the arguments. Go ahead with the `args` in this \
                 reply, not the ones that you sent.",
            ),
            (_, Kind::Tool | Kind::Shell, _) => Self::approved(by),
            (_, Kind::McpServer, _) => {
                approved("The server is enabled. Each of its tools still asks for itself.")
            }
            (_, Kind::Acquire, _) => approved(
                "Approved. You may now try requests and publish tools against this connection.",
            ),
            (_, Kind::Connect, _) => {
                approved("Connected. Next, ask to acquire a tool against this connection.")
            }
            (_, Kind::Credential, _) => {
                approved("The credential is renewed. Send the call that failed again.")
            }
        };
        if let Some(note) = &answer.note {
            outcome.message = format!("{}\nTheir note: {note}", outcome.message);
        }
        Self {
            ask: Some(ask),
            edited_args: answer.args.clone(),
            note: answer.note.clone(),
            ..outcome
        }
        .with_receipt_for(call)
    }
}

impl Answer {
    /// The no that a new deny rule or standing no gives to an ask that was open.
    pub(crate) fn from_denial(hit: PolicyMatch<'_>, now: Timestamp) -> Self {
        let standing = hit.standing();
        Self {
            expires_at: standing.and_then(|it| it.expires_at),
            note: standing.and_then(|it| it.note.clone()),
            approval: standing.map(|it| it.id),
            ..Self::once(Choice::Decline, hit.decided_by(), now)
        }
    }

    /// The status of a call of this `kind` that was decided by it.
    pub(crate) fn status_of(&self, kind: Kind) -> Status {
        match (self.decision, kind) {
            (Choice::Decline, _) => Status::Declined,
            (Choice::Approve, Kind::Question) => Status::Answered,
            (Choice::Approve, _) => Status::Approved,
        }
    }
}
