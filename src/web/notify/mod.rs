//! Where a person hears of new asks.

pub mod channels;
pub(crate) mod chat_accounts;
