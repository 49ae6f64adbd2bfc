//! Where the database and the server's secret are kept.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::service_settings::{Settings, usual_data_dir};
use crate::domain::base::input::trim;
use crate::domain::base::keys::{Keyring, random_word};
use crate::service::Location;

#[derive(Clone, clap::Args)]
pub struct DataArgs {
    /// Holds the SQLite database and the secret [default: that of the installed service, or else
    /// your user data directory]
    #[arg(long, env = "ASKFIRST_DATA_DIR", global = true, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// postgres://… to use PostgreSQL, or sqlite:PATH
    #[arg(
        long,
        env = "ASKFIRST_DATABASE_URL",
        hide_env_values = true,
        global = true,
        value_name = "URL"
    )]
    pub database_url: Option<String>,
}

impl DataArgs {
    pub(super) fn of(service: &Settings) -> Self {
        Self {
            data_dir: Some(service.data_dir.clone()),
            database_url: None,
        }
    }

    /// With no flag, a command such as `backup` must mean the data that the service is using.
    pub(super) fn path_of_directory(&self) -> anyhow::Result<PathBuf> {
        if let Some(given) = &self.data_dir {
            return Ok(given.clone());
        }
        let Some(service) = Settings::installed()? else {
            return usual_data_dir();
        };
        let file = Settings::variables_file()?;
        let variables = fs::read_to_string(&file).unwrap_or_default();
        let names_database = |line: &str| line.trim_start().starts_with("ASKFIRST_DATABASE_URL=");
        ensure!(
            !self.url().is_empty() || !variables.lines().any(names_database),
            "the service uses the database that {} names, so give that --database-url here too",
            file.display()
        );
        Ok(service.data_dir)
    }

    /// The data directory, made if it is missing, for its owner alone.
    pub fn directory(&self) -> anyhow::Result<PathBuf> {
        let path = self.path_of_directory()?;
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(&path)
            .with_context(|| format!("cannot make the data directory {}", path.display()))?;
        Ok(path)
    }

    /// Empty if none is given.
    fn url(&self) -> &str {
        self.database_url.as_deref().map(trim).unwrap_or_default()
    }

    /// Where the database is or would be. Nothing is made.
    pub(crate) fn named_location(&self) -> anyhow::Result<Location> {
        let url = self.url();
        let (scheme, rest) = url.split_once(':').unwrap_or((url, ""));
        let file = match scheme.to_ascii_lowercase().as_str() {
            "" => self.path_of_directory()?.join("askfirst.db"),
            "postgres" | "postgresql" => return Ok(Location::Postgres(url.to_owned())),
            "sqlite" if !rest.is_empty() && !rest.contains(":memory:") => {
                let path = rest.strip_prefix("//").unwrap_or(rest);
                path.split_once('?').map_or(path, |(path, _)| path).into()
            }
            _ => bail!("--database-url must start with postgres:// or be sqlite:PATH"),
        };
        Ok(Location::Sqlite(file))
    }

    /// Where the data is, with SQLite's file made if it is missing.
    pub fn location(&self) -> anyhow::Result<Location> {
        let location = self.named_location()?;
        if let Location::Sqlite(file) = &location {
            if self.url().is_empty() {
                self.directory()?;
            }
            create_private(file, "")
                .with_context(|| format!("cannot make the database {}", file.display()))?;
        }
        Ok(location)
    }

    /// The secrets that [`Self::keys`] gives, unless it would have to make one.
    pub(crate) fn existing_keys(&self) -> anyhow::Result<Option<Keyring>> {
        let is_given = std::env::var_os("ASKFIRST_SECRET").is_some_and(|it| !it.is_empty());
        let exists = is_given || self.path_of_directory()?.join("secret").try_exists()?;
        exists.then(|| self.keys()).transpose()
    }

    /// `ASKFIRST_SECRET`, or else the file `secret` in the data directory, made if it is missing.
    pub fn keys(&self) -> anyhow::Result<Keyring> {
        if let Some(secret) = std::env::var_os("ASKFIRST_SECRET").filter(|it| !it.is_empty()) {
            return Ok(Keyring::parse(&secret.to_string_lossy())?);
        }
        let path = self.directory()?.join("secret");
        let read = || {
            create_private(&path, &format!("{}\n", random_word()))?;
            anyhow::Ok(
                Keyring::parse(&fs::read_to_string(&path)?)
                    .map_err(|it| anyhow::anyhow!("it {}", it.problem))?,
            )
        };
        read().with_context(|| format!("cannot use the secret in {}", path.display()))
    }

    /// SQLite takes an empty file for a new database. Beside a secret, it is one that was lost.
    pub(crate) fn refuse_emptied_database(&self) -> anyhow::Result<()> {
        let has_secret = self
            .path_of_directory()
            .is_ok_and(|it| it.join("secret").exists());
        match self.named_location()? {
            Location::Sqlite(file)
                if has_secret && fs::metadata(&file).is_ok_and(|it| it.len() == 0) =>
            {
                bail!(
                    "the database {} is empty, but its secret is there from an earlier start, so its data \
                 has been lost. Put a backup in with `askfirst restore`, or delete the file to start \
                 again with no data",
                    file.display()
                )
            }
            _ => Ok(()),
        }
    }
}

/// Keeps a second server off a SQLite database, until what it gives is dropped or the process ends.
pub(crate) fn lock_for_serving(location: &Location) -> anyhow::Result<Option<fs::File>> {
    let Location::Sqlite(database) = location else {
        return Ok(None);
    };
    // A link to the database must lead to the same lock.
    let mut path = fs::canonicalize(database)?.into_os_string();
    path.push(".lock");
    let path = PathBuf::from(path);
    let cannot = || format!("cannot lock {}", path.display());
    create_private(&path, "").with_context(cannot)?;
    let file = fs::File::options().write(true).open(&path);
    let file = file.with_context(cannot)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(fs::TryLockError::WouldBlock) => bail!(
            "another askfirst server is already using the SQLite database {}. Stop it, or give this \
             one its own --data-dir. Only PostgreSQL can be shared by several servers",
            database.display()
        ),
        Err(fs::TryLockError::Error(error)) => Err(error).with_context(cannot),
    }
}

/// Makes a file that only its owner can read, whole or not at all, unless it exists.
fn create_private(path: &Path, contents: &str) -> std::io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    let directory = path
        .parent()
        .filter(|it| !it.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(contents.as_bytes())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
        _ if cfg!(unix) => fs::File::open(directory)?.sync_all(),
        _ => Ok(()),
    }
}
