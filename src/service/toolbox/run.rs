//! A run of a toolbox tool: through the gate like any tool call, and on a yes to the vendor.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Toolbox;
use super::send::{Sending, Sent};
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::ask::{AskState, CloseReason};
use crate::domain::call::{Badge, Call};
use crate::domain::connections::connection::Connection;
use crate::domain::connections::toolbox::{Tool, ToolName, VendorResult};
use crate::domain::policy::outcome::{Outcome, Status};
use crate::service::base::shares::Shares;
use crate::service::connections::connected;
use crate::service::connections::tokens::POLL;
use crate::service::{Error, Result};
use crate::store::Replay;
use crate::wire::{Handling, Reply, RunRequest};

/// The least time that a replay waits for the result of the request that it repeats.
const REPLAY_PATIENCE: Duration = Duration::from_secs(5);

impl Toolbox {
    pub(crate) async fn run_tool(
        &self,
        agent: &Agent,
        name: &str,
        request: RunRequest,
        key: Option<String>,
    ) -> Result<Reply> {
        let name = ToolName::parse(name).map_err(|_| Error::NotFound("tool"))?;
        let (asked, handling) = request.into_call(&name, &self.config.limits)?;
        let handling = Handling {
            idempotency_key: key.clone(),
            ..handling
        };
        let patience = handling.wait.max(REPLAY_PATIENCE);
        if let Some(key) = &key
            && let Some(given) = self.earlier_run(agent, key, &asked).await?
        {
            let result = self.replayed_result(agent, key, patience).await?;
            return Ok(with_result(
                Reply::decided(given, &asked, true),
                result.into(),
            ));
        }
        let (tool, connection) = match self.runnable(agent, &name).await {
            Ok(found) => found,
            Err(error) => {
                return self
                    .ending_of_pinned(agent, &asked, &handling, |_| true)
                    .await?
                    .ok_or(error);
            }
        };
        let is_outdated = |state: &AskState| {
            matches!(
                state,
                AskState::Closed {
                    reason: CloseReason::ToolChanged,
                    ..
                }
            )
        };
        if tool.revision > 1
            && let Some(ending) = self
                .ending_of_pinned(agent, &asked, &handling, is_outdated)
                .await?
        {
            return Ok(ending);
        }
        let (id, revision) = (connection.id, tool.revision);
        let (call, request) = self
            .shares
            .compute(Some(agent.id), Shares::COSTLY, move || {
                tool.call(&connection, asked)
            })
            .await??;

        let unattended = handling.unattended;
        let reply = self.calls.submit(agent, call, handling).await?;
        let sent: Sent = match (reply.status, key) {
            (Status::Approved, Some(key)) if reply.replayed => {
                self.replayed_result(agent, &key, patience).await?.into()
            }
            (Status::Approved, key) => {
                self.send(Sending {
                    agent: agent.clone(),
                    connection: id,
                    request,
                    unattended,
                    key,
                    decision: reply.decision_id,
                })
                .await?
            }
            _ => {
                // A version that was published while this ask was being made did not find it.
                if reply.opened
                    && (self.store.tool(agent.owner, &name).await?)
                        .is_some_and(|it| it.revision != revision)
                {
                    self.close_outdated(agent.owner, &name).await?;
                }
                return Ok(reply);
            }
        };
        Ok(with_result(reply, sent))
    }

    /// The yes on which this run was already sent, whatever has since become of the yes, the tool
    /// or the connection. Telling the agent to ask again would invite it to act twice.
    async fn earlier_run(&self, agent: &Agent, key: &str, asked: &Call) -> Result<Option<Outcome>> {
        let replay = self.store.replay(agent.id, key, self.clock.now()).await?;
        let is_same = |it: &Replay| it.run == Some(Replay::run_of(asked));
        Ok(replay.filter(is_same).and_then(|it| it.outcome))
    }

    async fn runnable(&self, agent: &Agent, name: &ToolName) -> Result<(Tool, Connection)> {
        let tool = self
            .store
            .tool(agent.owner, name)
            .await?
            .ok_or(Error::NotFound("tool"))?;
        let connection = connected(&self.store, agent.owner, &name.vendor).await?;
        // A read goes unasked because somebody acquired the connection, and a revoke took that back.
        if tool.badge() == Badge::Read && tool.connection != connection.id {
            self.acquired(agent, &name.vendor).await?;
        }
        Ok((tool, connection))
    }

    /// A loop that polls with `ask_id` is told that its ask has ended, though the tool has gone or changed.
    async fn ending_of_pinned(
        &self,
        agent: &Agent,
        asked: &Call,
        handling: &Handling,
        counts: fn(&AskState) -> bool,
    ) -> Result<Option<Reply>> {
        let Some(id) = handling.ask_id else {
            return Ok(None);
        };
        let ask = self.asks.show(Viewer::Agent(agent.id), id).await?.ask;
        Ok(ask
            .ending()
            .filter(|_| ask.call.user == asked.user && counts(&ask.state))
            .map(|ending| Reply::decided(ending, asked, false)))
    }

    /// The first request with this key may still be under way, here or on another replica.
    async fn replayed_result(
        &self,
        agent: &Agent,
        key: &str,
        patience: Duration,
    ) -> Result<VendorResult> {
        let deadline = Instant::now() + patience;
        loop {
            if let Some(result) = self.store.run_result(agent.id, key).await? {
                return Ok(result);
            }
            if Instant::now() >= deadline || self.shutdown.is_cancelled() {
                return Ok(VendorResult::unknown(
                    "the first request with this Idempotency-Key is still under way, or was cut off",
                ));
            }
            sleep(POLL).await;
        }
    }
}

fn with_result(reply: Reply, sent: Sent) -> Reply {
    let note = reply
        .note
        .as_ref()
        .map(|note| format!("\nTheir note: {note}"));
    Reply {
        message: format!("Approved. {}{}", sent.message, note.unwrap_or_default()),
        result: Some(sent.result),
        ask: sent.credential_ask,
        ..reply
    }
}
