//! A machine that asks for a key, by the device flow of RFC 8628.

use std::time::Duration;

use crate::domain::base::id::{AgentId, PersonId};
use crate::domain::base::keys::{digest, random};
use crate::domain::base::time::{MINUTE, Timestamp};
use crate::domain::base::word::word_enum;

pub(crate) const LOGIN_LASTS: Duration = MINUTE.saturating_mul(15);

/// With no vowels they spell no word, and none looks like a digit.
const LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";

word_enum! {
    pub enum LoginState {
        Waiting = "waiting",
        Allowed = "allowed",
        Refused = "refused",
        /// The machine has been given its key.
        Used = "used",
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Login {
    pub device_code_hash: String,
    /// The machine's own word for itself.
    pub machine_name: String,
    /// The digest of a secret that only the machine has, so a namesake never gets its agent.
    pub machine_hash: String,
    pub address: String,
    /// It has a harness that cannot relay, so the person is offered the coding pack.
    pub offers_coding: bool,
    pub expires_at: Timestamp,
    pub state: LoginState,
    pub person: Option<PersonId>,
    pub agent: Option<AgentId>,
}

/// What the person types, such as `WDJB-MJHT`.
pub(crate) fn new_user_code() -> String {
    let mut number = u64::from_le_bytes(random());
    let mut code = String::new();
    for _ in 0..8 {
        code.push(LETTERS[(number % 20) as usize].into());
        number /= 20;
    }
    code.insert(4, '-');
    code
}

/// The same however the code's case, dashes and spaces were typed.
pub(crate) fn user_code_hash(typed: &str) -> String {
    let letters: String = typed.chars().filter(|c| c.is_alphanumeric()).collect();
    digest(&letters.to_uppercase())
}
