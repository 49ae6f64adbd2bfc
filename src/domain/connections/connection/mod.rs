//! Connections: one owner's access to one vendor.

mod auth;
mod blank;
mod credential;
mod facts;
pub(crate) mod headers;
mod names;
pub(crate) mod spec;
pub mod vault;

pub use self::auth::{Auth, ClientAuth, Scheme, TokenEndpoint};
pub use self::blank::{BLANK, Blanker};
pub use self::credential::{Credential, Tokens};
pub use self::facts::ConnectionFacts;
pub use self::names::vendor_name;
pub(crate) use self::names::{is_name_char, vendor_name_from};
pub use self::spec::{Proposal, Spec};
use crate::domain::base::id::{AskId, ConnectionId, PersonId};
use crate::domain::base::time::Timestamp;

#[derive(Debug, Clone)]
pub struct Connection {
    /// Connecting a vendor again after a revoke gives a new one.
    pub id: ConnectionId,
    pub owner: PersonId,
    pub owner_email: String,
    pub spec: Spec,
    pub credential: vault::Sealed,
    /// Rises whenever the credential or its tokens change.
    pub generation: i64,
    /// The lease of whoever is getting new tokens.
    pub renewing_until: Option<Timestamp>,
    /// The ask whose answer made the connection.
    pub made_by: Option<AskId>,
    /// The email address of who last entered the credential.
    pub entered_by: String,
    pub entered_at: Timestamp,
    /// When the vendor refused the credential, unless it has been renewed or has worked since.
    pub refused_at: Option<Timestamp>,
    pub created_at: Timestamp,
    /// When the vendor first accepted the credential that was last entered.
    pub worked_at: Option<Timestamp>,
    /// When the latest request failed, and a clause on why, while none has worked.
    pub failure: Option<(Timestamp, String)>,
}

impl Connection {
    pub fn binding(&self) -> vault::Binding {
        vault::Binding::connection(self.id, self.owner, &self.spec)
    }

    pub(crate) fn facts(&self) -> ConnectionFacts {
        ConnectionFacts {
            id: self.id,
            vendor: self.spec.vendor.clone(),
            name: self.spec.name.clone(),
            hosts: self.spec.hosts.clone(),
            auth: self.spec.auth.clone(),
            request: None,
            refusal_seen: false,
        }
    }
}
