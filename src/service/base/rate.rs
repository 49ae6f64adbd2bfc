//! How fast each agent may use something.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use parking_lot::Mutex;

use crate::domain::base::id::AgentId;
use crate::domain::base::time::Timestamp;

/// An agent may use `most` at once, and gets that back evenly over each `period`.
pub(super) struct Rate {
    most: f64,
    period: Duration,
    /// What each agent had used and not yet got back, and when.
    used: Mutex<HashMap<AgentId, (f64, Timestamp)>>,
}

impl Rate {
    pub fn new(most: u64, period: Duration) -> Self {
        Self {
            most: most as f64,
            used: Mutex::default(),
            period,
        }
    }

    pub(crate) fn keep_only(&self, agents: &HashSet<AgentId>) {
        let mut all = self.used.lock();
        all.retain(|agent, _| agents.contains(agent));
    }

    /// Takes `amount`, or says how long to wait. The last one may overdraw, so none is too large.
    pub fn take(&self, agent: AgentId, amount: usize, now: Timestamp) -> Result<(), Duration> {
        let mut all = self.used.lock();
        let (used, at) = all.entry(agent).or_insert((0.0, now));
        *used = (*used - self.most * now.since(*at).div_duration_f64(self.period)).max(0.0);
        *at = now;
        if *used >= self.most {
            let wait = self.period.mul_f64((*used - self.most) / self.most);
            return Err(Duration::from_secs(wait.as_secs() + 1));
        }
        *used += amount as f64;
        Ok(())
    }
}
