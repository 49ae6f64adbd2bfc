//! `askfirst doctor`: checks a set-up, changes nothing, and says how to mend each fault.

mod client;
mod database;
mod finding;
mod messaging;
mod network;
mod rater;

use std::process::ExitCode;

use self::finding::{Finding, Report};
use super::client_args::ClientArgs;
use super::service_settings::Settings;
use super::{serve, service};
use crate::client::hook::install::Place;
use crate::domain::base::keys::{Keyring, random_word};
use crate::service::{Config, Location};

#[derive(clap::Args)]
pub struct DoctorArgs {
    #[command(flatten)]
    server: serve::Args,
    #[command(flatten, next_help_heading = "A client")]
    client: ClientArgs,
}

pub fn run(mut args: DoctorArgs) -> anyhow::Result<ExitCode> {
    let mut report = Report::default();
    let (data, address) = (&args.server.data, &mut args.server.address);
    // Without a server's flags, the server that is meant is this user's service.
    if data.data_dir.is_none() && data.database_url.is_none() && address.public_url.is_none() {
        report.add("Service", examine_service());
        if let Ok(Some(settings)) = Settings::installed() {
            address.public_url = settings.public_url().parse().ok();
        }
    }
    crate::client::block_on(examine(&args, &mut report))?;
    Ok(report.finish())
}

fn examine_service() -> Option<Finding> {
    Some(match service::status().transpose()? {
        Ok(Ok(words)) => Finding::fine(words),
        Ok(Err(words)) => Finding::fault(words, "Run `askfirst service install`."),
        Err(why) => Finding::fault(format!("{why:#}."), "Mend or remove that file."),
    })
}

async fn examine(args: &DoctorArgs, report: &mut Report) {
    let hooks = Place::with_hooks();
    let has_server = has_server(&args.server);
    let has_client = client::is_set_up(&args.client, !hooks.is_empty());
    if !has_server && hooks.is_empty() && !has_client {
        return report.add("Set-up", [Finding::fault(
            "There is no server's data here, no agent's key and no hook.",
            "Run `askfirst setup`. For a server, give the flags and variables that `askfirst serve` gets. For a client, \
             set ASKFIRST_URL and ASKFIRST_KEY.",
        )]);
    }
    report.add("TLS roots", [network::tls_roots(has_server)]);
    if has_server {
        examine_server(&args.server, report).await;
    }
    if has_client {
        report.add("Client", [client::url_and_key(&args.client).await]);
    }
    for (place, command) in &hooks {
        report.add("Hook", client::hook(place, command, &args.client));
    }
    if has_client && hooks.is_empty() {
        report.add(
            "Hook",
            [Finding::fine(
                "None is installed for this user or this directory.",
            )],
        );
    }
}

async fn examine_server(args: &serve::Args, report: &mut Report) {
    let keys = args.data.existing_keys();
    let config = match settings(args, keys.as_ref().ok().cloned().flatten()) {
        Ok(config) => config,
        Err(why) => {
            let mend = "`askfirst serve` would stop here too. Mend that setting.";
            return report.add("Settings", [Finding::fault(format!("{why:#}."), mend)]);
        }
    };
    database::examine(&args.data, &keys, &config, report).await;
    messaging::examine(&config, report).await;
    let is_given = args.address.public_url.is_some();
    let (reached, reply) = network::public_url(&config.public_url, is_given).await;
    report.add(
        "Public URL",
        [reached]
            .into_iter()
            .chain(network::links(&config.public_url)),
    );
    report.add(
        "Proxy headers",
        reply.and_then(|it| network::proxy_headers(&config.public_url, &it)),
    );
    report.add("Outgoing proxy", network::outgoing_proxy().await);
    report.add("Single sign-on", network::provider(&config).await);
    report.add("Rater", rater::examine(config.rater.clone()).await);
}

/// Without the server's secret, one that opens nothing stands in, so that the rest can be checked.
fn settings(args: &serve::Args, keys: Option<Keyring>) -> anyhow::Result<Config> {
    let keys = keys.map_or_else(|| Keyring::parse(&random_word()), Ok)?;
    args.config(args.address.expected_url()?, keys)
}

/// Whether a server's settings were given, or its data is in the usual place.
fn has_server(args: &serve::Args) -> bool {
    let data = &args.data;
    data.data_dir.is_some()
        || data.database_url.is_some()
        || args.address.public_url.is_some()
        || args.rater_url.is_some()
        || matches!(data.named_location(), Ok(Location::Sqlite(file)) if file.exists())
}
