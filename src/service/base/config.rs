//! What an operator sets.

use std::str::FromStr;
use std::time::Duration;

use url::Url;

use crate::domain::accounts::identity::OidcConfig;
use crate::domain::asks::ask::Ask;
use crate::domain::base::keys::{Keyring, Secret};
use crate::domain::connections::authority::Authority;
use crate::outbound::chat::{SlackConfig, TelegramConfig};
use crate::outbound::egress::Bounds;
use crate::outbound::mail::MailConfig;
use crate::outbound::rater::RaterConfig;
use crate::outbound::vendor;
use crate::wire::Limits;

#[derive(Debug, Clone)]
pub struct Config {
    pub public_url: PublicUrl,
    pub keys: Keyring,
    pub limits: Limits,
    pub rater: Option<RaterConfig>,
    pub oidc: Option<OidcConfig>,
    pub slack: Option<SlackConfig>,
    pub telegram: Option<TelegramConfig>,
    pub mail: Option<MailConfig>,
    /// How long a vendor has to reply, and how much of its reply is read.
    pub vendor_bounds: Bounds,
    /// The hosts that vendors and channels may reach at a private address.
    pub private_hosts: Vec<Authority>,
    pub metrics_access: MetricsAccess,
    /// How long after a call was decided its arguments are kept; for ever, if absent.
    pub keep_arguments: Option<Duration>,
    /// How long a decision stays on the record; for ever, if absent.
    pub keep_records: Option<Duration>,
}

impl Config {
    /// Every other setting at its default.
    pub fn new(public_url: PublicUrl, keys: Keyring) -> Self {
        Self {
            public_url,
            keys,
            limits: Limits::DEFAULT,
            rater: None,
            oidc: None,
            slack: None,
            telegram: None,
            mail: None,
            vendor_bounds: vendor::DEFAULT_BOUNDS,
            private_hosts: Vec::new(),
            metrics_access: MetricsAccess::default(),
            keep_arguments: None,
            keep_records: None,
        }
    }

    pub(crate) fn takes_passwords(&self) -> bool {
        self.oidc.as_ref().is_none_or(|it| it.passwords)
    }

    pub(crate) fn has_rater(&self) -> bool {
        self.rater.is_some()
    }

    /// How long a ruling is waited for, if there is a rater.
    pub(in crate::service) fn rating_lease(&self) -> Option<Duration> {
        self.rater
            .as_ref()
            .map(|it| it.timeout + Duration::from_secs(5))
    }

    /// The link to give to a person.
    pub(crate) fn link_to(&self, ask: &Ask) -> String {
        let token = ask.link().token(&self.keys);
        self.public_url
            .absolute(&format!("/pending/{}?t={token}", ask.id))
    }
}

/// Who may read the metrics, besides an admin.
#[derive(Debug, Clone, Default)]
pub enum MetricsAccess {
    #[default]
    Admins,
    Token(Secret),
    Public,
}

/// Where people reach the server. It may have a path.
#[derive(Debug, Clone)]
pub struct PublicUrl(Url);

impl PublicUrl {
    /// The whole URL of `path`, which starts with `/` or is empty.
    pub(crate) fn absolute(&self, path: &str) -> String {
        [self.0.as_str().trim_end_matches('/'), path].concat()
    }

    /// The path that the server is under: empty, or such as `/tools/approve`.
    pub(crate) fn prefix(&self) -> &str {
        self.0.path().trim_end_matches('/')
    }

    /// `None` if its host is an IP address.
    pub(crate) fn host_name(&self) -> Option<&str> {
        self.0.domain()
    }

    pub(crate) fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    /// Whether only this machine can open it.
    pub(crate) fn is_loopback(&self) -> bool {
        crate::domain::base::hosts::is_loopback(&self.0)
    }
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(crate::domain::base::input::trim(text))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or("it must start with http:// or https://, as in https://example.org/approve")?;
        if url.query().is_some() || url.fragment().is_some() || url.authority().contains('@') {
            return Err("it must have no query, fragment or user name");
        }
        if !url
            .path()
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/-._~%".contains(c))
        {
            return Err("its path may hold only letters, digits and / - . _ ~");
        }
        Ok(Self(url))
    }
}
