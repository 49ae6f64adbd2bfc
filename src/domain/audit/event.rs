//! What happened, as the events log keeps it. It feeds the stream, Activity and notifications.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::asks::answer::Choice;
use crate::domain::asks::ask::{Ask, AskState, CloseReason};
use crate::domain::base::id::{AgentId, AskId, DecisionId, PersonId};
use crate::domain::base::text::shorten;
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::{Call, Kind};
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::Status;
use crate::domain::policy::rating::RaterAction;

/// The actors who are not people. A person is named by their email address.
pub(crate) mod actor {
    pub(crate) const AGENT: &str = "agent";
    /// The application's own user, whom the call is for.
    pub(crate) const USER: &str = "user";
    /// Time, the rater, or a restore.
    pub(crate) const ASKFIRST: &str = "askfirst";
    pub(crate) const COMMAND_LINE: &str = "command line";
    /// Whoever failed to sign in.
    pub(crate) const UNKNOWN: &str = "unknown";
}

word_enum! {
    pub enum EventType {
        PermissionRequired = "permission.required",
        AskUserRequired = "ask_user.required",
        McpApprovalRequired = "mcp.approval_required",
        AskAnswered = "ask.answered",
        AskPickedUp = "ask.picked_up",
        AskExpired = "ask.expired",
        AskClosed = "ask.closed",
        AskVoted = "ask.voted",
        AskVoteTakenBack = "ask.vote_taken_back",
        AskReminded = "ask.reminded",
        /// It has waited so long that more people may vote.
        AskEscalated = "ask.escalated",
        /// The gate decided a call with no ask.
        CallDecided = "call.decided",
        /// The rater gave its verdict, or failed to.
        CallRated = "call.rated",
        /// A person changed a setting: an agent, rules, an approval, a connection, a person.
        SettingChanged = "setting.changed",
        SignedIn = "sign_in.succeeded",
        SignInFailed = "sign_in.failed",
    }
}

impl EventType {
    /// The life of an ask, which is what the stream carries.
    pub(crate) fn of_asks() -> Vec<Self> {
        Self::ALL
            .iter()
            .copied()
            .filter(|it| it.is_of_ask())
            .collect()
    }

    pub(crate) fn is_of_ask(self) -> bool {
        match self {
            Self::PermissionRequired
            | Self::AskUserRequired
            | Self::McpApprovalRequired
            | Self::AskAnswered
            | Self::AskPickedUp
            | Self::AskExpired
            | Self::AskClosed
            | Self::AskVoted
            | Self::AskVoteTakenBack
            | Self::AskReminded
            | Self::AskEscalated => true,
            Self::CallDecided
            | Self::CallRated
            | Self::SettingChanged
            | Self::SignedIn
            | Self::SignInFailed => false,
        }
    }

    pub(crate) fn ends_ask(self) -> bool {
        matches!(self, Self::AskPickedUp | Self::AskExpired | Self::AskClosed)
    }

    /// Whether it announces a new ask.
    pub(crate) fn opens_ask(self) -> bool {
        matches!(
            self,
            Self::PermissionRequired | Self::AskUserRequired | Self::McpApprovalRequired
        )
    }
}

/// An event. It holds no link, and an ask's events hold none of its arguments.
#[derive(Debug, Clone)]
pub struct Event {
    pub kind: EventType,
    pub at: Timestamp,
    /// Those who may see this agent see the event. Admins see every event.
    pub agent: Option<AgentId>,
    pub ask: Option<AskId>,
    pub detail: Detail,
    /// The person whose own account, connection or channel it is about, who sees it too.
    pub about: Option<PersonId>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Detail {
    /// A call's headline, such as "run refund", or what was changed.
    pub summary: String,
    pub kind: Option<Kind>,
    pub decision: Option<Choice>,
    pub outcome: Option<Status>,
    pub stage: Option<Stage>,
    /// The decision of a call that nobody was asked about.
    pub decision_id: Option<DecisionId>,
    /// The email address of who did it.
    pub person: Option<String>,
    /// How long the ask had been open when it was answered.
    pub waited_ms: Option<u64>,
    /// What askfirst did about the rater's verdict.
    pub action: Option<RaterAction>,
    /// The start of a shell command that no ask records, unless it holds a secret.
    pub command: Option<String>,
    /// Why, in a clause.
    pub reason: Option<String>,
    /// Who did it: an email address, `agent`, `user`, `askfirst`, `command line`, or `unknown`.
    pub actor: Option<String>,
    /// For a change: what each changed thing was. It is absent for something new.
    pub before: Option<Value>,
    /// What each is now. It is absent for something removed.
    pub after: Option<Value>,
}

/// An event with its place in the log.
#[derive(Debug, Clone)]
pub struct Logged {
    /// Rises in the order in which events enter the log.
    pub seq: i64,
    /// The name that its agent had then.
    pub agent_name: Option<String>,
    pub event: Event,
}

impl Detail {
    fn of(call: &Call) -> Self {
        Self {
            summary: call.headline(),
            kind: Some(call.kind()),
            ..Self::default()
        }
    }
}

impl Logged {
    /// It names none of the staff, and gives none of their reasons.
    pub(crate) fn for_its_user(mut self) -> Self {
        let all = self.event.detail;
        self.event.detail = Detail {
            summary: all.summary,
            kind: all.kind,
            decision: all.decision,
            stage: all.stage,
            ..Detail::default()
        };
        self
    }
}

impl Event {
    fn new(kind: EventType, agent: Option<AgentId>, detail: Detail, at: Timestamp) -> Self {
        Self {
            kind,
            at,
            agent,
            ask: None,
            detail,
            about: None,
        }
    }

    fn on_ask(kind: EventType, ask: &Ask, detail: Detail, at: Timestamp) -> Self {
        Self {
            ask: Some(ask.id),
            ..Self::new(kind, Some(ask.agent), detail, at)
        }
    }

    /// The event for `ask` having reached the state that it is in.
    pub(crate) fn of_ask(ask: &Ask, at: Timestamp) -> Self {
        let answer = ask.state.answer();
        let mut detail = Detail {
            decision: answer.map(|it| it.decision),
            stage: answer.map(|it| it.decided_by.stage),
            person: answer.and_then(|it| it.decided_by.person.clone()),
            ..Detail::of(&ask.call)
        };
        let kind = match (&ask.state, ask.call.kind()) {
            (AskState::Open, Kind::Question) => EventType::AskUserRequired,
            (AskState::Open, Kind::McpServer) => EventType::McpApprovalRequired,
            (AskState::Open, _) => EventType::PermissionRequired,
            (AskState::Answered(_), _) => {
                detail.waited_ms = at.since(ask.created_at).as_millis().try_into().ok();
                EventType::AskAnswered
            }
            (AskState::PickedUp { .. }, _) => EventType::AskPickedUp,
            (AskState::Expired, _) => {
                detail.actor = Some(actor::ASKFIRST.to_owned());
                EventType::AskExpired
            }
            (AskState::Closed { reason, .. }, _) => {
                detail.reason = Some(reason.in_words().to_owned());
                if *reason == CloseReason::Uncollected {
                    detail.actor = Some(actor::ASKFIRST.to_owned());
                }
                EventType::AskClosed
            }
        };
        Self::on_ask(kind, ask, detail, at)
    }

    /// Something that befell the ballot of `ask`. `reason` says how it now stands, or who was told.
    pub(crate) fn of_ballot(
        kind: EventType,
        ask: &Ask,
        person: Option<&str>,
        reason: String,
        at: Timestamp,
    ) -> Self {
        let detail = Detail {
            person: person.map(str::to_owned),
            actor: Some(person.unwrap_or(actor::ASKFIRST).to_owned()),
            reason: Some(reason),
            ..Detail::of(&ask.call)
        };
        Self::on_ask(kind, ask, detail, at)
    }

    /// An event about a call that has no ask. The caller adds how it went.
    pub(crate) fn of_call(
        kind: EventType,
        agent: AgentId,
        analysed: &AnalysedCall,
        at: Timestamp,
    ) -> Self {
        let command = analysed
            .command()
            .filter(|(_, shell)| !shell.holds_secret());
        let detail = Detail {
            command: command.map(|(command, _)| shorten(command, 200)),
            ..Detail::of(&analysed.call)
        };
        Self::new(kind, Some(agent), detail, at)
    }

    /// Adds what was changed, as two objects with the same fields. Either may be null.
    pub(crate) fn changing(mut self, before: Value, after: Value) -> Self {
        let given = |value: Value| Some(value).filter(|it| !it.is_null());
        (self.detail.before, self.detail.after) = (given(before), given(after));
        self
    }

    pub(crate) fn about(self, person: PersonId) -> Self {
        Self {
            about: Some(person),
            ..self
        }
    }

    /// Says that `actor` did it, unless it names its own. With none it is whoever usually does.
    pub(crate) fn attribute(&mut self, actor: Option<&str>) {
        let detail = &mut self.detail;
        let usual = match self.kind {
            EventType::SettingChanged | EventType::AskAnswered | EventType::SignedIn => {
                detail.person.as_deref().unwrap_or(actor::ASKFIRST)
            }
            EventType::PermissionRequired
            | EventType::AskUserRequired
            | EventType::McpApprovalRequired
            | EventType::AskPickedUp
            | EventType::CallDecided => actor::AGENT,
            EventType::AskExpired
            | EventType::CallRated
            | EventType::AskReminded
            | EventType::AskEscalated => actor::ASKFIRST,
            EventType::AskVoted | EventType::AskVoteTakenBack => actor::UNKNOWN,
            EventType::AskClosed | EventType::SignInFailed => actor::UNKNOWN,
        };
        let actor = detail
            .actor
            .get_or_insert(actor.unwrap_or(usual).to_owned());
        // Whoever answered is not who closed it.
        if self.kind == EventType::AskClosed && actor != actor::UNKNOWN {
            detail.person = Some(actor.clone()).filter(|it| it.contains('@'));
        }
    }

    /// `summary` says what `person` did, such as "changed the rules".
    pub fn setting(
        agent: Option<AgentId>,
        person: &str,
        summary: impl Into<String>,
        at: Timestamp,
    ) -> Self {
        let detail = Detail {
            summary: summary.into(),
            person: Some(person.to_owned()),
            ..Detail::default()
        };
        Self::new(EventType::SettingChanged, agent, detail, at)
    }
}
