//! The one source of the time.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use crate::domain::base::time::{MINUTE, Timestamp};

#[derive(Debug, Clone)]
pub enum Clock {
    System,
    /// Shows the milliseconds that it is set to, so that a test can move time without sleeping.
    Set(Arc<AtomicI64>),
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        match self {
            Self::System => time::OffsetDateTime::now_utc().into(),
            Self::Set(millis) => Timestamp(millis.load(Ordering::SeqCst)),
        }
    }

    /// Returns once it shows `time`, and never if there is none.
    pub(crate) async fn reaches(&self, time: Option<Timestamp>) {
        let Some(time) = time else {
            return std::future::pending().await;
        };
        while self.now() < time {
            // The clock may be set forward meanwhile.
            tokio::time::sleep(time.since(self.now()).min(MINUTE)).await;
        }
    }
}
