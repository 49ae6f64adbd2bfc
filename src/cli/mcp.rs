//! `askfirst mcp`: an MCP server on stdio, or a gate in front of another.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use reqwest::Method;
use tracing::Level;

use super::client_args::ClientArgs;
use crate::client::Client;
use crate::client::wrap::{self, Wrapped};
use crate::domain::input::{self, Invalid};
use crate::domain::json::Json;
use crate::mcp::{self, Api, Failure};
use crate::wire::MAX_TTL;

#[derive(Debug, clap::Args)]
pub struct McpArgs {
    #[command(flatten)]
    client: ClientArgs,
    /// Start COMMAND, a stdio MCP server, and ask before each call of its tools
    #[arg(long, env = "ASKFIRST_WRAP", requires_all = ["name", "command"], value_parser = clap::builder::BoolishValueParser::new())]
    wrap: bool,
    /// With --wrap: what cards and rules call the server
    #[arg(long, env = "ASKFIRST_NAME", value_name = "SERVER", value_parser = name)]
    name: Option<String>,
    /// With --wrap: how long a call is held for its answer before it returns the link
    #[arg(long, env = "ASKFIRST_WAIT", value_name = "SECONDS", default_value = "25", value_parser = wait)]
    wait: Duration,
    /// With --wrap: the server's command line
    #[arg(last = true, requires = "wrap")]
    command: Vec<OsString>,
}

pub fn run(args: McpArgs) -> anyhow::Result<ExitCode> {
    let client = args.client.client()?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let mut command = args.command.into_iter();
    let result = match args.name.zip(command.next()) {
        Some((name, program)) => {
            let wrapped = Wrapped {
                name,
                program,
                args: command.collect(),
                wait: args.wait,
            };
            runtime.block_on(gate(client, wrapped))
        }
        None => runtime.block_on(serve(client)),
    };
    // A read of stdin may still be blocking a thread.
    runtime.shutdown_background();
    result
}

async fn serve(client: Client) -> anyhow::Result<ExitCode> {
    let log = tracing_subscriber::fmt().with_max_level(Level::WARN);
    log.with_writer(std::io::stderr).with_ansi(false).init();
    mcp::stdio::serve(client).await?;
    Ok(ExitCode::SUCCESS)
}

async fn gate(client: Client, wrapped: Wrapped) -> anyhow::Result<ExitCode> {
    let failed = format!("cannot run {}", wrapped.program.display());
    let status = wrap::run(client, wrapped, stop_signal()?).await;
    let code = status.context(failed)?.code();
    let code = code.and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(std::future::pending())
}

impl Api for Client {
    async fn send(&self, method: Method, path: &str, body: Option<&Json>) -> Result<Json, Failure> {
        let reply = match body {
            Some(body) => self.call(method, path, body).await,
            None => Client::send(self, self.request(method, path)).await,
        };
        reply.map_err(Failure::new)
    }
}

fn name(text: &str) -> Result<String, Invalid> {
    input::name("--name", text)
}

fn wait(text: &str) -> Result<Duration, Invalid> {
    let seconds = input::trim(text).parse().unwrap_or(f64::NAN);
    input::seconds("--wait", seconds, 0..=MAX_TTL)
}
