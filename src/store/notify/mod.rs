//! Channels and callbacks, and the queue of what is to be sent to them.

mod callbacks;
pub(super) mod channels;
mod chat_accounts;
mod deliveries;
mod notices;
mod outages;
