//! The one error type of the use cases. Every door shows the same status and words for it.

use std::time::Duration;

use crate::domain::aap;
use crate::domain::asks::ask::Refusal;
use crate::domain::base::input::Invalid;
use crate::domain::base::jwt::KeyError;
use crate::store::StoreError;
use crate::wire::BodyError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// `Display` says what to do next, and leaves internal causes out.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Malformed(String),
    #[error(
        "Send an agent's key or a personal token as `Authorization: Bearer …`. This request had no valid one."
    )]
    Unauthorized,
    #[error("{0}")]
    Forbidden(&'static str),
    /// `confirms` is the text for a passkey check, if sending the same form again with one would do.
    #[error("{why}")]
    NeedsPasskey {
        why: &'static str,
        confirms: Option<String>,
    },
    #[error("There is no such {0}, or it is not yours to see.")]
    NotFound(&'static str),
    #[error(
        "This `connection` does not exist, or was revoked. Ask for it with the kind `connect`."
    )]
    NotConnected,
    #[error("The request's body did not arrive in time (the limit is twice --max-client-seconds).")]
    TooSlow,
    #[error("{0}")]
    Conflict(String),
    #[error(
        "The rules have changed since the version that `If-Match` names. Nothing was saved. Read them again, and make your change on those."
    )]
    Stale,
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Aap(#[from] aap::Refusal),
    #[error("The body is larger than {0} bytes (the limit is --max-body-bytes).")]
    TooLarge(usize),
    #[error("{0}.")]
    Invalid(Invalid),
    #[error("{message}")]
    TooMany {
        message: String,
        retry_after: Duration,
    },
    #[error("The database is unavailable. Do not go ahead; try again shortly.")]
    Unavailable(#[source] StoreError),
    #[error(
        "askfirst is paused, so no call can go. Do not go ahead. Tell the user, and send the call again once an admin has resumed it."
    )]
    Paused,
    #[error(
        "askfirst is paused, because it was restored from a backup. Tokens and chat buttons are refused until an admin resumes it in the console."
    )]
    Restored,
    #[error(
        "A newer askfirst has upgraded the database, so this server takes no requests. Do not go ahead; try again once it has been upgraded too."
    )]
    NewerSchema,
    #[error("The server is shutting down. Try again shortly.")]
    ShuttingDown,
    #[error(
        "Something went wrong inside askfirst. Do not go ahead; the server's log has the cause."
    )]
    Internal(#[source] anyhow::Error),
}

impl Error {
    pub(crate) fn invalid(field: impl Into<String>, problem: impl ToString) -> Self {
        Invalid::new(field, problem).into()
    }

    /// The HTTP status, and a stable word for programs.
    pub fn status_and_code(&self) -> (u16, &'static str) {
        match self {
            Self::Malformed(_) => (400, "malformed"),
            Self::Unauthorized => (401, "unauthorized"),
            Self::Forbidden(_) => (403, "forbidden"),
            Self::NeedsPasskey { .. } => (403, "passkey_required"),
            Self::NotFound(_) => (404, "not_found"),
            Self::NotConnected => (404, "not_connected"),
            Self::TooSlow => (408, "too_slow"),
            Self::Conflict(_) => (409, "conflict"),
            Self::Refused(Refusal::Answered(_)) => (409, "already_answered"),
            Self::Refused(Refusal::PickedUp(_)) => (409, "already_picked_up"),
            Self::Refused(Refusal::Expired) => (410, "expired"),
            Self::Refused(Refusal::Closed(_)) => (410, "closed"),
            Self::Aap(it @ aap::Refusal::UnsupportedDeliveryType) => (400, it.into()),
            Self::Aap(it) => (409, it.into()),
            Self::Stale => (412, "stale"),
            Self::TooLarge(_) => (413, "too_large"),
            Self::Invalid(_) => (422, "invalid"),
            Self::TooMany { .. } => (429, "too_many"),
            Self::Internal(_) => (500, "internal"),
            Self::Unavailable(_) | Self::ShuttingDown | Self::NewerSchema => (503, "unavailable"),
            Self::Paused | Self::Restored => (503, "paused"),
        }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::TooMany { retry_after, .. } => Some(*retry_after),
            Self::Unavailable(_) | Self::ShuttingDown | Self::NewerSchema => {
                Some(Duration::from_secs(1))
            }
            _ => None,
        }
    }

    /// Logs the cause, if it is the server's fault.
    pub fn log(&self) {
        match self {
            Self::Unavailable(cause) => tracing::warn!(%cause, "work was refused"),
            Self::Internal(cause) => tracing::error!(cause = format!("{cause:#}"), "work failed"),
            _ => {}
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Unavailable(_) => Self::Unavailable(error),
            StoreError::NewerSchema => Self::NewerSchema,
            StoreError::Nul => Self::invalid("body", "must not hold a NUL character"),
            StoreError::Unexpected(_) => Self::Internal(error.into()),
        }
    }
}

impl From<KeyError> for Error {
    fn from(error: KeyError) -> Self {
        Self::Internal(error.into())
    }
}

impl From<BodyError> for Error {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::Invalid(invalid) => invalid.into(),
            BodyError::Syntax(_) => Self::Malformed(error.to_string()),
        }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(_: tokio::task::JoinError) -> Self {
        // A panic's message may quote what was being worked on.
        Self::Internal(anyhow::anyhow!("a task panicked or was cancelled"))
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(invalid)
    }
}
