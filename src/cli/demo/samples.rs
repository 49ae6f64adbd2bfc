//! The asks that fill the demo's inbox. With the story's first ask, they are one of each kind.

use std::collections::BTreeMap;

use anyhow::Context;
use futures_util::future::try_join_all;
use reqwest::Method;
use serde::Deserialize;

use super::agent::DemoAgent;
use crate::domain::accounts::person::Person;
use crate::domain::asks::answer::{Choice, Scope};
use crate::domain::asks::answerer::{Answerer, Via};
use crate::domain::policy::outcome::Status;
use crate::service::Service;
use crate::wire::{AnswerRequest, AskRequest, Reply};

#[derive(Deserialize)]
struct Sample {
    agent: String,
    call: AskRequest,
    /// How often it is sent, if it passes by itself.
    times: Option<usize>,
    /// The note of the no that it has had already, so that the next sample is a retry.
    declined_with: Option<String>,
}

/// Makes the asks in order, and then waits for their answers.
pub(crate) async fn play(
    service: &Service,
    person: &Person,
    agents: &BTreeMap<&str, DemoAgent>,
) -> anyhow::Result<()> {
    let mut waiting = Vec::new();
    for sample in serde_json::from_str::<Vec<Sample>>(include_str!("asks.json"))? {
        let agent = agents
            .get(&*sample.agent)
            .context("a sample has no agent")?;
        let at_once = AskRequest {
            wait: Some(0.0),
            ..sample.call.clone()
        };
        let send = async || {
            agent
                .0
                .call::<Reply>(Method::POST, "/v1/asks", &at_once)
                .await
        };
        for _ in 1..sample.times.unwrap_or(1) {
            send().await?;
        }
        let reply = send().await?;
        match (reply.ask, sample.declined_with) {
            (Some(ask), Some(note)) => {
                let no = AnswerRequest {
                    scope: Some(Scope::Once),
                    note: Some(note),
                    ..AnswerRequest::new(Choice::Decline)
                };
                let by = Answerer::person(person, Via::Api, None);
                service.asks.answer(&by, ask.id, no).await?;
                send().await?;
            }
            _ if reply.status == Status::AwaitingApproval => waiting.push(agent.ask(sample.call)),
            _ => {}
        }
    }
    try_join_all(waiting).await.map(drop)
}
