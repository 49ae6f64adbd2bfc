//! One-time links by which a person joins, chooses a password or gets back in.

use std::time::Duration;

use super::person::{Person, Role};
use crate::domain::base::id::{AgentId, PersonId};
use crate::domain::base::time::{DAY, MINUTE, Timestamp};
use crate::domain::base::word::word_enum;

word_enum! {
    /// Its word is also the link's path.
    pub enum Purpose {
        /// Makes the first admin.
        SetUp = "setup",
        Invitation = "invitation",
        Reset = "reset",
        /// Signs a person in. Only the command line makes one.
        Recovery = "recover",
    }
}

#[derive(Debug, Clone)]
pub struct AccountLink {
    pub purpose: Purpose,
    /// Empty for set-up, where the person chooses it.
    pub email: String,
    pub admin: bool,
    /// Whose password a reset changes, or whom a recovery signs in.
    pub person: Option<PersonId>,
    pub expires_at: Timestamp,
    pub auditor: bool,
    /// The agents that an invited person will approve for, and the groups that they will be in.
    pub agents: Vec<AgentId>,
    pub groups: Vec<String>,
}

impl AccountLink {
    pub(crate) fn new(purpose: Purpose, email: String, role: Role, now: Timestamp) -> Self {
        Self {
            purpose,
            email,
            admin: role == Role::Admin,
            auditor: role == Role::Auditor,
            agents: Vec::new(),
            groups: Vec::new(),
            person: None,
            expires_at: now + purpose.lasts(),
        }
    }

    /// A reset or a recovery.
    pub(crate) fn for_person(purpose: Purpose, person: &Person, now: Timestamp) -> Self {
        Self {
            person: Some(person.id),
            ..Self::new(purpose, person.email.clone(), person.role(), now)
        }
    }

    pub(crate) fn role(&self) -> Role {
        Role::of(self.admin, self.auditor)
    }
}

impl Purpose {
    pub(crate) fn lasts(self) -> Duration {
        match self {
            Self::SetUp | Self::Invitation => 7 * DAY,
            Self::Reset => DAY,
            Self::Recovery => 15 * MINUTE,
        }
    }
}
