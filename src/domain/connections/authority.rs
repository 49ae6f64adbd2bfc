//! A host and perhaps a port, as a connection declares it or an operator allows it.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use url::Url;

use crate::domain::base::{hosts, input};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Authority {
    host: String,
    /// Any port, if absent.
    port: Option<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("must be a host such as api.example.org, with a port if need be, and no path or wildcard")]
pub struct BadAuthority;

impl Authority {
    /// Whether `url` leads here.
    pub(crate) fn covers(&self, url: &Url) -> bool {
        let host = url.host_str().and_then(hosts::normal);
        host.as_ref() == Some(&self.host)
            && (self.port.is_none() || self.port == url.port_or_known_default())
    }
}

impl FromStr for Authority {
    type Err = BadAuthority;

    /// Also takes what people paste: `https://API.example.org/`, and `::1` without brackets.
    fn from_str(text: &str) -> Result<Self, BadAuthority> {
        let text = input::trim(text).to_lowercase();
        let text = ["https://", "http://"]
            .iter()
            .find_map(|scheme| text.strip_prefix(scheme))
            .map_or(text.as_str(), |rest| rest.trim_end_matches('/'));
        let (host, port) = match text.rsplit_once(':') {
            _ if text.parse::<Ipv6Addr>().is_ok() => (format!("[{text}]"), None),
            Some((host, port)) if !text.ends_with(']') => {
                (host.into(), Some(port.parse().map_err(|_| BadAuthority)?))
            }
            _ => (text.into(), None),
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._[:]".contains(c);
        let host = hosts::normal(&host).filter(|host| host.chars().all(is_plain));
        Ok(Self {
            host: host.ok_or(BadAuthority)?,
            port,
        })
    }
}

impl fmt::Display for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pasted_host_gets_one_spelling() {
        for (typed, tidy) in [
            (" HTTPS://API.Example.org/ ", "api.example.org"),
            ("api.example.org.:8443", "api.example.org:8443"),
            ("bücher.example", "xn--bcher-kva.example"),
            ("::1", "[::1]"),
            ("[::1]:80", "[::1]:80"),
        ] {
            assert_eq!(typed.parse::<Authority>().unwrap().to_string(), tidy);
        }
    }

    #[test]
    fn what_is_more_or_less_than_a_host_is_refused() {
        for typed in [
            "",
            "*.example.org",
            "a.example/v1",
            "me@a.example",
            "a:b",
            "a,b",
        ] {
            assert_eq!(typed.parse::<Authority>(), Err(BadAuthority), "{typed}");
        }
    }
}
