//! Telling people that an agent is waiting.

pub(crate) mod callback;
pub mod channel;
pub mod chat;
pub(crate) mod chat_message;
pub(crate) mod delivery;
pub(crate) mod mail;
pub(crate) mod notice;
pub(crate) mod press;
pub(crate) mod push;
