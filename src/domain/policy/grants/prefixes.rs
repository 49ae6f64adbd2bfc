//! How many of a command's words a person may safely approve for good.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::domain::policy::packs::spelled_out;
use crate::domain::shell::{Names, Run, TASK_RUNNERS, runs_other_programs};

/// The prefixes of the programs that are known. For these programs, no other is offered.
const CURATED: &str = "
    git status|diff|log|show, git add|commit|fetch|pull|merge|switch|cherry-pick|revert|mv|init|ls-remote, git checkout -b, git worktree add,
    gh pr view|list|diff|checks|status|checkout, gh issue view|list, gh run view|list|watch|download,
    gh repo|release|workflow view|list, glab mr|issue view|list,
    cargo build|check|test|clippy|fmt|doc|bench|run|tree|metadata|add|update|fetch|audit|search|info, cargo nextest run,
    go build|test|vet|fmt|list|get|generate|doc, go mod tidy|download|verify|vendor,
    npm|pnpm|yarn|bun test|install|add|audit, npm ci|view|pack, pnpm|yarn|bun build|lint,
    uv sync|add|lock|venv, uv pip install, pip|pip3 install, poetry install|add|lock, bundle|composer|mise install,
    dotnet build|test|format|restore|run, swift build|test|run, deno test|check|lint|fmt,
    docker build|logs|inspect|pull, docker compose build|logs|ps, kubectl logs|describe,
    terraform|tofu plan|validate|fmt|init, helm lint|template, systemctl status|is-active, brew list|info,
    pytest, mypy, pyright, ruff check|format, black, tsc, eslint, prettier, jest, vitest, gofmt, rustfmt, rspec,
    shellcheck, mkdir, touch";

/// Interpreters, network and database clients, and programs that remove, overwrite or administer.
const NEVER: Names = Names(
    "python pypy node nodejs tsx ts-node ruby perl php lua luajit rscript julia java groovy osascript pwsh powershell
     cmd awk gawk mawk sed expect tclsh irb ipython gdb lldb vi vim nvim emacs ed tmux screen open xdg-open code
     claude codex gemini cursor-agent askfirst
     curl wget nc ncat netcat socat telnet ssh scp sftp ftp rsync rclone mosh http https xh grpcurl mail sendmail
     ping dig host nslookup whois traceroute nmap aria2c lynx w3m websocat ngrok cloudflared
     ssh-add ssh-keygen ssh-copy-id openssl gpg security op vault pass
     psql mysql mariadb sqlite duckdb mongo mongosh redis-cli dropdb pg_restore
     aws gcloud gsutil az oc podman docker-compose pulumi ansible ansible-playbook vercel netlify fly flyctl heroku wrangler
     firebase serverless sls cdk sam railway supabase twine gem goreleaser semantic-release hg svn jj
     rm rmdir unlink shred trash rimraf truncate dd mv cp ln install tee tar unzip zip patch chmod chown chgrp find fd
     kill pkill killall mount umount crontab at launchctl service defaults apt apt-get dnf yum pacman apk
     export set unset declare printenv cat head tail less more grep rg sort jq yq xxd base echo printf cd",
);

/// Subcommands that write remotely, change configuration, discard work or run what follows them.
const FAR_REACHING: Names = Names(
    "push publish deploy release upload send post submit apply merge sync destroy delete del remove rm drop
     purge prune clean wipe erase reset restore rollback revert uninstall kill down exec eval run shell sh ssh
     config configure set login logout auth secret secrets token api migrate prod production",
);

/// The first words of commands whose next word names a program.
const LAUNCHERS: &[&[&str]] = &[
    &["corepack"],
    &["rtk"],
    &["npx"],
    &["bunx"],
    &["uvx"],
    &["pnpm", "exec"],
    &["pnpm", "dlx"],
    &["yarn", "dlx"],
    &["bundle", "exec"],
    &["uv", "run"],
    &["poetry", "run"],
    &["pipenv", "run"],
    &["pdm", "run"],
    &["mise", "exec", "--"],
];

struct Table {
    prefixes: HashSet<String>,
    programs: HashSet<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let prefixes: HashSet<String> = CURATED.split(',').flat_map(spelled_out).collect();
    let programs = prefixes
        .iter()
        .filter_map(|it| it.split(' ').next())
        .map(str::to_owned)
        .collect();
    Table { prefixes, programs }
});

/// The prefix to offer for `run`, if any is safe.
pub fn of(run: &Run) -> Option<String> {
    const LONGEST: usize = 8;
    let words: Vec<&str> = run.words.iter().take(LONGEST).map(String::as_str).collect();
    let words = &words[..length(&words).filter(|_| run.hazards.is_empty())?];
    let is_bare = |word: &&str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "-_./:@+".contains(c))
    };
    Some(words.join(" ")).filter(|prefix| words.iter().all(is_bare) && !goes_further(run, prefix))
}

fn length(words: &[&str]) -> Option<usize> {
    if let Some(launcher) = LAUNCHERS.iter().find(|it| words.starts_with(it)) {
        return Some(launcher.len() + length(&words[launcher.len()..])?);
    }
    let program = name_of(words.first()?);
    let names_a_task = |at: usize| {
        words
            .get(at)
            .is_some_and(|it| !it.starts_with('-') && !is_far_reaching(it) && !is_never(it))
    };
    match words {
        // To `bun`, a name with a dot or a slash is a file to interpret.
        ["bun", "run", file, ..] if file.contains(['.', '/']) => None,
        [
            "npm" | "pnpm" | "yarn" | "bun" | "mise" | "turbo" | "go",
            "run",
            ..,
        ]
        | ["deno", "task", ..] => names_a_task(2).then_some(3),
        _ if TABLE.programs.contains(&program) => {
            let whole = |n: &usize| {
                [&*program]
                    .iter()
                    .chain(&words[1..*n])
                    .copied()
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            (1..=words.len().min(3))
                .rev()
                .find(|n| TABLE.prefixes.contains(&whole(n)))
        }
        _ if TASK_RUNNERS.has(&program) => names_a_task(1).then_some(2),
        _ if is_never(&program) || program.starts_with('-') || is_far_reaching(&program) => None,
        // An unknown program that is followed by a known one may well be a wrapper.
        [_, next, ..] if is_known(next) => Some(1 + length(&words[1..])?),
        [_, next, ..] if is_subcommand(next) => names_a_task(1).then_some(2),
        _ => Some(1),
    }
}

/// Whether the words after a granted `prefix` make a command into one for which none would have
/// been offered, as `sync` does to `notes remote`, and `deploy` to `make test`.
pub(crate) fn goes_further(run: &Run, prefix: &str) -> bool {
    let granted = prefix.split(' ');
    let is_curated = granted
        .clone()
        .any(|word| TABLE.programs.contains(&name_of(word)));
    let later = run
        .words
        .iter()
        .skip(granted.count())
        .filter(|word| !word.starts_with('-'));
    let is_far = |word: &String| {
        is_subcommand(word) && (is_far_reaching(word) || is_never(word) || word == "git")
    };
    run.goes_far || (!is_curated && later.take(2).any(is_far))
}

fn name_of(path: &str) -> String {
    path.rsplit('/')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase()
}

fn is_known(program: &str) -> bool {
    TABLE.programs.contains(program) || TASK_RUNNERS.has(program) || is_never(program)
}

fn is_never(program: &str) -> bool {
    let family = program
        .trim_end_matches(".exe")
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    NEVER.has(family) || runs_other_programs(program)
}

fn is_far_reaching(word: &str) -> bool {
    let name = word
        .strip_suffix(".sh")
        .unwrap_or(word)
        .to_ascii_lowercase();
    name.split(|c: char| !c.is_ascii_alphabetic())
        .any(|piece| FAR_REACHING.has(piece))
}

fn is_subcommand(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::shell::analyse;

    fn offered(command: &str) -> Option<String> {
        let analysis = analyse(command, Some("/home/dev/app"));
        of(&analysis.parts()[0].effects.as_ref()?.runs[0])
    }

    #[test]
    fn each_curated_prefix_is_offered_for_its_command_and_for_no_near_miss() {
        for prefix in &TABLE.prefixes {
            assert_eq!(offered(&format!("{prefix} a")).as_ref(), Some(prefix));
            assert_ne!(offered(&format!("{prefix}x a")).as_ref(), Some(prefix));
            for miss in [
                format!("sudo {prefix}"),
                format!("{prefix} $MORE"),
                format!("{prefix} --unlisted .env"),
            ] {
                assert_eq!(offered(&miss), None, "{miss}");
            }
        }
    }
}
