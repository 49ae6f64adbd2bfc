//! Before a tool: rules on whether it may run.

use std::io::{self, Write};

use anyhow::Context;

use super::asker::Asker;
use super::event::Event;
use super::running::{Running, RunningCall};
use super::stops::Stops;
use super::{Hook, Need, Ruling, check, refusal};
use crate::client::wait::patience_at_first;
use crate::client::{Client, Error};
use crate::domain::base::keys::random_word;
use crate::domain::call::Relay;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::Status;

pub(crate) async fn rule(
    hook: Hook,
    event: &Event,
    client: Result<Client, Error>,
) -> anyhow::Result<Ruling> {
    let (dialect, relay) = (hook.harness.dialect(), hook.relay);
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
    let refused = relay
        .then(|| Running::of(&client, event).take_refusal(event, refusal::relay_of(hook, event)));
    let ruling = match refused.flatten() {
        Some(earlier) => refusal::retry(hook, event, &client, earlier, need.call(&stops)?).await?,
        None => meet(need, &asker, &stops).await?,
    };
    let Some(commands) = unseen.filter(|_| !ruling.blocks()) else {
        return Ok(ruling);
    };
    let reply = asker.ask(&random_word(), stops.spell(commands)).await?;
    let second = Ruling::from(reply);
    Ok(if second.blocks() { second } else { ruling })
}

async fn meet(need: Need, asker: &Asker<'_>, stops: &Stops) -> anyhow::Result<Ruling> {
    let (execution, relay) = (random_word(), asker.hook.relay);
    let is_a_read = matches!(need, Need::Nothing(_));
    let skips_prompt = !matches!(need, Need::DecisionAndLocalChecks(_));
    let reply = match need {
        Need::Answers(_) if relay => return Ok(Ruling::NoOpinion),
        Need::Answers(questions) => return questions.put(asker).await,
        Need::Nothing(asked) => {
            let call = stops.spell(asked);
            if !stops.cover(&call) {
                return Ok(Ruling::NoOpinion);
            }
            tell_of_outage(stops, asker.hook);
            let reply = asker.ask(&execution, call).await;
            reply.context("a deny or escalate rule covers it")?
        }
        Need::Decision(asked) | Need::DecisionAndLocalChecks(asked) => {
            let call = stops.spell(asked);
            if stops.let_a_read_by(&call) {
                return Ok(Ruling::NoOpinion);
            }
            tell_of_outage(stops, asker.hook);
            asker.ask(&execution, call).await?
        }
    };
    let (status, decision) = (reply.status, reply.decision_id);
    let is_by_a_person = (reply.decided_by.as_ref()).is_some_and(|by| by.stage == Stage::Person);
    // A read was sent only in case a rule stops it, so a rule that does not is no yes.
    let takes_a_person = is_a_read || asker.event.is_in_plan_mode();
    let skips_prompt = skips_prompt && (is_by_a_person || !takes_a_person);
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

fn tell_of_outage(stops: &Stops, hook: Hook) {
    if let Some(cause) = &stops.outage {
        let seconds = patience_at_first(hook.deadline).as_secs_f64().ceil();
        let notice = format!("askfirst: {cause}. Waiting up to {seconds} seconds for the server.");
        let _ = writeln!(io::stderr(), "{notice}");
    }
}
