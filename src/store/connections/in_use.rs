//! Whether anyone has a use for connections.

use crate::domain::base::id::PersonId;
use crate::store::engine::query::Conditions;
use crate::store::{Db, Result};

impl Db {
    /// Whether `owner`, or anyone, has a connection or a tool, or an agent that has asked for a connection.
    pub(crate) async fn uses_connections(&self, owner: Option<PersonId>) -> Result<bool> {
        let Conditions { sql: only, args } = Conditions::new("TRUE").and("owner_id = ?", owner);
        // A cross join makes SQLite start from the few asks, and not from the many agents.
        let sql = format!(
            "SELECT 1 WHERE EXISTS (SELECT 1 FROM connections WHERE {only})
                OR EXISTS (SELECT 1 FROM tools WHERE {only})
                OR EXISTS (SELECT 1 FROM asks CROSS JOIN agents
                    WHERE kind = 'connect' AND agents.id = agent_id AND {only})"
        );
        Ok(self.cell::<i64>(sql, args).await?.is_some())
    }
}
