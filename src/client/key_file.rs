//! Files that hold an agent's key, for programs that keep ASKFIRST_KEY from their children.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Error;
use crate::domain::base::keys::Secret;

/// Where the key called `name` is kept; `None` for a user with no home.
pub fn path(name: &str) -> Option<PathBuf> {
    super::paths::config_file(&format!("{name}.key"))
}

/// The key in the file that was `named`, or else in the usual one.
pub fn read(named: Option<&Path>) -> Result<Secret, Error> {
    let path = named.map(Path::to_owned).or_else(|| path("agent"));
    let path = path.ok_or(Error::NoKey)?;
    match fs::read_to_string(&path) {
        Ok(key) => Ok(Secret(key)),
        Err(cause) if named.is_none() && cause.kind() == io::ErrorKind::NotFound => {
            Err(Error::NoKey)
        }
        Err(cause) => Err(Error::KeyFile { path, cause }),
    }
}
