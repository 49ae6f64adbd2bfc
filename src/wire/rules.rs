//! What saving rules replies, and the versions that are kept.

use serde::Serialize;

use crate::domain::base::id::{AgentId, ApprovalId};
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::Pack;
pub use crate::domain::policy::replay::{Replay as RulesReplay, ReplayExample, Route};
use crate::domain::policy::rules::{Entry, RuleLists};
pub use crate::domain::policy::suggestions::Suggestion;

/// Something about saved rules that may not be what was meant.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Warning {
    /// The entry that it is about, such as `allow[0]`.
    pub position: String,
    pub message: String,
    /// The standing answer that it suggests withdrawing, and whose that is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<ApprovalId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<AgentId>,
}

impl Warning {
    pub(crate) fn new(position: String, message: String) -> Self {
        Self {
            position,
            message,
            approval_id: None,
            agent_id: None,
        }
    }
}

/// A built-in list of entries.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct PackView {
    pub name: Pack,
    pub description: String,
    /// Those that allow hold only inside a call's project.
    pub rules: RuleLists,
}

impl From<Pack> for PackView {
    fn from(pack: Pack) -> Self {
        Self {
            name: pack,
            description: pack.description().to_owned(),
            rules: pack.rules().lists(),
        }
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct PackList {
    pub packs: Vec<PackView>,
}

/// The rules as they were stored. This may be sent back as it is.
#[derive(Debug, Clone, Serialize)]
pub struct SavedRules {
    #[serde(flatten)]
    pub lists: RuleLists,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

impl utoipa::PartialSchema for SavedRules {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        use utoipa::openapi::{RefOr, Schema};
        let mut schema = RuleLists::schema();
        if let RefOr::T(Schema::Object(object)) = &mut schema {
            let warnings = utoipa::openapi::ArrayBuilder::new()
                .items(Warning::schema())
                .description(Some("Absent if there are none."));
            object
                .properties
                .insert("warnings".to_owned(), warnings.into());
        }
        schema
    }
}

impl utoipa::ToSchema for SavedRules {}

/// One version of the rules, with what it changed.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct RulesVersion {
    /// Counts from 1.
    pub number: u32,
    /// Both are null for rules that were saved before versions were kept.
    pub at: Option<Timestamp>,
    pub actor: Option<String>,
    pub rules: RuleLists,
    /// What it has that the version before did not, and the other way round.
    pub added: RuleLists,
    pub removed: RuleLists,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct RulesVersionList {
    /// Newest first.
    pub versions: Vec<RulesVersion>,
    /// The `cursor` of the next page; null on the last.
    pub next: Option<u32>,
}

/// Which version of the rules to bring back.
#[derive(Debug, Clone, Serialize, serde::Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RulesRestore {
    /// Its `number` in the list of versions.
    pub version: u32,
}

/// Rules to try on the record. A list that is absent stays as it is.
#[derive(Debug, Clone, Default, Serialize, serde::Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftRules {
    pub allow: Option<Vec<Entry>>,
    pub deny: Option<Vec<Entry>>,
    pub escalate: Option<Vec<Entry>>,
    pub packs: Option<Vec<Pack>>,
    /// Only the calls from this date or time on.
    pub since: Option<String>,
    /// Ignored, so that the reply to a save can be sent as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warnings: Option<Json>,
}

#[derive(Debug, Clone, Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct SuggestionList {
    /// The most useful first.
    pub suggestions: Vec<Suggestion>,
}
