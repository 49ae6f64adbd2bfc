//! Which of the chat services and the mail server cannot be reached.

use crate::domain::base::time::Timestamp;
use crate::domain::notify::channel::{ChannelType, Outage};
use crate::store::engine::statement::statements;
use crate::store::engine::value::args;
use crate::store::{Db, Result, Tx};

statements! {
    OUTAGES = "SELECT channel_type, began_at, error FROM outages ORDER BY channel_type";
    NOTE_OUTAGE = "INSERT INTO outages (channel_type, began_at, failures, error) VALUES ($1, $2, 1, $3)
        ON CONFLICT (channel_type) DO UPDATE SET failures = outages.failures + 1, error = $3
        RETURNING failures";
    END_OUTAGE = "DELETE FROM outages WHERE channel_type = $1";
}

impl Db {
    pub(crate) async fn outages(&self) -> Result<Vec<Outage>> {
        self.all(OUTAGES, args![], |row| {
            Ok(Outage {
                of: row.take()?,
                began_at: row.take()?,
                error: row.take()?,
            })
        })
        .await
    }
}

impl Tx {
    /// Gives how many attempts in a row have now failed.
    pub(crate) async fn note_outage(
        &self,
        of: ChannelType,
        error: &str,
        now: Timestamp,
    ) -> Result<u32> {
        Ok(self
            .cell(NOTE_OUTAGE, args![of, now, error])
            .await?
            .unwrap_or(1))
    }

    pub(crate) async fn end_outage(&self, of: ChannelType) -> Result<()> {
        self.execute(END_OUTAGE, args![of]).await
    }
}
