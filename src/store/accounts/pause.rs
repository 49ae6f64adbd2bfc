//! Whether the server is paused.

use crate::domain::accounts::pause::Pause;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

impl Db {
    pub(crate) async fn pause(&self) -> Result<Option<Pause>> {
        let sql = "SELECT value FROM meta WHERE name IN ('paused', 'paused by a restore')";
        self.one(sql, args![], Row::take_json).await
    }
}

impl Tx {
    /// Takes the lock that making an agent does, and then every agent's. So each call is decided
    /// wholly before the change or wholly after it. It keeps the agents that it has while it waits for
    /// the next: they are to be stopped anyway, and busy agents must not keep a pause from happening.
    pub(crate) async fn set_pause(&self, pause: Option<&Pause>) -> Result<()> {
        self.lock_rules_for_all().await?;
        let sql = "DELETE FROM meta WHERE name IN ('paused', 'paused by a restore')";
        self.execute(sql, args![]).await?;
        if let Some(pause) = pause {
            // The lookup of a personal token goes by this name.
            let name = match pause.is_after_restore() {
                true => "paused by a restore",
                false => "paused",
            };
            self.set_meta(name, &json(pause)?).await?;
        }
        let sql = "UPDATE agents SET paused = $1, revision = revision + 1 WHERE deleted = 0";
        self.execute(sql, args![pause.is_some()]).await.map(drop)
    }
}
