//! What differs between harnesses: their tools, their replies and their settings.

mod claude_code;
mod codex;
mod cursor;
mod gemini;
mod skills;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{anyhow, ensure};
use jsonc_parser::cst::CstInputValue;

use super::event::Event;
use super::tool_use::Asked;
use super::transcript::End;
use super::{Need, Ruling};
use crate::client::{Error, paths};
use crate::domain::base::input::trim;
use crate::domain::base::text::shorten;
use crate::domain::base::word::word_enum;
use crate::wire::OutcomeReport;

const USUAL_WAIT: Duration = Duration::from_secs(45);

word_enum! {
    pub enum Harness {
        ClaudeCode = "claude-code",
        Codex = "codex",
        Gemini = "gemini",
        Cursor = "cursor",
    }
}

/// When, in the life of a tool call, the harness runs the hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Before,
    /// The harness is about to ask the person at the desk.
    Prompt,
    /// The harness has refused the call without asking anyone.
    Refused,
    After,
    /// All the calls that the model made together are over, whether they ran or not.
    AfterBatch,
    /// The conversation has been interrupted, or has ended.
    Over,
}

pub(super) trait Dialect {
    fn profile(&self) -> &'static Profile;
    fn need(&self, event: &Event) -> anyhow::Result<Need>;
    /// What to print for `ruling`, before a tool.
    fn say(&self, ruling: &Ruling) -> String;
    /// How the tool ended, if the event after it tells.
    fn outcome(&self, event: &Event) -> Option<OutcomeReport>;

    /// The field of a handler that blocks the tool if the hook itself fails.
    fn fail_closed(&self) -> Option<(&'static str, CstInputValue)> {
        None
    }

    /// The shell commands that the tool will run with no event of their own.
    fn unseen_commands(&self, _: &Event) -> anyhow::Result<Option<Asked>> {
        Ok(None)
    }

    /// What the person first or last typed to the agent.
    fn prompt(&self, _: &Event, _: End) -> Option<String> {
        None
    }

    /// How soon the hook must end for the model to see what it says about the call of this id.
    fn link_is_due_within(&self, _: &str) -> Option<Duration> {
        None
    }

    /// How the turn that made the call has ended, if it has and has left the call running.
    fn end_of_turn(&self, _: &Event) -> Option<Error> {
        None
    }

    /// Whether the harness ignores a yes to this tool that comes without the tool's input.
    fn wants_its_input_back(&self, _: &Event) -> bool {
        false
    }

    /// The harness's reason, if the event is its refusal of a call.
    fn why_refused(&self, _: &Event) -> Option<String> {
        None
    }

    /// What to print for `ruling` after such a refusal.
    fn say_after_refusal(&self, _: &Ruling) -> String {
        self.profile().silence.to_owned()
    }

    /// What to print for `ruling` at the harness's own prompt.
    fn say_at_prompt(&self, _: &Ruling) -> String {
        self.profile().silence.to_owned()
    }

    /// Whether a yes to this prompt may let a command out of the harness's sandbox.
    fn leaves_sandbox(&self, _: &Event) -> bool {
        false
    }

    /// Whether a prompt of the event's conversation is on the screen, if that can be told.
    fn is_showing_a_prompt(&self, _: &Event) -> Option<bool> {
        None
    }
}

/// An event that askfirst hooks.
#[derive(Debug, Clone, Copy)]
pub(super) struct Hooked {
    pub phase: Phase,
    pub name: &'static str,
    pub matcher: Option<&'static str>,
}

impl Phase {
    const fn on(self, name: &'static str, matcher: Option<&'static str>) -> Hooked {
        Hooked {
            phase: self,
            name,
            matcher,
        }
    }
}

/// The fixed facts of a harness.
#[derive(Debug)]
pub(crate) struct Profile {
    /// The name that its makers give it.
    pub title: &'static str,
    program: &'static str,
    /// The tools that touch no file and change nothing outside the harness.
    pub harmless: &'static [&'static str],
    /// How long the hook waits for a person unless it is told otherwise.
    pub usual_wait: Duration,
    /// What to print to change nothing, at any time but before a tool.
    silence: &'static str,
    /// Whether the prompt is on the screen while the hook runs, and not only once it has ended.
    pub prompts_beside_the_hook: bool,
    /// Holds its settings, under the home directory or a project's.
    pub directory: &'static str,
    pub file: &'static str,
    /// The variable that moves the user's directory, and the way there from its value.
    moved_by: Option<(&'static str, &'static str)>,
    /// An organisation's settings on Linux, macOS and Windows.
    managed_files: [&'static str; 3],
    pub(super) events: &'static [Hooked],
    pub(super) layout: Layout,
    pub allows_comments: bool,
    /// What a handler's `timeout` counts.
    pub timeout_unit: Duration,
    /// What the user must still do before the hook runs.
    pub next_step: &'static str,
}

impl Profile {
    pub(super) fn managed_file(&self) -> &'static Path {
        let [linux, mac, windows] = self.managed_files;
        Path::new(match std::env::consts::OS {
            "macos" => mac,
            "windows" => windows,
            _ => linux,
        })
    }

    /// Where this user's settings are.
    pub(crate) fn user_directory(&self) -> Option<PathBuf> {
        let moved = self.moved_by.and_then(|(variable, way)| {
            let base = std::env::var_os(variable).filter(|value| !value.is_empty())?;
            Some(Path::new(&base).join(way))
        });
        moved.or_else(|| Some(paths::home()?.join(self.directory)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// An event lists `{matcher, hooks: [handler]}`.
    Grouped,
    /// An event lists handlers, and the file needs a `version` and its `hooks`.
    Flat,
}

impl Harness {
    pub(super) fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::ClaudeCode => &claude_code::ClaudeCode,
            Self::Codex => &codex::Codex,
            Self::Gemini => &gemini::Gemini,
            Self::Cursor => &cursor::Cursor,
        }
    }

    /// What the hook prints, with exit status 0, for `ruling`.
    pub fn say(self, ruling: &Ruling) -> String {
        self.dialect().say(ruling)
    }

    pub(super) fn say_in(self, phase: Phase, ruling: &Ruling) -> String {
        match phase {
            Phase::Before => self.say(ruling),
            Phase::Prompt => self.dialect().say_at_prompt(ruling),
            Phase::Refused => self.dialect().say_after_refusal(ruling),
            Phase::After | Phase::AfterBatch | Phase::Over => self.profile().silence.to_owned(),
        }
    }

    pub(crate) fn profile(self) -> &'static Profile {
        self.dialect().profile()
    }

    pub(crate) fn title(self) -> &'static str {
        self.profile().title
    }

    /// Whether this user has its settings' directory, or its program on the `PATH`.
    pub(crate) fn is_on_this_machine(self) -> bool {
        let profile = self.profile();
        let path = std::env::var_os("PATH").unwrap_or_default();
        profile.user_directory().is_some_and(|it| it.is_dir())
            || std::env::split_paths(&path).any(|it| it.join(profile.program).is_file())
    }

    /// Refuses a harness that has no hook for its own prompts.
    pub(crate) fn check_can_relay(self) -> anyhow::Result<()> {
        ensure!(
            self.events(Phase::Prompt).next().is_some(),
            "{} has no hook that can answer its own prompts, so they cannot be relayed. Install \
             the hook without --relay, and askfirst will decide every call",
            self.title()
        );
        Ok(())
    }

    pub(super) fn events(self, phase: Phase) -> impl Iterator<Item = &'static str> {
        let events = self.profile().events.iter();
        events.filter(move |it| it.phase == phase).map(|it| it.name)
    }

    /// The phase of the event that `input` names. It reads nothing else, so a fault elsewhere in
    /// the input cannot make the hook speak out of turn.
    pub(super) fn phase_of(self, input: &[u8]) -> Option<Phase> {
        #[derive(serde::Deserialize)]
        struct Named {
            hook_event_name: String,
        }
        let named: Named = serde_json::from_str(trim(str::from_utf8(input).ok()?)).ok()?;
        let mut events = self.profile().events.iter();
        let event = events.find(|it| it.name.eq_ignore_ascii_case(&named.hook_event_name))?;
        Some(event.phase)
    }

    /// Refuses an event of another name, whose ruling the harness would read differently.
    pub(super) fn expect_before(self, event: &Event) -> anyhow::Result<()> {
        let expected: Vec<_> = self.events(Phase::Before).collect();
        match event.name() {
            Some(name) if !expected.iter().any(|it| event.is(it)) => Err(anyhow!(
                "the hook is for {}, and was run for {}",
                expected.join(", "),
                shorten(&name, 60)
            )),
            _ => Ok(()),
        }
    }
}

/// The number in a line such as `Exit code: 3`, whose `label` is `Exit code:`.
fn number_after(label: &str, line: &str) -> Option<i64> {
    line.strip_prefix(label)?.trim().parse().ok()
}
