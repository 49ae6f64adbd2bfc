//! `askfirst demo`: a throw-away server, sample vendors and scripted agents.

mod agent;
mod samples;
mod story;
mod vendor;

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::Context;

use self::agent::DemoAgent;
use self::vendor::SampleVendor;
use super::serve::{AddressArgs, local_url, stop_signal};
use crate::client::Client;
use crate::domain::accounts::person::Person;
use crate::domain::base::keys::{self, Keyring, Secret};
use crate::server;
use crate::service::{Clock, Config, Location, Service};
use crate::wire::{CredentialInput, NewAgent};

const EMAIL: &str = "demo@example.org";
/// The agent that works with the sample vendors.
const MAIN_AGENT: &str = "demo-agent";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    address: AddressArgs,
}

#[tokio::main]
pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let stop = stop_signal()?;
    let (listener, public_url) = args.address.bind()?;
    let local_url = local_url(&listener)?;
    let data = tempfile::Builder::new()
        .prefix("askfirst-demo-")
        .tempdir()
        .context("cannot make a temporary directory")?;
    let helpdesk = SampleVendor::start("helpdesk", "Sample Helpdesk").await?;
    let archive = SampleVendor::start("archive", "Sample Archive").await?;
    let config = Config {
        private_hosts: vec![helpdesk.host.parse()?, archive.host.parse()?],
        ..Config::new(public_url, Keyring::parse(&keys::random_word())?)
    };
    let location = Location::Sqlite(data.path().join("askfirst.db"));
    let service = Service::open(&location, config, Clock::System).await?;

    let password = hex::encode(keys::random::<6>());
    let person = service.people.add(EMAIL, &password, true).await?;
    let key = make_agent(&service, &person, MAIN_AGENT).await?;
    let mut agents = BTreeMap::from([(MAIN_AGENT, DemoAgent(Client::new(&local_url, &key)?))]);
    for name in ["support-bot", "coding-agent"] {
        let key = make_agent(&service, &person, name).await?;
        agents.insert(name, DemoAgent(Client::new(&local_url, &key)?));
    }
    connect_with_an_old_key(&service, &person, &archive).await?;

    let public_url = &service.config.public_url;
    println!("askfirst demo. Ctrl-C stops it and deletes all of its data.\n");
    println!("  Sign in:   {}", public_url.absolute("/login"));
    println!("  Email:     {EMAIL}");
    println!("  Password:  {password}\n");
    println!(
        "  To ask as its agent: export ASKFIRST_URL={local_url} ASKFIRST_KEY={}",
        key.0
    );
    if public_url.is_loopback() {
        println!("  A phone cannot open these links. See --listen and --public-url.");
    }
    for vendor in [&helpdesk, &archive] {
        println!(
            "\n{}\n  To change it: curl -X POST {}/change-key",
            vendor.key_in_words(),
            vendor.url()
        );
    }
    println!();

    let stage = service.clone();
    let script = tokio::spawn(async move {
        tokio::join!(
            story::or_say_why(samples::play(&stage, &person, &agents)),
            story::or_say_why(story::work_with(&agents[MAIN_AGENT], &helpdesk))
        )
    });
    let shutdown = service.shutdown.clone();
    tokio::spawn(async move {
        stop.await;
        script.abort();
        shutdown.cancel();
    });
    server::run(listener, service).await;
    data.close().context("cannot delete the demo's data")?;
    Ok(ExitCode::SUCCESS)
}

async fn make_agent(service: &Service, person: &Person, name: &str) -> anyhow::Result<Secret> {
    let new = NewAgent {
        name: name.into(),
        ..NewAgent::default()
    };
    let made = service.agents.create_agent(person, new).await?;
    made.key.context("a new agent has no key")
}

/// Acquiring and re-entering need a connection, so one is there from the start.
async fn connect_with_an_old_key(
    service: &Service,
    person: &Person,
    vendor: &SampleVendor,
) -> anyhow::Result<()> {
    let credential = CredentialInput {
        secret: Secret(vendor.key()),
        username: None,
        tokens: None,
    };
    service
        .connections
        .add_connection(person, vendor.proposal()?.check()?, Some(credential))
        .await?;
    vendor.change_key();
    Ok(())
}
