//! Rewrites the search text that an earlier release kept.

use crate::domain::audit::decision::Decision;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Result, Tx};

statements! {
    KEPT_ROWS_BELOW = "SELECT * FROM (SELECT id, 1 AS is_ask, size FROM asks
            WHERE id < $1 ORDER BY id DESC LIMIT 200) AS asked
        UNION ALL SELECT * FROM (SELECT id, 0 AS is_ask, size FROM decisions
            WHERE id < $1 AND ask_id IS NULL ORDER BY id DESC LIMIT 200) AS unasked
        ORDER BY id DESC LIMIT 200";
    SET_SEARCH_OF_DECISION = "UPDATE decisions SET search = $2 WHERE id = $1";
    SET_SEARCH_OF_ASK = "UPDATE asks SET search = $2 WHERE id = $1";
}

/// An ask, or the record of a call that nobody was asked about.
pub(crate) struct KeptRow {
    pub id: String,
    pub is_ask: bool,
    pub size: u32,
}

impl Tx {
    /// The newest few whose ids are below `id`.
    pub(crate) async fn kept_rows_below(&self, id: &str) -> Result<Vec<KeptRow>> {
        let read = |row: &mut Row| {
            Ok(KeptRow {
                id: row.take()?,
                is_ask: row.take()?,
                size: row.take()?,
            })
        };
        self.all(KEPT_ROWS_BELOW, args![id], read).await
    }

    /// Its ask gets the same.
    pub(crate) async fn set_search_of_decision(&self, it: &Decision, search: &str) -> Result<()> {
        if let Some(ask) = it.ask() {
            self.execute(SET_SEARCH_OF_ASK, args![ask, search]).await?;
        }
        self.execute(SET_SEARCH_OF_DECISION, args![it.id, search])
            .await
    }
}
