//! The flags of every command that acts as an agent.

use std::path::PathBuf;

use crate::client::logins::{Login, Logins};
use crate::client::{self, Client, key_file};
use crate::domain::base::input::{prose, trim};
use crate::domain::base::keys::Secret;

#[derive(Debug, clap::Args)]
pub struct ClientArgs {
    /// The askfirst server [default: that of the last login, or else http://127.0.0.1:8080]
    #[arg(long, env = "ASKFIRST_URL")]
    pub url: Option<String>,
    /// The agent's key [default: that of the login for this server]
    #[arg(long, env = "ASKFIRST_KEY", hide_env_values = true, value_parser = secret)]
    key: Option<Secret>,
    /// A file to read the key from if none is given [default: askfirst/agent.key in the user's
    /// configuration directory]
    #[arg(long, env = "ASKFIRST_KEY_FILE", value_name = "FILE")]
    pub key_file: Option<PathBuf>,
}

impl ClientArgs {
    fn given_key(&self) -> Option<Secret> {
        self.key.clone().filter(|key| !trim(&key.0).is_empty())
    }

    /// The login that is used, because no key is given.
    fn login(&self) -> Result<Option<Login>, client::Error> {
        match self.given_key().is_some() || self.key_file.is_some() {
            true => Ok(None),
            false => Ok(Logins::read()?.find(prose(self.url.clone()).as_deref())),
        }
    }

    pub fn key(&self) -> Result<Secret, client::Error> {
        self.login()?
            .map_or_else(|| self.own_key(), |it| Ok(it.key))
    }

    /// The key that is given or is in a key file, and never a login's.
    pub fn own_key(&self) -> Result<Secret, client::Error> {
        match self.given_key() {
            Some(key) => Ok(key),
            None => key_file::read(self.key_file.as_deref()),
        }
    }

    pub fn client(&self) -> Result<Client, client::Error> {
        match self.login()? {
            Some(login) => login.client(),
            None => Client::new(self.url.as_deref().unwrap_or_default(), &self.own_key()?),
        }
    }

    /// With the login for exactly this server, and no other key.
    pub fn logged_in_client(&self) -> Result<Client, client::Error> {
        let url = self.url.as_deref().unwrap_or(client::DEFAULT_URL);
        match Logins::read()?.find(Some(url)) {
            Some(login) => Client::new(url, &login.key),
            None => Err(client::Error::NoLogin(url.to_owned())),
        }
    }
}

pub fn secret(text: &str) -> Result<Secret, std::convert::Infallible> {
    Ok(Secret(text.to_owned()))
}
