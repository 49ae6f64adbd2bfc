//! Agents, people, and how people sign in.

pub(crate) mod account_links;
pub mod agents;
pub(crate) mod bypass;
pub(crate) mod credentials;
pub(crate) mod devices;
pub(crate) mod forgotten;
pub(crate) mod groups;
pub(crate) mod login;
pub mod oidc;
pub(crate) mod passkeys;
pub mod pause;
pub mod people;
pub mod person;
pub(crate) mod removal;
pub(crate) mod settings;
pub mod sign_in;
