//! People, their sign-ins, and their agents.

pub(super) mod agents;
mod attempts;
mod fleet;
mod forms;
mod groups;
mod held_back;
mod identities;
mod keys;
mod memberships;
mod passes;
mod pause;
pub(super) mod people;
mod receipt_keys;
pub(super) mod sessions;
mod tokens;
