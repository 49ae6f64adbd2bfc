//! The checks of an agent's side: its URL, its key and its hooks.

use super::finding::Finding;
use crate::cli::client_args::ClientArgs;
use crate::client::hook::install::{Place, Shell, Trial, other_server, try_hook};
use crate::client::{Error, bare_key};
use crate::domain::base::keys::PERSON_TOKEN_PREFIX;

const NEW_KEY: &str = "Run `askfirst login`. Or set ASKFIRST_KEY to the key from the agent's page.";

/// A hook has a key of its own, so beside one a URL without a key is no client.
pub(crate) fn is_set_up(args: &ClientArgs, has_hook: bool) -> bool {
    !matches!(args.key(), Err(Error::NoKey)) || (args.url.is_some() && !has_hook)
}

pub(crate) async fn url_and_key(args: &ClientArgs) -> Finding {
    if args
        .key()
        .is_ok_and(|key| bare_key(&key.0).starts_with(PERSON_TOKEN_PREFIX))
    {
        let text = "The key is a personal token, with which an agent could answer its own asks.";
        return Finding::fault(text, NEW_KEY);
    }
    let client = match args.client() {
        Ok(client) => client,
        Err(why) => return failure(&why),
    };
    match client.introduce().await {
        Ok(agent) => Finding::fine(format!(
            "{} accepts the key of {}.",
            client.url(),
            agent.agent_name
        )),
        Err(why) => failure(&why),
    }
}

fn failure(why: &Error) -> Finding {
    let mend = match why {
        _ if why.refuses_the_key() => {
            return Finding::fault("The server does not accept the key.", NEW_KEY);
        }
        Error::NoKey | Error::BadKey | Error::KeyFile { .. } => NEW_KEY,
        _ => {
            "Set ASKFIRST_URL to the server's address, with its path if it has one, and check that \
              the server is running. To trust a private CA, set SSL_CERT_FILE."
        }
    };
    Finding::fault(format!("No call can be made: {why}."), mend)
}

pub fn hook(place: &Place, command: &anyhow::Result<String>, args: &ClientArgs) -> Vec<Finding> {
    let command = match command {
        Ok(command) => command,
        Err(why) => {
            let text = format!("{} cannot be used: {why:#}.", place.file.display());
            return vec![Finding::fault(
                text,
                "Mend the file. Until then nothing is gated.",
            )];
        }
    };
    let mut findings = vec![trial(place, command)];
    findings.extend(switches(place, command));
    findings.extend(elsewhere(place, command, args));
    findings
}

/// A hook states its server, so a later login leaves it asking the earlier one.
fn elsewhere(place: &Place, command: &str, args: &ClientArgs) -> Option<Finding> {
    let client = args.client().ok()?;
    let (shown, file) = (client.url(), place.file.display());
    let url = other_server(command, shown)?;
    Some(Finding::warning(
        format!("The hook in {file} asks another server, {url}, and not {shown}."),
        format!(
            "To move it, install it again with --url {shown}. To use its server here too, run \
             `askfirst login --url {url}`."
        ),
    ))
}

/// Runs the hook as its harness would. One that came with a checkout could be any program.
fn trial(place: &Place, command: &str) -> Finding {
    let (title, file) = (place.harness.title(), place.file.display());
    let name = format!("{title}'s hook in {file}");
    let is_users = Place::of_user(place.harness).is_ok_and(|it| it == *place);
    let is_projects = !place.is_managed && !is_users;
    let flag = if is_projects { " --project" } else { "" };
    let mend = match place.is_managed {
        true => "Run `askfirst login` for that hook's server.".to_owned(),
        false => format!(
            "After `askfirst login`, or with ASKFIRST_URL and ASKFIRST_KEY set, run `askfirst hook install {}{flag}`.",
            place.harness
        ),
    };
    if is_projects && !place.has_key_file() {
        return Finding::warning(
            format!("{name} was not run, since you did not install it."),
            mend,
        );
    }
    let shell = if command.starts_with("& ") {
        Shell::PowerShell
    } else {
        Shell::usual_for(place.harness)
    };
    match try_hook(place.harness, shell, command) {
        Ok(Trial::Passed) => Finding::fine(format!("{name} runs, and the server accepts its key.")),
        Ok(Trial::Blocks(why)) => Finding::fault(
            format!("{name} blocks every change: {why}"),
            format!("Check that the server is running. {mend}"),
        ),
        Err(why) => Finding::fault(
            format!("{name} does not run, so tools may go unchecked: {why:#}"),
            mend,
        ),
    }
}

fn switches(place: &Place, command: &str) -> Vec<Finding> {
    let title = place.harness.title();
    let fault = |(file, switch): (std::path::PathBuf, &str)| {
        let text = format!(
            "{} has {switch}, so {title} will not run the hook.",
            file.display()
        );
        Finding::fault(text, "Remove that setting. Until then nothing is gated.")
    };
    place.switches_off(command).into_iter().map(fault).collect()
}
