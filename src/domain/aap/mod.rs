//! A request of the Agent Approval Protocol (AAP), and the states that it passes through.
//!
//! A request is decided once, and its status then never changes. An ask's answer can still be
//! taken back, so `approved` is no go: consuming is, and that passes the gate again.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::asks::answer::{Answer, Choice};
use super::asks::ask::{Ask, AskState, CloseReason};
use super::base::id::{AgentId, AskId, RequestId};
use super::base::input::{self, Invalid};
use super::base::json::{Json, Node, View};
use super::base::time::{DAY, HOUR, Timestamp};
use super::base::word::word_enum;
use super::call::files::is_absolute;
use super::call::project::{EDITING_TOOLS, READING_TOOLS};
use super::call::{Action, Call, ShellCall, ToolCall};
use super::policy::outcome::{self, Outcome};

/// How long a request is kept after its deadline, and a key after its use.
pub(crate) const RETENTION: Duration = DAY.saturating_mul(7);

/// How long an approval that needed no person can be consumed.
const UNASKED_APPROVAL_LASTS: Duration = HOUR;

/// The arguments of Claude's `Bash` tool. None but `command` changes what runs.
const BASH_ARGUMENTS: &[&str] = &["command", "description", "run_in_background", "timeout"];

/// The arguments in which harnesses' file tools name their files.
const PATH_ARGUMENTS: &[&str] = &[
    "absolute_path",
    "filePath",
    "file_path",
    "notebook_path",
    "path",
    "paths",
];

/// Where adapters may name the agent's working directory in `context`.
const CWD_POINTERS: &[&str] = &["/cwd", "/resume/cwd"];

/// Where adapters name the agent's conversation in `context`.
const SESSION_POINTERS: &[&str] = &["/session_id", "/resume/session_id", "/resume/thread_id"];

word_enum! {
    pub enum Status {
        Pending = "pending",
        Approved = "approved",
        Denied = "denied",
        Expired = "expired",
        Cancelled = "cancelled",
    }
}

word_enum! {
    /// How a call that ran went.
    pub enum RunStatus {
        Succeeded = "succeeded",
        Failed = "failed",
    }
}

/// The fields of a request, which are given back exactly as they came.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = AapNewRequest)]
#[serde(deny_unknown_fields)]
pub struct Submitted {
    pub tool: String,
    pub arguments: Json,
    #[schema(pattern = "^[1-9][0-9]*[smh]$")]
    pub timeout: String,
    pub server: Option<String>,
    pub agent_reasoning: Option<String>,
    pub context: Option<Json>,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub id: RequestId,
    pub agent: AgentId,
    /// The digest of its `Idempotency-Key`.
    pub key_hash: String,
    pub submitted: Submitted,
    pub created_at: Timestamp,
    pub deadline_at: Timestamp,
    pub state: RequestState,
}

/// It is stored as JSON, so a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestState {
    /// It waits on its own ask, or on the one to enable its server.
    Pending(AskId),
    Approved {
        decision: Decision,
        grant: Grant,
        consumption: Option<Consumption>,
    },
    Refused(Decision),
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = AapDecision)]
pub struct Decision {
    #[schema(inline)]
    pub status: Status,
    pub decided_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// When an approval can no longer be consumed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
}

/// What an approval rests on, and so what consuming it checks.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// A person's yes, which waits to be picked up.
    Answer(AskId),
    /// The gate let the call go with no ask.
    Gate(Box<Outcome>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Consumption {
    /// The digest of the `Idempotency-Key` that won.
    pub key_hash: String,
    pub consumed_at: Timestamp,
    pub outcome: Option<Report>,
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = AapOutcome)]
pub struct Report {
    pub status: RunStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub reported_at: Timestamp,
}

/// The refusals that the protocol names. Each variant's name, in snake case, is its code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    #[error("This Idempotency-Key was already used with different input.")]
    IdempotencyConflict,
    #[error("This request has already been decided.")]
    AlreadyTerminal,
    #[error("This approval has already been used. Do not run the call again.")]
    AlreadyConsumed,
    #[error("This request is not approved. Do not run the call.")]
    NotApproved,
    #[error("This approval was taken back before it was used. Do not run the call.")]
    #[strum(serialize = "not_approved")]
    TakenBack,
    #[error("This approval was not used in time. Do not run the call; ask again.")]
    ApprovalExpired,
    #[error("This request has not been consumed, so it can have no outcome.")]
    NotConsumed,
    #[error("A different outcome has already been reported.")]
    OutcomeConflict,
    #[error("The instance that this Idempotency-Key made has been deleted.")]
    InstanceDeleted,
    #[error("askfirst serves the synchronous mode only. Leave `delivery` out, and poll.")]
    UnsupportedDeliveryType,
}

/// Reads a span such as `30s`, `10m` or `24h`. One too long to count is as long as can be.
pub(crate) fn duration(field: &str, text: &str) -> Result<Duration, Invalid> {
    let read = |(unit, seconds): (char, u64)| {
        let digits = text.strip_suffix(unit)?;
        let is_count =
            digits.starts_with(|c| c != '0') && digits.bytes().all(|c| c.is_ascii_digit());
        let count = is_count.then(|| digits.parse().unwrap_or(u64::MAX))?;
        Some(Duration::from_secs(count.saturating_mul(seconds)))
    };
    let span = [('s', 1), ('m', 60), ('h', 3600)]
        .into_iter()
        .find_map(read);
    span.ok_or_else(|| {
        Invalid::new(
            field,
            "must be a whole number above zero and a unit, as in 30s, 10m or 24h",
        )
    })
}

impl Submitted {
    /// The call that the gate decides. `nonce` gives it an ask of its own.
    pub fn call(&self, nonce: &str) -> Result<Call, Invalid> {
        let server = self.server.as_deref().map(|it| input::name("server", it));
        let cwd = CWD_POINTERS.iter().find_map(|it| self.in_context(it));
        let files = self.files(cwd.as_deref());
        let tool = ToolCall {
            project: cwd.filter(|_| !files.is_empty()),
            files,
            server: server.transpose()?,
            ..ToolCall::new(input::name("tool", &self.tool)?, self.arguments.clone())
        };
        let command = self.arguments.root().get("command");
        let (action, remember) = match command.and_then(|it| it.as_str()) {
            Some(command) if is_bash(&tool) => {
                let command = command.into_owned();
                (Action::Shell(ShellCall { command, cwd: None }), true)
            }
            // A standing yes to a tool that takes a command would cover every command.
            _ => {
                let hides_its_files = tool.files.is_empty() && EDITING_TOOLS.contains(&&*tool.tool);
                (Action::Tool(tool), command.is_none() && !hides_its_files)
            }
        };
        let session = SESSION_POINTERS.iter().find_map(|it| self.in_context(it));
        Ok(Call {
            justification: input::prose(self.agent_reasoning.clone()),
            session: input::optional_name("context.session_id", session)?,
            call_id: self.in_context("/call_id"),
            nonce: Some(nonce.to_owned()),
            remember,
            ..Call::new(action)
        })
    }

    /// The files that a harness's file tool names. With no `cwd`, a relative one is in no project.
    fn files(&self, cwd: Option<&str>) -> Vec<String> {
        let name = input::trim(&self.tool);
        let mut file_tools = EDITING_TOOLS.iter().chain(&READING_TOOLS);
        if !file_tools.any(|it| it.eq_ignore_ascii_case(name)) && !name.ends_with("_file") {
            return Vec::new();
        }
        let values = PATH_ARGUMENTS
            .iter()
            .filter_map(|it| self.arguments.root().get(it));
        let paths = values.flat_map(Node::strings).filter(|it| !it.is_empty());
        let located = paths.map(|path| match cwd {
            Some(cwd) if !is_absolute(&path) && !path.starts_with('~') => format!("{cwd}/{path}"),
            _ => path.into_owned(),
        });
        located.collect()
    }

    fn in_context(&self, pointer: &str) -> Option<String> {
        let text = self.context.as_ref()?.root().pointer(pointer)?.as_str()?;
        input::prose(Some(text.into_owned()))
    }
}

fn is_bash(tool: &ToolCall) -> bool {
    tool.tool == "Bash"
        && tool.server.is_none()
        && matches!(tool.args.root().view(), View::Object(fields)
            if fields.iter().all(|(name, _)| BASH_ARGUMENTS.contains(&name.as_ref())))
}

impl Request {
    /// Moves to `state`. A decision may come from an ask that is older than the request, or from a
    /// replica whose clock is behind, and clients refuse one that seems to precede its request.
    pub(crate) fn enter(&mut self, mut state: RequestState) {
        if let RequestState::Approved { decision, .. } | RequestState::Refused(decision) =
            &mut state
        {
            decision.decided_at = decision.decided_at.max(self.created_at);
        }
        self.state = state;
    }
}

impl RequestState {
    /// What the gate's own decision at `now` comes to.
    pub fn decided(outcome: Outcome, now: Timestamp) -> Self {
        let status = match outcome.status {
            outcome::Status::Approved => {
                let grant = Grant::Gate(Box::new(outcome));
                return Self::approved(grant, None, now, now + UNASKED_APPROVAL_LASTS);
            }
            outcome::Status::Expired => Status::Expired,
            outcome::Status::Closed | outcome::Status::NoOpinion => Status::Cancelled,
            _ => Status::Denied,
        };
        Self::refused(status, Some(outcome.message), now)
    }

    /// What the state of a request's own ask comes to.
    pub(crate) fn of_ask(ask: &Ask) -> Self {
        match &ask.state {
            AskState::Open => Self::Pending(ask.id),
            AskState::Expired => Self::refused(Status::Expired, None, ask.expires_at),
            AskState::Answered(answer) => {
                Self::answered(ask.id, answer, ask.due_at().unwrap_or(ask.expires_at))
            }
            AskState::PickedUp { answer, at }
            | AskState::Closed {
                reason: CloseReason::Uncollected,
                answer: Some(answer),
                at,
            } => Self::answered(ask.id, answer, *at),
            AskState::Closed { reason, at, .. } => Self::closed(*reason, *at),
        }
    }

    pub fn closed(reason: CloseReason, at: Timestamp) -> Self {
        let note = format!("The ask was closed: {}.", reason.in_words());
        Self::refused(Status::Cancelled, Some(note), at)
    }

    pub fn refused(status: Status, note: Option<String>, decided_at: Timestamp) -> Self {
        Self::Refused(Decision {
            status,
            decided_at,
            note,
            expires_at: None,
        })
    }

    fn answered(ask: AskId, answer: &Answer, until: Timestamp) -> Self {
        let (note, at) = (answer.note.clone(), answer.decided_at);
        match answer.decision {
            Choice::Approve => Self::approved(Grant::Answer(ask), note, at, until),
            Choice::Decline => Self::refused(Status::Denied, note, at),
        }
    }

    fn approved(
        grant: Grant,
        note: Option<String>,
        decided_at: Timestamp,
        until: Timestamp,
    ) -> Self {
        let decision = Decision {
            status: Status::Approved,
            decided_at,
            note,
            expires_at: Some(until),
        };
        Self::Approved {
            decision,
            grant,
            consumption: None,
        }
    }

    pub fn decision(&self) -> Option<&Decision> {
        match self {
            Self::Pending(_) => None,
            Self::Approved { decision, .. } | Self::Refused(decision) => Some(decision),
        }
    }

    pub fn status(&self) -> Status {
        self.decision().map_or(Status::Pending, |it| it.status)
    }

    /// Marks the approval as used, and gives the grant that must still hold for that to count.
    /// `None` means that this key has used it already.
    pub fn consume(&mut self, key_hash: String, now: Timestamp) -> Result<Option<Grant>, Refusal> {
        let Self::Approved {
            decision,
            grant,
            consumption,
        } = self
        else {
            return Err(Refusal::NotApproved);
        };
        match consumption {
            Some(used) if used.key_hash == key_hash => Ok(None),
            Some(_) => Err(Refusal::AlreadyConsumed),
            None if decision.expires_at.is_none_or(|end| end <= now) => {
                Err(Refusal::ApprovalExpired)
            }
            None => {
                // Replicas' clocks differ, and clients refuse times that are out of order.
                let consumed_at = now.max(decision.decided_at);
                *consumption = Some(Consumption {
                    key_hash,
                    consumed_at,
                    outcome: None,
                });
                Ok(Some(grant.clone()))
            }
        }
    }

    /// Records how the call went, once.
    pub fn report(
        &mut self,
        status: RunStatus,
        note: Option<String>,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let Self::Approved {
            consumption: Some(used),
            ..
        } = self
        else {
            return Err(Refusal::NotConsumed);
        };
        let reported_at = now.max(used.consumed_at);
        let kept = used.outcome.get_or_insert_with(|| Report {
            status,
            note: note.clone(),
            reported_at,
        });
        match (kept.status, &kept.note) == (status, &note) {
            true => Ok(()),
            false => Err(Refusal::OutcomeConflict),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_a_positive_count_and_one_unit() {
        let seconds = |text| duration("timeout", text).ok().map(|it| it.as_secs());
        assert_eq!(
            ["30s", "10m", "24h"].map(seconds),
            [30, 600, 86_400].map(Some)
        );
        assert_eq!(seconds("99999999999999999999999h"), Some(u64::MAX));
        for text in [
            "", "s", "0s", "05m", "-1s", "+1s", "1.5h", "1d", "1h30m", "30", "３s",
        ] {
            assert_eq!(seconds(text), None, "{text}");
        }
    }
}
