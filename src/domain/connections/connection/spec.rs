//! Where a connection leads, as it is proposed and once it is checked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::Url;

use super::auth::Auth;
use super::headers;
use super::names::{vendor_name, web_url};
use crate::domain::base::hosts;
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::Json;
use crate::domain::connections::authority::Authority;

/// More hosts than this could not be checked by the person who reads the card.
const MAX_HOSTS: usize = 16;

/// A connection as an agent proposes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub vendor: String,
    pub name: String,
    pub hosts: Vec<String>,
    pub base_url: String,
    pub auth: Json,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
}

/// A proposal, checked and tidied.
// It is stored as JSON, so a new field needs a default.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Spec {
    /// The short name that calls and tools use.
    pub vendor: String,
    /// The name that people see.
    pub name: String,
    /// The only hosts that the credential is sent to.
    pub hosts: Vec<String>,
    #[schema(value_type = String)]
    pub base_url: Url,
    pub auth: Auth,
    /// They go with every request under `base_url`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Its owner says that any request to this vendor may change something, even a GET.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub all_writes: bool,
}

impl Proposal {
    /// Whether the credential would cross a network in the clear.
    pub(crate) fn is_unencrypted(&self) -> bool {
        let is_exposed = |(_, url): (_, &Url)| url.scheme() == "http" && !hosts::is_loopback(url);
        self.check()
            .is_ok_and(|spec| spec.auth != Auth::None && spec.endpoints().any(is_exposed))
    }

    pub fn check(&self) -> Result<Spec, Invalid> {
        if !(1..=MAX_HOSTS).contains(&self.hosts.len()) {
            let problem = format!("must list from 1 to {MAX_HOSTS} hosts");
            return Err(Invalid::new("hosts", problem));
        }
        let mut hosts = Vec::new();
        for (at, host) in self.hosts.iter().enumerate() {
            let host: Authority = host
                .parse()
                .map_err(|fault| Invalid::new(format!("hosts[{at}]"), fault))?;
            hosts.push(host.to_string());
        }
        hosts.sort();
        hosts.dedup();

        let mut base_url = web_url("base_url", &self.base_url)?;
        if base_url.query().is_some() {
            return Err(Invalid::new("base_url", "must not have a query"));
        }
        let path = base_url.path().trim_end_matches('/').to_owned();
        base_url.set_path(&path);

        let auth = Auth::read(&self.auth).map_err(|fault| fault.inside("auth"))?;
        let spec = Spec {
            vendor: vendor_name("vendor", &self.vendor)?,
            name: input::name("name", &self.name)?,
            hosts,
            base_url,
            headers: headers::checked(&self.headers, &auth)?,
            auth,
            all_writes: false,
        };
        if let Some((field, url)) = spec.endpoints().find(|(_, url)| !spec.declares(url)) {
            let problem = format!("leads to {}, which is not one of `hosts`", url.authority());
            return Err(Invalid::new(field, problem));
        }
        Ok(spec)
    }
}

impl Spec {
    /// The base URL, with no final slash.
    pub fn base(&self) -> &str {
        self.base_url.as_str().trim_end_matches('/')
    }

    /// Every address that the credential goes to, with the field that gave it.
    pub(crate) fn endpoints(&self) -> impl Iterator<Item = (&'static str, &Url)> {
        let token = self.auth.token_endpoint();
        std::iter::once(("base_url", &self.base_url))
            .chain(token.map(|it| ("auth.token_url", &it.token_url)))
    }

    fn declares(&self, url: &Url) -> bool {
        let mut hosts = self.hosts.iter().flat_map(|it| it.parse::<Authority>());
        hosts.any(|host| host.covers(url))
    }

    /// Whether the two would send a credential to the same places in the same way.
    pub(crate) fn leads_as(&self, other: &Self) -> bool {
        (&self.hosts, &self.base_url, &self.auth) == (&other.hosts, &other.base_url, &other.auth)
            && headers::canonical(&self.headers) == headers::canonical(&other.headers)
    }

    /// This in the one spelling that makes two proposals of it the same call.
    pub fn proposal(&self) -> Proposal {
        Proposal {
            vendor: self.vendor.clone(),
            name: self.name.clone(),
            hosts: self.hosts.clone(),
            base_url: self.base().to_owned(),
            auth: Json::of(&self.auth).expect("a scheme's fields are plain text"),
            headers: self.headers.clone(),
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn proposal(auth: &str) -> Proposal {
        Proposal {
            vendor: "acme".into(),
            name: "Acme".into(),
            hosts: vec!["api.acme.example".into()],
            base_url: "https://api.acme.example/v1".into(),
            auth: Json::parse(auth).unwrap(),
            headers: BTreeMap::new(),
        }
    }

    pub(crate) fn spec(auth: &str) -> Spec {
        proposal(auth).check().unwrap()
    }

    const BEARER: &str = r#"{"scheme":"bearer"}"#;

    #[test]
    fn a_proposal_as_people_type_it_is_the_clean_one() {
        let typed = Proposal {
            vendor: " ACME ".into(),
            hosts: vec![
                "https://API.acme.example/".into(),
                "api.acme.example".into(),
            ],
            base_url: " HTTPS://api.ACME.example:443/v1/\n".into(),
            ..proposal(r#"{"scheme":" Bearer"}"#)
        };
        assert_eq!(typed.check().unwrap(), spec(BEARER));
    }

    #[test]
    fn a_tidied_proposal_reads_back_as_itself() {
        for auth in [
            r#"{"scheme":"header","header":"Authorization","prefix":"Token"}"#,
            r#"{"scheme":"oauth2","auth_url":"https://id.example/a","scope":"a b",
                "token_url":"https://api.acme.example/t"}"#,
        ] {
            assert_eq!(spec(auth).proposal().check().unwrap(), spec(auth));
        }
    }

    #[test]
    fn the_credential_can_be_led_only_to_a_declared_host() {
        for base_url in [
            "https://other.example",
            "https://api.acme.example.other.example",
            "https://api.acme.example@other.example",
            "ftp://api.acme.example",
        ] {
            let base_url = base_url.to_owned();
            let proposal = Proposal {
                base_url,
                ..proposal(BEARER)
            };
            assert_eq!(proposal.check().unwrap_err().field, "base_url");
        }
        let auth = r#"{"scheme":"client_credentials","token_url":"https://other.example/t"}"#;
        assert_eq!(proposal(auth).check().unwrap_err().field, "auth.token_url");
    }

    #[test]
    fn a_vendor_name_cannot_blur_into_a_tool_name() {
        for name in ["a__b", "a_", "a b", "a/b", "..", ""] {
            assert!(vendor_name("vendor", name).is_err(), "{name}");
        }
    }
}
