//! `askfirst rules`: an agent's rules as a file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::builder::BoolishValueParser;

use super::client_args::secret;
use crate::client::rules::import::{self, Import};
use crate::client::rules::{RulesFile, RulesOf, differences};
use crate::client::{self, Client, bare_key};
use crate::domain::base::keys::{AGENT_KEY_PREFIX, Secret};
use crate::domain::base::text::visible;

/// The rules differ, or an example fails. This and the next are as for `diff`.
const NO: u8 = 1;
const TROUBLE: u8 = 2;

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Print the permissions of Claude Code, Codex or Gemini CLI as a rules file
    Import {
        /// A settings.json, a .rules file or a policy in TOML
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// Let what a project's file allows hold in every project, and not only in that one
        #[arg(long, env = "ASKFIRST_EVERYWHERE", value_parser = BoolishValueParser::new())]
        everywhere: bool,
    },
    /// Show what `apply` would change; exit with 1 if anything
    Diff(Destination),
    /// Check the file, and try its examples; this needs no server
    Test { file: PathBuf },
    /// Test the file, then replace the rules on the server with it
    Apply(Destination),
}

#[derive(Debug, clap::Args)]
pub struct Destination {
    file: PathBuf,
    /// The agent's name or id [default: the file's `agent`]
    #[arg(long, env = "ASKFIRST_AGENT", value_name = "AGENT")]
    agent: Option<String>,
    /// The rules for all agents, which only an admin may change
    #[arg(long, env = "ASKFIRST_ALL_AGENTS", conflicts_with = "agent", value_parser = BoolishValueParser::new())]
    all_agents: bool,
    /// The askfirst server [default: http://127.0.0.1:8080]
    #[arg(long, env = "ASKFIRST_URL")]
    url: Option<String>,
    #[command(flatten)]
    token: TokenArgs,
}

#[derive(Debug, clap::Args)]
pub struct TokenArgs {
    /// Your personal token. Keep it out of any shell that an agent runs in
    #[arg(long, env = "ASKFIRST_TOKEN", hide_env_values = true, value_parser = secret)]
    token: Option<Secret>,
}

impl TokenArgs {
    pub fn client(&self, url: &str) -> anyhow::Result<Client> {
        let token = self.token.as_ref();
        let token = token.filter(|it| !bare_key(&it.0).starts_with(AGENT_KEY_PREFIX));
        let token = token.context(
            "only a person can read or change rules, and an agent's key cannot. Set ASKFIRST_TOKEN \
             to a personal token, from Settings in the console",
        )?;
        Ok(Client::new(url, token)?)
    }
}

pub fn run(action: &Action) -> anyhow::Result<ExitCode> {
    let is_yes = match action {
        Action::Import { files, everywhere } => print_import(files, *everywhere).map(|()| true),
        Action::Test { file } => RulesFile::read(file).and_then(|rules| test(file, &rules)),
        Action::Diff(to) => client::block_on(diff(to))?,
        Action::Apply(to) => client::block_on(apply(to))?,
    };
    Ok(match is_yes {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(NO),
        Err(error) => {
            tell(&format!("askfirst: {error:#}"));
            ExitCode::from(TROUBLE)
        }
    })
}

fn print_import(files: &[PathBuf], everywhere: bool) -> anyhow::Result<()> {
    let mut all = Import::default();
    for file in files {
        all.merge(import::file(file, everywhere)?);
    }
    let (lists, remarks) = all.finish();
    remarks.iter().for_each(|remark| tell(remark));
    writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&lists)?)?;
    Ok(())
}

fn test(path: &Path, file: &RulesFile) -> anyhow::Result<bool> {
    let (tried, failures) = file.try_examples()?;
    file.warnings()
        .iter()
        .chain(&failures)
        .for_each(|line| tell(line));
    let passed = tried - failures.len();
    print(&match tried {
        0 => format!(
            "{} has no mistakes, and no examples to try.",
            path.display()
        ),
        _ => format!("{passed} of {tried} examples are decided as expected."),
    })?;
    Ok(failures.is_empty())
}

async fn diff(to: &Destination) -> anyhow::Result<bool> {
    let file = RulesFile::read(&to.file)?;
    let (stored, _) = to.rules(&file).await?.get().await?;
    print_differences(&differences(&stored, &file.lists()))
}

async fn apply(to: &Destination) -> anyhow::Result<bool> {
    let file = RulesFile::read(&to.file)?;
    if !test(&to.file, &file)? {
        tell("askfirst: nothing was changed.");
        return Ok(false);
    }
    let rules = to.rules(&file).await?;
    let (stored, version) = rules.get().await?;
    let changes = differences(&stored, &file.lists());
    if !changes.is_empty() {
        let warnings = match rules.put(&file.lists(), version).await {
            Err(client::Error::Refused(problem)) if problem.field.is_some() => {
                return Err(file.mistake(problem.field.as_deref(), &problem.detail));
            }
            saved => saved?,
        };
        let warnings = warnings
            .iter()
            .map(|it| file.warning(&it.position, &it.message));
        let told = file.warnings();
        warnings
            .filter(|it| !told.contains(it))
            .for_each(|it| tell(&it));
    }
    if !print_differences(&changes)? {
        print("Saved.")?;
    }
    Ok(true)
}

impl Destination {
    async fn rules(&self, file: &RulesFile) -> anyhow::Result<RulesOf> {
        let client = self.token.client(self.url.as_deref().unwrap_or_default())?;
        if self.all_agents {
            ensure!(
                file.agent().is_none(),
                "the file names one agent, and --all-agents was given"
            );
            return Ok(RulesOf::all_agents(client));
        }
        let agent = self.agent.as_deref().or(file.agent());
        let agent = agent.context("say whose rules these are, with --agent or --all-agents")?;
        RulesOf::agent_called(client, agent).await
    }
}

/// True if there are none.
fn print_differences(changes: &[String]) -> anyhow::Result<bool> {
    changes.iter().try_for_each(|line| print(line))?;
    if changes.is_empty() {
        print("The server already has these rules.")?;
    }
    Ok(changes.is_empty())
}

/// A file from a repository is someone else's text, and must not drive the terminal.
fn print(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{}", visible(line))
}

fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{}", visible(line));
}
