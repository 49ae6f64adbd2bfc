//! Named values that belong to the whole installation.

use super::value::args;
use crate::store::engine::statement::statements;
use crate::store::{Db, Result, Tx};

statements! {
    META = "SELECT value FROM meta WHERE name = $1";
    LOCK_META = "INSERT INTO meta (name, value) VALUES ($1, $2)
        ON CONFLICT (name) DO UPDATE SET value = meta.value RETURNING value";
    DELETE_META = "DELETE FROM meta WHERE name = $1";
    SET_META = "INSERT INTO meta (name, value) VALUES ($1, $2)
        ON CONFLICT (name) DO UPDATE SET value = excluded.value";
}

impl Db {
    pub(crate) async fn meta(&self, name: &str) -> Result<Option<String>> {
        self.cell(META, args![name]).await
    }
}

impl Tx {
    /// Locks the value called `name` and reads it, first setting it to `initial` if it has none.
    pub(crate) async fn lock_meta(&self, name: &str, initial: &str) -> Result<String> {
        Ok(self
            .cell(LOCK_META, args![name, initial])
            .await?
            .unwrap_or_default())
    }

    pub(crate) async fn delete_meta(&self, name: &str) -> Result<()> {
        self.execute(DELETE_META, args![name]).await
    }

    pub(crate) async fn set_meta(&self, name: &str, value: &str) -> Result<()> {
        self.execute(SET_META, args![name, value]).await
    }
}
