//! The gate: shell commands, rules, the floor, the rater and negotiation.
//!
//! No command in these tests is ever run.

mod analysis;
mod labelled;
mod rater_client;
mod scripted;
