//! Turns a harness's use of a tool into the call that askfirst decides.

use std::path::{Path, PathBuf};

use super::Need;
use super::event::Event;
use crate::client::paths::{self, text_of};
use crate::client::project;
use crate::domain::base::globs::secrets_among;
use crate::domain::base::json::{Json, Node, View, quote};
use crate::domain::base::secrets::is_secret_file;
use crate::domain::base::text::words_of_name;
use crate::domain::call::Kind;
use crate::domain::call::files::is_protected;
use crate::wire::AskRequest;

/// Words in the name of a tool that runs whatever it is given.
const RUNNER_WORDS: &[&str] = &[
    "applescript",
    "bash",
    "cli",
    "cmd",
    "command",
    "commands",
    "eval",
    "evaluate",
    "exec",
    "execute",
    "javascript",
    "js",
    "keys",
    "osascript",
    "powershell",
    "process",
    "pwsh",
    "python",
    "repl",
    "run",
    "script",
    "sh",
    "shell",
    "spawn",
    "sql",
    "ssh",
    "stdin",
    "terminal",
    "zsh",
];

/// Arguments through which such a tool is given it.
const RUNNER_ARGUMENTS: &[&str] = &[
    "argv", "cmd", "code", "command", "commands", "script", "sql",
];

/// Arguments in which a tool that we do not know may name a file.
const PATH_ARGUMENTS: &[&str] = &[
    "destination",
    "file",
    "filePath",
    "file_path",
    "filename",
    "notebook_path",
    "path",
    "paths",
    "source",
    "target_file",
];

/// Words in the name of a tool whose paths are this machine's files.
const FILE_WORDS: &[&str] = &["directory", "file", "files"];

/// A call, with its files or directory as the model wrote them, links and all.
#[derive(Debug)]
pub struct Asked {
    pub call: Box<AskRequest>,
    pub as_written: Vec<PathBuf>,
}

/// A shell command. The model's account of it is shown, and may change on a retry.
pub fn shell(command: String, cwd: &Path, workspace: &Path, account: Option<String>) -> Asked {
    let call = AskRequest {
        command: Some(command),
        cwd: Some(text_of(&paths::follow_links(cwd))),
        justification: account,
        ..AskRequest::new(Kind::Shell)
    };
    let call = Box::new(project::locate(call, workspace));
    let as_written = vec![paths::tidy(cwd)];
    Asked { call, as_written }
}

/// A use of any tool but the shell.
#[derive(Debug)]
pub struct ToolUse {
    pub name: String,
    pub args: Json,
    pub cwd: PathBuf,
    /// The directory that the harness works in, which may be too wide to count as a project.
    pub workspace: PathBuf,
    account: Option<String>,
}

impl ToolUse {
    pub fn of(event: &Event) -> anyhow::Result<Self> {
        Ok(Self::new(
            event.required("/tool_name")?,
            event.tool_input()?,
            event.cwd()?,
        ))
    }

    pub fn new(name: String, args: Json, cwd: PathBuf) -> Self {
        Self {
            name,
            args,
            workspace: cwd.clone(),
            cwd,
            account: None,
        }
    }

    /// The strings in the arguments of these names.
    pub(crate) fn strings(&self, names: &[&str]) -> Vec<String> {
        let values = names.iter().filter_map(|name| self.args.root().get(name));
        values
            .flat_map(Node::strings)
            .filter(|it| !it.is_empty())
            .map(String::from)
            .collect()
    }

    /// Moves prose that the model writes out of the arguments, so that a reworded retry is the
    /// same call. The card still shows it.
    pub(crate) fn with_prose_in(mut self, name: &str) -> anyhow::Result<Self> {
        self.account = self.strings(&[name]).pop();
        self.with_argument(name, None)
    }

    /// Sets the argument `name`, or removes it.
    pub(crate) fn with_argument(
        mut self,
        name: &str,
        value: Option<&Json>,
    ) -> anyhow::Result<Self> {
        let View::Object(fields) = self.args.root().view() else {
            return Ok(self);
        };
        let kept = fields.into_iter().filter(|(key, _)| key != name);
        let fields: Vec<String> = kept
            .chain(value.map(|value| (name.into(), value.root())))
            .map(|(key, value)| format!("{}:{}", quote(&key), value.text()))
            .collect();
        self.args = Json::parse(&format!("{{{}}}", fields.join(",")))?;
        Ok(self)
    }

    /// The shell command in its `command` argument.
    pub fn command(&self, event: &Event) -> anyhow::Result<Asked> {
        let command = event.required("/tool_input/command")?;
        let account = event.text("/tool_input/description");
        Ok(shell(command, &self.cwd, &self.workspace, account))
    }

    /// A read of `paths`, which may be globs. It needs a yes only if one is secret.
    pub fn reads(self, paths: &[String]) -> anyhow::Result<Need> {
        let mut files = self.files(paths);
        let mut has_secret = false;
        for file in &mut files {
            // The server must see as a secret what we saw as one.
            let bare = file.trim_end_matches('*');
            if is_secret_file(bare) {
                (*file, has_secret) = (bare.to_owned(), true);
            }
        }
        let asked = self.reading(paths, files)?;
        Ok(match has_secret {
            true => Need::Decision(asked),
            false => Need::Nothing(asked),
        })
    }

    /// As [`Self::reads`], for a search of `directories` that covers the working one if none is
    /// named. Its `patterns` choose among the files there.
    pub(crate) fn searches(
        self,
        directories: &[String],
        patterns: &[String],
    ) -> anyhow::Result<Need> {
        let secrets = patterns.iter().flat_map(|it| secrets_among(it));
        let patterns: Vec<String> = patterns.iter().cloned().chain(secrets).collect();
        self.reads(&places(directories, &patterns))
    }

    /// What is needed for a tool that gives the names of files and none of their contents.
    pub fn lists(self, directories: &[String], patterns: &[String]) -> anyhow::Result<Need> {
        let paths = places(directories, patterns);
        let files = self.files(&paths);
        Ok(Need::Nothing(self.reading(&paths, files)?))
    }

    /// A tool that touches no file, and changes nothing outside the harness.
    pub(crate) fn harmless(self) -> anyhow::Result<Need> {
        Ok(Need::Nothing(self.reading(&[], Vec::new())?))
    }

    /// A change to `paths`. If there are none, what a standing yes would cover cannot be told.
    pub(crate) fn writes(self, paths: &[String]) -> Need {
        Need::Decision(self.writing(paths))
    }

    /// As [`Self::writes`], for a change that removes a file.
    pub(crate) fn deletes(self, paths: &[String]) -> anyhow::Result<Need> {
        let mut asked = self.writing(paths);
        asked.call.annotations = Some(Json::parse(r#"{"destructiveHint":true}"#)?);
        Ok(Need::Decision(asked))
    }

    /// As [`Self::writes`], for relative paths that the harness will search for. Left relative,
    /// they are within no project.
    pub(crate) fn writes_somewhere(self, paths: &[String]) -> Need {
        Need::Decision(self.touching(&[], paths.to_vec()))
    }

    /// A tool that runs whatever it is given, so that a yes for all of it would be a yes to anything.
    pub(crate) fn runs_anything(self) -> Need {
        let mut asked = self.touching(&[], Vec::new());
        asked.call.remember = Some(false);
        Need::Decision(asked)
    }

    /// A tool of an MCP server.
    pub(crate) fn of_server(self, server: String, name: String) -> Need {
        let mut asked = Self { name, ..self }.guessed();
        asked.call.server = Some(server);
        Need::Decision(asked)
    }

    /// A tool that we know only by its name and arguments.
    pub fn other(self) -> Need {
        Need::Decision(self.guessed())
    }

    /// Paths in the usual arguments, for a tool whose own are not documented.
    pub(crate) fn likely_paths(&self) -> Vec<String> {
        self.strings(PATH_ARGUMENTS)
    }

    fn reading(self, paths: &[String], files: Vec<String>) -> anyhow::Result<Asked> {
        let mut asked = self.touching(paths, files);
        asked.call.annotations = Some(Json::parse(r#"{"readOnlyHint":true}"#)?);
        asked.call.remember = Some(false);
        Ok(asked)
    }

    fn writing(self, paths: &[String]) -> Asked {
        let files = self.files(paths);
        let mut asked = self.touching(paths, files);
        asked.call.remember = asked.call.files.is_none().then_some(false);
        asked
    }

    fn guessed(self) -> Asked {
        let words = words_of_name(&self.name);
        let is_named = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        let runs_anything = is_named(RUNNER_WORDS) || !self.strings(RUNNER_ARGUMENTS).is_empty();
        let mut paths = self.likely_paths();
        let mut files = self.files(&paths);
        if !is_named(FILE_WORDS) {
            // Its `path` may be a URL's, or a repository's.
            files.retain(|file| is_protected(file));
            paths.clear();
        }
        let mut asked = self.touching(&paths, files);
        asked.call.remember = runs_anything.then_some(false);
        asked
    }

    fn files(&self, paths: &[String]) -> Vec<String> {
        // Some harnesses trim a path and some do not.
        let spellings = paths.iter().flat_map(|path| [path.as_str(), path.trim()]);
        let files = spellings.flat_map(|path| paths::meanings(path, &self.cwd));
        let mut files: Vec<String> = files.map(|file| text_of(&file)).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    /// The call that touches `files`, which the model wrote as `paths`.
    fn touching(self, paths: &[String], files: Vec<String>) -> Asked {
        let as_written = paths.iter().map(|path| paths::tidy(&self.cwd.join(path)));
        let call = AskRequest {
            tool: Some(self.name),
            args: Some(self.args),
            justification: self.account,
            files: Some(files).filter(|files| !files.is_empty()),
            ..AskRequest::new(Kind::Tool)
        };
        Asked {
            as_written: as_written.collect(),
            call: Box::new(match call.files.is_some() {
                true => project::locate(call, &self.workspace),
                false => call,
            }),
        }
    }
}

/// Each directory, and each pattern in it.
fn places(directories: &[String], patterns: &[String]) -> Vec<String> {
    let here = [".".to_owned()];
    let directories = if directories.is_empty() {
        &here
    } else {
        directories
    };
    let inside = |directory: &String| {
        let inside = patterns
            .iter()
            .map(|it| text_of(&Path::new(directory).join(it)));
        inside.chain([directory.clone()]).collect::<Vec<_>>()
    };
    directories.iter().flat_map(inside).collect()
}

/// The server and the tool in `mcp__<server>__<tool>`.
pub(crate) fn split_mcp_name(name: &str) -> Option<(String, String)> {
    let (server, tool) = name.strip_prefix("mcp__")?.split_once("__")?;
    Some((server.to_owned(), tool.to_owned()))
}
