//! What every use case builds on: settings, the clock, errors, and a transaction under an agent's lock.

pub(super) mod agent_queue;
pub(super) mod agent_tx;
pub(super) mod blocking;
pub(super) mod clock;
pub(super) mod config;
pub(super) mod error;
pub(super) mod parts;
mod rate;
pub(super) mod room;
pub(super) mod shares;
