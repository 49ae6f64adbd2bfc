//! Each agent's share of this process, so that one cannot stall another.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use parking_lot::Mutex;

use super::fair_semaphore::{Claim, FairSemaphore, Holder};
use super::rate::Rate;
use crate::domain::base::id::AgentId;
use crate::domain::base::time::{MINUTE, Timestamp};
use crate::domain::call::Call;
use crate::domain::call::analysed::AnalysedCall;
use crate::service::{Error, Result};
use crate::wire::{HeldBack, Limits};

/// Work up to this cost takes less time than handing it to another thread is worth.
const CHEAP: usize = 4096;
/// Matching a byte against this many entries costs about what parsing it does, at worst.
const ENTRIES_PER_PARSE: usize = 16;
/// A body, a call or a vendor's reply up to this size costs about what its connection does.
pub(crate) const SMALL: usize = 64 << 10;
/// About what a call's rows, indexes and events take, besides the call.
const ROW_BYTES: usize = 512;
/// A reply full of control characters takes this many times its size as JSON, and is copied.
const REPLY_GROWTH: usize = 8;

pub(crate) struct Shares {
    limits: Limits,
    calls: Rate,
    stored_bytes: Rate,
    parsing: FairSemaphore,
    large_writes: FairSemaphore,
    loads: FairSemaphore,
    large_loads: FairSemaphore,
    /// In KiB.
    vendor_replies: FairSemaphore,
    /// The refusals that have not been saved yet.
    refusals: Mutex<HashMap<AgentId, HeldBack>>,
}

/// The cost of parsing `bytes` and matching them against `entries`, for [`Shares::compute`].
pub(in crate::service) fn cost(bytes: usize, entries: usize) -> usize {
    bytes.saturating_mul(1 + entries / ENTRIES_PER_PARSE)
}

impl Shares {
    /// A cost that is never cheap.
    pub(crate) const COSTLY: usize = usize::MAX;

    pub fn new(limits: Limits) -> Self {
        let replies = limits.vendor_buffered_bytes / 1024;
        Self {
            calls: Rate::new(limits.agent_calls_per_second, Duration::from_secs(1)),
            stored_bytes: Rate::new(limits.agent_stored_bytes_per_minute, MINUTE),
            parsing: FairSemaphore::new(limits.parsing_turns, limits.agent_parsing_turns),
            large_writes: FairSemaphore::new(FairSemaphore::LARGEST, 1),
            loads: FairSemaphore::new(FairSemaphore::LARGEST, 4),
            large_loads: FairSemaphore::new(FairSemaphore::LARGEST, 1),
            vendor_replies: FairSemaphore::new(replies, replies / 4),
            refusals: Mutex::default(),
            limits,
        }
    }

    pub(crate) fn admit_call(&self, agent: AgentId, now: Timestamp) -> Result<()> {
        let refuse = |retry_after| Error::TooMany {
            message: format!(
                "This agent is sending more than {} requests a second (the limit is \
                 --max-agent-calls-per-second). Slow down.",
                self.limits.agent_calls_per_second
            ),
            retry_after,
        };
        let taken = self.calls.take(agent, 1, now).map_err(refuse);
        taken.inspect_err(|error| self.note(Some(agent), error, now))
    }

    /// Refuses to store a call of `bytes` if the agent has stored too much lately.
    pub(crate) fn admit_stored(&self, agent: AgentId, bytes: usize, now: Timestamp) -> Result<()> {
        let refuse = |retry_after| Error::TooMany {
            message: format!(
                "This agent is storing more than {} bytes of calls a minute (the limit is \
                 --max-agent-stored-bytes-per-minute). Slow down. It can still pick answers up.",
                self.limits.agent_stored_bytes_per_minute
            ),
            retry_after,
        };
        self.stored_bytes
            .take(agent, bytes + ROW_BYTES, now)
            .map_err(refuse)
    }

    /// Runs `work`: at once if its [`cost`] is small, and otherwise off the runtime's threads in one
    /// of the holder's turns. It keeps that turn until it ends, even if its caller has gone.
    pub(crate) async fn compute<T: Send + 'static>(
        &self,
        holder: Holder,
        cost: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        if cost <= CHEAP {
            return Ok(work());
        }
        let turn = Box::pin(self.parsing.claim(holder, 1)).await;
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        Ok(done.await?)
    }

    /// Reads a call for the gate on a person's behalf.
    pub async fn analyse(&self, call: Call) -> Result<AnalysedCall> {
        self.compute(None, call.size(), || AnalysedCall::new(call))
            .await
    }

    /// Lets one of an agent's large calls at the database at a time, so that a commit which others
    /// share holds at most one of them.
    pub(crate) async fn turn_to_write(&self, agent: AgentId, bytes: usize) -> Option<Claim> {
        match bytes {
            ..=SMALL => None,
            _ => Some(Box::pin(self.large_writes.claim(Some(agent), 1)).await),
        }
    }

    /// Keeps a crowd of one holder's held requests from all loading their calls when they wake.
    pub(crate) async fn turn_to_load(&self, holder: Holder) -> Claim {
        self.loads.claim_share(holder, 1).await
    }

    /// Forgets how fast every other agent has been going.
    pub(crate) fn keep_only(&self, agents: &HashSet<AgentId>) {
        self.calls.keep_only(agents);
        self.stored_bytes.keep_only(agents);
    }

    /// Lets an agent have one large call loaded from the store at a time.
    pub(crate) async fn turn_to_load_large(&self, agent: AgentId, bytes: usize) -> Option<Claim> {
        match bytes {
            ..=SMALL => None,
            _ => Some(Box::pin(self.large_loads.claim(Some(agent), 1)).await),
        }
    }

    /// Room to read and pass on a vendor's reply of up to `bytes`.
    pub(crate) async fn room_for_reply(&self, agent: AgentId, bytes: usize) -> Claim {
        let kibibytes = bytes.saturating_mul(REPLY_GROWTH) / 1024;
        self.vendor_replies.claim(Some(agent), kibibytes).await
    }

    /// Remembers `error` for the console, if it held an agent back.
    pub fn note(&self, holder: Holder, error: &Error, at: Timestamp) {
        if let (Some(agent), Error::TooMany { message, .. }) = (holder, error) {
            let reason = message.clone();
            self.refusals.lock().insert(agent, HeldBack { at, reason });
        }
    }

    pub(crate) fn take_refusals(&self) -> HashMap<AgentId, HeldBack> {
        std::mem::take(&mut self.refusals.lock())
    }
}
