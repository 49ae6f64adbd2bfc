//! The keys that `askfirst login` has stored for this user: one for each server.

use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{Client, Error, atomic_file, parse_url, paths};
use crate::domain::base::keys::Secret;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Login {
    pub url: String,
    pub key: Secret,
}

/// The latest is last.
#[derive(Debug, Default)]
pub(crate) struct Logins(pub Vec<Login>);

impl Login {
    pub(crate) fn client(&self) -> Result<Client, Error> {
        Client::new(&self.url, &self.key)
    }
}

impl Logins {
    pub(crate) fn file() -> Option<PathBuf> {
        paths::config_file("logins.key")
    }

    pub(crate) fn read() -> Result<Self, Error> {
        let Some(path) = Self::file() else {
            return Ok(Self::default());
        };
        // The parser's own message could quote a key.
        let parse = |text: String| {
            serde_json::from_str(&text).map_err(|_| io::Error::other("it is not a list of logins"))
        };
        match fs::read_to_string(&path).and_then(parse) {
            Ok(logins) => Ok(Self(logins)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(cause) => Err(Error::KeyFile { path, cause }),
        }
    }

    /// The login for `url`, or with none the latest.
    pub(crate) fn find(&self, url: Option<&str>) -> Option<Login> {
        let is_meant = |it: &&Login| url.is_none_or(|url| is_same_server(&it.url, url));
        self.0.iter().rfind(is_meant).cloned()
    }

    /// Makes `login` the latest, in place of any for its server.
    pub(crate) fn keep(&mut self, login: Login) -> io::Result<()> {
        self.0.retain(|it| !is_same_server(&it.url, &login.url));
        self.0.push(login);
        self.save()
    }

    pub(crate) fn forget(&mut self, url: &str) -> io::Result<()> {
        self.0.retain(|it| !is_same_server(&it.url, url));
        self.save()
    }

    fn save(&self) -> io::Result<()> {
        let file =
            Self::file().ok_or_else(|| io::Error::other("this user has no home directory"))?;
        match self.0.is_empty() {
            true => fs::remove_file(file),
            false => atomic_file::write(&file, &serde_json::to_string_pretty(&self.0)?),
        }
    }
}

/// People write this machine both as `localhost` and as `127.0.0.1`.
pub(crate) fn is_same_server(one: &str, other: &str) -> bool {
    let plain = |text: &str| {
        let mut url = parse_url(text).ok()?;
        if url.host_str() == Some("localhost") {
            url.set_host(Some("127.0.0.1")).ok()?;
        }
        Some(url.as_str().trim_end_matches('/').to_owned())
    };
    plain(one).is_some_and(|it| Some(it) == plain(other))
}
