//! A call, read once for everything that the gate wants to know about it.

use super::files::is_protected;
use super::{Action, Call, Fingerprint, ToolCall};
use crate::domain::base::hosts::NamedHosts;
use crate::domain::shell::{Analysis, Names, analyse};

/// Examining takes time that grows with the call, so it is done before any lock is taken.
#[derive(Debug, Clone)]
pub struct AnalysedCall {
    pub call: Call,
    pub fingerprint: Fingerprint,
    /// Present for a shell command.
    pub shell: Option<Analysis>,
    pub hosts: NamedHosts,
    /// The command that a harness's shell tool is given, when that comes as a tool call.
    pub embedded: Option<Analysis>,
}

/// The names of harnesses' shell tools, in lower case.
const SHELL_TOOLS: Names = Names(
    "bash sh shell shell_command run_shell_command exec exec_command execute_command local_shell
     run_command run_terminal_cmd terminal monitor powershell pwsh",
);

/// What `tool` would run, if it is a shell. Only the floor and the deny side go by this.
fn embedded_command(tool: &ToolCall) -> Option<Analysis> {
    let args = SHELL_TOOLS
        .has(&tool.tool.to_ascii_lowercase())
        .then(|| tool.args.root())?;
    let given = ["command", "cmd"]
        .into_iter()
        .find_map(|name| args.get(name))?;
    let command = given.as_str().map(String::from).unwrap_or_else(|| {
        let quoted = given
            .strings()
            .map(|word| format!("'{}' ", word.replace('\'', r"'\''")));
        quoted.collect()
    });
    let command = match tool.tool.to_ascii_lowercase().as_str() {
        "powershell" | "pwsh" => format!("pwsh -Command '{}'", command.replace('\'', r"'\''")),
        _ => command,
    };
    let cwd = ["cwd", "workdir", "dir_path"]
        .into_iter()
        .find_map(|name| args.get(name)?.as_str());
    Some(analyse(&command, cwd.as_deref()))
}

impl AnalysedCall {
    pub fn new(call: Call) -> Self {
        let shell = match &call.action {
            Action::Shell(shell) => Some(analyse(&shell.command, shell.cwd.as_deref())),
            _ => None,
        };
        let hosts = call.tool().map(|tool| NamedHosts::of(&tool.args));
        Self {
            fingerprint: call.fingerprint(),
            embedded: call.tool().and_then(embedded_command),
            shell,
            hosts: hosts.unwrap_or_default(),
            call,
        }
    }

    /// The command that it would run, whether it is a shell call or a call of a shell tool.
    pub(crate) fn any_shell(&self) -> Option<&Analysis> {
        self.shell.as_ref().or(self.embedded.as_ref())
    }

    /// A shell call's command, as a whole-command entry spells it, and its analysis.
    pub fn command(&self) -> Option<(&str, &Analysis)> {
        match &self.call.action {
            Action::Shell(shell) => Some((shell.command.trim_ascii(), self.shell.as_ref()?)),
            _ => None,
        }
    }

    /// The first file that it touches which a person must always be asked about.
    pub(crate) fn protected_file(&self) -> Option<&String> {
        self.call
            .tool()?
            .files
            .iter()
            .find(|file| is_protected(file))
    }
}
