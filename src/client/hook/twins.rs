//! Makes a hook that is installed twice, for the user and for the project, act as one.
//!
//! The harness runs both on the same input, and a yes can be picked up only once. So the first to
//! start asks, and leaves its ruling in a private file. Each installation takes a ruling at most
//! once, so an equal call that comes later is asked about again.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use super::install::is_installed_key_file;
use super::{Harness, Ruling};
use crate::client::paths::{data_directory, is_older_than, remove_older_than};
use crate::client::{Deadline, atomic_file};
use crate::domain::base::keys::digest;
use crate::domain::base::time::HOUR;

const GLANCE: Duration = Duration::from_millis(25);
/// Even a hook that waits for no person gives the other this long to hear from the server.
const LEAST_PATIENCE: Duration = Duration::from_secs(2);
/// A harness starts its hooks together, or each as soon as the one before has ended.
const FRESH_FOR: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
struct Shared {
    ruling: Ruling,
    /// The key files of the installations that have given it to the harness.
    taken_by: Vec<PathBuf>,
}

/// One installation's part in one event.
pub struct Twin<'a> {
    key_file: &'a Path,
    file: PathBuf,
}

impl<'a> Twin<'a> {
    /// Whether `install` wrote `key_file`, and another for the same harness.
    pub(crate) fn may_exist(harness: Harness, key_file: &Path) -> bool {
        let files = key_file.parent().and_then(|it| fs::read_dir(it).ok());
        let is_another = |file: fs::DirEntry| {
            let (name, path) = (file.file_name(), file.path());
            name.to_string_lossy().starts_with(harness.as_str())
                && is_installed_key_file(&path)
                && path != key_file
        };
        is_installed_key_file(key_file) && files.into_iter().flatten().flatten().any(is_another)
    }

    /// `event` must be equal only for hooks that would send the same calls for the same agent.
    pub fn new(key_file: &'a Path, event: &str) -> Option<Self> {
        let directory = data_directory("twins")?;
        remove_older_than(HOUR, &directory);
        fs::create_dir_all(&directory).ok()?;
        let file = directory.join(digest(event));
        Some(Self { key_file, file })
    }

    /// The other installation's ruling, or else that of `rule`.
    pub(crate) async fn agree(
        &self,
        deadline: Deadline,
        rule: impl Future<Output = Ruling>,
    ) -> Ruling {
        // The system lets go of this if the hook that holds it is killed.
        let turn = File::create(self.file.with_extension("lock")).ok();
        let is_taken = |turn: &File| matches!(turn.try_lock(), Err(TryLockError::WouldBlock));
        let patience = Deadline::after(deadline.remaining().max(LEAST_PATIENCE));
        while turn.as_ref().is_some_and(is_taken) && !patience.has_passed() {
            sleep(GLANCE).await;
        }
        // Once one with a shorter wait has blocked the call, the other must leave the yes for a retry.
        let taken = async {
            loop {
                match self.take() {
                    Some(ruling) => return ruling,
                    None => sleep(4 * GLANCE).await,
                }
            }
        };
        tokio::select! {
            biased;
            ruling = taken => ruling,
            ruling = rule => self.leave(Shared { ruling, taken_by: Vec::new() }).0,
        }
    }

    fn take(&self) -> Option<Ruling> {
        let shared: Shared = serde_json::from_slice(&fs::read(&self.file).ok()?).ok()?;
        if is_older_than(FRESH_FOR, &self.file)
            || shared.taken_by.iter().any(|it| it == self.key_file)
        {
            return None;
        }
        let (ruling, is_noted) = self.leave(shared);
        is_noted.then_some(ruling)
    }

    /// Gives the ruling back, and whether the file now says that this installation has had it.
    fn leave(&self, mut shared: Shared) -> (Ruling, bool) {
        shared.taken_by.push(self.key_file.to_owned());
        let text = serde_json::to_string(&shared);
        let is_noted = text.is_ok_and(|text| atomic_file::write(&self.file, &text).is_ok());
        (shared.ruling, is_noted)
    }
}
