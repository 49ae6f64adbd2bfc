//! The command line.

mod client_args;
mod hook;
mod mcp;
mod run;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Debug, Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Serve MCP on stdio; with --wrap, gate the tools of another MCP server
    Mcp(mcp::McpArgs),
    /// Ask before running a command, and run it on a yes
    Run(run::Args),
    /// The pre-tool hook for Claude Code, Codex, Gemini CLI and Cursor
    Hook(hook::Args),
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return hook::block_for_usage(&error).unwrap_or_else(|| error.exit()),
    };
    run(cli.command).unwrap_or_else(|error| {
        eprintln!("askfirst: {error:#}");
        ExitCode::FAILURE
    })
}

/// Each command starts the runtime that suits it.
fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Mcp(args) => mcp::run(args),
        Command::Run(args) => run::run(&args),
        Command::Hook(args) => hook::run(args),
    }
}
