//! Picking an answer up by its ask's id, for a caller that no longer has the call.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::domain::accounts::agent::Agent;
use crate::domain::base::id::AskId;
use crate::domain::base::input::{self, optional_name};
use crate::domain::call::Call;
use crate::domain::policy::outcome::Status;
use crate::service::asks::Asks;
use crate::service::base::shares::Shares;
use crate::service::call::Calls;
use crate::service::toolbox::Toolbox;
use crate::service::{Error, Result};
use crate::store::Store;
use crate::wire::{self, Handling, PickupRequest, Reply, RunRequest};

#[derive(Clone)]
pub struct Pickups {
    pub(super) store: Store,
    pub(super) shutdown: CancellationToken,
    pub(super) shares: Arc<Shares>,
    pub(super) asks: Arc<Asks>,
    pub(super) calls: Arc<Calls>,
    pub(super) toolbox: Arc<Toolbox>,
}

impl Pickups {
    /// Sends the ask's own call again, pinned to the ask. While the request is held it keeps no call,
    /// since any number of small requests can name one large ask.
    pub(crate) async fn pick_up(
        &self,
        agent: &Agent,
        id: AskId,
        request: PickupRequest,
        key: Option<String>,
    ) -> Result<Reply> {
        let deadline = Instant::now() + wire::wait(request.wait.unwrap_or(0.0))?;
        loop {
            let reply = Box::pin(self.pick_up_now(agent, id, request.clone(), key.clone())).await?;
            let open = reply
                .ask
                .as_ref()
                .filter(|_| reply.status == Status::AwaitingApproval);
            let Some(open) = open.map(|it| it.id) else {
                return Ok(reply);
            };
            if Instant::now() >= deadline || self.shutdown.is_cancelled() {
                return Ok(reply);
            }
            drop(reply);
            self.asks
                .unless_stopped(agent, self.asks.hold(open, deadline))
                .await?;
        }
    }

    async fn pick_up_now(
        &self,
        agent: &Agent,
        id: AskId,
        request: PickupRequest,
        key: Option<String>,
    ) -> Result<Reply> {
        let handling = Handling {
            wait: Duration::ZERO,
            ask_id: Some(id),
            idempotency_key: key,
            ..Handling::default()
        };
        let size = self.store.ask_size(id).await?;
        let _turn = self
            .shares
            .turn_to_load_large(agent.id, size as usize)
            .await;
        let expected = optional_name("tool", request.tool)?;
        let ask = self.store.ask(id).await?.filter(|it| it.agent == agent.id);
        let user = request.user.as_deref().map(input::user).transpose()?;
        let ask = ask.filter(|it| user.is_none() || it.call.user == user);
        let ask = ask.ok_or(Error::NotFound("ask"))?;
        let (kind, tool) = (ask.call.kind(), ask.call.tool().map(|it| it.tool.clone()));
        if ask.call.nonce.is_some() {
            return Err(Error::Conflict(
                "This ask cannot be picked up here. It was made over the Agent Approval Protocol, \
                 whose requests are consumed, or by Try it on the agent's page."
                    .to_owned(),
            ));
        }
        if let Some(expected) = expected.filter(|it| Some(it) != tool.as_ref()) {
            return Err(Error::Conflict(format!(
                "This ask is to {}, and not to run {expected}. Nothing was picked up.",
                ask.call.headline()
            )));
        }
        let ending = ask.ending().map(|it| Reply::decided(it, &ask.call, false));
        let reply = match ending {
            Some(ending) if ask.arguments_were_removed() => ending,
            ending => match self.send_again(agent, ask.call, handling).await {
                // Such as a tool of the toolbox that has been published anew.
                Err(Error::Invalid(fault)) if fault.field != "Idempotency-Key" => {
                    let why = "What this ask is about has changed since it was made, so its answer cannot be used. Ask again.";
                    ending.ok_or_else(|| Error::Conflict(why.to_owned()))?
                }
                reply => reply?,
            },
        };
        Ok(Reply {
            kind: Some(kind),
            tool,
            ..reply
        })
    }

    async fn send_again(&self, agent: &Agent, call: Call, handling: Handling) -> Result<Reply> {
        let Some(tool) = call
            .tool()
            .filter(|_| call.vendor_request().is_some())
            .cloned()
        else {
            // What askfirst knows of a connection is looked up afresh, as for any call.
            let call = Call {
                connection: None,
                ..call
            };
            return self.calls.submit(agent, call, handling).await;
        };
        let run = RunRequest {
            args: Some(tool.args),
            wait: Some(handling.wait.as_secs_f64()),
            ttl: None,
            justification: call.justification,
            user: call.user,
            session: call.session,
            any_session: Some(call.any_session),
            call_id: call.call_id,
            reference: call.reference,
            remember: Some(call.remember),
            unattended: None,
            ask_id: handling.ask_id,
            title: call.title,
            context: Some(call.context),
            metadata: call.metadata,
        };
        self.toolbox
            .run_tool(agent, &tool.tool, run, handling.idempotency_key)
            .await
    }
}
