//! The Agent Approval Protocol, over HTTP.

#[path = "../support/mod.rs"]
pub mod support;

#[path = "../gate/scripted.rs"]
pub mod scripted;

mod adapter;
mod gate;
mod instances;
mod requests;
mod take_back;
