//! What is kept of the past, and for how long.

pub(crate) mod decision;
pub(crate) mod digests;
pub mod event;
pub(crate) mod kept;
pub(crate) mod mask;
mod masked_ask;
pub(crate) mod receipt;
mod retention;
pub(crate) mod rule_changes;
pub(crate) mod seal;
pub(crate) mod terms;
