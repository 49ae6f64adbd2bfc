//! Each agent's writes wait their turn here, before they take any of the database's room.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::domain::accounts::person::Viewer;
use crate::domain::base::id::AgentId;
use crate::service::{Error, Result};
use crate::store::StoreError;

/// Longer than a frozen replica can keep an agent locked.
const PATIENCE: Duration = Duration::from_secs(30);

pub(in crate::service) struct AgentQueues {
    /// Only agents that have a write waiting or under way are here.
    queues: Mutex<HashMap<AgentId, Queue>>,
    at_once: usize,
    longest: usize,
}

struct Queue {
    turns: Arc<Semaphore>,
    length: usize,
}

/// A place in an agent's queue, and then its turn, until it is dropped.
pub(in crate::service) struct Place<'a> {
    all: &'a AgentQueues,
    agent: AgentId,
    turn: Option<OwnedSemaphorePermit>,
}

impl AgentQueues {
    pub fn new(at_once: usize, longest: usize) -> Self {
        Self {
            queues: Mutex::default(),
            at_once,
            longest,
        }
    }

    /// A full queue refuses only the agent itself, so that a person can always stop it.
    pub(crate) async fn turn(&self, viewer: Viewer, agent: AgentId) -> Result<Place<'_>> {
        let (mut place, turns) = self.join(viewer, agent)?;
        place.turn = match turns.clone().try_acquire_owned() {
            Ok(turn) => Some(turn),
            Err(_) => Box::pin(tokio::time::timeout(PATIENCE, turns.acquire_owned()))
                .await
                .map_err(|_| StoreError::Unavailable("an agent's turn did not come".into()))?
                .ok(),
        };
        Ok(place)
    }

    fn join(&self, viewer: Viewer, agent: AgentId) -> Result<(Place<'_>, Arc<Semaphore>)> {
        let mut queues = self.queues.lock();
        let length = queues.get(&agent).map_or(0, |it| it.length);
        if length >= self.longest && matches!(viewer, Viewer::Agent(_)) {
            return Err(Error::TooMany {
                message: format!(
                    "This agent already has {} calls waiting for the database (the limit is \
                     --max-queued-calls). Try again shortly.",
                    self.longest
                ),
                retry_after: Duration::from_secs(1),
            });
        }
        let queue = queues.entry(agent).or_insert_with(|| Queue {
            turns: Semaphore::new(self.at_once).into(),
            length: 0,
        });
        queue.length += 1;
        let place = Place {
            all: self,
            agent,
            turn: None,
        };
        Ok((place, queue.turns.clone()))
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut queues = self.all.queues.lock();
        match queues.get_mut(&self.agent) {
            Some(queue) if queue.length > 1 => queue.length -= 1,
            _ => drop(queues.remove(&self.agent)),
        }
    }
}
