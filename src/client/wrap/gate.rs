//! Puts the wrapped server, and each call of its tools, to askfirst.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::timeout;

use super::catalog::Definition;
use super::inspect::ToolCall;
use super::{Wrapped, launch};
use crate::client::{Client, Deadline, Error, GRACE, Progress};
use crate::domain::base::id::{AskId, DecisionId};
use crate::domain::base::json::Json;
use crate::domain::base::keys::random_word;
use crate::domain::call::Kind;
use crate::domain::policy::outcome::Status;
use crate::wire::{AskRequest, AskView, OutcomeReport, Reply};

/// Why a call does not go, in words for the agent's model.
#[derive(Debug)]
pub(super) struct Stop(pub String);

impl Stop {
    pub(crate) fn because(cause: impl std::fmt::Display) -> Self {
        Self(format!("askfirst did not run this call: {cause}"))
    }
}

#[derive(Debug)]
pub(super) struct Gate {
    client: Client,
    server: String,
    config: Json,
    /// One run of the wrapper is one session.
    session: String,
    pub wait: Duration,
    /// Whether this command line has been enabled. Calls queue here until it is.
    enabled: Mutex<bool>,
}

impl Gate {
    pub fn new(client: Client, wrapped: &Wrapped) -> Self {
        Self {
            client,
            server: wrapped.name.clone(),
            config: launch::config(wrapped),
            session: format!("mcp-{}", &random_word()[..12]),
            wait: wrapped.wait,
            enabled: Mutex::new(false),
        }
    }

    /// `asked` is told of each ask that is waited on.
    pub(crate) async fn enable(
        &self,
        deadline: Deadline,
        asked: impl Fn(&AskView),
    ) -> Result<(), Stop> {
        let mut enabled = self.enabled.lock().await;
        if !*enabled {
            let deadline = afresh(deadline);
            let request = AskRequest {
                config: Some(self.config.clone()),
                ..self.request(Kind::McpServer)
            };
            go(self.client.decide(request, deadline, tell(asked)).await)?;
            *enabled = true;
        }
        Ok(())
    }

    pub(crate) async fn admit(
        &self,
        call: &ToolCall,
        tool: Definition,
        execution: &str,
        deadline: Deadline,
        asked: impl Fn(&AskView),
    ) -> Result<Option<DecisionId>, Stop> {
        let request = AskRequest {
            tool: Some(call.name.clone()),
            args: Some(call.arguments.clone()),
            description: tool.description,
            annotations: tool.annotations,
            version: Some(tool.version),
            wait: Some(0.0),
            ..self.request(Kind::Tool)
        };
        let deadline = afresh(deadline);
        // Most calls are decided at once. Any that is not, or that fails, is sent again below.
        let first = self.client.ask(&request, execution);
        if let Ok(Ok(reply)) = timeout(deadline.extended(GRACE).remaining(), first).await {
            match &reply.ask {
                None => return go(Ok(reply)),
                Some(ask) if ask.kind == Kind::McpServer => {
                    // The server's yes has been withdrawn. This ask shows no command line, so
                    // one that does takes its place.
                    *self.enabled.lock().await = false;
                    self.withdraw(ask.id).await;
                    self.enable(deadline, &asked).await?;
                }
                Some(_) => {}
            }
        }
        let decision = self
            .client
            .decide_as(execution, request, deadline, tell(asked));
        go(decision.await)
    }

    pub async fn report(&self, decision: DecisionId, report: &OutcomeReport) {
        if let Err(error) = self.client.report(decision, report).await {
            tracing::warn!("how a call ended was not put on the record: {error}");
        }
    }

    pub async fn withdraw(&self, ask: AskId) {
        if let Err(error) = self.client.cancel(ask).await
            && !matches!(error, Error::Slow { .. })
        {
            tracing::warn!("an ask that is no longer needed was not closed: {error}");
        }
    }

    fn request(&self, kind: Kind) -> AskRequest {
        AskRequest {
            server: Some(self.server.clone()),
            session: Some(self.session.clone()),
            any_session: Some(true),
            ..AskRequest::new(kind)
        }
    }
}

/// A deadline that has long passed, behind a slow server, still leaves askfirst time to reply.
fn afresh(deadline: Deadline) -> Deadline {
    Deadline::after(deadline.remaining())
}

fn tell(asked: impl Fn(&AskView)) -> impl Fn(Progress<'_>) {
    move |progress| match progress {
        Progress::Asked(ask) => {
            // Clients keep stderr in a log, where no link's token belongs. The page opens without.
            let page = ask.url.split('?').next().unwrap_or_default();
            tracing::info!("waiting for approval to {}: {page}", ask.summary);
            asked(ask);
        }
        Progress::Reconnecting(error) => tracing::warn!("{error}; trying again"),
    }
}

/// Only a yes to the call as it was sent lets it go, since those bytes are what is forwarded.
fn go(decision: Result<Reply, Error>) -> Result<Option<DecisionId>, Stop> {
    let reply = decision.map_err(|error| {
        if !matches!(error, Error::Lost { .. }) {
            tracing::warn!("{error}");
        }
        Stop::because(error)
    })?;
    match (reply.status, &reply.ask) {
        (Status::Approved, _) if reply.edited => Err(Stop::because("its arguments were edited")),
        (Status::Approved, _) => Ok(reply.decision_id),
        (_, Some(ask)) => Err(Stop(format!(
            "Not run yet: askfirst waits for approval to {}. {}",
            ask.summary, reply.message
        ))),
        (_, None) => Err(Stop(reply.message)),
    }
}
