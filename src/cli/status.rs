//! `askfirst status`: the server, who is logged in, the hooks, and what is waiting.

use std::process::ExitCode;

use super::client_args::ClientArgs;
use super::service;
use super::terminal::say;
use crate::client::hook::install::{Place, other_server};
use crate::client::{self, Client, block_on};
use crate::domain::base::text::visible;
use crate::wire::AgentStatus;

/// It exits with 1 if no call could be made.
pub fn run(args: &ClientArgs) -> anyhow::Result<ExitCode> {
    let mut lines = Vec::new();
    let mut add = |topic: &str, text: &str| lines.push(format!("{topic:9}{}", visible(text)));
    if let Some(Ok(words) | Err(words)) = service::status()? {
        add("Service", &words);
    }
    let agent = match args.client() {
        Ok(server) => block_on(server.own_status())?.map(|it| (server.url().to_owned(), it)),
        Err(why) => Err(why),
    };
    match &agent {
        Ok((url, agent)) => {
            let state = if agent.paused { "paused" } else { "running" };
            add("Server", &format!("{url} is {state}."));
            add(
                "Login",
                &format!(
                    "The agent {}, which belongs to {}.",
                    agent.agent_name, agent.owner
                ),
            );
        }
        Err(client::Error::NoKey) => add("Login", "Nobody is logged in. Run `askfirst setup`."),
        Err(client::Error::Refused(problem)) if problem.status == 401 => {
            add(
                "Login",
                "The server no longer accepts this key. Run `askfirst setup`.",
            );
        }
        Err(why) => add("Server", &format!("No call can be made: {why}.")),
    }
    let shown = args.client().ok();
    let hooks = Place::with_hooks();
    for (place, command) in &hooks {
        add("Hook", &describe_hook(place, command, shown.as_ref()));
    }
    if hooks.is_empty() {
        add("Hook", "None is installed for this user or this directory.");
    }
    if let Ok((_, agent)) = &agent {
        for (at, line) in describe_waiting(agent).iter().enumerate() {
            add(if at == 0 { "Waiting" } else { "" }, line);
        }
    }
    say(lines.join("\n"));
    Ok(ExitCode::from(u8::from(agent.is_err())))
}

/// `shown` is the server that the other lines are about.
fn describe_hook(
    place: &Place,
    command: &anyhow::Result<String>,
    shown: Option<&Client>,
) -> String {
    let (title, file) = (place.harness.title(), place.file.display());
    let command = match command {
        Ok(command) => command,
        Err(why) => return format!("{file} cannot be used: {why:#}."),
    };
    let words = if !place.switches_off(command).is_empty() {
        format!("{title} has hooks turned off, so nothing is gated. Run `askfirst doctor`.")
    } else if command.contains("--relay") {
        format!("{title} relays its prompts ({file}).")
    } else {
        format!("{title} asks before it acts ({file}).")
    };
    match shown.and_then(|it| other_server(command, it.url())) {
        Some(url) => format!(
            "{words} It asks another server, {url}. To see what is waiting there: askfirst status --url {url}"
        ),
        None => words,
    }
}

fn describe_waiting(agent: &AgentStatus) -> Vec<String> {
    let mut lines = Vec::new();
    for ask in &agent.waiting {
        let conversation = ask.session_title.as_ref().map(|it| format!(", in {it}"));
        lines.push(format!(
            "To {}{}",
            ask.summary,
            conversation.unwrap_or_default()
        ));
        lines.push(format!("  {}", ask.url));
    }
    match (agent.open_asks as usize).saturating_sub(agent.waiting.len()) {
        0 if lines.is_empty() => lines.push("Nothing.".to_owned()),
        0 => {}
        more => lines.push(format!("{more} more, at {}/pending", agent.public_url)),
    }
    lines
}
