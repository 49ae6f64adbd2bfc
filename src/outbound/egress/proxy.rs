//! The proxy that `HTTPS_PROXY` names, and which requests go through it.
//!
//! The proxy looks a name up for itself, and may find another address than askfirst did. So only
//! https goes through it: whatever it connects to must hold a certificate for the name before it
//! is sent anything.

use std::net::IpAddr;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use url::{Host, Url};

use super::is_public;
use crate::domain::base::input::{prose, trim};

/// A network that allows only a proxy may not reply to lookups at all.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

/// The endings of names that only a private network gives out.
const PRIVATE_ENDINGS: [&str; 11] = [
    "arpa",
    "consul",
    "corp",
    "home",
    "internal",
    "intranet",
    "lan",
    "local",
    "localdomain",
    "private",
    "svc",
];

/// How a request gets to its host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// Straight to whatever the host's name resolves to.
    Anywhere,
    /// Straight, and only to a public address.
    PublicOnly,
    Proxy,
}

pub(crate) struct Proxy {
    /// It may hold a password.
    url: Url,
    matcher: Matcher,
}

#[derive(Debug, thiserror::Error)]
#[error("HTTPS_PROXY is not an address such as http://proxy.example.org:3128")]
pub(crate) struct BadProxy;

impl Proxy {
    pub(crate) fn from_env() -> Result<Option<Self>, BadProxy> {
        let variable = |name: &str| {
            let names = [name.to_owned(), name.to_lowercase()];
            names
                .iter()
                .find_map(|name| prose(std::env::var(name).ok()))
        };
        let exceptions = variable("NO_PROXY").unwrap_or_default();
        variable("HTTPS_PROXY")
            .map(|address| Self::new(&address, &exceptions))
            .transpose()
    }

    fn new(address: &str, exceptions: &str) -> Result<Self, BadProxy> {
        let url = match trim(address) {
            whole if whole.contains("://") => Url::parse(whole),
            bare => Url::parse(&format!("http://{bare}")),
        };
        let url = url
            .ok()
            .filter(|it| matches!(it.scheme(), "http" | "https"))
            .ok_or(BadProxy)?;
        let matcher = Matcher::builder()
            .https(url.origin().ascii_serialization())
            .no(exceptions.to_lowercase())
            .build();
        Ok(Self { url, matcher })
    }

    /// Its host and port.
    pub fn address(&self) -> String {
        let port = self.url.port_or_known_default().unwrap_or_default();
        format!("{}:{port}", self.url.host_str().unwrap_or_default())
    }

    pub(super) fn for_client(&self) -> reqwest::Result<reqwest::Proxy> {
        reqwest::Proxy::https(self.url.clone())
    }

    /// Whether `url` is https, and `NO_PROXY` does not name its host.
    pub(super) fn takes(&self, url: &Url) -> bool {
        let origin = url.origin().ascii_serialization().parse();
        origin.is_ok_and(|origin| self.matcher.intercept(&origin).is_some())
    }
}

impl std::fmt::Debug for Proxy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Proxy({})", self.address())
    }
}

/// The addresses that this machine finds for the host of `url`, which may be none.
pub(super) async fn look_up(url: &Url) -> Vec<IpAddr> {
    match url.host() {
        Some(Host::Ipv4(address)) => vec![address.into()],
        Some(Host::Ipv6(address)) => vec![address.into()],
        Some(Host::Domain(name)) => {
            let found = tokio::time::timeout(LOOKUP_TIMEOUT, tokio::net::lookup_host((name, 0)));
            let found = found.await.into_iter().flatten().flatten();
            found.map(|it| it.ip()).collect()
        }
        None => Vec::new(),
    }
}

/// The route to `host` where there is a proxy; `None` if the host is private and not allowed.
pub(super) fn route(host: &str, found: &[IpAddr], is_allowed: bool) -> Option<Route> {
    if !found.iter().copied().all(is_public) {
        is_allowed.then_some(Route::Anywhere)
    } else if found.is_empty() && is_private_name(host) {
        is_allowed.then_some(Route::Proxy)
    } else {
        Some(Route::Proxy)
    }
}

fn is_private_name(name: &str) -> bool {
    let parts = name.trim_end_matches('.').rsplit_once('.');
    parts.is_none_or(|(_, ending)| PRIVATE_ENDINGS.contains(&ending))
}
