//! `askfirst run`: runs a command once it is approved.

use std::io::{self, Write};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::Context;
use clap::builder::BoolishValueParser;

use super::client_args::ClientArgs;
use crate::client::argv::to_shell;
use crate::client::signals::interruption;
use crate::client::{self, Client, Deadline, Progress, outcome, stand_in};
use crate::domain::base::id::{AskId, DecisionId};
use crate::domain::base::text::visible;
use crate::domain::call::Kind;
use crate::domain::policy::outcome::Status;
use crate::wire::AskRequest;

/// `EX_NOPERM`: the decision was not a yes.
const NOT_APPROVED: u8 = 77;
/// There was no decision. This and the next two are as for `env` and `timeout`.
const FAILED: u8 = 125;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Nobody is there to answer: fail at once if a person would be asked
    #[arg(long, env = "ASKFIRST_UNATTENDED", value_parser = BoolishValueParser::new())]
    unattended: bool,
    /// Why the command is needed, for the person who is asked
    #[arg(long, env = "ASKFIRST_JUSTIFICATION", value_name = "TEXT")]
    justification: Option<String>,
    /// Your application's id for whoever this is done for. An answer covers only that user
    #[arg(long, env = "ASKFIRST_USER", value_name = "ID")]
    user: Option<String>,
    /// The conversation or job that this is part of
    #[arg(long, env = "ASKFIRST_SESSION", value_name = "NAME")]
    session: Option<String>,
    /// How long the ask stays open, up to seven days [default: a day]
    #[arg(long, env = "ASKFIRST_TTL", value_name = "SECONDS")]
    ttl: Option<u32>,
    #[command(flatten)]
    client: ClientArgs,
    /// The program and its arguments. No shell reads them; for one, use `sh -c`
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

/// Why the command was not run: the exit status, and what to say.
struct NotRun(u8, String);

struct Yes {
    client: Client,
    decision: Option<DecisionId>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let not_run = match client::block_on(get_approval(args))? {
        Ok(Ok(yes)) => match run_and_report(&args.command, &yes) {
            Ok(status) => return Ok(stand_in::end_like(status)),
            Err(error) => cannot_start(&args.command[0], &error),
        },
        Ok(Err(not_run)) => not_run,
        Err(error) => NotRun(FAILED, format!("the command was not run: {error:#}")),
    };
    say(&not_run.1);
    Ok(ExitCode::from(not_run.0))
}

async fn get_approval(args: &Args) -> anyhow::Result<Result<Yes, NotRun>> {
    let client = args.client.client()?;
    let cwd = std::env::current_dir().context("the working directory is unknown")?;
    let call = AskRequest {
        command: Some(to_shell(&args.command)),
        cwd: Some(cwd.to_string_lossy().into_owned()),
        justification: args.justification.clone(),
        user: args.user.clone(),
        session: args.session.clone(),
        ttl: args.ttl.map(f64::from),
        unattended: args.unattended.then_some(true),
        ..AskRequest::new(Kind::Shell)
    };
    let mut open = None;
    let decision = client.decide(call, Deadline::never(), |progress| match progress {
        Progress::Asked(ask) => {
            open = Some(ask.id);
            say(&format!(
                "waiting for a person to answer (Ctrl-C cancels): {}",
                ask.url
            ));
        }
        Progress::Reconnecting(error) => say(&format!("{error}; trying again")),
    });
    let reply = tokio::select! {
        biased;
        status = interruption() => return Ok(Err(NotRun(status?, cancel(&client, open).await))),
        reply = decision => reply?,
    };
    if reply.status != Status::Approved || reply.edited {
        let why = format!("{}: {}", reply.status, reply.message);
        return Ok(Err(NotRun(NOT_APPROVED, why)));
    }
    let decision = reply.decision_id;
    Ok(Ok(Yes { client, decision }))
}

async fn cancel(client: &Client, open: Option<AskId>) -> String {
    let Some(ask) = open else {
        return "interrupted; the command was not run".to_owned();
    };
    let fate = match client.cancel(ask).await {
        Ok(()) => "its ask is cancelled".to_owned(),
        Err(client::Error::Slow { .. }) => "its ask could not be cancelled in time".to_owned(),
        Err(error) => format!("its ask could not be cancelled: {error}"),
    };
    format!("interrupted; the command was not run, and {fate}")
}

/// A report that fails is not mentioned, since standard error is the command's.
fn run_and_report(argv: &[String], yes: &Yes) -> io::Result<ExitStatus> {
    let ended = stand_in::run(
        Command::new(&argv[0])
            .args(&argv[1..])
            .env_remove("ASKFIRST_KEY")
            .env_remove("ASKFIRST_KEY_FILE")
            .env_remove("ASKFIRST_TOKEN"),
    );
    let report = match &ended {
        Err(error) => outcome::failed(format!("It could not be started: {}.", error.kind())),
        Ok(status) => match stand_in::signal_of(*status) {
            Some(signal) => outcome::failed(format!("It was ended by signal {signal}.")),
            None => outcome::exited(status.code().unwrap_or(-1).into()),
        },
    };
    if let Some(decision) = yes.decision {
        let _ = client::block_on(yes.client.report(decision, &report));
    }
    ended
}

fn cannot_start(program: &str, error: &io::Error) -> NotRun {
    let why = format!("cannot run {}: {error}", to_shell(&[program]));
    match error.kind() {
        io::ErrorKind::NotFound if program.contains(' ') => NotRun(
            NOT_FOUND,
            format!("{why}; give each word separately, or use `sh -c`"),
        ),
        io::ErrorKind::NotFound => NotRun(NOT_FOUND, why),
        _ => NotRun(CANNOT_RUN, why),
    }
}

/// A note or a rater's reason is someone else's text, and must not drive the terminal.
fn say(text: &str) {
    let _ = writeln!(io::stderr(), "askfirst: {}", visible(text));
}
