//! What an operator relies on: metrics, backups, retention, exports and slow clients.

mod backup;
mod export;
mod metrics;
mod retention;
#[path = "../gate/scripted.rs"]
pub mod scripted;
mod slow_clients;
#[path = "../support/mod.rs"]
pub mod support;
