//! Asking, answering and picking up, through the JSON API.

mod access;
mod agents;
mod answering;
mod bad_input;
pub mod command_line;
mod context;
pub mod events;
mod expiry;
mod forms;
mod idempotency;
mod keys;
mod listing;
mod once;
mod properties;
mod releases;
mod reopening;
mod same_call;
mod standing;
mod taking_back;
mod undo;
mod users;
