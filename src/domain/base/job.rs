//! Work that no request waits for.

use std::fmt;
use std::time::Duration;

use super::time::{MINUTE, Timestamp};
use super::word::word_enum;

const LONGEST_BACKOFF: Duration = MINUTE.saturating_mul(10);

word_enum! {
    pub enum JobKind {
        /// Sends what one channel has queued. The key is the channel's id.
        Notify = "notify",
        /// Sends what is queued for one agent's callback. The key is the agent's id.
        Callback = "callback",
        /// Takes presses and commands from one chat service, for as long as it can. The key is its name.
        Listen = "listen",
        /// Mails the invitations and reset links that are waiting.
        Mail = "mail",
        /// Writes down the asks of one agent that time has ended. The key is the agent's id.
        Expire = "expire",
        /// Tells an ask's voters of it, reminds them, and widens who they are. The key is the ask's id.
        Canvass = "canvass",
        /// Opens again the asks whose votes are no longer enough.
        Recount = "recount",
        /// Removes arguments and records that are past their age.
        Retain = "retain",
        /// Drops rows that have outlived their use.
        Tidy = "tidy",
        /// Puts on the record what was stored before there was one.
        Backfill = "backfill",
        /// Seals what has been added to the record.
        Seal = "seal",
    }
}

/// Names a job. Asking twice for the same one gives one job.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Job {
    pub kind: JobKind,
    pub key: String,
}

/// What a job that has run says of its next run.
#[derive(Debug, Clone, Copy)]
pub(crate) enum NextRun {
    /// Only if it is asked for again.
    Never,
    /// Then, or sooner if it is asked for.
    At(Timestamp),
    /// Then, however often it is asked for before.
    NotBefore(Timestamp),
}

impl Job {
    pub fn new(kind: JobKind, key: impl fmt::Display) -> Self {
        let key = key.to_string();
        Self { kind, key }
    }
}

/// How long work waits after its `failures`th failure in a row.
pub fn backoff(failures: u32) -> Duration {
    Duration::from_secs(2_u64.saturating_pow(failures)).min(LONGEST_BACKOFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_up_to_ten_minutes() {
        let seconds = [1, 2, 3, 9, 10, u32::MAX].map(|failures| backoff(failures).as_secs());
        assert_eq!(seconds, [2, 4, 8, 512, 600, 600]);
    }
}
