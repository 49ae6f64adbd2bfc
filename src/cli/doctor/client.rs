//! The checks of an agent's side: its URL, its key and its hooks.

use super::finding::Finding;
use crate::cli::client_args::ClientArgs;
use crate::client::hook::install::{Place, Shell, Trial, other_server};
use crate::client::{Error, bare_key};
use crate::domain::base::keys::PERSON_TOKEN_PREFIX;

const NEW_KEY: &str = "Run `askfirst login`. Or set ASKFIRST_KEY to the key from the agent's page.";

pub struct Hook {
    place: Place,
    is_projects: bool,
    /// An error if the settings cannot be read.
    command: anyhow::Result<String>,
}

/// Those in the settings of this user, of the project in the working directory and of the organisation.
pub(crate) fn installed_hooks() -> Vec<Hook> {
    let hook = |place: Place| {
        Some(Hook {
            command: place.installed_command().transpose()?,
            is_projects: !place.is_managed
                && !Place::of_user(place.harness).is_ok_and(|it| it == place),
            place,
        })
    };
    Place::usual().into_iter().filter_map(hook).collect()
}

/// A hook has a key of its own, so beside one a URL without a key is no client.
pub(crate) fn is_set_up(args: &ClientArgs, hooks: &[Hook]) -> bool {
    !matches!(args.key(), Err(Error::NoKey)) || (args.url.is_some() && hooks.is_empty())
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
        Error::Refused(problem) if matches!(problem.status, 401 | 403) => {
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

pub fn hook(hook: &Hook, args: &ClientArgs) -> Vec<Finding> {
    let command = match &hook.command {
        Ok(command) => command,
        Err(why) => {
            let text = format!("{} cannot be used: {why:#}.", hook.place.file.display());
            return vec![Finding::fault(
                text,
                "Mend the file. Until then nothing is gated.",
            )];
        }
    };
    let mut findings = vec![trial(hook, command)];
    findings.extend(switches(&hook.place, command));
    findings.extend(elsewhere(&hook.place, command, args));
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
fn trial(
    Hook {
        place, is_projects, ..
    }: &Hook,
    command: &str,
) -> Finding {
    let name = format!(
        "{}'s hook in {}",
        place.harness.title(),
        place.file.display()
    );
    let flag = if *is_projects { " --project" } else { "" };
    let mend = match place.is_managed {
        true => "Run `askfirst login` for that hook's server.".to_owned(),
        false => format!(
            "After `askfirst login`, or with ASKFIRST_URL and ASKFIRST_KEY set, run `askfirst hook install {}{flag}`.",
            place.harness
        ),
    };
    if *is_projects && !place.has_key_file() {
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
    match place.try_hook(shell, command) {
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
