//! Wakes whoever sends a callback as soon as it is committed. Other jobs wait for the runner's pace.
//!
//! It only saves time. What it misses, such as another replica's commit, is found within a second.

use std::collections::HashSet;

use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};

use crate::domain::audit::event::Event;
use crate::domain::base::id::{AgentId, AskId};

pub(in crate::service) struct Alarm {
    /// The asks with a message in a transaction that has yet to commit.
    uncommitted: Mutex<HashSet<AskId>>,
    runner: Notify,
    senders: broadcast::Sender<AgentId>,
}

/// The alarm, as the job of one recipient hears it. It rings only for agents.
pub(in crate::service) struct Listener {
    agent: Option<AgentId>,
    rings: broadcast::Receiver<AgentId>,
}

impl Default for Alarm {
    fn default() -> Self {
        Self {
            uncommitted: Mutex::default(),
            runner: Notify::new(),
            senders: broadcast::Sender::new(64),
        }
    }
}

impl Alarm {
    /// Makes it ring when the next event of `ask` is committed.
    pub(crate) fn set_for(&self, ask: AskId) {
        self.uncommitted.lock().insert(ask);
    }

    /// Takes each event that this process commits.
    pub(crate) fn observe(&self, event: &Event) {
        if let (Some(agent), Some(ask)) = (event.agent, event.ask)
            && self.uncommitted.lock().remove(&ask)
        {
            self.ring(agent);
        }
    }

    /// Wakes the agent's job if it is running, and the runner in case it is not.
    pub(crate) fn ring(&self, agent: AgentId) {
        let _ = self.senders.send(agent);
        self.wake_runner();
    }

    pub(crate) fn wake_runner(&self) {
        self.runner.notify_one();
    }

    pub(crate) async fn for_runner(&self) {
        self.runner.notified().await;
    }

    pub(crate) fn listen(&self, recipient: &str) -> Listener {
        let (agent, rings) = (recipient.parse().ok(), self.senders.subscribe());
        Listener { agent, rings }
    }
}

impl Listener {
    /// Returns when the agent may have a new message.
    pub(crate) async fn rung(&mut self) {
        while self
            .rings
            .recv()
            .await
            .is_ok_and(|it| Some(it) != self.agent)
        {}
    }
}
