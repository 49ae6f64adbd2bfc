//! Who an OpenID Connect provider says that someone is, and whether askfirst believes it.

use std::time::Duration;

use serde_json::{Map, Value};

use super::person;
use crate::domain::base::input::trim;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::HOUR;

/// Anyone can open a private Google account under a company's address. Only `hd` tells them apart.
const GOOGLE: &str = "https://accounts.google.com";

pub(crate) const TOO_MANY_GROUPS: &str = "You have no groups from the provider, which left them out because you are in too many. \
     An admin can have it send app roles, with --oidc-groups-claim roles.";

/// How people sign in through an OpenID Connect provider.
#[derive(Debug, Clone)]
pub struct OidcConfig {
    /// Exactly as the provider writes it.
    pub issuer: String,
    pub client_id: String,
    pub secret: Option<Secret>,
    /// What the pages call the provider.
    pub name: Option<String>,
    /// People with an address in one of these, in lower case, need no invitation.
    pub domains: Vec<String>,
    /// Asked for besides `openid` and `email`.
    pub scopes: Vec<String>,
    pub groups_claim: String,
    /// How long a sign-in lasts, and the groups that came with it.
    pub session: Duration,
    /// An address counts as verified if the provider does not say.
    pub trust_email: bool,
    /// People may also sign in with a password.
    pub passwords: bool,
}

/// What a provider has said of someone, once its signature has been checked.
pub(crate) struct Claims {
    pub subject: String,
    pub email: Option<String>,
    pub email_verified: Option<bool>,
    /// The claims that OpenID Connect does not define.
    pub others: Map<String, Value>,
}

/// Someone whose address the provider vouches for.
pub(crate) struct Identity {
    pub subject: String,
    pub email: String,
    pub is_in_allowed_domain: bool,
    /// In lower case.
    pub groups: Vec<String>,
    /// The provider left their groups out for being too many, as Entra does.
    pub lacks_groups: bool,
}

impl Claims {
    /// The claim `name`, which may also be a path such as `realm_access.roles`.
    pub fn other(&self, name: &str) -> Option<&Value> {
        self.others.get(name).or_else(|| {
            let mut steps = name.split('.');
            let first = self.others.get(steps.next()?)?;
            steps.try_fold(first, |value, step| value.get(step))
        })
    }
}

impl OidcConfig {
    /// Every other setting at its default.
    pub fn new(issuer: &str, client_id: &str) -> Self {
        Self {
            issuer: trim(issuer).to_owned(),
            client_id: trim(client_id).to_owned(),
            secret: None,
            name: None,
            domains: Vec::new(),
            scopes: Vec::new(),
            groups_claim: "groups".to_owned(),
            session: 12 * HOUR,
            trust_email: false,
            passwords: true,
        }
    }

    /// The `prompt` that lets a person use another account. Every provider must know `login`, but
    /// only some know `select_account`, and others refuse it.
    pub(crate) fn prompt_to_choose(&self) -> &'static str {
        let known = [GOOGLE, "https://login.microsoftonline."];
        match known.iter().any(|it| self.issuer.starts_with(it)) {
            true => "select_account",
            false => "login",
        }
    }

    fn allows_domain(&self, domain: &str) -> bool {
        self.domains
            .iter()
            .any(|it| it.eq_ignore_ascii_case(domain))
    }

    fn allows_address(&self, email: &str) -> bool {
        email
            .split_once('@')
            .is_some_and(|(_, domain)| self.allows_domain(domain))
    }

    /// Whether the claims say something of the address that [`identify`](Self::identify) can go by.
    pub(crate) fn settles_email(&self, claims: &Claims) -> bool {
        claims.email.is_some() && (self.trust_email || claims.email_verified.is_some())
    }

    /// Who `claims` are about, or why they sign nobody in.
    pub(crate) fn identify(&self, claims: Claims) -> Result<Identity, String> {
        let email = claims
            .email
            .as_deref()
            .ok_or("The provider sent no email address.")?;
        // Tidying an address as for a typed one could turn it into someone else's.
        let email = person::email("email", email)
            .ok()
            .filter(|it| it.eq_ignore_ascii_case(trim(email)))
            .ok_or("The provider sent an email address that askfirst cannot use.")?;
        match claims.email_verified {
            Some(true) => {}
            None if self.trust_email => {}
            Some(false) => {
                return Err(format!(
                    "The provider has not verified the address {email}. Verify it there. Authentik says this \
                     of every address until its email scope mapping is changed to return email_verified: True."
                ));
            }
            None => {
                return Err(format!(
                    "The provider does not say whether it has verified the address {email}. If only your \
                     organisation's admins can set addresses there, start askfirst with --oidc-trust-email."
                ));
            }
        }
        if claims.subject.is_empty() || claims.subject.len() > 255 || claims.subject.contains('\0')
        {
            return Err("The provider sent a subject that askfirst cannot use.".to_owned());
        }
        let manager = claims.other("hd").and_then(Value::as_str);
        let is_managed = self.issuer != GOOGLE || manager.is_some_and(|it| self.allows_domain(it));
        let groups: Vec<&str> = match claims.other(&self.groups_claim) {
            Some(Value::Array(groups)) => groups.iter().filter_map(Value::as_str).collect(),
            // Zitadel's roles are the keys of an object.
            Some(Value::Object(roles)) => {
                let held = roles
                    .iter()
                    .filter(|(_, it)| !matches!(it, Value::Null | Value::Bool(false)));
                held.map(|(name, _)| name.as_str()).collect()
            }
            other => other.and_then(Value::as_str).into_iter().collect(),
        };
        // Keycloak writes a group as its path.
        let name = |group: &str| trim(group).trim_start_matches('/').to_lowercase();
        // In lower case, the Kelvin sign would pass for the k in another group's name.
        let groups = Vec::from_iter(
            groups
                .into_iter()
                .filter(|it| !it.contains('\u{212a}'))
                .map(name),
        );
        let elsewhere = claims
            .other("_claim_names")
            .and_then(|it| it.get(&self.groups_claim));
        let has_more = self.groups_claim == "groups" && claims.other("hasgroups").is_some();
        Ok(Identity {
            is_in_allowed_domain: is_managed && self.allows_address(&email),
            lacks_groups: groups.is_empty() && (elsewhere.is_some() || has_more),
            groups,
            subject: claims.subject,
            email,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn at_google_a_domain_counts_only_for_an_account_that_the_company_manages() {
        let config = OidcConfig {
            domains: vec!["example.org".to_owned()],
            ..OidcConfig::new(GOOGLE, "askfirst")
        };
        for (others, is_allowed) in [
            (json!({ "hd": "example.org" }), true),
            (json!({ "hd": "other.example" }), false),
            (json!({}), false),
        ] {
            let claims = Claims {
                subject: "1".to_owned(),
                email: Some("kim@example.org".to_owned()),
                email_verified: Some(true),
                others: others.as_object().unwrap().clone(),
            };
            assert_eq!(
                config.identify(claims).unwrap().is_in_allowed_domain,
                is_allowed
            );
        }
    }
}
