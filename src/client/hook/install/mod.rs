//! Puts the hook into a harness's settings, and takes it out again.

mod document;
mod managed;
mod neighbours;
mod shell;
mod trial;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use anyhow::Context;

use self::document::Document;
pub use self::shell::Shell;
pub use self::trial::{Trial, try_hook};
use super::prompt::longest_wait;
use super::{Harness, Phase};
use crate::client::logins::{Logins, is_same_server};
use crate::client::program::Program;
use crate::client::{DEFAULT_URL, atomic_file, bare_key, key_file, paths};
use crate::domain::base::keys::{Secret, digest};

/// How much longer than the hook's own wait the harness is told to allow.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(15);

/// A harness does not stay long for a hook when it is closing.
const TIME_WHEN_OVER: Duration = Duration::from_secs(3);

/// One settings file of one harness.
#[derive(Debug, PartialEq, Eq)]
pub struct Place {
    pub harness: Harness,
    pub file: PathBuf,
    /// It is an organisation's, so its entry holds nothing of one person's.
    pub is_managed: bool,
}

/// How the hook is to be run. What is absent stays as in an earlier installation.
#[derive(Debug, Clone, Default)]
pub struct Setup {
    /// In whole seconds.
    pub wait: Option<u64>,
    pub unattended: Option<bool>,
    pub relay: Option<bool>,
    pub shell: Option<Shell>,
    pub url: Option<String>,
    pub key: Option<Secret>,
    /// Where the entry finds askfirst, if that is not this program.
    pub program: Option<PathBuf>,
}

/// What kind of hook is written.
#[derive(Debug, Clone, Copy)]
pub struct Style {
    wait: u64,
    unattended: bool,
    /// The harness keeps deciding, and its prompts become asks.
    pub relay: bool,
    pub shell: Shell,
}

/// The hook as it is to be installed. Nothing changes until it is written.
#[derive(Debug)]
pub(crate) struct Installation<'a> {
    pub place: &'a Place,
    /// The server that the hook will use.
    pub url: String,
    /// The server that the hook asked before, if that was another.
    pub moved_from: Option<String>,
    /// The key that it will use, be that new or kept.
    pub key: Option<Secret>,
    pub key_file: Option<PathBuf>,
    pub style: Style,
    pub program: Program,
    /// What the harness runs before a tool.
    pub command: String,
    settings: String,
}

impl Installation<'_> {
    pub fn write(&self) -> anyhow::Result<()> {
        if let (Some(key), Some(file)) = (&self.key, &self.key_file) {
            write(file, &format!("{}\n", key.0))?;
        }
        self.program.put_in_place()?;
        write(&self.place.file, &self.settings)?;
        if self.place.is_managed {
            managed::let_everyone_read(&self.place.file)?;
        }
        Ok(())
    }
}

impl Place {
    /// The settings that hold for all of this user's projects.
    pub(crate) fn of_user(harness: Harness) -> anyhow::Result<Self> {
        let profile = harness.profile();
        let directory = profile
            .user_directory()
            .context("this user has no home directory; name a file with --settings")?;
        Self::at(harness, &directory.join(profile.file))
    }

    /// The settings of the project in the working directory.
    pub(crate) fn of_project(harness: Harness) -> anyhow::Result<Self> {
        let profile = harness.profile();
        Self::at(harness, &Path::new(profile.directory).join(profile.file))
    }

    pub fn at(harness: Harness, file: &Path) -> anyhow::Result<Self> {
        let file = std::path::absolute(file).context("the settings file cannot be located")?;
        Ok(Self {
            harness,
            file,
            is_managed: false,
        })
    }

    /// An organisation's settings: in `file`, or else where the harness reads them.
    pub(crate) fn managed(harness: Harness, file: Option<&Path>) -> anyhow::Result<Self> {
        let place = Self::at(harness, file.unwrap_or(harness.profile().managed_file()))?;
        Ok(Self {
            is_managed: true,
            ..place
        })
    }

    /// The hooks in the settings of this user, of the project here and of the organisation, each with
    /// the command that runs before a tool. A file that cannot be read is an error, with or without a
    /// hook in it.
    pub(crate) fn with_hooks() -> Vec<(Self, anyhow::Result<String>)> {
        let of = |&it: &Harness| {
            [
                Self::of_user(it),
                Self::of_project(it),
                Self::managed(it, None),
            ]
        };
        let mut places = Vec::from_iter(Harness::ALL.iter().flat_map(of).flatten());
        places.dedup();
        let with_command = |place: Self| {
            let command = place.installed_command().transpose()?;
            Some((place, command))
        };
        places.into_iter().filter_map(with_command).collect()
    }

    pub(crate) fn has_hook(&self) -> bool {
        self.read()
            .is_ok_and(|document| !self.our_commands(&document).is_empty())
    }

    /// Whether the file names the hook, even if it cannot be parsed.
    pub(crate) fn mentions_hook(&self) -> bool {
        let text = fs::read_to_string(&self.file).unwrap_or_default();
        text.contains(&format!(" hook {}", self.harness))
    }

    fn installed_command(&self) -> anyhow::Result<Option<String>> {
        if !self.file.exists() {
            return Ok(None);
        }
        let text = fs::read_to_string(&self.file)?;
        let commands = self.our_commands(&Document::parse(&text, self.harness.profile())?);
        Ok(commands.into_iter().find(|it| !it.contains("--after")))
    }

    /// Whether this user has run `hook install` for this file, with a key.
    pub(crate) fn has_key_file(&self) -> bool {
        self.key_file().is_some_and(|file| file.exists())
    }

    /// Works out the settings with the hook in them, in place of any earlier one. The key goes in a
    /// private file of its own.
    pub(crate) fn draft(&self, setup: &Setup) -> anyhow::Result<Installation<'_>> {
        let document = self.read()?;
        let earlier = self.our_commands(&document);
        let style = self.style(setup, &earlier);
        if style.relay {
            self.harness.check_can_relay()?;
        }
        let (url, key) = self.server_and_key(setup, value_in(&earlier, "--url"))?;
        let program = match &setup.program {
            Some(path) => Program::at(path.clone()),
            None if self.is_managed => Program::at(managed::shared_program()),
            None => Program::lasting()?,
        };
        let key_file = key.as_ref().map(|_| {
            self.key_file()
                .context("this user has no directory to keep a key in")
        });
        let key_file = key_file.transpose()?;
        let command = |phase| self.command(&program.path, phase, style, &url, key_file.as_deref());

        let dialect = self.harness.dialect();
        let wait = Duration::from_secs(style.wait);
        document.remove(|command| self.is_ours(command));
        for &event in dialect.profile().events {
            let (time, fail_closed) = match event.phase {
                Phase::Before => (wait + TIMEOUT_MARGIN, dialect.fail_closed()),
                Phase::Prompt | Phase::Refused | Phase::AfterBatch if !style.relay => continue,
                Phase::Refused => (wait + TIMEOUT_MARGIN, None),
                Phase::Prompt => (longest_wait(wait) + TIMEOUT_MARGIN, None),
                Phase::After | Phase::AfterBatch => (TIMEOUT_MARGIN, None),
                Phase::Over => (TIME_WHEN_OVER, None),
            };
            document
                .add(event, &command(event.phase)?, time, fail_closed)
                .with_context(|| self.refusal())?;
        }
        document.tidy();
        let moved_from = earlier.iter().find_map(|it| other_server(it, &url));
        Ok(Installation {
            place: self,
            command: command(Phase::Before)?,
            settings: document.text(),
            moved_from: moved_from.map(str::to_owned),
            url,
            key,
            key_file,
            style,
            program,
        })
    }

    /// What `setup` says, or else what the hook has now. Only what neither gives comes from a login,
    /// so that logging in elsewhere never moves a hook.
    fn server_and_key(
        &self,
        setup: &Setup,
        earlier_url: Option<&str>,
    ) -> anyhow::Result<(String, Option<Secret>)> {
        let url = setup.url.as_deref().or(earlier_url);
        if self.is_managed {
            let url = url.context("a managed hook states its server, so give --url")?;
            return Ok((url.to_owned(), None));
        }
        let kept = self
            .key_file()
            .and_then(|it| key_file::read(Some(&it)).ok());
        let stays = url.is_none_or(|it| is_same_server(it, earlier_url.unwrap_or(DEFAULT_URL)));
        let key = setup.key.clone().or(kept.clone().filter(|_| stays));
        if key.is_none()
            && let Some(login) = Logins::read()?.find(url)
        {
            return Ok((url.map_or(login.url, str::to_owned), Some(login.key)));
        }
        let key = key.or(kept).map(|key| Secret(bare_key(&key.0).to_owned()));
        Ok((url.unwrap_or(DEFAULT_URL).to_owned(), key))
    }

    /// What `setup` says, and for the rest what the `earlier` commands did.
    fn style(&self, setup: &Setup, earlier: &[String]) -> Style {
        let had = |flag: &str| earlier.iter().any(|it| words(it).any(|word| word == flag));
        let waited = value_in(earlier, "--wait").and_then(|it| it.parse().ok());
        let shell = match earlier.first() {
            Some(line) if line.starts_with("& ") => Shell::PowerShell,
            // A line with no key file may have been written by hand, for any shell.
            Some(_) if had("--key-file") || had("--managed") => Shell::Posix,
            _ => Shell::usual_for(self.harness),
        };
        Style {
            wait: (setup.wait.or(waited)).unwrap_or(self.harness.profile().usual_wait.as_secs()),
            unattended: setup.unattended.unwrap_or(had("--unattended")),
            relay: setup.relay.unwrap_or(had("--relay")),
            shell: setup.shell.unwrap_or(shell),
        }
    }

    /// Removes the hook and its key file; false if there was no hook.
    pub(crate) fn uninstall(&self) -> anyhow::Result<bool> {
        let document = self.read()?;
        let was_there = !self.our_commands(&document).is_empty();
        if was_there {
            document.remove(|command| self.is_ours(command));
            document.tidy();
            write(&self.file, &document.text())?;
        }
        if let Some(file) = self.key_file().filter(|file| file.exists()) {
            fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        Ok(was_there)
    }

    fn read(&self) -> anyhow::Result<Document> {
        let text = match fs::read_to_string(&self.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            text => text.with_context(|| self.refusal())?,
        };
        Document::parse(&text, self.harness.profile()).with_context(|| self.refusal())
    }

    fn refusal(&self) -> String {
        format!("{} was left as it is", self.file.display())
    }

    /// Each settings file has its own, since each may speak for another agent.
    fn key_file(&self) -> Option<PathBuf> {
        let place = digest(&paths::follow_links(&self.file).to_string_lossy());
        key_file::path(&format!("{}-{}", self.harness, &place[..8]))
    }

    /// Names the program by its full path: a harness that cannot find its hook runs the tool.
    fn command(
        &self,
        program: &Path,
        phase: Phase,
        style: Style,
        url: &str,
        key_file: Option<&Path>,
    ) -> anyhow::Result<String> {
        let wait = style.wait.to_string();
        let mut argv = vec![utf8(program)?, "hook", self.harness.as_str()];
        match phase {
            Phase::Before | Phase::Prompt | Phase::Refused => {
                argv.extend(["--wait", &wait]);
                argv.extend(style.unattended.then_some("--unattended"));
                argv.extend(style.relay.then_some("--relay"));
            }
            Phase::After | Phase::AfterBatch | Phase::Over => argv.push("--after"),
        }
        argv.extend(["--url", url]);
        argv.extend(self.is_managed.then_some("--managed"));
        if let Some(file) = key_file {
            argv.extend(["--key-file", utf8(file)?]);
        }
        Ok(style.shell.line(&argv))
    }

    fn our_commands(&self, document: &Document) -> Vec<String> {
        let mut commands = document.commands();
        commands.retain(|command| self.is_ours(command));
        commands
    }

    /// Whether `command` runs this hook, be it written by hand or by a program that has since moved.
    fn is_ours(&self, command: &str) -> bool {
        let Some((program, _)) = command.split_once(&format!(" hook {}", self.harness)) else {
            return false;
        };
        let program = program.trim().trim_start_matches("& ").trim_matches(QUOTES);
        let name = program.rsplit(['/', '\\', ' ']).next().unwrap_or_default();
        !program.contains([';', '&', '|'])
            && (name.starts_with("askfirst")
                || env::current_exe().is_ok_and(|us| us == Path::new(program)))
    }
}

/// Whether `file` is named as the key files that `install` writes are.
pub(crate) fn is_installed_key_file(file: &Path) -> bool {
    let name = file.file_name().and_then(|it| it.to_str());
    let parts = name.and_then(|it| it.strip_suffix(".key")?.rsplit_once('-'));
    parts.is_some_and(|(harness, place)| {
        harness.parse::<Harness>().is_ok() && place.len() == 8 && hex::decode(place).is_ok()
    })
}

/// The server that the hook's `command` states, if that is not the one at `url`.
pub(crate) fn other_server<'a>(command: &'a str, url: &str) -> Option<&'a str> {
    let stated = words(command).skip_while(|word| *word != "--url").nth(1);
    stated.filter(|it| !is_same_server(it, url))
}

const QUOTES: [char; 2] = ['\'', '"'];

/// The words of `command`, without their quotes, and with `--flag=value` as two.
fn words(command: &str) -> impl Iterator<Item = &str> {
    command
        .split([' ', '='])
        .map(|word| word.trim_matches(QUOTES))
        .filter(|word| !word.is_empty())
}

fn value_in<'a>(commands: &'a [String], flag: &str) -> Option<&'a str> {
    (commands.iter()).find_map(|it| words(it).skip_while(|word| *word != flag).nth(1))
}

fn utf8(path: &Path) -> anyhow::Result<&str> {
    path.to_str()
        .with_context(|| format!("the path {} is not UTF-8", path.display()))
}

fn write(file: &Path, text: &str) -> anyhow::Result<()> {
    atomic_file::write(file, text).with_context(|| format!("cannot write {}", file.display()))
}
