//! What is kept of the past.

pub(super) mod agent_names;
pub(super) mod decisions;
pub(super) mod events;
mod masking;
pub(super) mod passed;
pub(super) mod retention;
mod sealed_rows;
pub(super) mod seals;
pub(super) mod seen;
