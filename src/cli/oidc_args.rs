//! The flags of `askfirst serve` that set up single sign-on.

use clap::builder::BoolishValueParser;

use crate::domain::accounts::identity::OidcConfig;
use crate::domain::base::hosts;
use crate::domain::base::input::trim;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::HOUR;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Single sign-on")]
pub struct OidcArgs {
    /// The OpenID Connect provider that people sign in through, over HTTPS unless it is on this machine;
    /// the client's secret goes in ASKFIRST_OIDC_SECRET
    #[arg(
        long,
        env = "ASKFIRST_OIDC_ISSUER",
        requires = "oidc_client_id",
        value_name = "URL"
    )]
    oidc_issuer: Option<String>,
    /// askfirst's client id at the provider
    #[arg(
        long,
        env = "ASKFIRST_OIDC_CLIENT_ID",
        requires = "oidc_issuer",
        value_name = "ID"
    )]
    oidc_client_id: Option<String>,
    /// What the sign-in button calls the provider [default: its host]
    #[arg(long, env = "ASKFIRST_OIDC_NAME", value_name = "NAME")]
    oidc_name: Option<String>,
    /// Let people with an address in exactly this domain join without an invitation; repeat it for more
    #[arg(long, env = "ASKFIRST_OIDC_ALLOW_DOMAIN", value_delimiter = ',', value_parser = domain, value_name = "DOMAIN")]
    oidc_allow_domain: Vec<String>,
    /// Ask for this scope besides openid and email; repeat it for more
    #[arg(
        long,
        env = "ASKFIRST_OIDC_SCOPE",
        value_delimiter = ',',
        value_name = "SCOPE"
    )]
    oidc_scope: Vec<String>,
    /// The claim that lists a person's groups. It may be a path, such as `realm_access.roles`
    #[arg(
        long,
        env = "ASKFIRST_OIDC_GROUPS_CLAIM",
        default_value = "groups",
        value_name = "CLAIM"
    )]
    oidc_groups_claim: String,
    /// How long a sign-in through the provider lasts, and the groups that came with it, up to 720
    #[arg(long, env = "ASKFIRST_OIDC_SESSION_HOURS", default_value_t = 12, value_name = "N",
          value_parser = clap::value_parser!(u32).range(1..=720))]
    oidc_session_hours: u32,
    /// Take an address as verified when the provider does not say; only for a single-tenant issuer
    #[arg(long, env = "ASKFIRST_OIDC_TRUST_EMAIL", value_parser = BoolishValueParser::new())]
    oidc_trust_email: bool,
    /// Let people sign in only through the provider; `askfirst person sign-in` is the way back in
    #[arg(long, env = "ASKFIRST_NO_PASSWORDS", value_parser = BoolishValueParser::new())]
    no_passwords: bool,
}

fn domain(text: &str) -> Result<String, &'static str> {
    hosts::normal(trim(text).trim_start_matches('@'))
        .ok_or("it must be a domain, such as example.org")
}

impl OidcArgs {
    pub fn config(&self) -> anyhow::Result<Option<OidcConfig>> {
        let (Some(issuer), Some(client_id)) = (&self.oidc_issuer, &self.oidc_client_id) else {
            anyhow::ensure!(
                !self.no_passwords,
                "--no-passwords needs --oidc-issuer, or nobody could sign in"
            );
            return Ok(None);
        };
        let filled = |text: &String| Some(trim(text).to_owned()).filter(|it| !it.is_empty());
        let secret = std::env::var("ASKFIRST_OIDC_SECRET").ok();
        let scopes = self.oidc_scope.iter().flat_map(|it| it.split_whitespace());
        Ok(Some(OidcConfig {
            secret: secret.as_ref().and_then(filled).map(Secret),
            name: self.oidc_name.as_ref().and_then(filled),
            domains: self.oidc_allow_domain.clone(),
            scopes: scopes.map(str::to_owned).collect(),
            groups_claim: trim(&self.oidc_groups_claim).to_owned(),
            session: HOUR * self.oidc_session_hours,
            trust_email: self.oidc_trust_email,
            passwords: !self.no_passwords,
            ..OidcConfig::new(issuer, client_id)
        }))
    }
}
