//! Notices that a newer release has upgraded the database while this one runs.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use super::statement::statements;
use super::value::args;
use crate::store::{Result, Store, StoreError};

/// Both databases number their migrations alike.
static LATEST_KNOWN: LazyLock<i64> = LazyLock::new(|| {
    let known = sqlx::migrate!("migrations/sqlite");
    known.iter().map(|it| it.version).max().unwrap_or_default()
});

pub(in crate::store) fn check_known(latest_applied: i64) -> Result<()> {
    match latest_applied > *LATEST_KNOWN {
        true => Err(StoreError::NewerSchema),
        false => Ok(()),
    }
}

statements! {
    LATEST_MIGRATION = "SELECT MAX(version) FROM _sqlx_migrations";
}

impl Store {
    /// Reads the schema's version, and keeps the result for [`check_schema`](Self::check_schema).
    pub(crate) async fn inspect_schema(&self) -> Result<()> {
        let latest = self
            .cell(LATEST_MIGRATION, args![])
            .await?
            .unwrap_or_default();
        let is_newer = check_known(latest).is_err();
        let was_newer = self.schema_is_newer.swap(is_newer, Relaxed);
        if is_newer && !was_newer {
            tracing::error!(
                "a newer askfirst has upgraded the database, so this one refuses all work"
            );
            self.wakeups.settings_changed([None].into_iter());
            self.wakeups.log_grew();
        }
        self.check_schema()
    }

    /// Fails if the schema was newer than this program's when it was last inspected.
    pub(crate) fn check_schema(&self) -> Result<()> {
        match self.schema_is_newer.load(Relaxed) {
            true => Err(StoreError::NewerSchema),
            false => Ok(()),
        }
    }
}
