//! After the harness has refused a call by itself, as Claude Code's auto mode does: asks a person,
//! and lets the model's next try go on their yes.

use super::asker::Asker;
use super::event::Event;
use super::running::{Running, RunningCall};
use super::stops::Stops;
use super::{Hook, Ruling};
use crate::client::Client;
use crate::domain::base::keys::random_word;
use crate::domain::call::Relay;
use crate::domain::policy::outcome::Status;
use crate::wire::AskRequest;

/// `Allow` has the harness tell the model to try again. The refused call itself never runs.
pub(crate) async fn rule(hook: Hook, event: &Event, client: &Client) -> anyhow::Result<Ruling> {
    let need = hook.harness.dialect().need(event)?;
    let call = need.call(&Stops::current(client).await?)?;
    let (relay, execution) = (relay_of(hook, event), random_word());
    let asker = Asker::new(hook, client, event, Some(relay));
    let reply = asker.ask(&execution, call).await?;
    let ruling = match (reply.status, reply.ask) {
        (Status::Approved, _) => Ruling::Allow,
        (Status::AwaitingApproval, Some(ask)) => Ruling::Block(format!(
            "To let this call run, approve it in askfirst and then have it tried again: {}",
            ask.url
        )),
        _ => return Ok(Ruling::NoOpinion),
    };
    Running::of(client, event).add(RunningCall {
        id: None,
        refused: Some(relay),
        ..RunningCall::new(event, execution)
    });
    Ok(ruling)
}

/// Before the model's next try of the call that was refused `earlier`. Under the key that got a
/// person's yes, the server repeats it unless it was taken back.
pub(crate) async fn retry(
    hook: Hook,
    event: &Event,
    client: &Client,
    earlier: RunningCall,
    call: AskRequest,
) -> anyhow::Result<Ruling> {
    let asker = Asker::new(hook, client, event, earlier.refused);
    let reply = asker.ask(&earlier.execution, call).await?;
    let running = Running::of(client, event);
    match reply.status {
        Status::AwaitingApproval => running.add(earlier),
        Status::Approved => running.add(RunningCall {
            decision: reply.decision_id,
            ..RunningCall::new(event, earlier.execution)
        }),
        _ => {}
    }
    Ok(reply.into())
}

/// What the card must say of a refused call.
pub(crate) fn relay_of(hook: Hook, event: &Event) -> Relay {
    match hook.harness.dialect().leaves_sandbox(event) {
        true => Relay::LeavingSandbox,
        false => Relay::Refused,
    }
}
