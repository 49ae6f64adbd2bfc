//! Whether the server is paused.

use crate::domain::accounts::pause::Pause;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

statements! {
    PAUSE = "SELECT value FROM meta WHERE name IN ('paused', 'paused by a restore')";
    CLEAR_PAUSE = "DELETE FROM meta WHERE name IN ('paused', 'paused by a restore')";
    MARK_AGENTS_PAUSED = "UPDATE agents SET paused = $1, revision = revision + 1 WHERE deleted = 0";
}

impl Db {
    pub(crate) async fn pause(&self) -> Result<Option<Pause>> {
        self.one(PAUSE, args![], Row::take_json).await
    }
}

impl Tx {
    /// Takes the lock that making an agent does, and then every agent's. So each call is decided
    /// wholly before the change or wholly after it. It keeps the agents that it has while it waits for
    /// the next: they are to be stopped anyway, and busy agents must not keep a pause from happening.
    pub(crate) async fn set_pause(&self, pause: Option<&Pause>) -> Result<()> {
        self.lock_rules_for_all().await?;
        self.execute(CLEAR_PAUSE, args![]).await?;
        if let Some(pause) = pause {
            // The lookup of a personal token goes by this name.
            let name = match pause.is_after_restore() {
                true => "paused by a restore",
                false => "paused",
            };
            self.set_meta(name, &json(pause)?).await?;
        }
        self.execute(MARK_AGENTS_PAUSED, args![pause.is_some()])
            .await
    }
}
