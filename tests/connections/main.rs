//! Connections and the toolbox, against vendors that the tests start themselves.

mod connecting;
mod mock;
mod pages;
mod revoking;
mod running;
mod scene;
mod secrets;
#[path = "../support/mod.rs"]
pub mod support;
mod tokens;
