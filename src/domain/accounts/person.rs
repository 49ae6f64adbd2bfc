//! The people who answer.

use crate::domain::base::id::{AgentId, PersonId, TokenId};
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;

const PASSWORD_LENGTH: std::ops::RangeInclusive<usize> = 8..=1024;

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct Person {
    pub id: PersonId,
    pub email: String,
    pub admin: bool,
    /// They read every record, and can change and answer nothing. An admin never is one.
    #[serde(default)]
    pub auditor: bool,
    /// They cannot sign in, and their tokens and channels do nothing.
    #[serde(default)]
    pub suspended: bool,
}

word_enum! {
    #[derive(Default)]
    pub enum Role {
        Admin = "admin",
        #[default]
        Member = "member",
        Auditor = "auditor",
    }
}

impl Role {
    pub(crate) fn of(admin: bool, auditor: bool) -> Self {
        match (admin, auditor) {
            (_, true) => Self::Auditor,
            (true, false) => Self::Admin,
            (false, false) => Self::Member,
        }
    }

    pub(crate) fn with_article(self) -> &'static str {
        match self {
            Self::Admin => "an admin",
            Self::Member => "a member",
            Self::Auditor => "an auditor",
        }
    }
}

/// Whose asks and events a caller may see.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Viewer {
    /// Sees everything, as admins and auditors do.
    Admin,
    /// Sees the agents that they own or approve for.
    Member(PersonId),
    /// Sees itself.
    Agent(AgentId),
}

impl Person {
    /// Someone who is about to join.
    pub(crate) fn new(email: String, role: Role) -> Self {
        Self {
            id: PersonId::generate(),
            email,
            admin: role == Role::Admin,
            auditor: role == Role::Auditor,
            suspended: false,
        }
    }

    pub(crate) fn role(&self) -> Role {
        Role::of(self.admin, self.auditor)
    }

    pub(crate) fn viewer(&self) -> Viewer {
        if self.admin || self.auditor {
            Viewer::Admin
        } else {
            Viewer::Member(self.id)
        }
    }
}

/// What is kept of a personal token, besides its hash.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct PersonalToken {
    pub id: TokenId,
    pub name: String,
    pub created_at: Timestamp,
    #[serde(default)]
    pub scope: TokenScope,
    /// Null if it works until it is revoked.
    #[serde(default)]
    pub expires_at: Option<Timestamp>,
    /// The token that made it, and with which it ends.
    #[serde(default)]
    pub made_by: Option<TokenId>,
}

word_enum! {
    /// How much of what its person may do a token may do. Every scope reads.
    #[derive(Default)]
    pub enum TokenScope {
        #[default]
        All = "all",
        Read = "read",
        Answer = "answer",
        Rules = "rules",
    }
}

impl TokenScope {
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::All => "Everything",
            Self::Read => "Read only",
            Self::Answer => "Read and answer",
            Self::Rules => "Read and change rules",
        }
    }
}

impl PersonalToken {
    pub(crate) fn is_live(&self, now: Timestamp) -> bool {
        self.expires_at.is_none_or(|end| now < end)
    }
}

/// An email address in the one spelling that addresses are compared in. What comes along when it is
/// copied from a message, as in `Dan <dan@example.org>,`, is dropped.
pub fn email(field: &str, text: &str) -> Result<String, Invalid> {
    let text = input::name(field, text)?.to_lowercase();
    let text = text.trim_matches([',', ';', '.', ' ']);
    let bracketed = text
        .strip_suffix('>')
        .and_then(|it| it.split_once('<'))
        .filter(|(name, _)| !name.contains('@'));
    let email = bracketed.map_or(text, |(_, address)| address.trim());
    let email = email.strip_prefix("mailto:").unwrap_or(email);
    let is_plain = |part: &str| {
        !part.is_empty() && !part.contains(|c: char| c.is_whitespace() || "@<>(),;\"".contains(c))
    };
    match email.split_once('@') {
        Some((user, host)) if is_plain(user) && is_plain(host) => Ok(email.to_owned()),
        _ => Err(Invalid::new(field, "must be an email address")),
    }
}

pub(crate) fn check_password(password: &str) -> Result<(), Invalid> {
    if PASSWORD_LENGTH.contains(&password.chars().count()) {
        return Ok(());
    }
    let (least, most) = PASSWORD_LENGTH.into_inner();
    let problem = format!("must be from {least} to {most} characters long");
    Err(Invalid::new("password", problem))
}
