//! What `askfirst login` and `askfirst status` exchange with the server. A login follows RFC 8628.

use serde::{Deserialize, Serialize};

use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::keys::Secret;
use crate::domain::base::time::Timestamp;

pub(crate) const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct DeviceCodes {
    pub device_code: Secret,
    pub user_code: String,
    pub verification_uri: String,
    pub expires_in: u64,
    pub interval: u64,
}

/// The reply to a poll.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Polled {
    Key {
        access_token: Secret,
        token_type: String,
    },
    NoKey {
        error: PollError,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PollError {
    AuthorizationPending,
    AccessDenied,
    ExpiredToken,
    InvalidGrant,
    UnsupportedGrantType,
}

/// Whose agent a key is for, and what it is waiting for.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct AgentStatus {
    pub agent_id: AgentId,
    pub agent_name: String,
    /// The email address of its owner.
    pub owner: String,
    /// Where people reach the server.
    pub public_url: String,
    pub paused: bool,
    pub open_asks: u32,
    /// The newest 20 of them.
    pub waiting: Vec<WaitingAsk>,
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct WaitingAsk {
    pub id: AskId,
    pub url: String,
    /// Finishes "*agent* asks to …".
    pub summary: String,
    pub session_title: Option<String>,
    pub created_at: Timestamp,
}
