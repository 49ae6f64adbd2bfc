//! `askfirst demo`: a throw-away server, a sample vendor and scripted agents.

mod agent;
mod samples;
mod story;
mod vendor;

use std::process::ExitCode;

use anyhow::Context;
use futures_util::future::join_all;

use self::agent::{DemoAgent, TIME_TO_UNDO};
use self::vendor::SampleVendor;
use super::serve::{AddressArgs, local_url, stop_signal};
use crate::domain::base::keys::{self, Keyring};
use crate::server;
use crate::service::{Clock, Config, Location, Service};

const EMAIL: &str = "demo@example.org";
/// The first of them works with the sample vendor.
const AGENTS: [&str; 3] = ["demo-agent", "support-bot", "coding-agent"];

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
    let (vendor, secret) = (SampleVendor::start().await?, keys::random_word());
    // `askfirst record verify` reads it from there.
    std::fs::write(data.path().join("secret"), &secret).context("cannot store the secret")?;
    let config = Config {
        private_hosts: vec![vendor.host.parse()?],
        ..Config::new(public_url, Keyring::parse(&secret)?)
    };
    let location = Location::Sqlite(data.path().join("askfirst.db"));
    let service = Service::open(&location, config, Clock::System).await?;

    let password = hex::encode(keys::random::<6>());
    let person = service.people.add(EMAIL, &password, true).await?;
    let mut agents = Vec::new();
    for name in AGENTS {
        agents.push(DemoAgent::make(&service, &local_url, &person, name).await?);
    }

    let script = async {
        // This is the oldest ask, so that the inbox opens on a plainer one.
        agents[0].open(&story::connect(&vendor)?).await?;
        let samples = samples::make(&service, &person, &agents).await?;
        let public_url = &service.config.public_url;
        println!(
            "\naskfirst demo. Ctrl-C stops it and deletes all of its data.\n\n  \
             Sign in:   {}\n  Email:     {EMAIL}\n  Password:  {password}\n\n\
             Answer as you like. Two of the agents leave each answer for {} seconds, so try Undo too.\n\
             A customer answers with no account at {}\n\
             To check the seals on History: askfirst record verify --data-dir \"{}\"\n\
             To ask as {}: export ASKFIRST_URL={local_url} ASKFIRST_KEY={}\n{}",
            public_url.absolute("/login"),
            TIME_TO_UNDO.as_secs(),
            samples.pass.0,
            data.path().display(),
            agents[0].name,
            agents[0].key.0,
            vendor.key_in_words(),
        );
        if public_url.is_loopback() {
            println!("A phone cannot open these links. See --listen and --public-url.");
        }
        println!();
        let follow = (samples.open.iter()).map(|(agent, ask)| samples::follow(agent, ask));
        tokio::join!(join_all(follow), story::play(&agents[0], &vendor));
        std::future::pending::<anyhow::Result<()>>().await
    };
    let play = async {
        let played = tokio::select! {
            () = stop => Ok(()),
            failed = Box::pin(script) => failed,
        };
        service.shutdown.cancel();
        played
    };
    // The server has a task of its own, so that the script never holds it up.
    let (played, served) = tokio::join!(play, tokio::spawn(server::run(listener, service.clone())));
    data.close().context("cannot delete the demo's data")?;
    served?;
    played.map(|()| ExitCode::SUCCESS)
}
