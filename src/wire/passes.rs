//! Passes for an application's own users, and the keys that receipts are checked with.

use serde::{Deserialize, Serialize};

use crate::domain::base::id::AskId;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::Timestamp;

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewPass {
    /// The `user` of the calls that it may answer. Take it from the application's own sign-in.
    pub user: String,
    /// It reaches only this ask.
    pub ask_id: Option<AskId>,
    /// How long it works: an hour if absent, and at most that unless it has an `ask_id`.
    #[schema(minimum = 1, maximum = 604800)]
    pub seconds: Option<f64>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub(crate) struct IssuedPass {
    /// A bearer for listing, reading and answering the user's asks, and for their events.
    pub token: Secret,
    /// The user's card or list, for a frame or a mail. Whoever has it can answer, so keep it from the agent.
    pub url: Secret,
    pub expires_at: Timestamp,
}

/// A JSON Web Key Set.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub(crate) struct ReceiptKeys {
    /// The key that signs now comes first.
    #[schema(value_type = Vec<Object>)]
    pub keys: Vec<serde_json::Value>,
}
