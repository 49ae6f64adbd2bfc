//! Who or what decided a call.

use super::packs::Pack;
use super::rules::Entry;
use crate::domain::base::word::word_enum;
use serde::{Deserialize, Serialize};

word_enum! {
    /// The step of the gate that decided.
    pub enum Stage {
        Floor = "floor",
        Rule = "rule",
        Standing = "standing",
        ReadOnly = "read_only",
        Bypass = "bypass",
        Rater = "rater",
        Person = "person",
        Unattended = "unattended",
        /// The harness's own prompt, at the desk. askfirst has only the harness's word for it.
        Harness = "harness",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct DecidedBy {
    pub stage: Stage,
    /// The rule or standing answer that matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<Entry>,
    /// The email address of who answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
    /// The pack that the entry belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack: Option<Pack>,
    /// Another name for `entry`, in a reply to an agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Entry>,
    /// Everyone whose yes it took, if that was more than one. `person` is the last of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub voters: Vec<String>,
}

impl DecidedBy {
    /// Who answered, such as "kim@example.org and dan@example.org".
    pub(crate) fn people(&self) -> Option<String> {
        match self.voters.split_last() {
            Some((last, others)) => Some(format!("{} and {last}", others.join(", "))),
            None => self.person.clone(),
        }
    }
}

impl From<Stage> for DecidedBy {
    fn from(stage: Stage) -> Self {
        Self {
            stage,
            entry: None,
            person: None,
            pack: None,
            rule: None,
            voters: Vec::new(),
        }
    }
}
