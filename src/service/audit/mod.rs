//! Reading the past, and looking after what is kept of it.

mod backfill;
pub(super) mod events;
mod masking;
pub(super) mod metrics;
pub(crate) mod record;
pub(super) mod restore;
pub(super) mod retention;
