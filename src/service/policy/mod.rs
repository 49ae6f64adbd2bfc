//! Rules, standing answers and halts, and what changing them does to asks.

pub(super) mod approvals;
pub(super) mod budget_use;
pub(super) mod cache;
pub(super) mod outlook;
mod own_rules;
mod quorums;
mod replay;
mod restore;
pub(super) mod rules;
mod samples;
pub(super) mod screening;
pub(super) mod take_back;
