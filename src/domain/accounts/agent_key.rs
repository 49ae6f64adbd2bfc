//! An agent's keys.

use crate::domain::base::id::{AgentId, KeyId};
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;

word_enum! {
    /// What a key is for.
    #[derive(Default)]
    pub enum KeyRole {
        /// It sends the agent's calls and picks their answers up.
        #[default]
        Ask = "ask",
        /// It makes passes for the application's own users, and cannot ask.
        Vouch = "vouch",
    }
}

/// What is kept of a key, besides its digest.
#[derive(Debug, Clone, serde::Serialize, utoipa::ToSchema)]
pub struct AgentKey {
    pub id: KeyId,
    pub agent_id: AgentId,
    pub name: String,
    pub role: KeyRole,
    /// The email address of who made it. Null if they have been removed.
    pub made_by: Option<String>,
    pub created_at: Timestamp,
    /// Null if it works until it is ended.
    pub expires_at: Option<Timestamp>,
    /// Right to within a minute. Null if no use has been seen.
    pub last_used_at: Option<Timestamp>,
}

/// The key that a request came with.
#[derive(Debug, Clone, Copy)]
pub struct KeyInUse {
    pub id: KeyId,
    pub expires_at: Option<Timestamp>,
}

impl AgentKey {
    pub(crate) fn is_live(&self, now: Timestamp) -> bool {
        self.expires_at.is_none_or(|end| now < end)
    }
}

impl KeyInUse {
    pub(crate) fn has_expired(self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|end| now >= end)
    }
}
