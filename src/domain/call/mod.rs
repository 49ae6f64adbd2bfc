//! What an agent asks to do.

pub mod analysed;
mod badge;
mod context;
pub(crate) mod fields;
pub(crate) mod files;
mod fingerprint;
pub(crate) mod project;
mod relay;
mod schemas;
mod vendor;

use serde::{Deserialize, Serialize};

pub use self::badge::Badge;
pub use self::context::{ContextFact, MAX_FACT_VALUE, MAX_FACTS};
pub use self::fingerprint::Fingerprint;
pub use self::relay::Relay;
use super::base::input::Invalid;
use super::base::json::{Json, Node};
use super::base::keys::digest;
use super::base::word::word_enum;
use super::connections::connection::{ConnectionFacts, Proposal};

word_enum! {
    pub enum Kind {
        Tool = "tool",
        Shell = "shell",
        Question = "question",
        McpServer = "mcp_server",
        Acquire = "acquire",
        Connect = "connect",
        Credential = "credential",
    }
}

word_enum! {
    /// What would run.
    pub enum Subject {
        Shell = "shell",
        Tool = "tool",
        McpTool = "mcpTool",
    }
}

word_enum! {
    /// Who answers a question in place of the agent's people.
    pub enum AnsweredBy {
        /// The application's own user, with a pass.
        User = "user",
    }
}

/// A call, checked and tidied. It is stored as JSON, so a new field needs a default.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub action: Action,
    pub justification: Option<String>,
    /// The application's own id for whoever the agent is working for.
    pub user: Option<String>,
    pub session: Option<String>,
    /// What people call that conversation. Its secrets are masked when it arrives.
    pub session_title: Option<String>,
    /// All of the caller's sessions belong to one person, so any of them may pick the answer up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_session: bool,
    pub call_id: Option<String>,
    /// A ticket or thread.
    pub reference: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub editable: bool,
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub remember: bool,
    /// The harness whose hook relayed the call.
    pub harness: Option<String>,
    /// Set if that harness decides the call itself.
    pub relay: Option<Relay>,
    /// Set by a door whose protocol gives every request an ask of its own.
    pub nonce: Option<String>,
    pub connection: Option<ConnectionFacts>,
    /// The project of a shell command. It is kept out of [`ShellCall`], which is what a person may edit.
    pub shell_project: Option<String>,
    /// The project's directory in each of its git worktrees that the call is about, if the caller has asked git.
    pub worktrees: Option<Vec<String>>,
    /// A line for people.
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<ContextFact>,
    /// The application's own, which is only ever echoed.
    pub metadata: Option<Json>,
    /// The flat schema of a question's answer.
    pub form: Option<Json>,
    /// The schema that edited arguments must fit.
    pub args_schema: Option<Json>,
    /// The service that will act on it, and to which a yes is addressed as a receipt.
    pub audience: Option<String>,
    pub answered_by: Option<AnsweredBy>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Tool(ToolCall),
    Shell(ShellCall),
    Question {
        question: String,
        choices: Vec<String>,
    },
    McpServer {
        server: String,
        config: Option<Json>,
    },
    Acquire {
        connection: String,
        goal: Option<String>,
    },
    Connect(Proposal),
    Credential {
        connection: String,
        reason: String,
    },
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: String,
    /// An object.
    pub args: Json,
    pub description: Option<String>,
    /// MCP's hints, as an object.
    pub annotations: Option<Json>,
    pub version: Option<String>,
    pub server: Option<String>,
    pub connection: Option<String>,
    /// The files that it touches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The directory that a standing yes for those files would cover.
    pub project: Option<String>,
}

fn yes() -> bool {
    true
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShellCall {
    pub command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

impl Kind {
    /// Whether it is made for one user and session. Servers and connections serve all of an agent's calls.
    pub(crate) fn has_user(self) -> bool {
        matches!(self, Self::Tool | Self::Shell | Self::Question)
    }
}

impl Call {
    /// `action`, with every common field at its default.
    pub fn new(action: Action) -> Self {
        Self {
            action,
            justification: None,
            user: None,
            session: None,
            session_title: None,
            any_session: false,
            call_id: None,
            reference: None,
            editable: false,
            remember: true,
            harness: None,
            relay: None,
            nonce: None,
            connection: None,
            shell_project: None,
            worktrees: None,
            title: None,
            context: Vec::new(),
            metadata: None,
            form: None,
            args_schema: None,
            audience: None,
            answered_by: None,
        }
    }

    pub fn kind(&self) -> Kind {
        match self.action {
            Action::Tool(_) => Kind::Tool,
            Action::Shell(_) => Kind::Shell,
            Action::Question { .. } => Kind::Question,
            Action::McpServer { .. } => Kind::McpServer,
            Action::Acquire { .. } => Kind::Acquire,
            Action::Connect(_) => Kind::Connect,
            Action::Credential { .. } => Kind::Credential,
        }
    }

    pub fn subject(&self) -> Option<Subject> {
        match &self.action {
            Action::Shell(_) => Some(Subject::Shell),
            Action::Tool(tool) if tool.server.is_some() => Some(Subject::McpTool),
            Action::Tool(_) => Some(Subject::Tool),
            _ => None,
        }
    }

    pub fn tool(&self) -> Option<&ToolCall> {
        match &self.action {
            Action::Tool(tool) => Some(tool),
            _ => None,
        }
    }

    /// The vendor whose revoking must end this call.
    pub fn vendor(&self) -> Option<&str> {
        match &self.action {
            Action::Tool(tool) => tool.connection.as_deref(),
            Action::Acquire { connection, .. } | Action::Credential { connection, .. } => {
                Some(connection)
            }
            Action::Connect(proposal) => Some(&proposal.vendor),
            Action::Shell(_) | Action::Question { .. } | Action::McpServer { .. } => None,
        }
    }

    /// What a standing yes is tied to: a tool's version, or a digest of a server's configuration.
    pub fn version(&self) -> Option<String> {
        match &self.action {
            Action::Tool(tool) => tool.version.clone(),
            Action::McpServer { config, .. } => {
                Some(digest(&config.as_ref()?.canonical())[..32].into())
            }
            _ => None,
        }
    }

    /// Finishes "*agent* asks to …". It holds names, and never an argument.
    pub(crate) fn headline(&self) -> String {
        let facts = self.connection.as_ref();
        let named = |vendor: &String| facts.map_or(vendor, |facts| &facts.name).clone();
        match &self.action {
            Action::Tool(tool) => format!("run {}", tool.tool),
            Action::Shell(_) => "run a shell command".to_owned(),
            Action::Question { .. } => "have a question answered".to_owned(),
            Action::McpServer { server, .. } => format!("enable the MCP server {server}"),
            Action::Acquire { connection, .. } => {
                format!("acquire a tool against {}", named(connection))
            }
            Action::Connect(proposal) => format!("connect {}", proposal.name),
            Action::Credential { connection, .. } if self.needs_sign_in() => {
                format!("reconnect {}", named(connection))
            }
            Action::Credential { connection, .. } => {
                format!("re-enter the credential for {}", named(connection))
            }
        }
    }

    /// What a yes lets run: a tool's arguments, or a shell call's `command` and `cwd`.
    pub fn args(&self) -> Option<Json> {
        match &self.action {
            Action::Tool(tool) => Some(tool.args.clone()),
            Action::Shell(shell) => Json::of(shell).ok(),
            _ => None,
        }
    }

    /// About how many bytes the agent wrote.
    pub(crate) fn size(&self) -> usize {
        let text = |it: &Option<String>| it.as_ref().map_or(0, String::len);
        let json = |it: &Option<Json>| it.as_ref().map_or(0, |it| it.text().len());
        let texts = |all: &[String]| all.iter().map(String::len).sum::<usize>();
        let action = match &self.action {
            Action::Shell(shell) => shell.command.len() + text(&shell.cwd),
            Action::Tool(tool) => {
                let about = text(&tool.description) + json(&tool.annotations) + text(&tool.project);
                tool.args.text().len() + texts(&tool.files) + about
            }
            Action::Question { question, choices } => question.len() + texts(choices),
            Action::McpServer { config, .. } => json(config),
            Action::Acquire { goal, .. } => text(goal),
            Action::Credential { reason, .. } => reason.len(),
            Action::Connect(it) => {
                let headers = it.headers.values().map(String::len).sum::<usize>();
                it.base_url.len() + texts(&it.hosts) + it.auth.text().len() + headers
            }
        };
        let facts = self.context.iter();
        let context: usize = facts.map(|it| it.value.len() + text(&it.url)).sum();
        let prose = text(&self.justification) + text(&self.reference) + text(&self.title);
        let worktrees = self.worktrees.as_deref().map_or(0, texts);
        action
            + worktrees
            + context
            + prose
            + text(&self.call_id)
            + text(&self.session_title)
            + json(&self.metadata)
            + json(&self.form)
            + json(&self.args_schema)
    }

    /// This call as a person edited it.
    pub(crate) fn with_args(&self, args: &Json) -> Result<Self, Invalid> {
        let mut edited = self.clone();
        match &mut edited.action {
            Action::Tool(tool) if args.is_object() => tool.args = args.clone(),
            Action::Tool(_) => return Err(Invalid::new("args", "must be a JSON object")),
            Action::Shell(shell) => {
                let given = serde_json::from_str::<ShellCall>(args.text())
                    .ok()
                    .filter(|given| args.is_object() && !given.command.trim().is_empty())
                    .ok_or_else(|| {
                        Invalid::new("args", "must hold `command`, and may hold `cwd`")
                    })?;
                shell.command = given.command;
                shell.cwd = given.cwd.or(shell.cwd.take());
            }
            _ => {
                return Err(Invalid::new(
                    "args",
                    "can be edited only for a tool or a command",
                ));
            }
        }
        Ok(edited)
    }
}

impl ToolCall {
    /// A call of `tool` that says nothing more about itself.
    pub fn new(tool: String, args: Json) -> Self {
        Self {
            tool,
            args,
            description: None,
            annotations: None,
            version: None,
            server: None,
            connection: None,
            files: Vec::new(),
            project: None,
        }
    }

    pub fn hint(&self, name: &str) -> Option<bool> {
        self.annotations
            .as_ref()?
            .root()
            .get(name)
            .and_then(Node::as_bool)
    }

    /// What the tool says of itself. MCP counts a tool that does not say as destructive.
    pub fn badge(&self) -> Badge {
        match (self.hint("readOnlyHint"), self.hint("destructiveHint")) {
            (_, Some(true)) => Badge::Destructive,
            (Some(true), _) => Badge::Read,
            (_, None) if self.server.is_some() => Badge::Destructive,
            _ => Badge::Write,
        }
    }
}
