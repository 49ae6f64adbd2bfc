//! The keys that sign receipts. One is current, and the retired ones keep only their public halves.

use serde_json::Value;

use crate::domain::base::jwt::PublicKey;
use crate::domain::base::time::Timestamp;
use crate::domain::connections::connection::vault::Sealed;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

statements! {
    RECEIPT_KEY = "SELECT sealed, created_at FROM receipt_keys WHERE retired_at IS NULL";
    RECEIPT_JWKS = "SELECT jwk FROM receipt_keys WHERE retired_at IS NULL OR retired_at > $1
        ORDER BY retired_at IS NOT NULL, retired_at DESC";
    RETIRE_RECEIPT_KEY = "UPDATE receipt_keys SET sealed = NULL, retired_at = $1 WHERE retired_at IS NULL";
    INSERT_RECEIPT_KEY = "INSERT INTO receipt_keys (id, jwk, sealed, created_at) VALUES ($1, $2, $3, $4)";
    RESEAL_RECEIPT_KEY = "UPDATE receipt_keys SET sealed = $1 WHERE retired_at IS NULL";
}

impl Db {
    /// The current key, and when it was made.
    pub(crate) async fn receipt_key(&self) -> Result<Option<(Sealed, Timestamp)>> {
        self.one(RECEIPT_KEY, args![], |row| {
            Ok((Sealed(row.take()?), row.take()?))
        })
        .await
    }

    /// The public halves of the current key and of those retired after `time`, newest first.
    pub(crate) async fn receipt_jwks(&self, time: Timestamp) -> Result<Vec<Value>> {
        self.all(RECEIPT_JWKS, args![time], Row::take_json).await
    }
}

impl Tx {
    /// Keeps any other transaction from changing which key is current.
    pub(crate) async fn lock_receipt_keys(&self) -> Result<()> {
        self.lock_meta("receipt keys", "").await.map(drop)
    }

    pub(crate) async fn replace_receipt_key(
        &self,
        public: PublicKey,
        sealed: &Sealed,
        now: Timestamp,
    ) -> Result<()> {
        self.execute(RETIRE_RECEIPT_KEY, args![now]).await?;
        let args = args![public.id(), json(&public.jwk())?, sealed.0, now];
        self.execute(INSERT_RECEIPT_KEY, args).await
    }

    pub(crate) async fn reseal_receipt_key(&self, sealed: &Sealed) -> Result<()> {
        self.execute(RESEAL_RECEIPT_KEY, args![sealed.0]).await
    }
}
