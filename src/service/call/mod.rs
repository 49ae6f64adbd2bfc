//! An agent's call, from its arrival through the gate to its reply.

mod analyse;
pub(super) mod consult;
pub(super) mod decide;
mod desk;
pub(super) mod explain;
mod idempotency;
pub(super) mod matching;
mod packed_reply;
mod pickup;
pub(super) mod rating;
mod recording;
pub(super) mod submit;
pub(super) mod wait;
