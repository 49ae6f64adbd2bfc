//! A set of links that may be too large for memory.

use rusqlite::Connection;

use crate::domain::audit::seal::Item;
use crate::store::Result;

/// It is a private SQLite database, which moves to a temporary file once it outgrows its cache.
pub(crate) struct Seen(Connection);

fn key(item: Item, is_cleared: bool) -> [u8; 18] {
    let mut key = [0; 18];
    (key[0], key[1]) = (item.topic as u8, u8::from(is_cleared));
    key[2..].copy_from_slice(&item.id.to_be_bytes());
    key
}

impl Seen {
    pub fn new() -> Result<Self> {
        let connection = Connection::open("")?;
        connection.execute_batch(
            "PRAGMA journal_mode = OFF; CREATE TABLE seen (key BLOB PRIMARY KEY) WITHOUT ROWID; BEGIN",
        )?;
        Ok(Self(connection))
    }

    /// `false` if it was there already.
    pub fn insert(&self, item: Item, is_cleared: bool) -> Result<bool> {
        let mut insert = self
            .0
            .prepare_cached("INSERT OR IGNORE INTO seen VALUES (?)")?;
        Ok(insert.execute([&key(item, is_cleared)[..]])? == 1)
    }

    pub fn contains(&self, item: Item, is_cleared: bool) -> Result<bool> {
        let mut select = self.0.prepare_cached("SELECT 1 FROM seen WHERE key = ?")?;
        Ok(select.exists([&key(item, is_cleared)[..]])?)
    }
}
