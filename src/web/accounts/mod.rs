//! Agents, people, and how people sign in.

pub(crate) mod account;
pub(crate) mod account_links;
pub mod agents;
pub(crate) mod bypass;
pub(crate) mod devices;
pub(crate) mod forgotten;
pub(crate) mod groups;
mod invitation_form;
pub(crate) mod login;
pub mod oidc;
pub(crate) mod passkeys;
pub mod pause;
pub mod people;
pub mod person;
pub(crate) mod person_forms;
pub(crate) mod removal;
pub(crate) mod safety;
pub(crate) mod settings;
pub mod sign_in;
pub(crate) mod tokens;
