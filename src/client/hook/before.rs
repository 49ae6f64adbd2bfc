//! Before a tool: rules on whether it may run.

use anyhow::Context;

use super::asker::Asker;
use super::event::Event;
use super::running::{Running, RunningCall};
use super::stops::Stops;
use super::{Hook, Need, Ruling, check};
use crate::client::{Client, Error};
use crate::domain::base::keys::random_word;
use crate::domain::call::Relay;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::Status;

/// With `relay`, the harness's own checks decide whatever no rule stops.
pub async fn rule(
    hook: Hook,
    relay: bool,
    event: &Event,
    client: Result<Client, Error>,
) -> anyhow::Result<Ruling> {
    let dialect = hook.harness.dialect();
    let need = dialect.need(event)?;
    if relay {
        hook.harness.check_can_relay()?;
    }
    let unseen = dialect.unseen_commands(event)?;
    if check::is_for(event) {
        return check::rule(&client?).await;
    }
    let client = match (client, &need) {
        // With no key, no rule is known that could stop a read.
        (Err(Error::NoKey), Need::Nothing(_)) if unseen.is_none() => return Ok(Ruling::NoOpinion),
        (client, _) => client?,
    };
    let stops = Stops::current(&client).await?;
    let asker = Asker::new(hook, &client, event, relay.then_some(Relay::Before));
    let ruling = meet(need, &asker, &stops, relay).await?;
    let Some(commands) = unseen.filter(|_| !ruling.blocks()) else {
        return Ok(ruling);
    };
    let reply = asker.ask(&random_word(), stops.spell(commands)).await?;
    let second = Ruling::from(reply);
    Ok(if second.blocks() { second } else { ruling })
}

async fn meet(need: Need, asker: &Asker<'_>, stops: &Stops, relay: bool) -> anyhow::Result<Ruling> {
    let execution = random_word();
    let skips_prompt = !matches!(need, Need::DecisionAndLocalChecks(_));
    let reply = match need {
        Need::Answers(_) if relay => return Ok(Ruling::NoOpinion),
        Need::Answers(questions) => return questions.put(asker).await,
        Need::Nothing(asked) => {
            let call = stops.spell(asked);
            if !stops.cover(&call) {
                return Ok(Ruling::NoOpinion);
            }
            let reply = asker.ask(&execution, call).await;
            reply.context("a deny or escalate rule covers it")?
        }
        Need::Decision(asked) | Need::DecisionAndLocalChecks(asked) => {
            asker.ask(&execution, stops.spell(asked)).await?
        }
    };
    let (status, decision) = (reply.status, reply.decision_id);
    let is_by_a_person = (reply.decided_by.as_ref()).is_some_and(|by| by.stage == Stage::Person);
    let skips_prompt = skips_prompt && (is_by_a_person || !asker.event.is_in_plan_mode());
    let ruling = match Ruling::from(reply) {
        Ruling::Block(_) if relay && status == Status::NoOpinion => Ruling::NoOpinion,
        Ruling::Allow if !skips_prompt => Ruling::NoOpinion,
        ruling => ruling,
    };
    if decision.is_some() && !ruling.blocks() {
        Running::of(asker.client, asker.event).add(RunningCall {
            decision,
            approved: relay && status == Status::Approved,
            ..RunningCall::new(asker.event, execution)
        });
    }
    Ok(ruling)
}
