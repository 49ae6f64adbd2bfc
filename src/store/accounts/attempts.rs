//! How often signing in has been tried lately.

use crate::domain::base::time::Timestamp;
use crate::store::engine::statement::statements;
use crate::store::engine::value::args;
use crate::store::{Db, Result, Tx};

statements! {
    ATTEMPTS_SPENT = "SELECT ends_at FROM sign_in_counts WHERE counted = $1 AND attempts >= $2 AND ends_at > $3";
    ATTEMPT_COUNTS = "SELECT COUNT(*) FROM sign_in_counts";
    LOCK_ATTEMPTS = "DELETE FROM sign_in_counts WHERE ends_at <= $1";
    COUNT_ATTEMPT = "INSERT INTO sign_in_counts (counted, attempts, ends_at) VALUES ($1, 1, $2)
        ON CONFLICT (counted) DO UPDATE SET attempts = sign_in_counts.attempts + 1";
    UNCOUNT_ATTEMPT = "UPDATE sign_in_counts SET attempts = attempts - 1 WHERE counted = $1 AND attempts > 0";
}

impl Db {
    /// When the count ends, if it has reached `limit`.
    pub(crate) async fn attempts_spent(
        &self,
        counted: &str,
        limit: u32,
        now: Timestamp,
    ) -> Result<Option<Timestamp>> {
        self.cell(ATTEMPTS_SPENT, args![counted, limit, now]).await
    }

    pub(crate) async fn attempt_counts(&self) -> Result<u32> {
        Ok(self.cell(ATTEMPT_COUNTS, args![]).await?.unwrap_or(0))
    }
}

impl Tx {
    /// Makes counting happen one at a time, and drops the counts that have ended.
    pub(crate) async fn lock_attempts(&self, now: Timestamp) -> Result<()> {
        self.lock_meta("sign-in counts", "").await?;
        self.execute(LOCK_ATTEMPTS, args![now]).await
    }

    /// A count that this begins lasts until `end`.
    pub(crate) async fn count_attempt(&self, counted: &str, end: Timestamp) -> Result<()> {
        self.execute(COUNT_ATTEMPT, args![counted, end]).await
    }

    pub(crate) async fn uncount_attempt(&self, counted: &str) -> Result<()> {
        self.execute(UNCOUNT_ATTEMPT, args![counted]).await
    }
}
