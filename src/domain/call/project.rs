//! The project that a call belongs to, which is as far as packs and grants reach.

use super::files::{is_in_notes, is_within, steps};
use super::{Action, Call};

/// The tools with which harnesses change files.
pub(crate) const EDITING_TOOLS: [&str; 9] = [
    "Edit",
    "MultiEdit",
    "NotebookEdit",
    "Write",
    "apply_patch",
    "replace",
    "write_file",
    "edit",
    "write",
];

/// The tools with which they show what is in files.
pub(crate) const READING_TOOLS: [&str; 9] = [
    "Read",
    "NotebookRead",
    "Grep",
    "read_file",
    "read_many_files",
    "grep_files",
    "grep_search",
    "search_file_content",
    "read",
];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Project<'a> {
    directory: &'a str,
    /// As git lists them. For a caller that has not asked git, they are told by their names.
    worktrees: Option<&'a [String]>,
}

impl Call {
    pub(crate) fn project(&self) -> Option<Project<'_>> {
        let project = Project::at(match &self.action {
            Action::Tool(tool) => tool.project.as_deref()?,
            _ => self.shell_project.as_deref()?,
        })?;
        Some(Project {
            worktrees: self.worktrees.as_deref(),
            ..project
        })
    }

    /// Whether `path` is inside `directory`, or would be if its worktree were the project itself.
    /// `None` if that cannot be told.
    pub(crate) fn is_within(&self, path: &str, directory: &str) -> Option<bool> {
        let counterpart = || {
            self.worktrees.as_ref().filter(|it| !it.is_empty())?;
            is_within(&self.project()?.counterpart(path)?, directory)
        };
        Some(is_within(path, directory)? || counterpart() == Some(true))
    }

    /// Whether an allow entry for `directory` extends to `path`. One for a project also extends to
    /// the harness's notes on it.
    pub(crate) fn allows_within(&self, path: &str, directory: &str) -> Option<bool> {
        // This call's worktrees say nothing about another project, and so rule out any guess.
        let worktrees = self.worktrees.as_ref().map(|it| &it[..0]);
        let holds = |project| {
            Project {
                worktrees,
                ..project
            }
            .holds(path)
        };
        Some(self.is_within(path, directory)? || Project::at(directory).is_some_and(holds))
    }

    /// The directory that a shell command starts in.
    pub(crate) fn cwd(&self) -> Option<&str> {
        match &self.action {
            Action::Shell(shell) => shell.cwd.as_deref(),
            _ => None,
        }
    }
}

impl<'a> Project<'a> {
    /// The root, a home or anything above a home is never a project.
    pub fn at(directory: &'a str) -> Option<Self> {
        let lower = directory.to_lowercase();
        let steps = steps(&lower)?;
        let below_drive = match &steps[..] {
            [drive, rest @ ..] if drive.ends_with(':') => rest,
            ["mnt", drive, rest @ ..] if drive.len() == 1 => rest,
            ["var" | "usr" | "export", rest @ ..] if matches!(rest, [] | ["home", ..]) => rest,
            all => all,
        };
        let is_too_wide = matches!(
            below_drive,
            [] | ["root" | "home" | "users"] | ["home" | "users", _]
        );
        (!is_too_wide).then_some(Self {
            directory,
            worktrees: None,
        })
    }

    pub fn directory(self) -> &'a str {
        self.directory
    }

    /// Whether `path` is in the project, in one of its worktrees, or in the harness's notes.
    pub fn holds(self, path: &str) -> bool {
        match (
            is_within(path, self.directory),
            steps(path),
            steps(self.directory),
        ) {
            (Some(true), ..) => true,
            (Some(false), Some(steps), Some(own)) => {
                let is_in_worktree = match self.worktrees {
                    Some(_) => self.counterpart(path).is_some(),
                    None => is_named_like_a_worktree(&steps, &own),
                };
                is_in_worktree || self.is_in_own_notes(&steps)
            }
            _ => false,
        }
    }

    /// Whether `path` is where a worktree of the project is usually made.
    pub(crate) fn expects_a_worktree_at(self, path: &str) -> bool {
        (steps(path).zip(steps(self.directory)))
            .is_some_and(|(path, own)| is_named_like_a_worktree(&path, &own))
    }

    /// The place in the project that `path` has in one of its worktrees.
    fn counterpart(self, path: &str) -> Option<String> {
        let path = steps(path)?;
        let worktrees = self
            .worktrees?
            .iter()
            .filter(|it| Project::at(it).is_some());
        let inside = worktrees
            .filter_map(|worktree| Some(steps(worktree)?).filter(|it| path.starts_with(it)));
        let depth = inside.map(|worktree| worktree.len()).max()?;
        Some(format!("{}/{}", self.directory, path[depth..].join("/")))
    }

    /// As [`Self::holds`], or in the temporary directory. If the project is itself in there, its
    /// neighbours are other people's work and do not count.
    pub(crate) fn reaches(self, path: &str) -> bool {
        let is_temporary = || {
            let (path, own) = (steps(path)?, steps(self.directory)?);
            let (path, own) = (in_temporary(&path)?, in_temporary(&own).unwrap_or_default());
            Some(own.is_empty() || path.first() != own.first())
        };
        self.holds(path) || (!path.contains('\\') && is_temporary() == Some(true))
    }

    fn is_in_own_notes(self, path: &[&str]) -> bool {
        let at = path.iter().position(|step| *step == ".claude");
        at.map(|at| &path[at..])
            .filter(|notes| is_in_notes(notes))
            .is_some_and(|notes| {
                let slug = self
                    .directory
                    .trim_end_matches('/')
                    .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
                notes[1] == "plans" || notes[2] == slug
            })
    }
}

/// Worktrees by where they are usually kept: in a folder beside the project that is named after
/// it, or under its name in a harness's own directory.
fn is_named_like_a_worktree(path: &[&str], project: &[&str]) -> bool {
    let Some((name, parent)) = project.split_last() else {
        return false;
    };
    let beside = path
        .strip_prefix(parent)
        .and_then(|rest| rest.first()?.strip_prefix(name));
    matches!(beside, Some(".worktrees" | "-worktrees" | "_worktrees" | "__worktrees"))
        || path.windows(4).any(|steps| {
            matches!(steps, [".codex" | ".cursor" | ".gemini", "worktrees", one, other] if one == name || other == name)
        })
}

/// The steps below the temporary directory, if that is where they lead.
fn in_temporary<'a>(steps: &'a [&'a str]) -> Option<&'a [&'a str]> {
    match steps.strip_prefix(&["private"]).unwrap_or(steps) {
        ["tmp", rest @ ..]
        | ["var", "tmp", rest @ ..]
        | ["var", "folders", _, _, "T", rest @ ..] => Some(rest),
        _ => None,
    }
}
