//! askfirst as an MCP server, and as a gate in front of one, spoken to in raw JSON-RPC.

#[path = "../support/mod.rs"]
pub mod support;

#[path = "../connections/mock.rs"]
pub mod mock;

mod doors;
mod pipes;
mod toolbox;
mod tools;
mod transports;
#[cfg(unix)]
mod wrap;
