//! A connection's whole life, from Connect to Revoke. Only the sample vendor is ever acted on.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, bail};
use reqwest::Method;
use tokio::time::sleep;

use super::agent::{DemoAgent, HOLD, LOOK_EVERY, open_ask};
use super::vendor::{NAME, SampleVendor, VENDOR};
use crate::domain::base::json::Json;
use crate::domain::call::Kind;
use crate::domain::connections::connection::Auth;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::Status;
use crate::wire::{
    AskRequest, ConnectionList, ConnectionView, DryRunReply, Reply, RunRequest, ToolView,
};

const CREATE_TICKET: &str = include_str!("create_ticket.json");
const TOOL: &str = "helpdesk__create_ticket";
/// How long the agent waits before it asks again, or starts again.
const BREATH: Duration = Duration::from_secs(2);

/// Whatever gets in the way, such as an early Revoke, the agent goes on from where things stand.
pub(super) async fn play(agent: &DemoAgent, vendor: &SampleVendor) {
    for attempt in 1.. {
        match work_with(agent, vendor).await {
            Err(error) if !agent.tell_of(&error) => sleep(BREATH * attempt).await,
            _ => return,
        }
    }
}

async fn work_with(agent: &DemoAgent, vendor: &SampleVendor) -> anyhow::Result<()> {
    if connection(agent).await?.is_none() {
        need(agent, "/v1/asks", &connect(vendor)?).await?;
    }
    if connection(agent).await?.and_then(|it| it.acquired) != Some(true) {
        let acquire = AskRequest {
            connection: Some(VENDOR.into()),
            goal: Some("Open a ticket for each customer who is waiting on a refund.".into()),
            ..AskRequest::new(Kind::Acquire)
        };
        need(agent, "/v1/asks", &acquire).await?;
    }
    explore_and_publish(agent).await?;
    create_ticket(agent, "Refund for order 1042 has not arrived").await?;

    vendor.change_key();
    println!("\n{NAME} has changed its key. {}\n", vendor.key_in_words());
    create_ticket(agent, "Refund for order 1057 has not arrived").await?;

    println!("\nNow revoke {NAME} on the Connections page.\n");
    while connection(agent).await?.is_some() {
        sleep(LOOK_EVERY).await;
    }
    match create_ticket(agent, "One more").await {
        Ok(()) => bail!("{NAME} was connected again"),
        Err(why) => println!("> After Revoke, {TOOL} no longer runs: {why}"),
    }
    println!("\nThat is the end of the story. The server stays up until Ctrl-C.");
    Ok(())
}

pub(super) fn connect(vendor: &SampleVendor) -> anyhow::Result<AskRequest> {
    Ok(AskRequest {
        vendor: Some(VENDOR.into()),
        name: Some(NAME.into()),
        hosts: Some(vec![vendor.host.clone()]),
        base_url: Some(format!("http://{}/api", vendor.host)),
        auth: Some(Json::of(&Auth::Bearer)?),
        justification: Some(
            "I would like to open tickets. The key is in the terminal where the demo runs.".into(),
        ),
        ..AskRequest::new(Kind::Connect)
    })
}

/// Posts a call that the story cannot go on without, until it is approved.
async fn need(
    agent: &DemoAgent,
    path: &str,
    call: &impl serde::Serialize,
) -> anyhow::Result<Reply> {
    let mut wish = "go on".to_owned();
    loop {
        let (version, mut body) = (agent.policy_version().await, serde_json::to_value(call)?);
        body["wait"] = 0.into();
        let mut reply: Reply = agent.send(Method::POST, path, Some(&body)).await?;
        if let Some(ask) = open_ask(&reply) {
            agent.announce(ask);
            wish.clone_from(&ask.summary);
            (body["ask_id"], body["wait"]) = (ask.id.to_string().into(), HOLD.into());
        }
        while open_ask(&reply).is_some() {
            reply = agent.send(Method::POST, path, Some(&body)).await?;
        }
        agent.report(&wish, &reply);
        match (reply.status, reply.decided_by.as_ref().map(|it| it.stage)) {
            (Status::Approved, _) => return Ok(reply),
            (_, Some(Stage::Standing | Stage::Rule)) => {
                let name = agent.name;
                println!("    For the story to go on, take that no back on the page of {name}.");
                while version.is_some() && agent.policy_version().await == version {
                    sleep(LOOK_EVERY).await;
                }
            }
            _ => println!("    Being a demo, it asks again, so that the story can go on."),
        }
        sleep(BREATH).await;
    }
}

async fn explore_and_publish(agent: &DemoAgent) -> anyhow::Result<()> {
    let (name, path) = (agent.name, format!("/v1/connections/{VENDOR}/dry-run"));
    let request = Json::parse(r#"{"method": "GET", "path": "/tickets"}"#)?;
    let tried: DryRunReply = agent.send(Method::POST, &path, Some(&request)).await?;
    println!(
        "> {name} tries GET /tickets, and is told: {}",
        tried.message
    );

    let (path, tool) = (format!("/v1/tools/{TOOL}"), Json::parse(CREATE_TICKET)?);
    let published: ToolView = agent.send(Method::PUT, &path, Some(&tool)).await?;
    println!("> {name} publishes the {} tool {TOOL}.", published.badge);
    Ok(())
}

/// Runs the tool until the vendor takes the key, waiting for a new one each time that it does not.
async fn create_ticket(agent: &DemoAgent, title: &str) -> anyhow::Result<()> {
    let args = BTreeMap::from([("title", title), ("priority", "high")]);
    let run = RunRequest {
        args: Some(Json::of(&args)?),
        ..RunRequest::default()
    };
    loop {
        let reply = need(agent, &format!("/v1/tools/{TOOL}/run"), &run).await?;
        let result = reply.result.context("the run has no result")?;
        if result.status != Some(401) {
            println!("    {}", result.gist());
            return Ok(());
        }
        let renewal = AskRequest {
            connection: Some(VENDOR.into()),
            reason: Some(result.gist()),
            ..AskRequest::new(Kind::Credential)
        };
        need(agent, "/v1/asks", &renewal).await?;
    }
}

async fn connection(agent: &DemoAgent) -> anyhow::Result<Option<ConnectionView>> {
    let list: ConnectionList = agent.get("/v1/connections").await?;
    let mut all = list.connections.into_iter();
    Ok(all.find(|it| it.spec.vendor == VENDOR))
}
