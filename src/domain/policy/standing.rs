//! Answers that a person gave once and that go on holding.

use super::rules::{Effect, Entry, EntryType, summary};
use crate::domain::base::id::{AgentId, ApprovalId};
use crate::domain::base::time::Timestamp;
use crate::domain::call::Call;

#[derive(Debug, Clone)]
pub struct StandingAnswer {
    pub id: ApprovalId,
    pub agent: AgentId,
    /// Allow or deny.
    pub effect: Effect,
    pub entry: Entry,
    /// The one session that it holds in; all, if absent.
    pub session: Option<String>,
    /// The tool stays listed as allowed, and each call asks.
    pub ask_every_time: bool,
    /// For an MCP server: its tools' read-only marks are believed.
    pub trust_read_only: bool,
    /// What a no tells the agent.
    pub note: Option<String>,
    /// The vendor whose revoking removes it.
    pub vendor: Option<String>,
    /// The email address of who gave it.
    pub decided_by: String,
    pub decided_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl StandingAnswer {
    pub(crate) fn is_live(&self, now: Timestamp) -> bool {
        self.expires_at.is_none_or(|end| now < end)
    }

    /// Whether it holds now, for the user and the session of `call`.
    pub(crate) fn holds_for(&self, call: &Call, now: Timestamp) -> bool {
        self.is_live(now)
            && (self.session.is_none() || self.session == call.session)
            && self.entry.has_user_of(call)
    }

    /// A yes was given for what the card showed. So unlike a rule, it does not stretch to a
    /// version, or to files, that its entry says nothing about.
    pub(crate) fn was_given_for(&self, call: &Call) -> bool {
        let touches_files = call.tool().is_some_and(|tool| !tool.files.is_empty());
        self.entry.version == call.version() && (self.entry.within.is_some() || !touches_files)
    }

    /// Whether this later answer takes the place of `earlier`. Yeses for different versions or
    /// hosts of one tool stand side by side; a server has one configuration, and a budget one limit.
    pub(crate) fn replaces(&self, earlier: &Self) -> bool {
        let side_by_side = (self.effect, earlier.effect) == (Effect::Allow, Effect::Allow)
            && self.entry != earlier.entry
            && !self.entry.resets_budget_of(&earlier.entry)
            && self.entry.kind != EntryType::McpServer;
        self.session == earlier.session && self.entry.shares_name(&earlier.entry) && !side_by_side
    }

    /// Whether it leaves out every call that names a user.
    pub(crate) fn is_for_no_user(&self) -> bool {
        self.entry.user.is_none()
            && !matches!(self.entry.kind, EntryType::McpServer | EntryType::Acquire)
    }

    pub fn summary(&self) -> String {
        summary(self.effect, &self.entry)
    }
}
