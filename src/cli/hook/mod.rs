//! `askfirst hook`: the hook of coding harnesses, and its installation.

mod install;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow};
use clap::builder::BoolishValueParser;

pub(super) use self::install::install_briefly;
use super::client_args::ClientArgs;
use crate::client::Deadline;
use crate::client::hook::install::{Place, is_installed_key_file};
use crate::client::hook::{Harness, Hook, Phase};
use crate::domain::base::input::trim;
use crate::wire::MAX_TTL;

/// The exit status that every harness takes for a block, should stdout fail.
const BLOCKED: u8 = 2;

#[derive(Debug, clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Args {
    #[command(subcommand)]
    change: Option<Change>,
    /// claude-code, codex, gemini or cursor
    #[arg(required = true)]
    harness: Option<Harness>,
    #[command(flatten)]
    asking: Asking,
    /// It runs after the tool, so say nothing even if the input cannot be read
    #[arg(long)]
    after: bool,
    /// Take only the key that `askfirst login` got for --url, and block until there is one
    #[arg(long, requires = "url")]
    managed: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Change {
    /// Add the hook to a harness's settings, keeping all else there
    Install(Box<install::Args>),
    /// Undo `install`
    Uninstall(Target),
}

#[derive(Debug, clap::Args)]
struct Asking {
    /// How long to wait for an answer before blocking with the link. The harness's time-out must
    /// be at least 5 seconds longer; `install` sees to that [default: 45, or 25 for Codex]
    #[arg(long, env = "ASKFIRST_WAIT", value_name = "SECONDS", value_parser = seconds)]
    wait: Option<Duration>,
    /// Leave the deciding to the harness, apart from deny and always-ask rules, and turn its own
    /// prompts into asks. For Claude Code and Codex
    #[arg(long, env = "ASKFIRST_RELAY", value_parser = BoolishValueParser::new())]
    relay: bool,
    /// Nobody is there to answer: block whatever would be asked
    #[arg(long, env = "ASKFIRST_UNATTENDED", value_parser = BoolishValueParser::new())]
    unattended: bool,
    #[command(flatten)]
    client: ClientArgs,
}

#[derive(Debug, clap::Args)]
struct Target {
    /// claude-code, codex, gemini or cursor
    harness: Harness,
    /// Change the settings of the project in this directory, not the user's
    #[arg(long, env = "ASKFIRST_PROJECT", value_parser = BoolishValueParser::new())]
    project: bool,
    /// Change this settings file
    #[arg(
        long,
        env = "ASKFIRST_SETTINGS",
        value_name = "FILE",
        conflicts_with = "project"
    )]
    settings: Option<PathBuf>,
    /// Change an organisation's managed settings. That hook uses each person's own login
    #[arg(long, conflicts_with = "project")]
    managed: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.change {
        None => {
            let harness = args.harness.context("name a harness")?;
            Ok(respond(harness, args.asking, args.after, args.managed))
        }
        Some(Change::Install(args)) => install::run(&args),
        Some(Change::Uninstall(target)) => {
            writeln!(io::stdout(), "{}", uninstall(&target.place()?)?)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// A project can set its harness's variables, so none of them may loosen the hook. Relaying takes
/// its flag, and an entry that `install` wrote also keeps to its own server and key.
pub(crate) fn without_loosening_variables(command: clap::Command) -> clap::Command {
    if command.get_name() != "hook" {
        return command;
    }
    let is_installed =
        std::env::args_os().any(|word| word == "--managed" || is_installed_key_file(word.as_ref()));
    command.mut_args(|arg| {
        let is_ignored = match arg.get_id().as_str() {
            "relay" => true,
            "unattended" => false,
            _ => is_installed,
        };
        if is_ignored { arg.env(None) } else { arg }
    })
}

/// Answers a harness whose hook has a mistake in its command line. Any other usage error is left
/// to clap, whose exit status is [`BLOCKED`].
pub(crate) fn block_for_usage(error: &clap::Error) -> Option<ExitCode> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let words: Vec<_> = words.iter().filter_map(|word| word.to_str()).collect();
    let said = |word| words.contains(&word);
    let is_hook = words.iter().position(|word| *word == "hook");
    let is_hook = is_hook.is_some_and(|at| at == 0 || words[0].starts_with('-'));
    if !error.use_stderr() || !is_hook || said("install") || said("uninstall") {
        return None;
    }
    let harness: Harness = words.iter().find_map(|word| word.parse().ok())?;
    let text = error.to_string();
    let problem = text.lines().next()?.trim_start_matches("error: ");
    let cause = anyhow!("the hook's command line is wrong: {problem}");
    Some(tell(&harness.refuse(phase(said("--after")), &cause)))
}

fn respond(harness: Harness, asking: Asking, after: bool, managed: bool) -> ExitCode {
    let hook = Hook {
        harness,
        deadline: Deadline::after(asking.wait.unwrap_or(harness.profile().usual_wait)),
        unattended: asking.unattended,
        relay: asking.relay,
    };
    let key_file = asking.client.key_file.clone();
    let connect = move || match managed {
        true => asking.client.logged_in_client(),
        false => asking.client.client(),
    };
    tell(&hook.respond(phase(after), key_file, connect))
}

fn phase(after: bool) -> Phase {
    if after { Phase::After } else { Phase::Before }
}

fn tell(said: &str) -> ExitCode {
    let mut stdout = io::stdout();
    if let Err(error) = write!(stdout, "{said}").and_then(|()| stdout.flush()) {
        let _ = writeln!(io::stderr(), "askfirst cannot write its decision: {error}");
        return ExitCode::from(BLOCKED);
    }
    ExitCode::SUCCESS
}

fn uninstall(place: &Place) -> anyhow::Result<String> {
    Ok(match place.uninstall()? {
        true => format!("Removed the hook from {}.", place.file.display()),
        false => format!("The hook is not in {}.", place.file.display()),
    })
}

impl Target {
    fn place(&self) -> anyhow::Result<Place> {
        match &self.settings {
            file if self.managed => Place::managed(self.harness, file.as_deref()),
            Some(file) => Place::at(self.harness, file),
            None if self.project => Place::of_project(self.harness),
            None => Place::of_user(self.harness),
        }
    }
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = trim(text).parse().unwrap_or(f64::NAN);
    crate::domain::base::input::seconds("--wait", seconds, 0..=MAX_TTL)
        .map_err(|fault| fault.problem)
}
