//! What a harness's hook and the server tell each other, besides calls.

use serde::{Deserialize, Serialize};

use super::AskRequest;
use crate::domain::asks::answer::Choice;
use crate::domain::base::id::{AgentId, DecisionId};
use crate::domain::base::keys::digest;
use crate::domain::policy::rules::Entry;

/// What a hook needs to tell that a read may be stopped. Each entry is cut down to its pattern, its
/// directory and its tests of a path, so it may match more than the rule does.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct AgentRules {
    pub agent_id: AgentId,
    pub agent_name: String,
    /// The deny entries of its rules, the rules for all agents and its packs, and its standing noes.
    pub deny: Vec<Entry>,
    /// The escalate entries likewise, and the approvals that ask every time.
    pub escalate: Vec<Entry>,
    /// The names of the packs that apply.
    pub packs: Vec<String>,
}

impl AgentRules {
    /// The tag of the reply whose body is `json`. A client works it out from its copy, so a copy
    /// that has been changed is never confirmed.
    pub(crate) fn etag(json: &str) -> String {
        format!("\"{}\"", &digest(json)[..32])
    }
}

/// The answer that a harness's own prompt got.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DeskAnswer {
    /// The call, as it was sent for that prompt.
    pub call: AskRequest,
    pub decision: Choice,
}

/// It is a record, and never a go.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct DeskAnswerRecord {
    pub decision_id: DecisionId,
}
