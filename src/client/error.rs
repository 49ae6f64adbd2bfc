//! Why no decision came back.

use std::path::PathBuf;

use reqwest::StatusCode;

use crate::wire::Problem;

/// None of these is a yes. Each message names its cause and holds no key.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("ASKFIRST_URL (or --url) {0}")]
    BadUrl(String),
    #[error(
        "the agent's key is missing: run `askfirst login`, or set ASKFIRST_KEY to the key from the agent's page"
    )]
    NoKey,
    #[error(
        "this machine is not logged in. The user must run `askfirst login --url {0}` in their own terminal"
    )]
    NoLogin(String),
    #[error("the agent's key (ASKFIRST_KEY) holds characters that no key has")]
    BadKey,
    #[error("ASKFIRST_KEY is not set, and the key file {} cannot be read: {cause}", path.display())]
    KeyFile {
        path: PathBuf,
        cause: std::io::Error,
    },
    #[error("the request cannot be made: {0}")]
    Unsendable(String),
    #[error("cannot reach the server at {url}: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("the server at {url} timed out: it did not reply in time")]
    Slow { url: String },
    #[error("the server refused the request (HTTP {}): {}", .0.status, .0.detail.trim_end_matches('.'))]
    Refused(Box<Problem>),
    #[error("the reply from {url} (HTTP {}) is not askfirst's: {cause}", status.as_u16())]
    Unreadable {
        url: String,
        status: StatusCode,
        cause: String,
    },
    #[error("{cause}. The ask was made, and can be answered once the server is back: {link}")]
    Lost { cause: Box<Error>, link: String },
    #[error("the turn that made this call ended before the answer came")]
    TurnOver,
    #[error("the conversation was interrupted before the answer came")]
    Interrupted,
}

impl Error {
    pub(super) fn is_pause(&self) -> bool {
        matches!(self, Self::Refused(problem) if problem.code == "paused")
    }

    pub(crate) fn refuses_the_key(&self) -> bool {
        matches!(self, Self::Refused(problem) if matches!(problem.status, 401 | 403))
    }

    /// Whether the same request might fare better in a moment.
    pub(super) fn may_pass(&self) -> bool {
        match self {
            // It lasts until an admin ends it, and whoever is waiting should hear of it now.
            _ if self.is_pause() => false,
            Self::Unreachable { .. } | Self::Slow { .. } | Self::Unreadable { .. } => true,
            Self::Refused(problem) => matches!(problem.status, 408 | 429 | 500..),
            _ => false,
        }
    }
}

/// The innermost cause, which is the one that says what happened.
pub(super) fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
