//! A person's passkeys.

use crate::domain::base::id::{PasskeyId, PersonId};
use crate::domain::base::time::Timestamp;

#[derive(Debug, Clone)]
pub(crate) struct Passkey {
    pub id: PasskeyId,
    pub person: PersonId,
    /// The host of the public URL when it was added. A browser uses it for no other.
    pub host: String,
    /// The device that it was added on.
    pub name: String,
    pub credential: webauthn_rs::prelude::Passkey,
    pub added_at: Timestamp,
    pub used_at: Option<Timestamp>,
    /// Whoever knew an earlier password may have added it, so a new password turns this off.
    pub signs_in: bool,
}
