//! The facts that a card shows beside a hook's call. No decision depends on them.

use std::fs;
use std::path::{Path, PathBuf};

use super::Harness;
use super::event::Event;
use super::transcript::End;
use crate::client::paths::text_of;
use crate::client::project::as_project;
use crate::domain::audit::mask::mask_text;
use crate::domain::base::text::shorten;
use crate::wire::{AskRequest, ContextFact};

/// The most characters of a fact that are sent.
const LONGEST: usize = 1000;

/// The project, the branch, why the harness refused the call and the person's last prompt, as far as they can be told.
pub fn of(harness: Harness, event: &Event, call: &AskRequest) -> Vec<ContextFact> {
    let (project, branch) = project_and_branch(event, call);
    let facts = [
        ("Project", project.as_deref().map(text_of)),
        ("Branch", branch),
        ("Refused because", harness.dialect().why_refused(event)),
        ("Last prompt", harness.dialect().prompt(event, End::Last)),
    ];
    let fact = |(label, value): (&str, Option<String>)| {
        Some(ContextFact {
            label: label.to_owned(),
            value: shorten(&value?, LONGEST),
            url: None,
        })
    };
    facts.into_iter().filter_map(fact).collect()
}

/// What people call the conversation, such as `shop (main): Fix the rounding`.
pub fn title(harness: Harness, event: &Event, call: &AskRequest) -> Option<String> {
    let (project, branch) = project_and_branch(event, call);
    let name = project.and_then(|it| Some(shorten(&it.file_name()?.to_string_lossy(), 40)));
    let place = match (name, branch) {
        (Some(name), Some(branch)) => Some(format!("{name} ({})", shorten(&branch, 40))),
        (name, _) => name,
    };
    // It is masked before the last cut, which could go through a secret.
    let prompt = harness.dialect().prompt(event, End::First);
    let prompt = prompt.map(|it| shorten(&mask_text(&shorten(&it, LONGEST)), 80));
    let parts = Vec::from_iter(place.into_iter().chain(prompt));
    (!parts.is_empty()).then(|| parts.join(": "))
}

fn project_and_branch(event: &Event, call: &AskRequest) -> (Option<PathBuf>, Option<String>) {
    let cwd = event.cwd().ok();
    let project = call.project.as_ref().map(PathBuf::from);
    let project = project.or_else(|| as_project(cwd.as_ref()?));
    let worktree = call.worktrees.iter().flatten().next();
    let place = call.cwd.as_ref().or(worktree).map(PathBuf::from);
    let place = place.or(project.clone()).or(cwd);
    (project, place.as_deref().and_then(branch))
}

/// What is checked out in the repository or worktree that holds `place`. Nothing is decided by it,
/// so it is read from git's files, which is quicker than running git.
fn branch(place: &Path) -> Option<String> {
    let root = place.ancestors().find(|it| it.join(".git").exists())?;
    let git = match fs::read_to_string(root.join(".git")) {
        Ok(link) => root.join(link.trim().strip_prefix("gitdir: ")?),
        Err(_) => root.join(".git"),
    };
    let head = fs::read_to_string(git.join("HEAD")).ok()?;
    let name = head.trim().strip_prefix("ref: refs/heads/")?;
    // A repository that keeps its branches in a reftable has this in place of a name.
    (name != ".invalid").then(|| name.to_owned())
}
