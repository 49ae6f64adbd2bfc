//! Where the files that a call touches are. Paths are judged as text; the caller resolves links.

use crate::domain::base::secrets::is_secret_file;

/// Directories whose contents decide what a harness or git runs next.
const CONTROL_DIRECTORIES: &[&str] = &[
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".git",
    ".githooks",
    ".husky",
    "askfirst",
];

/// Files that do the same, wherever they are.
const CONTROL_FILES: &[&str] = &[
    ".bash_profile",
    ".bashrc",
    ".claude.json",
    ".envrc",
    ".gitconfig",
    ".mcp.json",
    ".profile",
    ".zprofile",
    ".zshenv",
    ".zshrc",
    "managed-settings.json",
];

/// The steps of an absolute path, with `.` and `..` worked out; `None` for a relative one.
pub(super) fn steps(path: &str) -> Option<Vec<&str>> {
    let has_drive = matches!(path.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    (path.starts_with('/') || has_drive).then(|| {
        path.split(['/', '\\']).fold(Vec::new(), |mut steps, step| {
            match step {
                "" | "." => {}
                ".." => drop(steps.pop()),
                _ => steps.push(step),
            }
            steps
        })
    })
}

pub(crate) fn is_absolute(path: &str) -> bool {
    steps(path).is_some()
}

/// Whether `path` is inside `directory`; `None` if that cannot be told.
pub(crate) fn is_within(path: &str, directory: &str) -> Option<bool> {
    // A backslash separates steps on Windows and is part of a name elsewhere.
    if path.starts_with('/') && path.contains('\\') {
        return None;
    }
    Some(steps(path)?.starts_with(&steps(directory)?))
}

/// Whether a person must see every call that touches `path`: harness settings, git's hooks and
/// configuration, askfirst's own files, and secrets.
pub(crate) fn is_protected(path: &str) -> bool {
    let lower = path.to_lowercase();
    let steps: Vec<&str> = steps(&lower).unwrap_or_else(|| lower.split(['/', '\\']).collect());
    let controls = |(at, step): (usize, &&str)| match *step {
        // A harness checks a project out here, or keeps its notes, so what is beneath is ordinary text.
        ".claude" | ".codex" | ".cursor" | ".gemini" if steps.get(at + 1) == Some(&"worktrees") => {
            false
        }
        ".claude" if is_in_notes(&steps[at..]) => false,
        "askfirst" => {
            at > 0 && [".config", "share", "application support"].contains(&steps[at - 1])
        }
        step => CONTROL_DIRECTORIES.contains(&step),
    };
    is_secret_file(path)
        || steps.iter().enumerate().any(controls)
        || steps
            .last()
            .is_some_and(|name| CONTROL_FILES.contains(name))
}

/// Whether these steps lead from a harness's directory into its plans or its memory of a project.
pub(super) fn is_in_notes(steps: &[&str]) -> bool {
    matches!(
        steps,
        [".claude", "plans", _, ..] | [".claude", "projects", _, "memory", _, ..]
    )
}

/// Whether `path` says what a CI service runs, with the repository's secrets, on the next push.
pub(crate) fn is_workflow(path: &str) -> bool {
    const DIRECTORIES: &[&str] = &[
        ".buildkite",
        ".circleci",
        ".woodpecker",
        ".azure-pipelines",
        ".tekton",
    ];
    const FILES: &[&str] = &[
        ".cirrus.yml",
        ".drone.yml",
        ".gitlab-ci.yml",
        ".gitlab-ci.yaml",
        ".travis.yml",
        ".woodpecker.yml",
        ".woodpecker.yaml",
        "appveyor.yml",
        "azure-pipelines.yml",
        "azure-pipelines.yaml",
        "bitbucket-pipelines.yml",
        "buildspec.yml",
        "cloudbuild.yaml",
        "jenkinsfile",
    ];
    let lower = path.to_lowercase();
    let steps: Vec<&str> = steps(&lower).unwrap_or_else(|| lower.split(['/', '\\']).collect());
    steps.windows(2).any(|pair| {
        matches!(
            pair,
            [".github" | ".gitea" | ".forgejo", "workflows" | "actions"] | [".gitlab", "ci"]
        )
    }) || steps.iter().any(|step| DIRECTORIES.contains(step))
        // A directory that is moved or copied there brings its workflows with it.
|| steps.last().is_some_and(|name| FILES.contains(name) || *name == ".github")
}

/// Whether no pack or grant lets `path` be changed.
pub(crate) fn always_asks(path: &str) -> bool {
    is_protected(path) || is_workflow(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn within_means_beneath_not_beside() {
        assert_eq!(is_within("/srv/app/src/a.rs", "/srv/app/"), Some(true));
        assert_eq!(is_within("/srv/app-old/a.rs", "/srv/app"), Some(false));
        assert_eq!(is_within("/srv/app/../b/a.rs", "/srv/app"), Some(false));
        assert_eq!(is_within("a.rs", "/srv/app"), None);
    }

    #[test]
    fn settings_hooks_and_secrets_are_protected() {
        for path in [
            "/p/.claude/settings.json",
            "/p/.Git/hooks/pre-commit",
            "/p/src/../.mcp.json",
            "/p/.env",
            "/home/a/.config/askfirst/key",
        ] {
            assert!(is_protected(path), "{path}");
        }
        for path in [
            "/p/.github/README.md",
            "/p/.gitignore",
            "/src/askfirst/a.rs",
            "/p/.claude/worktrees/w/a.rs",
        ] {
            assert!(!is_protected(path), "{path}");
        }
    }
}
