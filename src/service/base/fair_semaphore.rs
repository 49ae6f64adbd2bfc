//! Something scarce, of which no one agent may have more than its share.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::domain::base::id::AgentId;

/// Whose share is used. All people together have one, as `None`.
pub(crate) type Holder = Option<AgentId>;

pub(crate) struct FairSemaphore<K = Holder> {
    all: Arc<Semaphore>,
    shares: Mutex<HashMap<K, Weak<Semaphore>>>,
    size: usize,
    share: usize,
}

/// Part of a holder's share, and then of the room too. Dropping it gives both back.
pub(crate) struct Claim {
    _of_share: Option<OwnedSemaphorePermit>,
    _of_all: Option<OwnedSemaphorePermit>,
}

impl FairSemaphore {
    /// No semaphore holds more than this on a 32-bit machine.
    pub(crate) const LARGEST: usize = 1 << 28;
}

impl<K: Hash + Eq> FairSemaphore<K> {
    pub fn new(size: usize, share: usize) -> Self {
        let size = size.clamp(1, FairSemaphore::LARGEST);
        Self {
            all: Semaphore::new(size).into(),
            shares: Mutex::default(),
            share: share.clamp(1, size),
            size,
        }
    }

    /// Waits for `amount` of the holder's share and then of the room. So a holder queues behind
    /// itself, and others wait for no more of it than its share.
    pub(crate) async fn claim(&self, holder: K, amount: usize) -> Claim {
        self.enter(self.claim_share(holder, amount).await, amount)
            .await
    }

    /// The first of those two steps. What is larger than a share takes the whole of it.
    pub(crate) async fn claim_share(&self, holder: K, amount: usize) -> Claim {
        let permits = self
            .share_of(holder)
            .acquire_many_owned(amount.min(self.share) as u32);
        Claim {
            _of_share: permits.await.ok(),
            _of_all: None,
        }
    }

    /// The second.
    pub(crate) async fn enter(&self, claim: Claim, amount: usize) -> Claim {
        let permits = self
            .all
            .clone()
            .acquire_many_owned(amount.min(self.size) as u32);
        Claim {
            _of_all: permits.await.ok(),
            ..claim
        }
    }

    pub(crate) fn is_share_spent(&self, holder: &K) -> bool {
        let shares = self.shares.lock();
        let share = shares.get(holder).and_then(Weak::upgrade);
        share.is_some_and(|it| it.available_permits() == 0)
    }

    fn share_of(&self, holder: K) -> Arc<Semaphore> {
        let mut shares = self.shares.lock();
        shares
            .get(&holder)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| {
                let share = Arc::new(Semaphore::new(self.share));
                shares.retain(|_, it| it.strong_count() > 0);
                shares.insert(holder, Arc::downgrade(&share));
                share
            })
    }
}
