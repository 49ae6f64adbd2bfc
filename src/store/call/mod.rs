//! What is kept about a call while it is being decided, and for a retry.

pub(super) mod ratings;
pub(super) mod replays;
pub(super) mod snapshot;
