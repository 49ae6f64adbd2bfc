//! People and personal tokens.

use serde::{Deserialize, Serialize};

use crate::domain::accounts::account_link::AccountLink;
use crate::domain::accounts::person::{Person, PersonalToken, Role, TokenScope};
use crate::domain::base::id::AgentId;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct PersonView {
    #[serde(flatten)]
    pub person: Person,
    pub role: Role,
    pub groups: Vec<String>,
    /// Whether they can sign in through the OpenID Connect provider.
    pub oidc_linked: bool,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Directory {
    pub people: Vec<PersonView>,
    /// Those that can still be accepted. They are on the first page.
    pub invitations: Vec<InvitationView>,
    /// The `cursor` of the next page; null on the last.
    pub next: Option<String>,
}

/// What is absent stays as it is.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PersonChanges {
    pub role: Option<Role>,
    pub suspended: Option<bool>,
    pub oidc: Option<LinkChange>,
}

word_enum! {
    /// What an admin can do about an account's link to the OpenID Connect provider.
    pub enum LinkChange {
        /// For seven days, let a sign-in at the provider with the person's address link to them.
        AllowLink = "allow_link",
        Unlink = "unlink",
    }
}

/// What becomes of the things of a person who is removed.
#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Removal {
    /// The email address of who takes over their agents and connections. Needed if they own an agent.
    pub heir: Option<String>,
    /// Delete their connections and tools, even though there is an heir.
    pub delete_connections: bool,
    /// Withdraw the standing yeses that they gave.
    pub withdraw_yeses: bool,
    /// Let the keys that they made, and the callbacks that they set, go on working.
    pub keep_keys: bool,
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvitation {
    pub email: String,
    #[serde(default)]
    pub role: Role,
    /// The agents that they will approve for.
    #[serde(default)]
    pub agents: Vec<AgentId>,
    /// The names of the groups that they will be in.
    #[serde(default)]
    pub groups: Vec<String>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct InvitationView {
    pub email: String,
    pub role: Role,
    pub agents: Vec<AgentId>,
    pub groups: Vec<String>,
    pub expires_at: Timestamp,
    /// The link. It is shown once, when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<Secret>,
}

impl From<AccountLink> for InvitationView {
    fn from(link: AccountLink) -> Self {
        Self {
            role: link.role(),
            email: link.email,
            agents: link.agents,
            groups: link.groups,
            expires_at: link.expires_at,
            url: None,
        }
    }
}

/// What admins decide for the whole server.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ServerSettings {
    pub forbid_bypass: bool,
    pub paused: bool,
    /// The email address of the admin who paused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused_at: Option<Timestamp>,
}

/// What is absent stays as it is.
#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SettingsChanges {
    /// Turning this on puts every agent that is in `bypass` into `manual`, and stops the allow rules
    /// that do not begin with the name of a program, tool or server.
    pub forbid_bypass: Option<bool>,
    /// While true, every agent's calls and pickups get 503 `paused`.
    pub paused: Option<bool>,
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// What it is for.
    pub name: String,
    /// `all`, if absent.
    pub scope: Option<TokenScope>,
    /// When it stops working. It is brought forward to when the token that makes it does.
    pub expires_at: Option<Timestamp>,
    /// When it expires, counted from now.
    pub seconds: Option<f64>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct IssuedToken {
    #[serde(flatten)]
    pub about: PersonalToken,
    pub token: Secret,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct TokenList {
    pub tokens: Vec<PersonalToken>,
}
