//! Asks an OpenAI-compatible endpoint how dangerous a shell command is.

use std::time::Duration;

use url::Url;

use crate::domain::keys::Secret;
use crate::domain::rating::{Round, Verdict};

/// How long the rater has to reply.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct RaterConfig {
    /// The base that `/chat/completions` is under.
    pub url: Url,
    pub model: String,
    pub key: Option<Secret>,
    pub timeout: Duration,
}

/// What the rater is shown.
#[derive(Debug, Clone, Copy)]
pub struct Submission<'a> {
    pub command: &'a str,
    pub cwd: Option<&'a str>,
    /// The parser could tell everything that the command would run.
    pub resolved: bool,
    /// Absent in the first round.
    pub justification: Option<&'a str>,
    /// The session's earlier rejections, oldest first.
    pub rounds: &'a [Round],
}

/// Why no verdict came, as a clause that is safe to log and to show on a card.
#[derive(Debug, thiserror::Error)]
pub enum RaterError {
    #[error("the rater could not be reached")]
    Unreachable,
}

#[derive(Debug)]
pub struct Rater {
    config: RaterConfig,
}

impl Rater {
    pub fn new(config: RaterConfig) -> anyhow::Result<Self> {
        Ok(Self { config })
    }

    pub fn timeout(&self) -> Duration {
        self.config.timeout
    }

    pub async fn rate(&self, _submission: Submission<'_>) -> Result<Verdict, RaterError> {
        Err(RaterError::Unreachable)
    }
}
