//! The agents that ask.

use super::agent_key::KeyInUse;
use crate::domain::base::id::{AgentId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;

word_enum! {
    /// How much an agent may do without a person.
    #[derive(Default)]
    pub enum Mode {
        /// Whatever no rule covers is asked.
        #[default]
        Manual = "manual",
        /// The rater approves safe shell commands; the rest are asked.
        Assisted = "assisted",
        /// The rater also rejects destructive commands, and the agent may try again.
        Auto = "auto",
        /// Tools and commands go unless the floor or a rule stops them.
        Bypass = "bypass",
    }
}

impl Mode {
    pub(crate) fn uses_rater(self) -> bool {
        matches!(self, Self::Assisted | Self::Auto)
    }
}

#[derive(Debug, Clone)]
pub struct Agent {
    pub id: AgentId,
    pub name: String,
    pub owner: PersonId,
    /// The key that its request came with. It is absent if the agent was looked up in another way.
    pub key: Option<KeyInUse>,
    /// Rises whenever one of its keys is ended.
    pub keys_version: i64,
    /// A deleted agent is kept only to name its history.
    pub deleted: bool,
    pub mode: Mode,
    /// Whether its cards may offer standing answers.
    pub remember: bool,
    /// Whether the standing answers are the main buttons of its cards.
    pub always_first: bool,
    /// Whether it is told when one of its asks is answered or ends.
    pub has_callback: bool,
    /// Changes whenever its rules, mode, halts or standing answers do.
    pub policy_version: i64,
    /// Changes that were decided on this row are applied only while the stored one has the same.
    pub revision: i64,
    pub open_asks: u32,
    /// None of its requests are taken.
    pub suspended: bool,
    /// Only an admin can resume it.
    pub suspended_by_admin: bool,
    /// Whether the whole server is paused.
    pub paused: bool,
    pub created_at: Timestamp,
}
