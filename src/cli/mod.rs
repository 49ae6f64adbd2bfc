//! The command line.

pub mod client_args;
mod mcp;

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
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    run(Cli::parse().command).unwrap_or_else(|error| {
        eprintln!("askfirst: {error:#}");
        ExitCode::FAILURE
    })
}

/// Each command starts the runtime that suits it.
fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Mcp(args) => mcp::run(args),
    }
}
