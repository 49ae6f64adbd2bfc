//! What calls say about connections to vendors.

use serde::{Deserialize, Serialize};

use super::json::Json;

/// A connection as an agent proposes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub vendor: String,
    pub name: String,
    pub hosts: Vec<String>,
    pub base_url: String,
    pub auth: Json,
}

/// What askfirst itself knows about the connection that a call uses. No agent can set it.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ConnectionFacts {
    pub vendor: String,
    pub name: String,
    pub hosts: Vec<String>,
    /// The credential comes from signing in at the vendor, not from a form.
    pub oauth: bool,
}
