//! People, their sign-ins, and their agents.

pub(super) mod agents;
mod attempts;
pub(super) mod devices;
mod fleet;
mod forms;
mod groups;
mod held_back;
mod identities;
mod keys;
mod logins;
mod memberships;
mod passes;
mod passkey_trust;
pub(super) mod passkeys;
mod pause;
pub(super) mod people;
mod receipt_keys;
pub(super) mod sessions;
mod tokens;
