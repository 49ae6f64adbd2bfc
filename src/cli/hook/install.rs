//! `askfirst hook install`: tries the key, writes the hook, tries that, and says what is left to do.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use clap::builder::BoolishValueParser;

use super::{Asking, Target};
use crate::cli::rules::TokenArgs;
use crate::client::argv::to_shell;
use crate::client::hook::install::{Installation, Place, Setup, Shell, Trial, try_hook};
use crate::client::logins::Logins;
use crate::client::rules::RulesOf;
use crate::client::{self, Client, bare_key};
use crate::domain::base::input::prose;
use crate::domain::base::keys::{PERSON_TOKEN_PREFIX, Secret};
use crate::domain::base::text::visible;
use crate::domain::policy::packs::Pack;
use crate::wire::AgentRules;

const CODING_PACK: &str = "\
The coding pack lets the agent edit, build, test and commit inside its project without asking. \
Pushes, installs, deploys, secret files and CI workflows still ask. With it, the agent can run \
code that it has just written, through the tests.";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    asking: Asking,
    /// Stop relaying, if an earlier installation did
    #[arg(long, env = "ASKFIRST_NO_RELAY", value_parser = BoolishValueParser::new())]
    no_relay: bool,
    /// Ask people again, if an earlier installation was unattended
    #[arg(long, env = "ASKFIRST_NO_UNATTENDED", value_parser = BoolishValueParser::new())]
    no_unattended: bool,
    /// The shell that the harness runs hooks in: posix or powershell [default: powershell on
    /// Windows, except for Claude Code]
    #[arg(long, env = "ASKFIRST_SHELL")]
    shell: Option<Shell>,
    /// Also turn this pack of rules on for the agent, such as coding. It takes a personal token
    #[arg(
        long,
        env = "ASKFIRST_PACK",
        value_name = "PACK",
        value_delimiter = ','
    )]
    pack: Vec<Pack>,
    /// Where a managed hook finds askfirst on every machine [default: this program, or
    /// /usr/local/bin/askfirst if this one is in a home directory]
    #[arg(long, requires = "managed", value_name = "FILE")]
    program: Option<PathBuf>,
    #[command(flatten)]
    token: TokenArgs,
}

/// The server, and what it says of the agent whose key the hook will use.
struct Contact {
    client: Client,
    agent: AgentRules,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let place = args.target.place()?;
    let setup = setup(args)?;
    if place.is_managed {
        ensure!(
            args.pack.is_empty(),
            "--pack is for one agent, and a managed hook serves many"
        );
        return install_managed(&place, &setup);
    }
    let mut draft = place.draft(&setup)?;
    let mut contact = try_key(&draft.url, draft.key.as_ref());
    // A newer login takes the place of a kept key that has ended.
    if contact.is_err()
        && setup.key.is_none()
        && let Some(login) = Logins::read()?.find(Some(&draft.url))
    {
        draft = place.draft(&Setup {
            key: Some(login.key),
            ..setup
        })?;
        contact = try_key(&draft.url, draft.key.as_ref());
    }
    let mut contact = contact?;
    if !args.pack.is_empty() {
        turn_packs_on(args, contact.as_mut()).context("nothing was installed")?;
    }
    draft.write()?;

    let mut lines = describe(&draft);
    // ASKFIRST_KEY may hold another agent's key than the one that the hook had.
    let agent = contact.as_ref().map(|it| visible(&it.agent.agent_name));
    lines.extend(agent.map(|name| format!("The hook asks as the agent {name}.")));
    if !draft.style.relay {
        lines.extend(contact.as_ref().map(offer_pack));
        lines.extend(offer_import(&place, contact.as_ref()));
    }
    let (verdict, fires) = check(&draft);
    lines.push(verdict);
    writeln!(io::stdout(), "{}", lines.join("\n\n"))?;
    Ok(ExitCode::from(u8::from(!fires)))
}

/// Installs the hook for `askfirst setup`. Gives what to say, and whether the hook gave a ruling.
pub(in crate::cli) fn install_briefly(
    place: &Place,
    setup: &Setup,
) -> anyhow::Result<(String, bool)> {
    let draft = place.draft(setup)?;
    draft.write()?;
    let (verdict, fires) = check(&draft);
    let effect = match draft.style.relay {
        true => "Its own prompts now reach you in askfirst too",
        false => {
            "Its commands and edits now wait for your answer, unless a rule or pack covers them"
        }
    };
    let (title, file) = (place.harness.title(), place.file.display());
    Ok((
        format!("Hooked {title}, in {file}. {effect}.\n{verdict}"),
        fires,
    ))
}

fn install_managed(place: &Place, setup: &Setup) -> anyhow::Result<ExitCode> {
    let draft = place.draft(setup)?;
    draft.write()?;
    let (file, program) = (place.file.display(), draft.program.path.display());
    let url = to_shell(&[&draft.url]);
    let trial = match try_hook(place.harness, draft.style.shell, &draft.command) {
        Ok(_) => "Checked: that command runs on this machine.".to_owned(),
        Err(cause) => format!("Warning: that command does not run on this machine: {cause:#}"),
    };
    writeln!(
        io::stdout(),
        "The hook is in {file}:\n  {}\n\nEvery machine needs that file, and askfirst at {program}. \
         The hook blocks each person's calls until they have run\n  askfirst login --url {url}\n\n\
         To undo this: {}\n\n{trial}",
        draft.command,
        undo(place)
    )?;
    Ok(ExitCode::SUCCESS)
}

fn setup(args: &Args) -> anyhow::Result<Setup> {
    let asking = &args.asking;
    let switch = |on: bool, off: bool| (on || off).then_some(!off);
    let key = match asking.client.own_key() {
        Err(client::Error::NoKey) => None,
        key => Some(Secret(bare_key(&key?.0).to_owned())),
    };
    ensure!(
        !key.as_ref()
            .is_some_and(|key| key.0.starts_with(PERSON_TOKEN_PREFIX)),
        "that key is a personal token, with which an agent could answer its own asks; use the agent's key"
    );
    let url = prose(asking.client.url.clone()).map(|url| client::parse_url(&url));
    ensure!(
        args.program.as_ref().is_none_or(|it| it.has_root() && it.file_stem().is_some_and(|name| name == "askfirst")),
        "--program must be the whole path of a program called askfirst"
    );
    Ok(Setup {
        program: args.program.clone(),
        wait: asking.wait.map(|it| it.as_secs()),
        unattended: switch(asking.unattended, args.no_unattended),
        relay: switch(asking.relay, args.no_relay),
        shell: args.shell,
        url: url
            .transpose()?
            .map(|url| url.as_str().trim_end_matches('/').to_owned()),
        key,
    })
}

/// Refuses a key that the server refuses. A server that is away may yet be started, so that is left
/// to the last check to tell.
fn try_key(url: &str, key: Option<&Secret>) -> anyhow::Result<Option<Contact>> {
    let Some(key) = key else {
        return Ok(None);
    };
    let client = Client::new(url, key)?;
    match client::block_on(client.introduce())? {
        Ok(agent) => Ok(Some(Contact { client, agent })),
        Err(why) if why.refuses_the_key() => bail!(
            "the server at {} does not accept this key, so nothing was installed. Use the key \
             from the agent's page, or make a new one there",
            client.url()
        ),
        Err(_) => Ok(None),
    }
}

fn turn_packs_on(args: &Args, contact: Option<&mut Contact>) -> anyhow::Result<()> {
    let Contact { client, agent } =
        contact.context("--pack needs the agent's key, and a server that is running")?;
    let rules = RulesOf::agent(args.token.client(client.url())?, agent.agent_id);
    client::block_on(rules.add_packs(&args.pack))??;
    agent.packs.extend(args.pack.iter().map(Pack::to_string));
    Ok(())
}

fn describe(installed: &Installation<'_>) -> Vec<String> {
    let place = installed.place;
    let (harness, file) = (place.harness, place.file.display());
    let mut lines = vec![format!("The hook is in {file}:\n  {}", installed.command)];
    lines.push(match &installed.key_file {
        Some(file) => format!(
            "The agent's key is in {}, which only you can read.",
            file.display()
        ),
        None => "No key was given, so the hook blocks every change unless the harness passes it \
                 ASKFIRST_KEY. To store one, run `askfirst login` or set ASKFIRST_KEY, and install again."
            .to_owned(),
    });
    let places = [Place::of_user(harness), Place::of_project(harness)];
    let is_rival = |other: &&Place| *other != place && other.has_hook();
    if let Some(other) = places.iter().flatten().find(is_rival) {
        lines.push(format!(
            "It is also in {}, and the harness runs both.",
            other.file.display()
        ));
    }
    lines.push(format!("To undo this: {}", undo(place)));
    lines
}

fn undo(place: &Place) -> String {
    let file = place.file.to_string_lossy();
    let mut argv = vec!["askfirst", "hook", "uninstall", place.harness.as_str()];
    argv.extend(place.is_managed.then_some("--managed"));
    if !Place::of_user(place.harness).is_ok_and(|usual| usual == *place) {
        argv.extend(["--settings", &file]);
    }
    to_shell(&argv)
}

fn offer_pack(Contact { client, agent }: &Contact) -> String {
    let name = visible(&agent.agent_name);
    match agent.packs.iter().any(|pack| pack == Pack::Coding.as_str()) {
        true => format!("{CODING_PACK} It is on for {name}."),
        false => format!(
            "{CODING_PACK} It is off for {name}, and an agent's key cannot change rules. To turn \
             it on, install again with `--pack coding` and your personal token in ASKFIRST_TOKEN, \
             or open\n  {}/agents/{}/rules",
            client.url(),
            agent.agent_id
        ),
    }
}

fn offer_import(place: &Place, contact: Option<&Contact>) -> Option<String> {
    let found = place.permission_files();
    let entries: usize = found.iter().map(|(_, entries)| entries).sum();
    let files: Vec<_> = found
        .iter()
        .map(|(file, _)| file.to_string_lossy())
        .collect();
    let agent = contact.map_or("NAME".into(), |it| it.agent.agent_id.to_string());
    let url = contact.map(|it| format!(" --url {}", to_shell(&[it.client.url()])));
    (entries > 0).then(|| {
        format!(
            "{} has permissions of its own, which give {entries} askfirst {}. To import them, run \
             these, the second with your personal token in ASKFIRST_TOKEN. It replaces the \
             agent's rules, and `diff` in place of `apply` shows how.\n  \
             askfirst rules import {} > askfirst-rules.json\n  \
             askfirst rules apply askfirst-rules.json --agent {agent}{}",
            place.harness.title(),
            if entries == 1 { "rule" } else { "rules" },
            to_shell(&files),
            url.unwrap_or_default()
        )
    })
}

/// The closing words, and whether the hook's command gave a ruling.
fn check(installed: &Installation<'_>) -> (String, bool) {
    let (place, shell) = (installed.place, installed.style.shell);
    let title = place.harness.title();
    let trial = try_hook(place.harness, shell, &installed.command);
    let mut lines = vec![match &trial {
        Ok(Trial::Passed) => {
            "Checked: that command runs, and reaches the server with the agent's key.".to_owned()
        }
        Ok(Trial::Blocks(cause)) => format!(
            "Warning: that command runs, but it will block every change until this is mended: {}",
            visible(cause)
        ),
        Err(cause) => format!("Warning: that command could not be shown to work: {cause:#}"),
    }];
    lines.extend(installed.moved_from.as_ref().map(|url| {
        format!(
            "The hook has moved, and no longer asks {url}. To move it back, run this again with \
             --url {url}",
            url = visible(url)
        )
    }));
    let switches = place.switches_off(&installed.command);
    lines.extend(switches.iter().map(|(file, switch)| {
        format!(
            "Warning: {} has {switch}, so {title} will not run the hook and nothing will be gated. \
             Remove that setting.",
            file.display()
        )
    }));
    lines.push(place.harness.profile().next_step.to_owned());
    // The shell of another system cannot be tried on this one.
    let fires = trial.is_ok() || shell != Shell::usual_for(place.harness);
    (lines.join("\n"), fires)
}
