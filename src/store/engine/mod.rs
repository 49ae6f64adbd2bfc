//! The two databases behind one interface: queries, transactions, wake-ups and backups.

pub mod backup;
pub(super) mod coalesced;
pub(super) mod db;
pub(super) mod error;
mod follow;
pub(super) mod inspect;
pub(super) mod listing;
pub(super) mod meta;
pub(super) mod postgres;
mod probe;
pub(super) mod query;
pub(super) mod schema;
pub(super) mod sqlite;
pub(super) mod statement;
pub(super) mod value;
pub(super) mod wakeups;
