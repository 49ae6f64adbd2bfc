//! The tool calls that are held, or that the server is working on.

use std::collections::{HashMap, VecDeque};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tokio::task::AbortHandle;

use super::inspect::ToolCall;
use super::rpc::Id;
use crate::client::outcome;
use crate::domain::base::id::{AskId, DecisionId};
use crate::domain::base::json::Json;
use crate::domain::base::keys::random_word;
use crate::wire::OutcomeReport;

/// The wrapper's progress rises in steps so small that the server's own can carry on above it.
const STEPS_PER_UNIT: f64 = 1e6;
/// How many calls that wait for the client's input are remembered. An older one is asked again.
const MAX_PAUSED: usize = 64;

#[derive(Debug)]
enum Stage {
    Held {
        task: AbortHandle,
        ask: Option<AskId>,
    },
    /// With the decision that let it go, if the server keeps a record.
    Forwarded(Option<DecisionId>),
}

#[derive(Debug)]
struct Open {
    call: ToolCall,
    execution: String,
    stage: Stage,
    progress_steps: u32,
}

/// A call to which the server replied `input_required`, and which the client may send once more.
#[derive(Debug)]
struct Paused {
    name: String,
    arguments: Json,
    request_state: Option<String>,
    execution: String,
}

/// What a cancellation found.
#[derive(Debug)]
pub(super) enum Cancelled {
    /// A held call, and its ask if no other call waits on that.
    Held(Option<AskId>),
    /// Something that the server has been sent, and its decision if it is a call.
    Elsewhere(Option<DecisionId>),
}

#[derive(Debug, Default)]
pub(super) struct Calls {
    open: HashMap<Id, Open>,
    paused: VecDeque<Paused>,
}

impl Calls {
    pub(crate) fn is_open(&self, id: &Id) -> bool {
        self.open.contains_key(id)
    }

    /// The idempotency key for `call`. A resend that the server asked for gets that of the call
    /// before it, so that askfirst repeats its yes, unless that has been taken back.
    pub(crate) fn execution_for(&mut self, call: &ToolCall) -> String {
        let resumed = self.paused.iter().position(|paused| {
            call.is_resend
                && (&paused.name, &paused.request_state) == (&call.name, &call.request_state)
                && paused.arguments == call.arguments
        });
        let resumed = resumed.and_then(|at| self.paused.remove(at));
        resumed.map_or_else(random_word, |paused| paused.execution)
    }

    pub(crate) fn hold(&mut self, call: ToolCall, execution: String, task: AbortHandle) {
        let open = Open {
            call,
            execution,
            stage: Stage::Held { task, ask: None },
            progress_steps: 0,
        };
        self.open.insert(open.call.id.clone(), open);
    }

    pub(crate) fn waits_on(&mut self, id: &Id, awaited: Option<AskId>) {
        if let Some(Stage::Held { ask, .. }) = self.open.get_mut(id).map(|it| &mut it.stage) {
            *ask = awaited;
        }
    }

    /// The next value for the progress of a held call.
    pub fn advance(&mut self, id: &Id) -> Option<f64> {
        let open = self.open.get_mut(id)?;
        open.progress_steps += 1;
        Some(f64::from(open.progress_steps) / STEPS_PER_UNIT)
    }

    /// Whether the server's progress would be a step back from what the wrapper has reported.
    pub(crate) fn is_behind(&self, token: &Id, progress: f64) -> bool {
        self.open.values().any(|open| {
            open.call.progress_token.as_ref() == Some(token)
                && open.progress_steps > 0
                && progress <= f64::from(open.progress_steps) / STEPS_PER_UNIT
        })
    }

    /// False if the call was cancelled, and must not go.
    pub(crate) fn forward(&mut self, id: &Id, decision: Option<DecisionId>) -> bool {
        let open = self.open.get_mut(id);
        open.map(|open| open.stage = Stage::Forwarded(decision))
            .is_some()
    }

    /// False if the call was cancelled, and must not be answered.
    pub(crate) fn turn_back(&mut self, id: &Id) -> bool {
        self.open.remove(id).is_some()
    }

    pub fn cancel(&mut self, id: &Id) -> Cancelled {
        let (task, ask) = match self.open.remove(id).map(|open| open.stage) {
            Some(Stage::Held { task, ask }) => (task, ask),
            Some(Stage::Forwarded(decision)) => return Cancelled::Elsewhere(decision),
            None => return Cancelled::Elsewhere(None),
        };
        task.abort();
        let shares_it = |it: &Open| matches!(it.stage, Stage::Held { ask: its, .. } if its == ask);
        Cancelled::Held(ask.filter(|_| !self.open.values().any(shares_it)))
    }

    /// Stops every held call, so that none picks up a yes that it could not use.
    pub(crate) fn stop_held(&mut self) {
        for open in self.open.values() {
            if let Stage::Held { task, .. } = &open.stage {
                task.abort();
            }
        }
    }

    /// Gives up the calls that have had no reply, each with its decision if it was forwarded.
    pub(crate) fn abandon(&mut self) -> Vec<(Id, Option<DecisionId>)> {
        let decision = |open: Open| match open.stage {
            Stage::Forwarded(decision) => decision,
            Stage::Held { .. } => None,
        };
        self.open
            .drain()
            .map(|(id, it)| (id, decision(it)))
            .collect()
    }

    /// Notes the server's reply to `id`, and says how that ended if it was a call.
    pub(crate) fn replied(
        &mut self,
        id: &Id,
        result: Option<&RawValue>,
    ) -> Option<(DecisionId, OutcomeReport)> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct ToolResult {
            result_type: Option<String>,
            request_state: Option<Json>,
            is_error: Option<bool>,
            task: Option<IgnoredAny>,
        }
        let Stage::Forwarded(decision) = self.open.get(id)?.stage else {
            return None;
        };
        let open = self.open.remove(id)?;
        let Some(result) = result else {
            return Some((decision?, outcome::failed("The server refused the call.")));
        };
        let result: ToolResult = serde_json::from_str(result.get()).ok()?;
        match result.result_type.as_deref() {
            Some("input_required") => {
                self.paused.push_front(Paused {
                    name: open.call.name,
                    arguments: open.call.arguments,
                    request_state: result.request_state.as_ref().map(Json::canonical),
                    execution: open.execution,
                });
                self.paused.truncate(MAX_PAUSED);
                None
            }
            // A task has only been started.
            None | Some("complete") if result.task.is_none() => {
                Some((decision?, outcome::returned(result.is_error == Some(true))))
            }
            _ => None,
        }
    }
}
