//! The hosts that a call names: those of the URLs that are values in its arguments.

use std::collections::BTreeSet;

use url::{Host, Url};

use super::json::Json;

#[derive(Debug, Clone, Default)]
pub struct NamedHosts {
    pub known: BTreeSet<String>,
    /// Some value looks like a URL, but readers could disagree about its host.
    pub unclear: bool,
}

impl NamedHosts {
    pub fn of(args: &Json) -> Self {
        let mut hosts = Self::default();
        for value in args.root().strings() {
            hosts.note(value.trim_matches(|c: char| c.is_whitespace() || c.is_control()));
        }
        hosts
    }

    fn note(&mut self, value: &str) {
        let Some((scheme, rest)) = value.split_once(':').filter(|(s, _)| is_scheme(s)) else {
            return;
        };
        // URL readers drop tabs and line ends, and accept `https:host` and `https:\\host`.
        let scheme = scheme.replace(DROPPED, "").to_ascii_lowercase();
        let is_web = matches!(scheme.as_str(), "http" | "https" | "ws" | "wss" | "ftp");
        let Some(rest) = rest.strip_prefix("//") else {
            self.unclear |= is_web && !rest.is_empty() && !rest.starts_with(' ');
            return;
        };
        let authority = rest.split(['/', '?', '#', ' ']).next().unwrap_or_default();
        if authority.is_empty() && !is_web {
            return;
        }
        let host = Url::parse(&format!("{scheme}://{authority}"))
            .ok()
            .and_then(|url| normal(url.host_str()?));
        // `https://a.example b@c.example` is a sentence to one reader and c.example to another.
        let whole = rest.split(['/', '?', '#']).next().unwrap_or_default();
        self.unclear |= host.is_none()
            || authority.contains(|c: char| c == '\\' || c.is_control())
            || whole[authority.len()..].contains('@');
        self.known.extend(host);
    }

    /// Whether one entry can say where the call goes: it names at most one host, and clearly.
    pub(crate) fn is_single(&self) -> bool {
        !self.unclear && self.known.len() <= 1
    }
}

const DROPPED: [char; 3] = ['\t', '\n', '\r'];

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c) || DROPPED.contains(&c))
}

/// A host in the one spelling that hosts are compared in; `None` if `text` is not a host.
pub(crate) fn normal(text: &str) -> Option<String> {
    let host = Host::parse(text.trim().trim_end_matches('.')).ok()?;
    Some(host.to_string()).filter(|host| !host.contains('*'))
}

/// The normal form of an entry's host, which may be `*.` and a domain.
pub(crate) fn normal_pattern(text: &str) -> Option<String> {
    match text.trim().strip_prefix("*.") {
        Some(domain) => normal(domain)
            .filter(|domain| matches!(Host::parse(domain), Ok(Host::Domain(_))))
            .map(|domain| format!("*.{domain}")),
        None => normal(text),
    }
}

/// Whether `host` is the one that `pattern` names, or lies in its domain. Both are normal.
pub(crate) fn fits(host: &str, pattern: &str) -> bool {
    match pattern.strip_prefix("*.") {
        Some(domain) => {
            (host.strip_suffix(domain)).is_some_and(|it| it.is_empty() || it.ends_with('.'))
        }
        None => host == pattern,
    }
}

/// Whether `url` leads to the machine that opens it.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(value: &str) -> (Vec<String>, bool) {
        let hosts = NamedHosts::of(&Json::of(&[[value]]).unwrap());
        (hosts.known.into_iter().collect(), hosts.unclear)
    }

    #[test]
    fn a_host_has_one_spelling() {
        for url in [
            "https://docs.example/a?b=https://c.example",
            " HTTPS://Docs.Example.:8443 ",
            "https://other.example@docs.example/",
            "postgres://DOCS.example/db",
        ] {
            assert_eq!(named(url), (vec!["docs.example".into()], false), "{url}");
        }
    }

    #[test]
    fn prose_and_local_files_name_no_host() {
        for text in [
            "see https://docs.example",
            "note: hello",
            "file:///etc/hosts",
            "http: a protocol",
        ] {
            assert_eq!(named(text), (vec![], false), "{text}");
        }
    }

    #[test]
    fn a_url_that_readers_disagree_about_is_unclear() {
        for url in [
            r"https://docs.example\@other.example/",
            "https:other.example",
            "https:///other.example",
            "https://docs.example @other.example/",
            "https://docs.example\n.other.example/",
            "https://[bad",
        ] {
            assert!(named(url).1, "{url}");
        }
    }
}
