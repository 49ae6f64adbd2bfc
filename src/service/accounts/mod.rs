//! People, their sign-ins, and their agents.

pub(super) mod account_links;
pub(super) mod agents;
pub(super) mod attempts;
mod bypass;
mod forgotten;
mod forms;
pub(super) mod groups;
mod held_back;
pub(super) mod key_uses;
pub(super) mod keys;
pub(super) mod left_behind;
pub(super) mod oidc;
pub(super) mod passwords;
mod pause;
pub(super) mod people;
pub(super) mod removal;
mod roles;
pub(super) mod sign_in;
mod tokens;
