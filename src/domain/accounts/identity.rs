//! Who an OpenID Connect provider says that someone is, and whether askfirst believes it.

use std::time::Duration;

use serde_json::{Map, Value};

use super::person;
use crate::domain::base::input::trim;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::HOUR;

/// Anyone can open a private Google account under a company's address. Only `hd` tells them apart.
const GOOGLE: &str = "https://accounts.google.com";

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
                    "The provider has not verified the address {email}."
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
        let groups = match claims.other(&self.groups_claim) {
            Some(Value::Array(groups)) => groups.as_slice(),
            other => other.map(std::slice::from_ref).unwrap_or_default(),
        };
        // Keycloak writes a group as its path.
        let name = |group: &str| trim(group).trim_start_matches('/').to_ascii_lowercase();
        Ok(Identity {
            is_in_allowed_domain: is_managed && self.allows_address(&email),
            groups: groups.iter().filter_map(Value::as_str).map(name).collect(),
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
