//! What the scripted agent does. Only the sample vendors are ever acted on.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, bail};
use reqwest::Method;

use super::agent::DemoAgent;
use super::vendor::SampleVendor;
use crate::domain::base::json::Json;
use crate::domain::call::Kind;
use crate::wire::{AskRequest, ConnectionList, DryRunReply, ToolView};

const CREATE_TICKET: &str = include_str!("create_ticket.json");

pub(crate) async fn or_say_why(part: impl Future<Output = anyhow::Result<()>>) {
    if let Err(why) = part.await {
        println!(
            "This part of the story ends here, since {why:#}. Start the demo again to replay it."
        );
    }
}

/// A connection's whole life, from Connect to Revoke.
pub(crate) async fn work_with(agent: &DemoAgent, vendor: &SampleVendor) -> anyhow::Result<()> {
    let tool = format!("{}__create_ticket", vendor.vendor);
    agent.need(connect(vendor)?).await?;
    let acquire = AskRequest {
        connection: Some(vendor.vendor.into()),
        goal: Some("Open a ticket for each customer who is waiting on a refund.".into()),
        ..AskRequest::new(Kind::Acquire)
    };
    agent.need(acquire).await?;
    explore_and_publish(agent, vendor, &tool).await?;
    create_ticket(
        agent,
        vendor,
        &tool,
        "Refund for order 1042 has not arrived",
    )
    .await?;

    vendor.change_key();
    println!(
        "\n{} has changed its key. {}\n",
        vendor.name,
        vendor.key_in_words()
    );
    create_ticket(
        agent,
        vendor,
        &tool,
        "Refund for order 1057 has not arrived",
    )
    .await?;

    println!("\nNow revoke {} on the Connections page.\n", vendor.name);
    while is_connected(agent, vendor).await? {
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    match create_ticket(agent, vendor, &tool, "One more").await {
        Ok(()) => bail!("{tool} still ran"),
        Err(why) => println!("> After Revoke, {tool} no longer runs: {why}"),
    }
    println!("\nThat is the end of the story. The server stays up until Ctrl-C.");
    Ok(())
}

fn connect(vendor: &SampleVendor) -> anyhow::Result<AskRequest> {
    let proposal = vendor.proposal()?;
    Ok(AskRequest {
        vendor: Some(proposal.vendor),
        name: Some(proposal.name),
        hosts: Some(proposal.hosts),
        base_url: Some(proposal.base_url),
        auth: Some(proposal.auth),
        justification: Some(
            "I would like to open tickets. The key is in the terminal where the demo runs.".into(),
        ),
        ..AskRequest::new(Kind::Connect)
    })
}

async fn explore_and_publish(
    agent: &DemoAgent,
    vendor: &SampleVendor,
    tool: &str,
) -> anyhow::Result<()> {
    let path = format!("/v1/connections/{}/dry-run", vendor.vendor);
    let request = Json::parse(r#"{"method": "GET", "path": "/tickets"}"#)?;
    let tried: DryRunReply = agent.0.call(Method::POST, &path, &request).await?;
    println!(
        "> The agent tries GET /tickets, and is told: {}",
        tried.message
    );

    let path = format!("/v1/tools/{tool}");
    let published: ToolView = agent
        .0
        .call(Method::PUT, &path, &Json::parse(CREATE_TICKET)?)
        .await?;
    println!(
        "> The agent publishes the {} tool {}.",
        published.badge, published.name
    );
    Ok(())
}

/// Runs the tool until the vendor takes the key, waiting for a new one each time that it does not.
async fn create_ticket(
    agent: &DemoAgent,
    vendor: &SampleVendor,
    tool: &str,
    title: &str,
) -> anyhow::Result<()> {
    let args = Json::of(&BTreeMap::from([("title", title), ("priority", "high")]))?;
    loop {
        let reply = agent.run(tool, &args).await?;
        let result = reply
            .result
            .with_context(|| format!("the answer was {}", reply.status))?;
        if result.status != Some(401) {
            println!("    {}", result.gist());
            return Ok(());
        }
        let renewal = AskRequest {
            connection: Some(vendor.vendor.into()),
            reason: Some(result.gist()),
            ..AskRequest::new(Kind::Credential)
        };
        agent.need(renewal).await?;
    }
}

async fn is_connected(agent: &DemoAgent, vendor: &SampleVendor) -> anyhow::Result<bool> {
    let request = agent.0.request(Method::GET, "/v1/connections");
    let list: ConnectionList = agent.0.send(request).await?;
    Ok(list
        .connections
        .iter()
        .any(|it| it.spec.vendor == vendor.vendor))
}
