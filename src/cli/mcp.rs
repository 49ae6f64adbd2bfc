//! `askfirst mcp`: an MCP server on stdio, or a gate in front of another.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use reqwest::Method;

use super::client_args::ClientArgs;
use super::hook::seconds;
use super::logging::LogArgs;
use super::serve::stop_signal;
use crate::client::wrap::{self, Wrapped};
use crate::client::{self, Client};
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::Json;
use crate::mcp::{self, Api, Failure};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    client: ClientArgs,
    /// Start COMMAND, a stdio MCP server, and ask before each call of its tools
    #[arg(long, env = "ASKFIRST_WRAP", requires_all = ["name", "command"], value_parser = clap::builder::BoolishValueParser::new())]
    wrap: bool,
    /// With --wrap: what cards and rules call the server
    #[arg(long, env = "ASKFIRST_NAME", value_name = "SERVER", value_parser = name)]
    name: Option<String>,
    /// With --wrap: how long a call is held for its answer before it returns the link. Keep it under
    /// the client's time-out, which is often 60
    #[arg(long, env = "ASKFIRST_WAIT", value_name = "SECONDS", default_value = "25", value_parser = seconds)]
    wait: Duration,
    #[command(flatten)]
    log: LogArgs,
    /// With --wrap: the server's command line
    #[arg(last = true, requires = "wrap")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.log.start();
    let client = args.client.client()?;
    let mut command = args.command.into_iter();
    let Some((name, program)) = args.name.zip(command.next()) else {
        client::block_on(mcp::stdio::serve(client))??;
        return Ok(ExitCode::SUCCESS);
    };
    let wrapped = Wrapped {
        name,
        program,
        args: command.collect(),
        wait: args.wait,
    };
    client::block_on(gate(client, wrapped))?
}

async fn gate(client: Client, wrapped: Wrapped) -> anyhow::Result<ExitCode> {
    let failed = format!("cannot run {}", wrapped.program.display());
    let status = wrap::run(client, wrapped, stop_signal()?).await;
    let code = status.context(failed)?.code();
    let code = code.and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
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
