//! People, and the agents that they own.

pub(crate) mod account_link;
pub mod agent;
pub(crate) mod agent_key;
pub mod group;
pub mod identity;
pub(crate) mod pass;
pub mod pause;
pub mod person;
