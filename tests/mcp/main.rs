//! askfirst as an MCP server, and as a gate in front of one, spoken to in raw JSON-RPC.

#[path = "../support/mod.rs"]
pub mod support;

mod doors;
mod pipes;
mod tools;
mod transports;
#[cfg(unix)]
mod wrap;
