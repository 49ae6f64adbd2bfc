//! An agent's call, from its arrival to its reply. `submit` is the place to start reading.

mod analyse;
pub(super) mod decide;
mod desk;
pub(super) mod explain;
mod idempotency;
mod pickup;
pub(super) mod rating;
pub(super) mod snapshot;
pub(super) mod submission;
pub(super) mod submit;
pub(super) mod wait;
