//! What every use case builds on: settings, the clock, errors, and a transaction under an agent's lock.

pub(super) mod agent_queue;
pub(super) mod agent_tx;
pub(super) mod alarm;
pub(super) mod blocking;
pub(super) mod clock;
pub(super) mod config;
pub(super) mod error;
pub(super) mod fair_semaphore;
pub(super) mod parts;
pub(super) mod policy_cache;
mod rate;
pub(super) mod shares;
