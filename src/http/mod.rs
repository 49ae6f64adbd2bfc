//! What the doors share: the listener, extractors, the reading of bodies, and errors as replies.

pub(crate) mod activity;
pub(crate) mod body_budget;
pub(crate) mod decisions;
pub(crate) mod export;
pub mod extract;
pub(crate) mod passes;
pub(crate) mod peer;
pub(crate) mod problem;
