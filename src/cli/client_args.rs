//! The flags of every command that acts as an agent.

use std::path::PathBuf;

use crate::client::{self, Client, key_file};
use crate::domain::base::input::prose;
use crate::domain::base::keys::Secret;

#[derive(Debug, clap::Args)]
pub struct ClientArgs {
    /// The askfirst server [default: http://127.0.0.1:8080]
    #[arg(long, env = "ASKFIRST_URL")]
    pub url: Option<String>,
    /// The agent's key
    #[arg(long, env = "ASKFIRST_KEY", hide_env_values = true, value_parser = secret)]
    key: Option<Secret>,
    /// A file to read the key from if none is given [default: askfirst/agent.key in the user's
    /// configuration directory]
    #[arg(long, env = "ASKFIRST_KEY_FILE", value_name = "FILE")]
    pub key_file: Option<PathBuf>,
}

impl ClientArgs {
    pub fn key(&self) -> Result<Secret, client::Error> {
        match prose(self.key.clone().map(|key| key.0)) {
            Some(key) => Ok(Secret(key)),
            None => key_file::read(self.key_file.as_deref()),
        }
    }

    pub fn client(&self) -> Result<Client, client::Error> {
        Client::new(self.url.as_deref().unwrap_or_default(), &self.key()?)
    }
}

pub fn secret(text: &str) -> Result<Secret, std::convert::Infallible> {
    Ok(Secret(text.to_owned()))
}
