//! The stop that holds every agent at once.

use serde::{Deserialize, Serialize};

use crate::domain::base::time::Timestamp;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pause {
    pub at: Timestamp,
    /// The email address of the admin who paused. A restore has none.
    pub by: Option<String>,
}

impl Pause {
    /// A restore may have brought back any credential, so its pause refuses tokens and chat presses too.
    pub(crate) fn is_after_restore(&self) -> bool {
        self.by.is_none()
    }
}
