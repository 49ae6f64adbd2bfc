//! People, and the agents that they own.

pub(crate) mod account_link;
pub mod agent;
pub(crate) mod agent_key;
pub(crate) mod device;
pub mod group;
pub mod identity;
pub(crate) mod login;
mod own_setting;
pub(crate) mod pass;
pub(crate) mod passkey;
pub mod pause;
pub mod person;
