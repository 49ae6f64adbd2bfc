//! Notification channels, against receivers that the tests start on loopback.

#[path = "../support/mod.rs"]
pub mod support;

mod delivery;
mod failures;
mod messages;
mod page;
mod receiver;
mod settings;
