//! The path by which a hook or a service names this program.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Context;

use super::paths::{data_directory, follow_links};

/// The directories that `uvx`, `pipx run` and `npx` run a program from.
const CACHES: [&str; 4] = [".cache", "Caches", "_npx", "archive-v0"];

#[derive(Debug)]
pub(crate) struct Program {
    pub path: PathBuf,
    /// Where it is now, if that is a cache. `path` is then that of a copy.
    cached: Option<PathBuf>,
}

impl Program {
    pub(crate) fn at(path: PathBuf) -> Self {
        Self { path, cached: None }
    }

    /// A path that will still be there after a package cache is cleared.
    pub(crate) fn lasting() -> anyhow::Result<Self> {
        let running = env::current_exe().context("cannot tell where this program is")?;
        if !is_in_a_cache(&running) {
            return Ok(Self::at(running));
        }
        let directory = data_directory("bin").context("this user has no home directory")?;
        let path = directory.join(format!("askfirst{}", env::consts::EXE_SUFFIX));
        let cached = Some(running).filter(|it| *it != follow_links(&path));
        Ok(Self { path, cached })
    }

    /// Makes the copy, if one is needed. A hook that is running keeps the earlier one.
    pub(crate) fn put_in_place(&self) -> anyhow::Result<()> {
        let Some((cached, directory)) = self.cached.as_ref().zip(self.path.parent()) else {
            return Ok(());
        };
        let copy = || {
            fs::create_dir_all(directory)?;
            let draft = tempfile::NamedTempFile::new_in(directory)?.into_temp_path();
            fs::copy(cached, &draft)?;
            anyhow::Ok(draft.persist(&self.path)?)
        };
        copy().with_context(|| format!("cannot copy this program to {}", self.path.display()))
    }
}

fn is_in_a_cache(program: &Path) -> bool {
    let moved = ["XDG_CACHE_HOME", "UV_CACHE_DIR"].map(env::var_os);
    let mut moved = moved.iter().flatten().map(Path::new);
    program
        .iter()
        .any(|step| CACHES.iter().any(|it| step == *it))
        || moved.any(|it| it.is_absolute() && program.starts_with(follow_links(it)))
}
