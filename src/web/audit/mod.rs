//! What has happened.

pub(crate) mod activity;
mod agent_filter;
mod changes;
pub mod chart;
pub mod decision;
pub mod history;
pub(crate) mod words;
