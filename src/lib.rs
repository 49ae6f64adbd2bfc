//! askfirst: an approval service where AI agents ask before they act.
//!
//! Imports point one way: `cli` → the doors (`api`, `web`, `aap`, `mcp`) → `service` → `store` and
//! `outbound` → `domain`. `client` knows `wire`, and never `service`.

pub mod aap;
pub(crate) mod api;
pub mod cli;
pub mod client;
pub mod domain;
pub mod http;
pub mod http_client;
pub mod mcp;
pub mod outbound;
pub mod server;
pub mod service;
pub mod store;
pub(crate) mod web;
pub mod wire;
