//! The asks that fill the demo's inbox.

use anyhow::Context;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Deserialize;

use super::agent::{DemoAgent, open_ask};
use crate::domain::accounts::agent_key::KeyRole;
use crate::domain::accounts::person::Person;
use crate::domain::asks::answer::{Choice, Scope};
use crate::domain::asks::answerer::{Answerer, Via};
use crate::domain::base::keys::{Secret, random_word};
use crate::domain::base::text::visible;
use crate::domain::base::time::DAY;
use crate::domain::policy::rules::Entry;
use crate::service::Service;
use crate::wire::{AnswerRequest, AskRequest, AskView, NewKey, NewPass};

/// The person who has cast the first of two votes.
const COLLEAGUE: &str = "sam@example.org";

#[derive(Deserialize)]
struct Sample {
    agent: String,
    call: AskRequest,
    /// An always-ask rule that says who must approve it.
    rule: Option<Entry>,
    /// How often it is sent, if it passes by itself.
    times: Option<usize>,
    /// The note of the no that it has had already, so that the next sample is a retry.
    declined_with: Option<String>,
}

/// The asks that are open, each with its agent.
#[derive(Default)]
pub(super) struct Samples<'a> {
    pub open: Vec<(&'a DemoAgent, AskView)>,
    /// Where a customer answers the one that waits for them.
    pub pass: Secret,
}

/// Makes the asks, in order.
pub(super) async fn make<'a>(
    service: &Service,
    person: &Person,
    agents: &'a [DemoAgent],
) -> anyhow::Result<Samples<'a>> {
    let colleague = service.people.add(COLLEAGUE, &random_word(), false).await?;
    let answer = async |by: &Person, ask: &AskView, decision, note| {
        let request = AnswerRequest {
            scope: Some(Scope::Once),
            note,
            ..AnswerRequest::new(decision)
        };
        let by = Answerer::person(by, Via::Api, None);
        service.asks.answer(&by, ask.id, request).await
    };
    let mut samples = Samples::default();
    for sample in serde_json::from_str::<Vec<Sample>>(include_str!("asks.json"))? {
        let agent = agents.iter().find(|it| it.name == sample.agent);
        let agent = agent.context("a sample has no agent")?;
        if let Some(rule) = &sample.rule {
            let mut rules = service.policies.rules(person, agent.id).await?;
            rules.escalate.push(rule.clone());
            service.policies.set_rules(person, agent.id, rules).await?;
        }
        for _ in 1..sample.times.unwrap_or(1) {
            agent.open(&sample.call).await?;
        }
        let reply = agent.open(&sample.call).await?;
        let Some(ask) = open_ask(&reply) else {
            continue;
        };
        if sample.declined_with.is_some() {
            answer(person, ask, Choice::Decline, sample.declined_with).await?;
            agent.open(&sample.call).await?;
            continue;
        }
        if ask.waits_for_user {
            samples.pass = pass_for(service, person, ask).await?;
        } else if sample.rule.is_some() {
            answer(&colleague, ask, Choice::Approve, None).await?;
        }
        agent.announce(ask);
        samples.open.push((agent, ask.clone()));
    }
    Ok(samples)
}

/// Does what an application's backend would, to let its own user answer `ask`.
async fn pass_for(service: &Service, admin: &Person, ask: &AskView) -> anyhow::Result<Secret> {
    let new = NewKey {
        role: Some(KeyRole::Vouch),
        ..NewKey::named("The shop's backend")
    };
    let key = service.agents.add_key(admin, ask.agent_id, new).await?.key;
    let new = NewPass {
        user: ask.user.clone().unwrap_or_default(),
        ask_id: Some(ask.id),
        seconds: Some(DAY.as_secs_f64()),
    };
    let voucher = service.passes.voucher(&key.0).await?;
    Ok(service.passes.issue(&voucher, new).await?.url)
}

/// Waits for the answer to one sample, and shows its receipt if it has one.
pub(super) async fn follow(agent: &DemoAgent, ask: &AskView) {
    match agent.hear(ask).await {
        Ok(reply) => {
            let claims = reply.receipt.as_ref().and_then(|it| it.split('.').nth(1));
            if let Some(claims) = claims.and_then(|it| BASE64_URL_SAFE_NO_PAD.decode(it).ok()) {
                let claims = String::from_utf8_lossy(&claims);
                println!("    Its signed receipt says: {}", visible(&claims));
            }
        }
        Err(error) => drop(agent.tell_of(&error.into())),
    }
}
