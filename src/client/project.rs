//! Finds the project that a call belongs to, which is as far as packs and grants reach.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::paths::{follow_links, home, text_of};
use crate::domain::call::project::Project;
use crate::wire::{AskRequest, MAX_WORKTREES};

/// The checkouts of the repository that a directory is in.
struct Repository {
    /// As git lists them, with the main one first.
    checkouts: Vec<PathBuf>,
    /// The way to that directory from the top of a checkout.
    inner: PathBuf,
    /// The directory in the main checkout. A bare repository has none, so there it is as given.
    project: PathBuf,
}

/// `call`, with the project of a harness that was started in `workspace`, and those of the
/// project's worktrees that the call is about.
pub(crate) fn locate(call: AskRequest, workspace: &Path) -> AskRequest {
    let Some(workspace) = as_project(workspace) else {
        return call;
    };
    let (project, worktrees) = match Repository::around(&workspace) {
        Some(repository) => (text_of(&repository.project), repository.worktrees_of(&call)),
        None => (text_of(&workspace), Vec::new()),
    };
    AskRequest {
        project: Some(project),
        // Git cannot be asked about a directory that is not here, such as one inside a container.
        worktrees: workspace.exists().then_some(worktrees),
        ..call
    }
}

/// The project of a harness that is started in `workspace`.
pub(crate) fn directory_of(workspace: &Path) -> Option<PathBuf> {
    let workspace = as_project(workspace)?;
    Some(Repository::around(&workspace).map_or(workspace, |it| it.project))
}

/// `directory`, unless it is too wide to grant: the root, a home directory or one above that.
pub(crate) fn as_project(directory: &Path) -> Option<PathBuf> {
    let directory = follow_links(directory);
    let holds_home = home().is_some_and(|home| follow_links(&home).starts_with(&directory));
    (Project::at(&text_of(&directory)).is_some() && !holds_home).then_some(directory)
}

impl Repository {
    /// `None` unless the repository has worktrees, and lists the checkout that `directory` is in.
    /// Any directory can have a `.git` file that points at a repository.
    fn around(directory: &Path) -> Option<Self> {
        let top = directory.ancestors().find(|it| it.join(".git").exists())?;
        if top.join(".git").is_dir() && !top.join(".git/worktrees").exists() {
            return None;
        }
        let checkouts = checkouts(top).filter(|all| all.iter().any(|it| it == top))?;
        let inner = directory.strip_prefix(top).ok()?.to_owned();
        let main = checkouts.first().filter(|it| it.join(".git").exists());
        let project = main.and_then(|main| as_project(&main.join(&inner)));
        Some(Self {
            project: project.unwrap_or_else(|| directory.to_owned()),
            checkouts,
            inner,
        })
    }

    /// The project's directory in each worktree that `call` works in, or that its command may name.
    fn worktrees_of(&self, call: &AskRequest) -> Vec<String> {
        let command = call.command.as_deref().unwrap_or_default();
        let is_meant = |top: &&PathBuf| {
            let mut places = call.files.iter().flatten().chain(&call.cwd);
            places.any(|place| Path::new(place).starts_with(top))
                || (top.file_name()).is_some_and(|name| command.contains(&*name.to_string_lossy()))
        };
        // Git goes on listing a worktree that was deleted, whatever has taken its place.
        let is_still_one = |top: &Path| {
            top.join(".git").exists() && checkouts(top).as_ref() == Some(&self.checkouts)
        };
        let meant = self.checkouts.iter().filter(is_meant).filter_map(|top| {
            as_project(&top.join(&self.inner))
                .filter(|it| *it != self.project && it.starts_with(top) && is_still_one(top))
        });
        meant.take(MAX_WORKTREES).map(|it| text_of(&it)).collect()
    }
}

/// What git lists for the repository at `top`. Listing runs nothing that the repository names.
fn checkouts(top: &Path) -> Option<Vec<PathBuf>> {
    let mut git = Command::new("git");
    // A project can set its harness's variables, and these would point git at another repository.
    let names = std::env::vars_os().map(|(name, _)| name);
    for name in names.filter(|name| name.as_encoded_bytes().starts_with(b"GIT_")) {
        git.env_remove(name);
    }
    git.arg("-C")
        .arg(top)
        .args(["worktree", "list", "--porcelain"]);
    let output = git.stdin(Stdio::null()).output().ok()?;
    let listed = str::from_utf8(&output.stdout)
        .ok()
        .filter(|_| output.status.success())?;
    let paths = listed
        .lines()
        .filter_map(|line| line.strip_prefix("worktree "));
    Some(paths.map(|path| follow_links(Path::new(path))).collect())
}
