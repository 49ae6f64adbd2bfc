//! How the service runs the server. It is stored, so that installing again keeps it.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::client::{atomic_file, paths};
use crate::service::PublicUrl;

const NO_HOME: &str = "this user has no home directory";

#[derive(Debug, clap::Args)]
pub struct ServiceArgs {
    /// The port on this machine [default: 8080]
    #[arg(long, env = "ASKFIRST_PORT", value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// Where people reach the server [default: http://localhost:PORT]
    #[arg(long, env = "ASKFIRST_PUBLIC_URL", value_name = "URL")]
    public_url: Option<PublicUrl>,
    /// Holds the database and the secret [default: your user data directory]
    #[arg(long, env = "ASKFIRST_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub port: u16,
    pub public_url: Option<String>,
    pub data_dir: PathBuf,
    /// `askfirst setup` has turned `tailscale serve` on for it.
    #[serde(default)]
    pub tailscale: bool,
}

pub(super) fn usual_data_dir() -> anyhow::Result<PathBuf> {
    let user = directories::BaseDirs::new();
    let user = user.context("there is no home directory, so give --data-dir")?;
    Ok(user.data_dir().join("askfirst"))
}

impl ServiceArgs {
    /// What is given, and for the rest what is installed.
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = match Settings::installed()? {
            Some(installed) => installed,
            None => Settings {
                port: 8080,
                public_url: None,
                data_dir: self.data_dir.clone().map_or_else(usual_data_dir, Ok)?,
                tailscale: false,
            },
        };
        settings.port = self.port.unwrap_or(settings.port);
        if let Some(url) = &self.public_url {
            settings.public_url = Some(url.absolute(""));
        }
        let data_dir = self.data_dir.as_ref().unwrap_or(&settings.data_dir);
        settings.data_dir = std::path::absolute(data_dir)?;
        Ok(settings)
    }
}

impl Settings {
    fn file() -> anyhow::Result<PathBuf> {
        paths::config_file("service.json").context(NO_HOME)
    }

    /// Holds the server's other settings, as `NAME=value` lines. It is the person's own.
    pub fn variables_file() -> anyhow::Result<PathBuf> {
        paths::config_file("server.env").context(NO_HOME)
    }

    /// Tokens go in that file, so it is made before anyone's shell makes one that all can read.
    pub(super) fn make_variables_private() -> anyhow::Result<()> {
        let path = Self::variables_file()?;
        let file = fs::File::options().create(true).append(true).open(&path);
        #[cfg(unix)]
        let file = file
            .and_then(|it| it.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600)));
        let made = file.with_context(|| format!("cannot make {} private", path.display()));
        made.map(drop)
    }

    pub fn installed() -> anyhow::Result<Option<Self>> {
        let Ok(file) = Self::file() else {
            return Ok(None);
        };
        let read = match fs::read_to_string(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text.and_then(|it| Ok(serde_json::from_str(&it)?)),
        };
        read.with_context(|| format!("{} cannot be read, and was left as it is", file.display()))
    }

    pub(super) fn save(&self) -> anyhow::Result<()> {
        let file = Self::file()?;
        let saved = atomic_file::write(&file, &serde_json::to_string_pretty(self)?);
        saved.with_context(|| format!("cannot write {}", file.display()))
    }

    /// The variables stay, if the person has written any.
    pub(super) fn forget() -> anyhow::Result<()> {
        let variables = Self::variables_file()?;
        if fs::metadata(&variables).is_ok_and(|it| it.len() == 0) {
            fs::remove_file(variables)?;
        }
        Ok(fs::remove_file(Self::file()?)?)
    }

    /// Where this machine reaches it, whatever its public URL becomes. Passkeys need a host name.
    pub fn local_url(&self) -> String {
        format!("http://localhost:{}", self.port)
    }

    pub fn public_url(&self) -> String {
        self.public_url.clone().unwrap_or_else(|| self.local_url())
    }

    /// The command that runs the server.
    pub fn argv(&self, program: &std::path::Path) -> Vec<String> {
        vec![
            paths::text_of(program),
            "serve".to_owned(),
            "--listen".to_owned(),
            format!("127.0.0.1:{}", self.port),
            "--public-url".to_owned(),
            self.public_url(),
            "--data-dir".to_owned(),
            paths::text_of(&self.data_dir),
        ]
    }
}
