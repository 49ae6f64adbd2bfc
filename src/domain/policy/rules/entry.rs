//! One entry of a rule list or a standing answer.

use serde::{Deserialize, Serialize};

use super::condition::Condition;
use super::{Approval, Budget, Effect, user};
use crate::domain::base::hosts;
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::keys::digest;
use crate::domain::base::word::word_enum;
use crate::domain::call::{Action, Call, files};

/// The longest description of an entry, in characters.
const MAX_DESCRIPTION: usize = 2000;

/// The annotations that a `hint` entry can name.
pub const HINTS: [&str; 4] = [
    "readOnlyHint",
    "destructiveHint",
    "idempotentHint",
    "openWorldHint",
];

word_enum! {
    pub enum EntryType {
        Shell = "shell",
        Tool = "tool",
        McpTool = "mcpTool",
        /// Enabling an MCP server. On the deny side it stops the server's tools too.
        McpServer = "mcpServer",
        /// Acquiring tools against a connection. Only a person's answer can make one.
        Acquire = "acquire",
    }
}

word_enum! {
    pub enum Matcher {
        Exact = "exact",
        /// `*` matches anything, `/` included.
        Glob = "glob",
        /// Must match the whole name or command.
        Regexp = "regexp",
        /// The pattern names an annotation that must be true.
        Hint = "hint",
        /// The leading whole words of a shell command.
        Prefix = "prefix",
    }
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// Shown on cards, in replies and on the record.
    pub name: Option<String>,
    /// What it is for.
    pub description: Option<String>,
    #[serde(rename = "type")]
    pub kind: EntryType,
    /// The MCP server whose tools it covers; any, if absent.
    pub server: Option<String>,
    pub matcher: Matcher,
    pub pattern: String,
    /// With `prefix`, to deny or escalate: the command has any of these, wherever they stand.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// The host that the call's arguments must name. `*.example.org` is that domain and all beneath it.
    pub host: Option<String>,
    /// The version of the tool, or the digest of the server's configuration.
    pub version: Option<String>,
    /// The directory that a tool's files must be in, or that a command must run in.
    pub within: Option<String>,
    /// To allow a command: it must run in the call's project, and name no file outside it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_project: bool,
    /// A glob that the call's `user` must fit. A call with no user is never allowed by it, and is always stopped.
    pub user: Option<String>,
    /// Tests of the arguments, all of which must hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Condition>,
    /// To allow: how much it may let go.
    pub budget: Option<Budget>,
    /// To escalate: who must approve, and how many of them.
    pub approval: Option<Box<Approval>>,
}

impl Entry {
    pub(crate) fn exact(kind: EntryType, pattern: &str) -> Self {
        Self {
            kind,
            server: None,
            matcher: Matcher::Exact,
            pattern: pattern.to_owned(),
            host: None,
            version: None,
            within: None,
            in_project: false,
            user: None,
            when: Vec::new(),
            name: None,
            description: None,
            flags: Vec::new(),
            budget: None,
            approval: None,
        }
    }

    /// Whether its calls take the yes of their own user.
    pub(crate) fn needs_user(&self) -> bool {
        self.approval.as_ref().is_some_and(|it| it.is_by_user())
    }

    /// The entry for every call of this tool, command, server or connection that is made for this user.
    pub(crate) fn naming(call: &Call) -> Option<Self> {
        let (kind, name) = EntryType::of(call)?;
        let server = call.tool().and_then(|tool| tool.server.clone());
        Some(Self {
            server,
            ..Self::exact(kind, name).for_user_of(call)
        })
    }

    pub(crate) fn for_user_of(self, call: &Call) -> Self {
        Self {
            user: call.user.as_deref().map(user::only),
            ..self
        }
    }

    /// The one user that it names, if it names one.
    pub(crate) fn only_user(&self) -> Option<String> {
        user::named_by(self.user.as_deref()?)
    }

    /// Whether a standing answer with this entry was given for exactly the user of `call`.
    pub(crate) fn has_user_of(&self, call: &Call) -> bool {
        matches!(self.kind, EntryType::McpServer | EntryType::Acquire)
            || self.only_user() == call.user
    }

    /// Whether the two are about one thing and one user, whatever versions, hosts or files they narrow it to.
    pub(crate) fn shares_name(&self, other: &Self) -> bool {
        (self.kind, &self.server, self.matcher, &self.pattern)
            == (other.kind, &other.server, other.matcher, &other.pattern)
            && self.user == other.user
    }

    /// This entry for every version, host and file.
    pub(crate) fn widened(&self) -> Self {
        Self {
            host: None,
            version: None,
            within: None,
            ..self.clone()
        }
    }

    /// A short text that entries with one [name](Self::shares_name) have in common.
    pub(crate) fn family(&self) -> String {
        let server = self.server.as_deref().unwrap_or_default();
        digest(&format!("{}\n{server}\n{}", self.kind, self.pattern))[..16].to_owned()
    }

    /// A rule's entry, tidied, or the field that makes no sense.
    pub(super) fn checked(mut self, effect: Effect) -> Result<Self, Invalid> {
        use EntryType::{Acquire, McpServer, McpTool, Shell, Tool};
        let refuse = |field: &str, problem: &str| Err(Invalid::new(field, problem));
        let is_tool = matches!(self.kind, Tool | McpTool);
        let misplaced = [
            ("server", self.server.is_some() && self.kind != McpTool),
            ("host", self.host.is_some() && !is_tool),
            (
                "within",
                self.within.is_some() && !is_tool && self.kind != Shell,
            ),
            ("when", !self.when.is_empty() && !is_tool),
            ("user", self.user.is_some() && self.kind == McpServer),
            (
                "version",
                self.version.is_some() && !is_tool && self.kind != McpServer,
            ),
        ];
        if let Some((field, _)) = misplaced.into_iter().find(|(_, wrong)| *wrong) {
            let problem = format!("does not apply to an entry of type {}", self.kind);
            return Err(Invalid::new(field, problem));
        }
        if self.kind == Acquire {
            return refuse("type", "cannot be acquire: only a person approves that");
        }
        let pattern = self.pattern.trim_start_matches('\u{feff}');
        self.pattern = pattern.trim_ascii().to_owned();
        if self.pattern.is_empty() {
            return refuse("pattern", "must not be empty");
        }
        if self.matcher == Matcher::Prefix && self.kind != Shell {
            return refuse("matcher", "can be prefix only for a shell command");
        }
        self.name = input::optional_name("name", self.name)?;
        self.description = input::prose(self.description).map(|it| input::trim(&it).to_owned());
        let is_bad = |it: &String| it.chars().count() > MAX_DESCRIPTION || it.contains('\0');
        if self.description.as_ref().is_some_and(is_bad) {
            let problem = format!("must be text of at most {MAX_DESCRIPTION} characters");
            return Err(Invalid::new("description", problem));
        }
        self.check_flags(effect)?;
        if self.in_project && (effect != Effect::Allow || self.kind != Shell) {
            return refuse("in_project", "applies only to allowing a command");
        }
        if self.budget.is_some() && (effect != Effect::Allow || self.kind == McpServer) {
            return refuse("budget", "applies only to allowing a tool or a command");
        }
        self.budget = self.budget.map(|it| it.checked(is_tool)).transpose()?;
        if self.approval.is_some() && effect != Effect::Escalate {
            return refuse("approval", "applies only to an always-ask rule");
        }
        let approval = self.approval.map(|it| it.checked().map(Box::new));
        self.approval = approval.transpose().map_err(|it| it.inside("approval"))?;
        if self.matcher == Matcher::Hint {
            if !is_tool {
                return refuse("matcher", "can be hint only for a tool");
            }
            let hint = HINTS
                .into_iter()
                .find(|hint| hint.eq_ignore_ascii_case(&self.pattern));
            let unknown =
                || Invalid::new("pattern", format!("must be one of {}", HINTS.join(", ")));
            self.pattern = hint.ok_or_else(unknown)?.to_owned();
        }
        let name = |field, it: Option<String>| it.map(|it| input::name(field, &it)).transpose();
        self.server = name("server", self.server)?;
        self.version = name("version", self.version)?;
        if let Some(host) = &self.host {
            self.host = hosts::normal_pattern(host);
            if self.host.is_none() {
                let problem = "must be one host name or *.domain, with no scheme or port";
                return refuse("host", problem);
            }
        }
        let is_bad = |it: &str| input::trim(it).is_empty() || it.contains(char::is_control);
        if self.user.as_deref().is_some_and(is_bad) {
            return refuse("user", "must be a user's id, or a glob such as acme:*");
        }
        self.within = self.within.map(|it| input::trim(&it).to_owned());
        if !self.within.as_deref().is_none_or(files::is_absolute) {
            return refuse("within", "must be an absolute path");
        }
        Ok(self)
    }

    fn check_flags(&mut self, effect: Effect) -> Result<(), Invalid> {
        if !self.flags.is_empty() && (self.matcher != Matcher::Prefix || effect == Effect::Allow) {
            let problem =
                "applies only to a deny or always-ask rule that matches a command's first words";
            return Err(Invalid::new("flags", problem));
        }
        for (at, flag) in self.flags.iter_mut().enumerate() {
            let field = format!("flags[{at}]");
            *flag = input::name(&field, flag)?;
            if !flag.starts_with(['-', '+']) || flag.contains(char::is_whitespace) {
                return Err(Invalid::new(
                    field,
                    "must be one flag, such as -f or --force",
                ));
            }
        }
        Ok(())
    }
}

impl EntryType {
    /// The type of the entries that can match `call`, and the text that their patterns read.
    pub fn of(call: &Call) -> Option<(Self, &str)> {
        Some(match &call.action {
            Action::Shell(shell) => (Self::Shell, shell.command.trim_ascii()),
            Action::Tool(tool) if tool.server.is_some() => (Self::McpTool, &tool.tool),
            Action::Tool(tool) => (Self::Tool, &tool.tool),
            Action::McpServer { server, .. } => (Self::McpServer, server),
            Action::Acquire { connection, .. } => (Self::Acquire, connection),
            Action::Question { .. } | Action::Connect(_) | Action::Credential { .. } => {
                return None;
            }
        })
    }
}

impl Call {
    /// The [family](Entry::family) of the entries that name this call exactly; empty if none can.
    pub(crate) fn family(&self) -> String {
        Entry::naming(self)
            .as_ref()
            .map(Entry::family)
            .unwrap_or_default()
    }
}
