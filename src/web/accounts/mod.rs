//! Agents, people, and how people sign in.

pub mod account_links;
pub mod agents;
pub mod bypass;
pub mod credentials;
pub mod forgotten;
pub mod groups;
pub mod oidc;
pub mod pause;
pub mod people;
pub mod person;
pub mod removal;
pub mod settings;
pub mod sign_in;
