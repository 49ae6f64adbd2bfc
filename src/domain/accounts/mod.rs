//! People, and the agents that they own.

pub mod account_link;
pub mod agent;
pub mod agent_key;
pub mod group;
pub mod identity;
pub mod pause;
pub mod person;
