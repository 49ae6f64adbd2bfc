//! `askfirst serve`.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use tokio::net::TcpListener;
use url::Url;

use super::data::{DataArgs, lock_for_serving};
use super::logging::LogArgs;
use super::messaging::MessagingArgs;
use super::oidc_args::OidcArgs;
use crate::domain::base::input::trim;
use crate::domain::base::json::MAX_DEPTH;
use crate::domain::base::keys::{Keyring, Secret};
use crate::domain::base::time::DAY;
use crate::domain::connections::authority::Authority;
use crate::outbound::egress::Bounds;
use crate::outbound::rater::{self, RaterConfig};
use crate::outbound::vendor;
use crate::server;
use crate::service::{
    Clock, Config, Location, MetricsAccess, OIDC_CALLBACK_PATH, PublicUrl, Service,
};
use crate::wire::Limits;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub(super) address: AddressArgs,
    #[command(flatten)]
    pub(super) data: DataArgs,
    /// The base of an OpenAI-compatible API that rates shell commands; its key goes in ASKFIRST_RATER_KEY
    #[arg(
        long,
        env = "ASKFIRST_RATER_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    pub(super) rater_url: Option<Url>,
    /// The model that rates
    #[arg(
        long,
        env = "ASKFIRST_RATER_MODEL",
        default_value = "default",
        value_name = "MODEL"
    )]
    rater_model: String,
    /// Let vendors, channels and callbacks reach this host at a private address; repeat it for more
    #[arg(
        long,
        env = "ASKFIRST_ALLOW_PRIVATE_HOST",
        value_delimiter = ',',
        value_name = "HOST"
    )]
    allow_private_host: Vec<Authority>,
    /// Remove a call's arguments this many days after it was decided [default: keep them]
    #[arg(long, env = "ASKFIRST_KEEP_ARGUMENTS_DAYS", value_name = "DAYS", value_parser = clap::value_parser!(u32).range(1..))]
    keep_arguments_days: Option<u32>,
    /// Remove a decision from History this many days after it was made [default: keep it]
    #[arg(long, env = "ASKFIRST_KEEP_RECORDS_DAYS", value_name = "DAYS", value_parser = clap::value_parser!(u32).range(1..))]
    keep_records_days: Option<u32>,
    /// A bearer token that may read /metrics and nothing else [default: only admins' tokens may]
    #[arg(
        long,
        env = "ASKFIRST_METRICS_TOKEN",
        hide_env_values = true,
        value_name = "TOKEN"
    )]
    metrics_token: Option<String>,
    /// Let anyone read /metrics
    #[arg(long, env = "ASKFIRST_METRICS_PUBLIC", value_parser = clap::builder::BoolishValueParser::new())]
    metrics_public: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    oidc: OidcArgs,
    #[command(flatten)]
    messaging: MessagingArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Debug, clap::Args)]
pub struct AddressArgs {
    /// The address to listen on
    #[arg(long, env = "ASKFIRST_LISTEN", default_value = "127.0.0.1:8080", value_parser = socket_address, value_name = "HOST:PORT")]
    listen: SocketAddr,
    /// Where people reach the server, which links start with. It may have a path [default: the listening address]
    #[arg(long, env = "ASKFIRST_PUBLIC_URL", value_name = "URL")]
    pub(super) public_url: Option<PublicUrl>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitArgs {
    /// The largest request body; a larger one gets 413
    #[arg(long, env = "ASKFIRST_MAX_BODY_BYTES", default_value_t = Limits::DEFAULT.body_bytes, value_name = "N")]
    max_body_bytes: usize,
    /// The deepest nesting in a call's arguments, up to 256; a deeper call gets 422
    #[arg(long, env = "ASKFIRST_MAX_JSON_DEPTH", default_value_t = Limits::DEFAULT.json_depth, value_name = "N",
          value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MAX_DEPTH as u64))]
    max_json_depth: usize,
    /// The longest shell command; a longer one gets 422
    #[arg(long, env = "ASKFIRST_MAX_COMMAND_BYTES", default_value_t = Limits::DEFAULT.command_bytes, value_name = "N")]
    max_command_bytes: usize,
    /// The most open asks of one agent; a further one gets 429
    #[arg(long, env = "ASKFIRST_MAX_OPEN_ASKS", default_value_t = Limits::DEFAULT.open_asks, value_name = "N")]
    max_open_asks: u32,
    /// The most calls of one agent that wait for the database on each server; a further one gets 429
    #[arg(long, env = "ASKFIRST_MAX_QUEUED_CALLS", default_value_t = Limits::DEFAULT.queued_calls, value_name = "N",
          value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    max_queued_calls: usize,
    /// The most failed sign-ins for one email address in a minute
    #[arg(long, env = "ASKFIRST_MAX_SIGN_IN_ATTEMPTS", default_value_t = Limits::DEFAULT.sign_in_attempts, value_name = "N")]
    max_sign_in_attempts: u32,
    /// The most bytes of large request bodies that are in hand at once, and of unread replies; more wait their turn
    #[arg(long, env = "ASKFIRST_MAX_BUFFERED_BYTES", default_value_t = Limits::DEFAULT.buffered_bytes, value_name = "N",
          value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    max_buffered_bytes: usize,
    /// How many of those bytes may be one agent's or one person's; more wait two seconds, and then get 429
    #[arg(long, env = "ASKFIRST_MAX_AGENT_BUFFERED_BYTES", default_value_t = Limits::DEFAULT.agent_buffered_bytes, value_name = "N",
          value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    max_agent_buffered_bytes: usize,
    /// The most large calls, schemas and rules that are read at once, each of which can take 100 MB; more wait
    #[arg(long, env = "ASKFIRST_MAX_PARSING_TURNS", default_value_t = Limits::DEFAULT.parsing_turns, value_name = "N",
          value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    max_parsing_turns: usize,
    /// How many of those may be one agent's
    #[arg(long, env = "ASKFIRST_MAX_AGENT_PARSING_TURNS", default_value_t = Limits::DEFAULT.agent_parsing_turns, value_name = "N",
          value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    max_agent_parsing_turns: usize,
    /// The most requests of one agent in a second; more get 429
    #[arg(long, env = "ASKFIRST_MAX_AGENT_CALLS_PER_SECOND", default_value_t = Limits::DEFAULT.agent_calls_per_second, value_name = "N",
          value_parser = clap::builder::RangedU64ValueParser::<u64>::new().range(1..))]
    max_agent_calls_per_second: u64,
    /// The most bytes of calls that one agent may store in a minute, with 512 added for each call. Beyond
    /// that it gets 429, but can still pick answers up
    #[arg(long, env = "ASKFIRST_MAX_AGENT_STORED_BYTES_PER_MINUTE", default_value_t = Limits::DEFAULT.agent_stored_bytes_per_minute, value_name = "N",
          value_parser = clap::builder::RangedU64ValueParser::<u64>::new().range(1..))]
    max_agent_stored_bytes_per_minute: u64,
    /// The memory for vendors' large replies, of which one agent may have a quarter. Each counts as
    /// eight times --max-vendor-bytes, and one that finds no room is cut
    #[arg(long, env = "ASKFIRST_MAX_VENDOR_BUFFERED_BYTES", default_value_t = Limits::DEFAULT.vendor_buffered_bytes, value_name = "N",
          value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    max_vendor_buffered_bytes: usize,
    /// How long a client may take over its headers, or read nothing, up to 3600; a body may take twice this
    #[arg(long, env = "ASKFIRST_MAX_CLIENT_SECONDS", default_value_t = Limits::DEFAULT.client_timeout.as_secs(), value_name = "N",
          value_parser = clap::value_parser!(u64).range(1..=3600))]
    max_client_seconds: u64,
    /// How long a vendor has to reply, up to 3600; after that the outcome is `unknown`
    #[arg(long, env = "ASKFIRST_MAX_VENDOR_SECONDS", default_value_t = vendor::DEFAULT_BOUNDS.time.as_secs(), value_name = "N",
          value_parser = clap::value_parser!(u64).range(1..=3600))]
    max_vendor_seconds: u64,
    /// How much of a vendor's reply is passed on
    #[arg(long, env = "ASKFIRST_MAX_VENDOR_BYTES", default_value_t = vendor::DEFAULT_BOUNDS.bytes, value_name = "N")]
    max_vendor_bytes: usize,
}

fn socket_address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = trim(text)
        .to_socket_addrs()
        .ok()
        .and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("it must be a host and a port, such as 127.0.0.1:8080")
}

/// Where this machine reaches `listener`.
pub(crate) fn local_url(listener: &TcpListener) -> std::io::Result<String> {
    listener.local_addr().map(url_of)
}

fn url_of(mut local: SocketAddr) -> String {
    if local.ip().is_unspecified() {
        local.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{local}")
}

impl AddressArgs {
    /// Where people would reach a server with these settings.
    pub(super) fn expected_url(&self) -> anyhow::Result<PublicUrl> {
        let usual = || url_of(self.listen).parse().map_err(anyhow::Error::msg);
        self.public_url.clone().map_or_else(usual, Ok)
    }

    /// Starts listening, and says where people reach the server.
    pub fn bind(&self) -> anyhow::Result<(TcpListener, PublicUrl)> {
        let listener = server::bind(self.listen).with_context(|| {
            format!(
                "cannot listen on {} (choose another address with --listen)",
                self.listen
            )
        })?;
        let usual = || local_url(&listener)?.parse().map_err(anyhow::Error::msg);
        let public_url = self.public_url.clone().map_or_else(usual, Ok)?;
        Ok((listener, public_url))
    }
}

impl Args {
    pub(super) fn config(&self, public_url: PublicUrl, keys: Keyring) -> anyhow::Result<Config> {
        let key = std::env::var("ASKFIRST_RATER_KEY").ok();
        let rater = self.rater_url.clone().map(|url| RaterConfig {
            url,
            model: trim(&self.rater_model).to_owned(),
            key: key
                .map(|key| Secret(trim(&key).to_owned()))
                .filter(|key| !key.0.is_empty()),
            timeout: rater::DEFAULT_TIMEOUT,
        });
        let limits = Limits {
            body_bytes: self.limits.max_body_bytes,
            json_depth: self.limits.max_json_depth,
            command_bytes: self.limits.max_command_bytes,
            open_asks: self.limits.max_open_asks,
            queued_calls: self.limits.max_queued_calls,
            sign_in_attempts: self.limits.max_sign_in_attempts,
            buffered_bytes: self.limits.max_buffered_bytes,
            agent_buffered_bytes: self.limits.max_agent_buffered_bytes,
            parsing_turns: self.limits.max_parsing_turns,
            agent_parsing_turns: self.limits.max_agent_parsing_turns,
            agent_calls_per_second: self.limits.max_agent_calls_per_second,
            agent_stored_bytes_per_minute: self.limits.max_agent_stored_bytes_per_minute,
            vendor_buffered_bytes: self.limits.max_vendor_buffered_bytes,
            client_timeout: Duration::from_secs(self.limits.max_client_seconds),
        };
        let private_hosts = self.allow_private_host.clone();
        let vendor_bounds = Bounds {
            time: Duration::from_secs(self.limits.max_vendor_seconds),
            bytes: self.limits.max_vendor_bytes,
        };
        let metrics_access = match self.metrics_token.as_deref().map(trim) {
            _ if self.metrics_public => MetricsAccess::Public,
            None | Some("") => MetricsAccess::Admins,
            Some(token) => MetricsAccess::Token(Secret(token.to_owned())),
        };
        Ok(Config {
            metrics_access,
            oidc: self.oidc.config()?,
            keep_arguments: self.keep_arguments_days.map(|days| DAY * days),
            keep_records: self.keep_records_days.map(|days| DAY * days),
            vendor_bounds,
            rater,
            slack: self.messaging.slack()?,
            telegram: self.messaging.telegram()?,
            mail: self
                .messaging
                .mail()?
                .map(|it| it.greeting_as(&public_url.absolute(""))),
            limits,
            private_hosts,
            ..Config::new(public_url, keys)
        })
    }
}

#[tokio::main]
pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.log.start();
    // Each held request is an open socket, and the usual soft limit is 1,024.
    #[cfg(unix)]
    let _ = rlimit::increase_nofile_limit(1 << 20);
    let stop = stop_signal()?;
    let (listener, public_url) = args.address.bind()?;
    args.data.refuse_emptied_database()?;
    // A mistake in the settings must not leave an empty database beside a new secret.
    let config = args.config(public_url, args.data.keys()?)?;
    let location = args.data.location()?;
    let _lock = lock_for_serving(&location)?;
    let service = Service::open(&location, config, Clock::System).await?;

    let public_url = &service.config.public_url;
    println!("askfirst is listening on http://{}", listener.local_addr()?);
    match &location {
        Location::Sqlite(file) => println!("Its data is in {}", file.display()),
        Location::Postgres(_) => println!("Its data is in PostgreSQL"),
    }
    if public_url.is_loopback() {
        println!(
            "Links start with {}, a loopback address, so a phone cannot open them. See --public-url.",
            public_url.absolute("")
        );
    }
    if service.config.oidc.is_some() {
        println!(
            "Its redirect URI for the sign-in provider is {}",
            public_url.absolute(OIDC_CALLBACK_PATH)
        );
    }
    if let Some(link) = service.accounts.set_up_link().await? {
        println!("\nNobody has an account yet. Open this one-time link to set up:\n{link}\n");
    }

    let shutdown = service.shutdown.clone();
    tokio::spawn(async move {
        stop.await;
        tracing::info!("shutting down");
        shutdown.cancel();
    });
    server::run(listener, service).await;
    Ok(ExitCode::SUCCESS)
}

/// Resolves on Ctrl-C or SIGTERM. The signals are caught from the moment that this is called.
#[cfg(unix)]
pub(crate) fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    );
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Resolves on Ctrl-C.
#[cfg(not(unix))]
pub(crate) fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
