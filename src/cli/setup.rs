//! `askfirst setup`: a server, an account, a key, the hooks and the way to a phone. It skips what is done.

use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use clap::builder::BoolishValueParser;

use super::data::DataArgs;
use super::service::{self, Occupant};
use super::service_settings::{ServiceArgs, Settings};
use super::terminal::{ask, say};
use super::{hook, login, tailscale};
use crate::client::hook::Harness;
use crate::client::hook::install::{Place, Setup};
use crate::client::logins::{Login, Logins};
use crate::client::{self, Client, block_on, parse_url};
use crate::domain::base::hosts::is_loopback;
use crate::domain::base::text::visible;
use crate::service::People;
use crate::wire::{AgentStatus, DeviceCodes};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Use this server, and run none on this machine
    #[arg(long, env = "ASKFIRST_URL")]
    url: Option<String>,
    /// Ask nothing: hook every harness, and leave Tailscale alone
    #[arg(long, short, env = "ASKFIRST_YES", value_parser = BoolishValueParser::new())]
    yes: bool,
    /// Let your phone reach the server through `tailscale serve`
    #[arg(long, env = "ASKFIRST_TAILSCALE", value_parser = BoolishValueParser::new())]
    tailscale: bool,
    /// Remove the hooks, the logins and the service, and leave the data
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    service: ServiceArgs,
}

impl Args {
    fn ask(&self, question: &str) -> Option<bool> {
        (!self.yes).then(|| ask(question)).flatten()
    }
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    if args.remove {
        return remove();
    }
    // Someone who has joined a team's server does not want one of their own the next time.
    let latest = Logins::read()?.find(None).map(|it| it.url);
    let is_remote = |url: &String| parse_url(url).is_ok_and(|it| !is_loopback(&it));
    let url = args.url.clone().or(latest.filter(is_remote));
    // ASKFIRST_URL may well name the service, which is what Tailscale is to serve.
    let port = Settings::installed()?.map(|it| it.port);
    let is_the_service = |url: &String| {
        parse_url(url).is_ok_and(|it| is_loopback(&it) && it.port_or_known_default() == port)
    };
    let (url, own) = match url.filter(|it| !(args.tailscale && is_the_service(it))) {
        Some(url) => {
            ensure!(
                !args.tailscale,
                "--tailscale is for a server on this machine, and not for {url}"
            );
            (url, None)
        }
        None => {
            let settings = keep_server_running(args)?;
            (settings.local_url(), Some(settings))
        }
    };
    let places = places_to_hook(args)?;
    let decides = |it: &Place| !it.has_hook() && it.harness.check_can_relay().is_err();
    let (login, agent) = log_in(&url, own.as_ref(), places.iter().any(decides))?;
    let failures = places.iter().filter(|it| !install_hook(it, &login)).count();
    point_to_the_phone(&agent.public_url, own.is_some())?;
    say(
        "`askfirst status` shows what is waiting. To undo all but the data: askfirst setup --remove",
    );
    Ok(ExitCode::from(u8::from(failures > 0)))
}

fn keep_server_running(args: &Args) -> anyhow::Result<Settings> {
    let mut settings = args.service.settings()?;
    let (occupant, url) = (service::occupant(&settings)?, settings.local_url());
    if occupant == Occupant::AnotherServer && !args.tailscale {
        say(format!(
            "An askfirst server is already running at {url}, so no service was installed. Once you \
             have stopped it, `askfirst service install` keeps one running."
        ));
        return Ok(settings);
    }
    service::check_can_install(&settings)?;
    // It comes before the account, since a sign-in and a passkey belong to one address.
    let may_offer = settings.public_url.is_none() || args.tailscale;
    let address = may_offer.then(tailscale::address).flatten();
    ensure!(
        address.is_some() || !args.tailscale,
        "Tailscale is not running on this machine"
    );
    if let Some(address) = address {
        let offer = format!("Let your phone reach askfirst at {address}, inside your tailnet?");
        if args.tailscale || args.ask(&offer) == Some(true) {
            tailscale::serve(settings.port)?;
            say(format!("Tailscale serves askfirst at {address}."));
            (settings.public_url, settings.tailscale) = (Some(address), true);
        }
    }
    match occupant == Occupant::TheService && service::is_current(&settings)? {
        true => say(format!("The server is already running at {url}.")),
        false => service::install(&settings)?,
    }
    Ok(settings)
}

fn places_to_hook(args: &Args) -> anyhow::Result<Vec<Place>> {
    let mut places = Vec::new();
    let found = Vec::from_iter(Harness::ALL.iter().filter(|it| it.is_on_this_machine()));
    if found.is_empty() {
        say("No coding harness was found. Run `askfirst setup` again once you have one.");
    }
    for &harness in found {
        let (place, title) = (Place::of_user(harness)?, harness.title());
        if Place::managed(harness, None)?.has_hook() {
            say(format!(
                "{title} has your organisation's hook, which needs only a login."
            ));
        } else if place.has_hook() || args.ask(&format!("Hook {title}?")) != Some(false) {
            places.push(place);
        }
    }
    Ok(places)
}

fn log_in(
    url: &str,
    own: Option<&Settings>,
    offer_coding: bool,
) -> anyhow::Result<(Login, AgentStatus)> {
    let mut logins = Logins::read()?;
    if let Some(login) = logins.find(Some(url)) {
        match block_on(login.client()?.own_status())? {
            Ok(agent) => {
                let name = visible(&agent.agent_name);
                say(format!(
                    "This machine is already logged in, as the agent {name}."
                ));
                logins.keep(login.clone())?;
                return Ok((login, agent));
            }
            Err(client::Error::Refused(problem)) if problem.status == 401 => {}
            Err(why) => return Err(why.into()),
        }
    }
    let server = Client::without_key(url)?;
    let codes = block_on(server.begin_login(offer_coding))??;
    let own = own.filter(|it| service::is_being_served(it));
    match own.map(|it| set_up_link(it, &codes)).transpose()?.flatten() {
        Some(link) => {
            say(format!(
                "Make your account at this link, and then press Allow this machine:\n  {link}"
            ));
            login::open_in_browser(&link);
        }
        None => login::show_code(&codes),
    }
    login::finish(&server, &codes)
}

/// While nobody has an account, a link that makes one and goes on to this machine's login.
fn set_up_link(own: &Settings, codes: &DeviceCodes) -> anyhow::Result<Option<String>> {
    let public_url = codes.verification_uri.trim_end_matches("/device").parse();
    let public_url =
        public_url.map_err(|why| anyhow!("the server's public URL is wrong: {why}"))?;
    let location = DataArgs::of(own).named_location()?;
    let link = block_on(async {
        let people = People::open(&location).await?;
        anyhow::Ok(people.set_up_link(public_url).await?)
    });
    let code = codes.user_code.replace('-', "");
    Ok(link??.map(|link| format!("{link}&machine={code}")))
}

/// One harness's trouble does not keep the others from being hooked.
fn install_hook(place: &Place, login: &Login) -> bool {
    let setup = Setup {
        relay: (!place.has_hook()).then(|| place.harness.check_can_relay().is_ok()),
        url: Some(login.url.clone()),
        key: Some(login.key.clone()),
        ..Setup::default()
    };
    let (words, works) = hook::install_briefly(place, &setup).unwrap_or_else(|why| {
        (
            format!("Warning: {} is not hooked: {why:#}", place.harness.title()),
            false,
        )
    });
    say(words);
    works
}

fn point_to_the_phone(public_url: &str, is_own: bool) -> anyhow::Result<()> {
    let is_reachable = parse_url(public_url).is_ok_and(|it| !is_loopback(&it));
    let public_url = visible(public_url);
    let pairing = format!("{public_url}/settings/devices");
    say(if is_reachable {
        format!("To add your phone, open {pairing} and scan the QR code.")
    } else if !is_own {
        format!(
            "A phone cannot open {public_url}, but {pairing} turns pushes on in this machine's \
             browser. For a phone, start that server with a --public-url that the phone can reach."
        )
    } else if tailscale::address().is_some() {
        format!(
            "A phone cannot open {public_url}. `askfirst setup --tailscale` gives the server an \
             address in your tailnet, with `tailscale serve`."
        )
    } else {
        format!(
            "A phone cannot open {public_url}, but {pairing} turns pushes on in this machine's \
             browser. For a phone, install Tailscale and run `askfirst setup` again, or use \
             Telegram's buttons, which need no address:\n  \
             1. Get a bot's token from @BotFather, and put ASKFIRST_TELEGRAM_TOKEN=… in {}\n  \
             2. Run `askfirst service install`, and link your account at {public_url}/settings/channels",
            Settings::variables_file()?.display()
        )
    });
    Ok(())
}

/// The hooks go first, since one with no server blocks every call.
fn remove() -> anyhow::Result<ExitCode> {
    let (mut stuck, mut had_hook) = (Vec::new(), false);
    for &harness in Harness::ALL {
        let place = Place::of_user(harness)?;
        match place.uninstall() {
            Ok(true) => {
                had_hook = true;
                say(format!("Removed the hook from {}.", place.file.display()));
            }
            Ok(false) => {}
            Err(_) if !place.mentions_hook() => {}
            Err(why) => stuck.push(format!("{why:#}")),
        }
    }
    ensure!(
        stuck.is_empty(),
        "{}. Mend that, and run this again",
        stuck.join("; ")
    );
    let logins = Logins::read()?.0;
    for login in &logins {
        login::end(login).context("the hooks are removed, but a login is not")?;
    }
    if Settings::installed()?.is_some() {
        service::uninstall()?;
    } else if !had_hook && logins.is_empty() {
        say("There was nothing to undo: this user has no hook, login or service.");
    }
    Ok(ExitCode::SUCCESS)
}
