//! Finds out which file a path means on this machine. The server judges paths only as text.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use crate::domain::call::files::is_protected;

/// As many links as Linux follows in one path.
const MAX_LINKS: u8 = 40;

pub fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute())
}

/// Every file that a harness in `cwd` could take `written` to mean. It is usually one.
pub(crate) fn meanings(written: &str, cwd: &Path) -> Vec<PathBuf> {
    let written = Path::new(written);
    let under_home = written.strip_prefix("~").ok().zip(home());
    let under_home = under_home.map(|(rest, home)| home.join(rest));
    let mut found = Vec::new();
    for path in [cwd.join(written)].into_iter().chain(under_home) {
        // The system follows a link before a `..` that comes after it; Node.js does the reverse.
        let tidy = tidy(&path);
        found.extend([follow_links(&path), follow_links(&tidy)]);
        // A `.env` that is a link is still a `.env`.
        found.extend(Some(tidy).filter(|tidy| is_protected(&tidy.to_string_lossy())));
    }
    found
}

/// An absolute `path` with no link, `.` or `..` in it. Neither it nor a link's target need exist.
pub(crate) fn follow_links(path: &Path) -> PathBuf {
    walk(path, &mut { MAX_LINKS })
}

fn walk(path: &Path, links_left: &mut u8) -> PathBuf {
    let mut here = PathBuf::new();
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir => drop(here.pop()),
            step => {
                here.push(step);
                if *links_left > 0
                    && let Ok(target) = fs::read_link(&here)
                {
                    *links_left -= 1;
                    here.pop();
                    here = walk(&here.join(target), links_left);
                }
            }
        }
    }
    here
}

/// `path` with `.` and `..` worked out as text, and its links left in.
pub fn tidy(path: &Path) -> PathBuf {
    walk(path, &mut 0)
}

pub fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Where this user's hooks keep files of one kind. An agent's edits there always ask.
pub fn data_directory(kind: &str) -> Option<PathBuf> {
    let base = directories::BaseDirs::new()?;
    Some(base.data_local_dir().join("askfirst").join(kind))
}

/// One of this user's settings or keys. An agent's edits there always ask.
pub(crate) fn config_file(name: &str) -> Option<PathBuf> {
    let base = directories::BaseDirs::new()?;
    Some(base.config_dir().join("askfirst").join(name))
}

pub(crate) fn is_older_than(age: Duration, file: &Path) -> bool {
    let written = fs::metadata(file).and_then(|file| file.modified());
    written.is_ok_and(|at| at.elapsed().is_ok_and(|elapsed| elapsed > age))
}

pub(crate) fn remove_older_than(age: Duration, directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if is_older_than(age, &entry.path()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
