//! A time limit that also runs down while the machine sleeps.

use std::time::{Duration, Instant, SystemTime};

/// How soon a sleeper notices that the wall clock has jumped.
const TICK: Duration = Duration::from_secs(1);

/// Passes when either clock says so: the monotonic one may stand still during sleep, and the wall
/// clock may be set back.
#[derive(Debug, Clone, Copy)]
pub struct Deadline {
    started: (Instant, SystemTime),
    span: Duration,
}

impl Deadline {
    pub fn after(span: Duration) -> Self {
        let started = (Instant::now(), SystemTime::now());
        Self { started, span }
    }

    pub fn never() -> Self {
        Self::after(Duration::MAX)
    }

    pub(crate) fn is_never(self) -> bool {
        self.span == Duration::MAX
    }

    pub(crate) fn extended(self, by: Duration) -> Self {
        let span = self.span.saturating_add(by);
        Self { span, ..self }
    }

    pub(crate) fn remaining(self) -> Duration {
        let (monotonic, wall) = self.started;
        let elapsed = monotonic.elapsed().max(wall.elapsed().unwrap_or_default());
        self.span.saturating_sub(elapsed)
    }

    pub(crate) fn has_passed(self) -> bool {
        self.remaining().is_zero()
    }

    /// How long to sleep before looking again; `None` once it has passed.
    pub(crate) fn next_nap(self) -> Option<Duration> {
        Some(self.remaining().min(TICK)).filter(|nap| !nap.is_zero())
    }

    pub(crate) async fn passed(self) {
        while let Some(nap) = self.next_nap() {
            tokio::time::sleep(nap).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::base::time::{HOUR, MINUTE};

    #[test]
    fn time_asleep_counts() {
        let mut deadline = Deadline::after(MINUTE);
        assert!(!deadline.has_passed());
        deadline.started.1 -= HOUR;
        assert!(deadline.has_passed());
    }

    #[test]
    fn setting_the_clock_back_gains_no_time() {
        let mut deadline = Deadline::after(MINUTE);
        deadline.started.1 += HOUR;
        assert!(deadline.remaining() <= MINUTE);
    }
}
