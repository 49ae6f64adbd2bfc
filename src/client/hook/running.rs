//! What one run of the hook leaves for the next about a call that has not ended.
//!
//! A harness starts a new process before a tool, at its own prompt and after the tool. Each
//! conversation has one private file, which they change under a lock.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::event::Event;
use crate::client::Client;
use crate::client::paths::{data_directory, remove_older_than};
use crate::domain::base::id::DecisionId;
use crate::domain::base::keys::digest;
use crate::domain::base::time::DAY;
use crate::domain::call::Relay;
use crate::wire::AskRequest;

/// A call that the harness drops has no end, so only the latest are kept.
const MAX_CALLS: usize = 256;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunningCall {
    /// The idempotency key that it was decided under. No two calls share one.
    pub execution: String,
    /// The harness's id for it. Some harnesses, and some events, give none.
    pub id: Option<String>,
    /// See [`Event::call_digest`].
    pub digest: String,
    /// Where its outcome goes.
    pub decision: Option<DecisionId>,
    /// A person has said yes to it, so the harness's prompt need not ask again.
    pub approved: bool,
    /// It has reached the harness's prompt.
    pub prompted: bool,
    /// What was asked for that prompt, and may have been answered at the desk instead.
    pub prompts: Vec<AskRequest>,
    /// The hook at that prompt records how it ended, so the end of the batch need not.
    pub settled: bool,
    /// It cannot be told from an equal call.
    pub has_twin: bool,
    /// The harness refused it, and it was asked about in this way. It waits for the model's next try.
    pub refused: Option<Relay>,
}

impl RunningCall {
    pub fn new(event: &Event, execution: String) -> Self {
        Self {
            execution,
            id: event.call_id(),
            digest: event.call_digest(),
            ..Self::default()
        }
    }
}

/// If the disk fails, nothing is found: that loses an outcome, and never lets a call go.
pub struct Running(Option<PathBuf>);

impl Running {
    pub fn of(client: &Client, event: &Event) -> Self {
        let name = digest(&format!("{:?}", (client.identity(), event.session())));
        Self(data_directory("running").map(|directory| directory.join(name)))
    }

    pub fn add(&self, call: RunningCall) {
        if let Some(file) = self.0.as_deref().filter(|file| !file.exists())
            && let Some(directory) = file.parent()
        {
            remove_older_than(7 * DAY, directory);
            let _ = fs::create_dir_all(directory).and_then(|()| create(file));
        }
        self.change(|calls| {
            calls.push(call);
            calls.drain(..calls.len().saturating_sub(MAX_CALLS));
            Some(())
        });
    }

    /// The latest call like the event's that has not reached a prompt before.
    pub(crate) fn reach_prompt(&self, event: &Event) -> Option<RunningCall> {
        let digest = event.call_digest();
        self.change(|calls| {
            let is_it = |call: &&mut RunningCall| {
                call.digest == digest && !call.prompted && call.refused.is_none()
            };
            let call = calls.iter_mut().rfind(is_it)?;
            call.prompted = true;
            Some(call.clone())
        })
    }

    /// Takes the refusal of a call like the event's, so that only one try can use its yes.
    pub(crate) fn take_refusal(&self, event: &Event, relay: Relay) -> Option<RunningCall> {
        let digest = event.call_digest();
        let is_it = |call: &RunningCall| call.digest == digest && call.refused == Some(relay);
        self.change(|calls| Some(calls.remove(calls.iter().position(is_it)?)))
    }

    /// Changes the call of `execution`; `None` if it has ended.
    pub fn update<T>(
        &self,
        execution: &str,
        change: impl FnOnce(&mut RunningCall) -> T,
    ) -> Option<T> {
        self.change(|calls| {
            calls
                .iter_mut()
                .find(|it| it.execution == execution)
                .map(change)
        })
    }

    /// Takes the call that `event` is the end of. Without an id to go by it is the latest equal
    /// one, since an earlier one may have been dropped at the harness's prompt.
    pub fn end(&self, event: &Event) -> Option<RunningCall> {
        let (id, digest) = (event.call_id(), event.call_digest());
        self.change(|calls| {
            if let Some(at) = calls.iter().rposition(|it| id.is_some() && it.id == id) {
                return Some(calls.remove(at));
            }
            let fits = |it: &RunningCall| {
                it.digest == digest && it.refused.is_none() && (id.is_none() || it.id.is_none())
            };
            let mut ended = calls.remove(calls.iter().rposition(fits)?);
            for twin in calls.iter_mut().filter(|it| fits(it)) {
                (twin.has_twin, ended.has_twin) = (true, true);
            }
            Some(ended)
        })
    }

    fn change<T>(&self, change: impl FnOnce(&mut Vec<RunningCall>) -> Option<T>) -> Option<T> {
        let mut options = OpenOptions::new();
        let mut file = options.read(true).write(true).open(self.0.as_ref()?).ok()?;
        file.lock().ok()?;
        let mut text = String::new();
        file.read_to_string(&mut text).ok()?;
        let mut calls = serde_json::from_str(&text).unwrap_or_default();
        let result = change(&mut calls)?;
        let text = serde_json::to_vec(&calls).ok()?;
        file.set_len(0).and_then(|()| file.rewind()).ok()?;
        file.write_all(&text).ok()?;
        Some(result)
    }
}

fn create(file: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(file).map(drop)
}
