//! What can go wrong in the store. No message holds a stored value.

use std::sync::Arc;

#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    /// The database is full, locked or out of reach. Trying again later may work.
    #[error("the database is unavailable: {0}")]
    Unavailable(Arc<str>),
    /// PostgreSQL cannot hold it, so neither database does.
    #[error("text must not hold a NUL character")]
    Nul,
    #[error(
        "the database does not match this program: a newer askfirst has upgraded it, so run that one"
    )]
    NewerSchema,
    /// A query or a stored row is not what this program expects.
    #[error("the database does not match this program: {0}")]
    Unexpected(Arc<str>),
}

impl StoreError {
    pub(in crate::store) fn unavailable(cause: impl ToString) -> Self {
        Self::Unavailable(cause.to_string().into())
    }

    pub(in crate::store) fn unexpected(cause: impl ToString) -> Self {
        Self::Unexpected(cause.to_string().into())
    }

    pub(in crate::store) fn changed_meanwhile() -> Self {
        Self::unexpected("a row changed under its agent's lock")
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{ApiMisuse, ConstraintViolation, TypeMismatch, Unknown};
        match error.sqlite_error_code() {
            None | Some(ApiMisuse | ConstraintViolation | TypeMismatch | Unknown) => {
                Self::unexpected(error)
            }
            Some(_) => Self::unavailable(error),
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        // The SQLSTATE classes of bad data, a broken constraint and a bad query.
        let is_our_fault = |code: &str| {
            ["22", "23", "42"]
                .iter()
                .any(|class| code.starts_with(class))
        };
        match &error {
            sqlx::Error::Database(fault) if fault.code().is_some_and(|it| is_our_fault(&it)) => {
                Self::unexpected(error)
            }
            sqlx::Error::Database(fault) => Self::unavailable(fault.message()),
            sqlx::Error::ColumnDecode { .. } | sqlx::Error::Decode(_) => Self::unexpected(error),
            _ => Self::unavailable(error),
        }
    }
}

impl From<sqlx::migrate::MigrateError> for StoreError {
    fn from(error: sqlx::migrate::MigrateError) -> Self {
        match error {
            sqlx::migrate::MigrateError::Execute(error) => error.into(),
            sqlx::migrate::MigrateError::VersionMissing(_) => Self::NewerSchema,
            other => Self::unexpected(other),
        }
    }
}
