//! `askfirst login` and `askfirst logout`.

use std::env;
use std::process::ExitCode;

use anyhow::Context;

use super::terminal::say;
use crate::client::logins::{Login, Logins};
use crate::client::{Client, block_on};
use crate::domain::base::text::visible;
use crate::wire::{AgentStatus, DeviceCodes};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The askfirst server [default: that of the last login, or else http://127.0.0.1:8080]
    #[arg(long, env = "ASKFIRST_URL")]
    url: Option<String>,
}

pub fn log_in(args: Args) -> anyhow::Result<ExitCode> {
    let latest = Logins::read()?.find(None).map(|it| it.url);
    let server = Client::without_key(&args.url.or(latest).unwrap_or_default())?;
    let codes = block_on(server.begin_login(false))??;
    show_code(&codes);
    finish(&server, &codes)?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn show_code(codes: &DeviceCodes) {
    let (page, code) = (visible(&codes.verification_uri), visible(&codes.user_code));
    say(format!(
        "To log this machine in, open\n  {page}\nand type the code\n  {code}"
    ));
    open_in_browser(&codes.verification_uri);
}

/// The link has been printed too, so a failure here does not matter.
pub(super) fn open_in_browser(link: &str) {
    let is_set = |name: &&str| env::var_os(name).is_some_and(|it| !it.is_empty());
    // With no screen, the library would start a text browser in this terminal.
    let has_screen = !cfg!(target_os = "linux")
        || ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]
            .iter()
            .any(is_set);
    if has_screen && (link.starts_with("https://") || link.starts_with("http://")) {
        let link = link.to_owned();
        std::thread::spawn(move || webbrowser::open(&link));
    }
}

/// Waits for the key, and stores it.
pub(super) fn finish(server: &Client, codes: &DeviceCodes) -> anyhow::Result<(Login, AgentStatus)> {
    let login = Login {
        key: block_on(server.collect_key(codes))??,
        url: server.url().to_owned(),
    };
    let file = Logins::file().unwrap_or_default();
    let stored = Logins::read()?.keep(login.clone());
    stored.with_context(|| format!("cannot store the key in {}", file.display()))?;
    let agent = block_on(login.client()?.own_status())??;
    say(format!(
        "Logged in to {} as the agent {}, which belongs to {}.\n\
         Its key is in {}, which only you can read.\nTo undo this: askfirst logout",
        login.url,
        visible(&agent.agent_name),
        visible(&agent.owner),
        file.display()
    ));
    Ok((login, agent))
}

pub fn log_out(args: Args) -> anyhow::Result<ExitCode> {
    match Logins::read()?.find(args.url.as_deref()) {
        Some(login) => end(&login)?,
        None => say("There is no such login, so nothing was changed."),
    }
    Ok(ExitCode::SUCCESS)
}

/// Ends the key on its server, and forgets it here.
pub(super) fn end(login: &Login) -> anyhow::Result<()> {
    let ended = block_on(Client::without_key(&login.url)?.end_login(&login.key))?;
    let forgotten = Logins::read()?.forget(&login.url);
    forgotten.context("cannot remove the stored key")?;
    say(match ended {
        Ok(()) => format!(
            "Logged out of {}. The key has ended, so a hook that still has it blocks every call.",
            login.url
        ),
        Err(why) => format!(
            "Removed the key for {} from this machine. End it on the agent's page too, since the \
             server was not told: {why}",
            login.url
        ),
    });
    Ok(())
}
