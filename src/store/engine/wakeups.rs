//! Wakes those who wait, once a change has been committed.
//!
//! A waiter subscribes first and reads second, so no change can fall between the two. A wake-up
//! only says "read again"; nothing is decided on one.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::domain::audit::event::{Event, EventType};
use crate::domain::base::id::{AgentId, AskId};

/// How often the log is read in case a notification was lost.
pub(super) const SLOW_SWEEP: Duration = Duration::from_secs(2);

type Observer = Box<dyn Fn(&Event) + Send + Sync>;

#[derive(Default)]
pub struct Wakeups {
    pub(super) asks: Mutex<HashMap<AskId, watch::Sender<()>>>,
    pub(super) agents: Mutex<HashMap<AgentId, watch::Sender<()>>>,
    log: watch::Sender<()>,
    observer: OnceLock<Observer>,
}

/// An interest in one ask.
pub struct Subscription {
    wakeups: Arc<Wakeups>,
    ask: AskId,
    changes: watch::Receiver<()>,
}

impl Wakeups {
    pub(crate) fn on_ask(self: &Arc<Self>, ask: AskId) -> Subscription {
        let changes = self.asks.lock().entry(ask).or_default().subscribe();
        Subscription {
            wakeups: self.clone(),
            ask,
            changes,
        }
    }

    /// Changes whenever a setting of `agent`, or of the whole server, does.
    pub(crate) fn on_settings(&self, agent: AgentId) -> watch::Receiver<()> {
        self.agents.lock().entry(agent).or_default().subscribe()
    }

    /// `None` stands for the whole server.
    pub(in crate::store) fn settings_changed(&self, of: impl Iterator<Item = Option<AgentId>>) {
        for agent in of {
            let waiting = self.agents.lock();
            match agent {
                Some(agent) => waiting
                    .get(&agent)
                    .into_iter()
                    .for_each(|it| it.send_replace(())),
                None => waiting.values().for_each(|it| it.send_replace(())),
            }
        }
    }

    /// Changes whenever the events log grows.
    pub(crate) fn on_log(&self) -> watch::Receiver<()> {
        self.log.subscribe()
    }

    /// Whether a request in this process is waiting on `ask`.
    pub fn is_awaited(&self, ask: AskId) -> bool {
        self.asks.lock().contains_key(&ask)
    }

    /// Shows `observer` each event that this process commits. Only the first observer is kept.
    pub(crate) fn observe(&self, observer: impl Fn(&Event) + Send + Sync + 'static) {
        self.observer.get_or_init(|| Box::new(observer));
    }

    pub(in crate::store) fn committed(&self, events: &[Event]) {
        if !events.is_empty() {
            self.committed_unnumbered(events);
            self.log_grew();
        }
    }

    /// For events that are not yet in the log.
    pub(in crate::store) fn committed_unnumbered(&self, events: &[Event]) {
        if let Some(observer) = self.observer.get() {
            events.iter().for_each(observer);
        }
        self.asks_changed(events.iter().filter_map(|event| event.ask));
        let is_setting = |it: &&Event| it.kind == EventType::SettingChanged && it.about.is_none();
        self.settings_changed(events.iter().filter(is_setting).map(|it| it.agent));
    }

    pub(in crate::store) fn asks_changed(&self, asks: impl Iterator<Item = AskId>) {
        let waiting = self.asks.lock();
        asks.filter_map(|ask| waiting.get(&ask))
            .for_each(|waiters| waiters.send_replace(()));
    }

    pub(in crate::store) fn log_grew(&self) {
        self.log.send_replace(());
    }
}

impl Subscription {
    /// Returns when the ask may have changed since this was last called.
    pub async fn changed(&mut self) {
        // The sender lives as long as any subscription does, so this cannot fail.
        let _ = self.changes.changed().await;
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut waiting = self.wakeups.asks.lock();
        // Let go under the lock, or two last subscribers could each leave the entry to the other.
        self.changes = self.wakeups.log.subscribe();
        if waiting
            .get(&self.ask)
            .is_some_and(|it| it.receiver_count() == 0)
        {
            waiting.remove(&self.ask);
        }
    }
}
