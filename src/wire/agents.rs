//! Agents, their approvals and their halts.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::domain::accounts::agent::{Agent, Mode};
use crate::domain::accounts::agent_key::{AgentKey, KeyRole};
use crate::domain::base::id::{AgentId, ApprovalId};
use crate::domain::base::keys::{Secret, digest};
use crate::domain::base::time::Timestamp;
use crate::domain::policy::Halt;
use crate::domain::policy::rules::{Effect, Entry};
use crate::domain::policy::standing::StandingAnswer;

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAgent {
    pub name: String,
    pub mode: Option<Mode>,
    /// The email addresses of the people, besides its owner and admins, who may answer it.
    pub approvers: Option<Vec<String>>,
    /// If false, its cards offer only once-only answers.
    pub remember: Option<bool>,
    /// If true, Always approve and Always decline are the main buttons of its cards.
    pub always_first: Option<bool>,
    /// The sites that may frame its users' cards, such as `https://app.example.org`. Only an admin may give this.
    pub embed_origins: Option<Vec<String>>,
}

/// What is absent stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentChanges {
    pub name: Option<String>,
    /// The email address of its new owner. Only an admin may give this.
    pub owner: Option<String>,
    /// While true, each of its requests gets 403. Its asks and rules stay.
    pub suspended: Option<bool>,
    pub mode: Option<Mode>,
    pub approvers: Option<Vec<String>>,
    pub remember: Option<bool>,
    pub always_first: Option<bool>,
    /// Only an admin may change this.
    pub embed_origins: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct AgentView {
    pub id: AgentId,
    pub name: String,
    pub mode: Mode,
    pub remember: bool,
    pub always_first: bool,
    /// An email address.
    pub owner: String,
    pub approvers: Vec<String>,
    /// The sites that may frame its users' cards.
    pub embed_origins: Vec<String>,
    pub open_asks: u32,
    pub suspended: bool,
    /// If true, only an admin can resume it.
    pub suspended_by_admin: bool,
    /// Present if it has been refused in the last five minutes for going beyond its share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_back: Option<HeldBack>,
    /// When it last used one of its present keys, to within a minute.
    pub last_seen_at: Option<Timestamp>,
    pub created_at: Timestamp,
    /// Shown once, when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Secret>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct HeldBack {
    pub at: Timestamp,
    /// What the agent was told, which names the setting.
    pub reason: String,
}

impl AgentView {
    pub(crate) fn new(agent: Agent, owner: String, approvers: Vec<String>) -> Self {
        Self {
            id: agent.id,
            name: agent.name,
            mode: agent.mode,
            remember: agent.remember,
            always_first: agent.always_first,
            owner,
            approvers,
            embed_origins: Vec::new(),
            open_asks: agent.open_asks,
            suspended: agent.suspended,
            suspended_by_admin: agent.suspended_by_admin,
            held_back: None,
            last_seen_at: None,
            created_at: agent.created_at,
            key: None,
        }
    }

    /// What a person can change.
    pub(crate) fn settings(&self) -> Value {
        json!({ "name": self.name, "mode": self.mode, "approvers": self.approvers, "remember": self.remember, "always_first": self.always_first })
    }

    /// Changes whenever those do.
    pub(crate) fn version(&self) -> String {
        digest(&self.settings().to_string())[..32].to_owned()
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct AgentList {
    pub agents: Vec<AgentView>,
    /// The `cursor` of the next page; null on the last.
    pub next: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// Where it is used, such as `production`.
    pub name: String,
    /// How long it works for. If absent, it works until it is ended.
    pub seconds: Option<f64>,
    /// `ask`, if absent. Only an admin makes a key that vouches.
    pub role: Option<KeyRole>,
}

impl NewKey {
    pub(crate) fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct IssuedKey {
    #[serde(flatten)]
    pub about: AgentKey,
    /// Shown only now.
    pub key: Secret,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct KeyList {
    pub keys: Vec<AgentKey>,
}

/// A standing answer.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ApprovalView {
    pub id: ApprovalId,
    pub effect: Effect,
    pub entry: Entry,
    pub summary: String,
    pub ask_every_time: bool,
    /// For an MCP server: the tools that it marks read-only pass.
    pub trust_read_only: bool,
    /// The one user that it holds for. If null, it holds only for calls that name no user.
    pub user: Option<String>,
    /// The one session that it holds in.
    pub session: Option<String>,
    pub note: Option<String>,
    /// An email address.
    pub decided_by: String,
    pub decided_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl From<StandingAnswer> for ApprovalView {
    fn from(standing: StandingAnswer) -> Self {
        Self {
            summary: standing.summary(),
            user: standing.entry.only_user(),
            id: standing.id,
            effect: standing.effect,
            entry: standing.entry,
            ask_every_time: standing.ask_every_time,
            trust_read_only: standing.trust_read_only,
            session: standing.session,
            note: standing.note,
            decided_by: standing.decided_by,
            decided_at: standing.decided_at,
            expires_at: standing.expires_at,
        }
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ApprovalList {
    pub approvals: Vec<ApprovalView>,
    /// The yeses that let it try requests, publish tools and read through a connection. Each can be withdrawn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub acquired: Vec<ApprovalView>,
}

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalChanges {
    pub ask_every_time: bool,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct HaltList {
    pub halts: Vec<Halt>,
}
