//! What a call carries about its connection.

use serde::{Deserialize, Serialize};

use super::auth::Auth;
use crate::domain::base::id::ConnectionId;
use crate::domain::connections::toolbox::VendorRequest;

/// What askfirst itself knows about the connection that a call uses. No agent can set it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ConnectionFacts {
    pub id: ConnectionId,
    pub vendor: String,
    pub name: String,
    pub hosts: Vec<String>,
    pub auth: Auth,

    /// What a yes makes askfirst send, for a tool of the toolbox.
    pub request: Option<VendorRequest>,
    /// askfirst asks for the credential, having seen the vendor refuse it.
    pub refusal_seen: bool,
}
