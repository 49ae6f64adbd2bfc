//! Routes each line: on to the other side, back with a refusal, or into the gate.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::ErrorCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::calls::{Calls, Cancelled};
use super::catalog::{Catalog, Definition};
use super::gate::{Gate, Stop};
use super::inspect::{Message, Refusal, ToolCall, inspect};
use super::rpc::{self, Id, Line};
use crate::client::{Deadline, outcome};
use crate::domain::base::id::DecisionId;
use crate::domain::base::keys::random_word;
use crate::domain::call::Kind;
use crate::wire::{AskView, OutcomeReport};

/// How long the server may take to list its tools, over all pages.
const LISTING: Duration = Duration::from_secs(15);
/// How often a held call reports that it is still waiting.
const HEARTBEAT: Duration = Duration::from_secs(10);

const CANCELLED: &str = "The client cancelled it after it was sent. It may still have run.";
const ABANDONED: &str = "The server ended before it answered. It may still have run.";
const CHANGED: &str = "It was not sent, because the tool changed while the call was held.";

/// `None` closes the stream.
type Outbox = mpsc::Sender<Option<Line>>;

/// What a held call waits on, if a person has been asked.
type Awaited = watch::Sender<Option<AskView>>;

#[derive(Debug)]
struct State {
    calls: Calls,
    catalog: Catalog,
}

#[derive(Debug)]
pub(super) struct Relay {
    gate: Arc<Gate>,
    to_server: Outbox,
    to_client: Outbox,
    state: Mutex<State>,
    tasks: TaskTracker,
    reports: TaskTracker,
    client_left: CancellationToken,
}

impl Relay {
    /// Asks to enable the server straight away, but beside the handshake rather than before it.
    pub fn start(gate: Gate, to_server: Outbox, to_client: Outbox) -> Arc<Self> {
        let relay = Arc::new(Self {
            gate: Arc::new(gate),
            to_server,
            to_client,
            state: Mutex::new(State {
                calls: Calls::default(),
                catalog: Catalog::new(),
            }),
            tasks: TaskTracker::new(),
            reports: TaskTracker::new(),
            client_left: CancellationToken::new(),
        });
        let this = Arc::clone(&relay);
        relay.tasks.spawn(async move {
            let at_once = Deadline::after(Duration::ZERO);
            // If it is not enabled by then, the first call is told why.
            let _ = this.gate.enable(at_once, |_| ()).await;
        });
        relay
    }

    pub(crate) async fn client_said(self: &Arc<Self>, mut line: Line) {
        if let Some(rest) = line.strip_prefix("\u{feff}".as_bytes()) {
            line = rest.to_vec();
        }
        match inspect(&line).and_then(|message| self.route(message, line)) {
            Ok(Some(line)) => send(&self.to_server, line).await,
            Ok(None) => {}
            Err(refusal) => self.refuse(refusal).await,
        }
    }

    /// Gives `line` back if it is to be passed on now.
    fn route(self: &Arc<Self>, message: Message, line: Line) -> Result<Option<Line>, Refusal> {
        let (this, mut state) = (Arc::clone(self), self.state.lock());
        match message {
            Message::Other => {}
            Message::List(id) => state.catalog.client_lists(id),
            Message::Call(call) if state.calls.is_open(&call.id) => {
                return Err(Refusal {
                    ids: Vec::new(),
                    code: ErrorCode::INVALID_REQUEST,
                    reason: "its `id` is that of a call that is still open".to_owned(),
                });
            }
            Message::Call(call) => {
                let execution = state.calls.execution_for(&call);
                let task = this.see_through((*call).clone(), execution.clone(), line);
                let task = self.tasks.spawn(task).abort_handle();
                state.calls.hold(*call, execution, task);
                return Ok(None);
            }
            Message::Cancel(id) => match state.calls.cancel(&id) {
                Cancelled::Elsewhere(None) => {}
                Cancelled::Elsewhere(Some(decision)) => {
                    self.report(decision, outcome::failed(CANCELLED));
                }
                Cancelled::Held(None) => return Ok(None),
                Cancelled::Held(Some(ask)) => {
                    self.tasks
                        .spawn(async move { this.gate.withdraw(ask).await });
                    return Ok(None);
                }
            },
        }
        Ok(Some(line))
    }

    async fn refuse(&self, Refusal { ids, code, reason }: Refusal) {
        let message = format!("askfirst did not pass this on: {reason}.");
        if ids.is_empty() {
            send(&self.to_client, rpc::error(None, code, &message)).await;
        }
        for id in &ids {
            send(&self.to_client, rpc::error(Some(id), code, &message)).await;
        }
    }

    /// Holds a call until it is decided, then forwards or answers it.
    async fn see_through(self: Arc<Self>, call: ToolCall, execution: String, line: Line) {
        let awaited = Awaited::new(None);
        let decision = tokio::select! {
            biased;
            decision = self.decide(&call, execution, &awaited) => decision,
            stop = self.keep_company(&call, &awaited) => Err(stop),
        };
        // Room is taken first, so that no cancellation comes between the check and the line.
        match decision {
            Ok(decision) => {
                if let Ok(room) = self.to_server.reserve().await
                    && let mut state = self.state.lock()
                    && state.calls.forward(&call.id, decision)
                {
                    room.send(Some(line));
                }
            }
            Err(Stop(why)) => {
                if let Ok(room) = self.to_client.reserve().await
                    && self.state.lock().calls.turn_back(&call.id)
                {
                    room.send(Some(rpc::not_run(&call.id, &why, call.lifecycle.is_some())));
                }
            }
        }
    }

    async fn decide(
        &self,
        call: &ToolCall,
        mut execution: String,
        awaited: &Awaited,
    ) -> Result<Option<DecisionId>, Stop> {
        let deadline = Deadline::after(self.gate.wait);
        let asked = |ask: &AskView| {
            // Cancelling a call withdraws its own ask, and not the one to enable the server.
            let own = Some(ask.id).filter(|_| ask.kind == Kind::Tool);
            self.state.lock().calls.waits_on(&call.id, own);
            awaited.send_replace(Some(ask.clone()));
        };
        self.gate.enable(deadline, asked).await?;
        let mut tool = self.define(call).await?;
        loop {
            awaited.send_replace(None);
            let shown = tool.clone();
            let gate = &self.gate;
            let decision = gate.admit(call, shown, &execution, deadline, asked).await?;
            if awaited.send_replace(None).is_none() {
                return Ok(decision);
            }
            // The tool may have changed while the person read the card.
            match self.define(call).await? {
                same if same == tool => return Ok(decision),
                changed => {
                    if let Some(decision) = decision {
                        self.report(decision, outcome::failed(CHANGED));
                    }
                    (tool, execution) = (changed, random_word());
                }
            }
        }
    }

    /// Tells the client what a held call waits on. Ends the wait if the client has hung up.
    async fn keep_company(&self, call: &ToolCall, awaited: &Awaited) -> Stop {
        let mut awaited = awaited.subscribe();
        loop {
            let Some(ask) = awaited.borrow_and_update().clone() else {
                let _ = awaited.changed().await;
                continue;
            };
            let message = format!("Waiting for approval to {}: {}", ask.summary, ask.url);
            let progress = call.progress_token.as_ref().and_then(|token| {
                let progress = self.state.lock().calls.advance(&call.id)?;
                Some(rpc::progress(token, progress, &message))
            });
            if let Some(progress) = progress {
                send(&self.to_client, progress).await;
            }
            tokio::select! {
                biased;
                _ = awaited.changed() => {}
                () = self.client_left.cancelled() => return Stop(format!("Not run. {message}")),
                () = sleep(HEARTBEAT) => {}
            }
        }
    }

    /// The tool that `call` names, from the catalog or else from the server.
    async fn define(&self, call: &ToolCall) -> Result<Definition, Stop> {
        if let Some(known) = self.state.lock().catalog.get(&call.name) {
            return Ok(known);
        }
        let search = async {
            let mut cursor: Option<String> = None;
            loop {
                let (id, page) = self.state.lock().catalog.wrapper_lists();
                let request = rpc::list_tools(&id, cursor.as_deref(), call.lifecycle.as_ref());
                send(&self.to_server, request).await;
                let mut page = page.await.unwrap_or_default();
                match (page.tools.remove(&call.name), page.next_cursor) {
                    (Some(found), _) => return found,
                    (None, next) if next.is_none() || next == cursor => {
                        return Definition::unlisted();
                    }
                    (None, next) => cursor = next,
                }
            }
        };
        let found = timeout(LISTING, search).await;
        found.map_err(|_| Stop::because("the server did not list its tools in time"))
    }

    pub(crate) async fn server_said(&self, line: Line) {
        let is_for_the_client = serde_json::from_slice(&line).map_or(true, |it| self.note(&it));
        if is_for_the_client {
            send(&self.to_client, line).await;
        }
    }

    /// Learns what there is to learn from `message`, and says whether the client is to get it.
    fn note(&self, message: &FromServer<'_>) -> bool {
        let mut state = self.state.lock();
        let id = message.id.and_then(|id| Id::read(id.get()));
        match (message.method.as_deref(), id) {
            (None, Some(id)) => {
                if let Some((decision, report)) = state.calls.replied(&id, message.result) {
                    self.report(decision, report);
                }
                state.catalog.replied(&id, message.result);
                !state.catalog.is_own(&id)
            }
            (Some("notifications/tools/list_changed"), _) => {
                state.catalog.tools_changed();
                true
            }
            (Some("notifications/progress"), _) => message
                .progress()
                .is_none_or(|(token, progress)| !state.calls.is_behind(&token, progress)),
            _ => true,
        }
    }

    /// Lets the calls that need no person finish, then closes the server's input.
    pub(crate) async fn client_left(&self) {
        self.client_left.cancel();
        self.tasks.close();
        let _ = timeout(super::FINISH, async {
            self.tasks.wait().await;
            self.to_server.send(None).await
        })
        .await;
    }

    /// Their asks stay open, for a later run to pick up.
    pub(crate) fn drop_held_calls(&self) {
        self.state.lock().calls.stop_held();
    }

    /// Answers the calls that the server never will, then closes the client's input.
    pub(crate) async fn server_left(&self) {
        let unanswered = self.state.lock().calls.abandon();
        for (id, decision) in &unanswered {
            if let Some(decision) = *decision {
                self.report(decision, outcome::failed(ABANDONED));
            }
            let message = "The MCP server ended before it answered.";
            let error = rpc::error(Some(id), ErrorCode::INTERNAL_ERROR, message);
            send(&self.to_client, error).await;
        }
        let _ = self.to_client.send(None).await;
    }

    /// Reports in the background, so that no reply waits for it.
    fn report(&self, decision: DecisionId, report: OutcomeReport) {
        let gate = Arc::clone(&self.gate);
        self.reports
            .spawn(async move { gate.report(decision, &report).await });
    }

    /// Waits for the reports that are on their way. Each has its own time limit.
    pub(crate) async fn finish_reports(&self) {
        self.reports.close();
        self.reports.wait().await;
    }
}

/// A side that no longer reads is about to end the run, so its lines are dropped.
async fn send(to: &Outbox, line: Line) {
    let _ = to.send(Some(line)).await;
}

/// As much of a message from the server as the wrapper reads.
#[derive(Deserialize)]
struct FromServer<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
}

impl FromServer<'_> {
    fn progress(&self) -> Option<(Id, f64)> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Params<'a> {
            #[serde(borrow)]
            progress_token: &'a RawValue,
            progress: f64,
        }
        let params: Params<'_> = serde_json::from_str(self.params?.get()).ok()?;
        Some((Id::read(params.progress_token.get())?, params.progress))
    }
}
