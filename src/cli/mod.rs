//! The command line.

mod backup;
mod client_args;
mod data;
mod demo;
mod doctor;
mod hook;
mod logging;
mod login;
mod mcp;
mod messaging;
mod oidc_args;
mod person;
mod record;
mod rules;
mod run;
mod serve;
mod service;
mod service_settings;
mod setup;
mod status;
mod tailscale;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Set this machine up: a server, your account, and a hook in each coding harness
    Setup(Box<setup::Args>),
    /// Show the server, who is logged in, the hooks, and what is waiting. It exits with 1 if no call
    /// can be made
    Status(client_args::ClientArgs),
    /// Get this machine a key of its own, which a person allows in the browser
    Login(login::Args),
    /// End the key that `login` got
    Logout(login::Args),
    /// Keep a server running for this user, by systemd or launchd
    #[command(subcommand)]
    Service(Box<service::Action>),
    /// Run the server
    Serve(Box<serve::Args>),
    /// Check a server's or a client's set-up, and say how to mend it. It changes nothing
    Doctor(Box<doctor::DoctorArgs>),
    /// Try it out: a throw-away server, with a scripted agent that asks one of each kind
    Demo(demo::Args),
    /// Add a person, set a password or print a personal token
    Person(person::Args),
    /// Copy the database to a file, while the server runs or not
    Backup(backup::BackupArgs),
    /// Put a backup into an empty database
    Restore(backup::RestoreArgs),
    /// Check that nobody has tampered with History
    Record(record::Args),
    /// Serve MCP on stdio; with --wrap, gate the tools of another MCP server
    Mcp(mcp::Args),
    /// Ask before running a command, and run it on a yes
    Run(run::Args),
    /// The hook for Claude Code, Codex, Gemini CLI and Cursor
    Hook(hook::Args),
    /// Keep an agent's rules in a file, or import a harness's permissions
    #[command(subcommand)]
    Rules(rules::Action),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let command = Cli::command().mut_subcommands(hook::without_loosening_variables);
    let matches = without_blank_variables(command).try_get_matches();
    let cli = match matches.and_then(|it| Cli::from_arg_matches(&it)) {
        Ok(cli) => cli,
        Err(error) => return hook::block_for_usage(&error).unwrap_or_else(|| error.exit()),
    };
    run(cli.command).unwrap_or_else(|error| {
        eprintln!("askfirst: {error:#}");
        ExitCode::FAILURE
    })
}

/// `ASKFIRST_RATER_URL=`, as a settings file leaves it, means that there is none.
fn without_blank_variables(command: clap::Command) -> clap::Command {
    command
        .mut_args(|arg| match arg.get_env().map(std::env::var) {
            Some(Ok(value)) if value.trim().is_empty() => arg.env(None),
            _ => arg,
        })
        .mut_subcommands(without_blank_variables)
}

/// Each command starts the runtime that suits it.
fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(args) => serve::run(*args),
        Command::Setup(args) => setup::run(&args),
        Command::Status(args) => status::run(&args),
        Command::Login(args) => login::log_in(args),
        Command::Logout(args) => login::log_out(args),
        Command::Service(action) => service::run(*action),
        Command::Doctor(args) => doctor::run(*args),
        Command::Demo(args) => demo::run(args),
        Command::Person(args) => person::run(args),
        Command::Backup(args) => backup::save(&args),
        Command::Restore(args) => backup::restore(&args),
        Command::Record(args) => record::run(args),
        Command::Mcp(args) => mcp::run(args),
        Command::Run(args) => run::run(&args),
        Command::Hook(args) => hook::run(args),
        Command::Rules(action) => rules::run(&action),
        Command::Completions { shell } => {
            // The library panics if it cannot write, as when its reader has gone.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "askfirst", &mut script);
            std::io::Write::write_all(&mut std::io::stdout(), &script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_well_formed() {
        Cli::command().debug_assert();
    }
}
