//! `POST /v1/asks`: the flat request, and its conversion to the domain's call.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Limits;
use crate::domain::audit::mask::mask_text;
use crate::domain::base::id::AskId;
use crate::domain::base::input::{self, Invalid, optional_name, prose, required};
use crate::domain::base::json::Json;
use crate::domain::base::text::shorten;
use crate::domain::base::time::DAY;
use crate::domain::call::fields::MAX_CHOICES;
use crate::domain::call::files::is_absolute;
use crate::domain::call::{Action, AnsweredBy, Call, Kind, Relay, ShellCall, ToolCall};
pub use crate::domain::call::{ContextFact, MAX_FACT_VALUE, MAX_FACTS};
use crate::domain::connections::connection::Proposal;
use crate::domain::policy::rules::HINTS;

/// The longest that a request is held, in seconds.
pub(crate) const MAX_WAIT: u64 = 300;
/// The longest that an ask stays open, in seconds.
pub(crate) const MAX_TTL: u64 = 7 * DAY.as_secs();

pub(crate) const MAX_WORKTREES: usize = 64;

const MAX_METADATA_BYTES: usize = 4 << 10;
const MAX_SCHEMA_BYTES: usize = 64 << 10;

optional_fields! {
    /// The fields of a call. Which of them apply depends on `kind`.
    #[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
    #[serde(deny_unknown_fields)]
    pub struct AskRequest {
        #[schema(required = true, nullable = false)]
        kind: Kind,
        /// tool: its name.
        tool: String,
        /// tool: its arguments, an object.
        args: Json,
        /// tool: what it does, in the agent's words.
        description: String,
        /// tool: MCP's hints, such as `readOnlyHint`.
        annotations: Json,
        /// tool: a standing yes holds for one version.
        version: String,
        /// tool, mcp_server: the MCP server's name.
        server: String,
        /// tool, acquire, credential: the vendor's name.
        connection: String,
        /// tool: the absolute paths of the files that it touches.
        files: Vec<String>,
        /// tool, shell: the project's directory, to which packs and standing answers are bound.
        project: String,
        /// tool, shell: where `project` is in each of its git worktrees that the call is about, up to 64.
        worktrees: Vec<String>,
        /// shell: the command.
        command: String,
        /// shell: the directory that it runs in.
        cwd: String,
        /// question: the question.
        question: String,
        /// question: up to 1,000 answers to choose from.
        choices: Vec<String>,
        /// question: a flat JSON Schema, as in MCP's elicitation. The answer is then `values`.
        form: Json,
        /// tool, shell: a JSON Schema that edited `args` must fit. The card shows its titles.
        args_schema: Json,
        /// question: the call's own `user` answers it, with a pass.
        answered_by: AnsweredBy,
        /// tool, shell: the service that will act on the call. A yes then comes with a `receipt` for it.
        audience: String,
        /// mcp_server: how it is started. A change asks again.
        config: Json,
        /// acquire: what the tool is for.
        goal: String,
        /// connect: a short name for the vendor.
        vendor: String,
        /// connect: the name that people see.
        name: String,
        /// connect: the only hosts that the credential may be sent to.
        hosts: Vec<String>,
        /// connect: what tools' paths are under.
        base_url: String,
        /// connect: how the vendor takes its credential.
        auth: Json,
        /// connect: headers that go with every request. None may be a secret.
        headers: BTreeMap<String, String>,
        /// credential: what the vendor said.
        reason: String,
        /// A line for people, shown under what the agent asks to do.
        title: String,
        /// Up to 20 read-only facts from the application.
        context: Vec<ContextFact>,
        /// Up to 4 KiB of the application's own, echoed in replies and on the record.
        metadata: Json,
        /// Why the agent wants this.
        justification: String,
        /// The application's own id for whoever the agent is working for. An answer covers only this user.
        #[serde(default, deserialize_with = "super::null_as_blank")]
        user: String,
        /// The agent's conversation. Another one does not get its answer.
        session: String,
        /// What people call that conversation. It is masked and cut to 200 characters, and is no part of the same call.
        session_title: String,
        /// All of the caller's sessions belong to one person, so any of them may pick the answer up.
        any_session: bool,
        /// Shown on the card; never a decision input.
        call_id: String,
        /// A ticket or thread, shown on the card.
        #[serde(rename = "ref")]
        reference: String,
        /// The person may change `args`.
        editable: bool,
        /// If false, only a once-only answer is offered.
        remember: bool,
        /// The harness whose hook relays the call. Decline then defaults to once.
        harness: String,
        /// tool, shell, question: the harness decides the call itself, and this says why it is sent.
        relay: Relay,
        /// Seconds to hold the request; 25 if absent.
        #[schema(minimum = 0, maximum = 300)]
        wait: f64,
        /// Seconds that a new ask stays open; a day if absent.
        #[schema(minimum = 1, maximum = 604800)]
        ttl: f64,
        /// No person is there: what would be asked is declined.
        unattended: bool,
        /// Gives this ask's outcome, and never opens another.
        ask_id: AskId,
    }
}

/// How a call is to be handled. None of it is part of what the call is.
#[derive(Debug, Clone)]
pub struct Handling {
    pub wait: Duration,
    pub ttl: Duration,
    pub unattended: bool,
    pub ask_id: Option<AskId>,
    pub idempotency_key: Option<String>,
}

impl Default for Handling {
    fn default() -> Self {
        Self {
            wait: Duration::from_secs(25),
            ttl: DAY,
            unattended: false,
            ask_id: None,
            idempotency_key: None,
        }
    }
}

/// The `wait` field or parameter.
pub fn wait(seconds: f64) -> Result<Duration, Invalid> {
    input::seconds("wait", seconds, 0..=MAX_WAIT)
}

impl AskRequest {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind: Some(kind),
            ..Self::default()
        }
    }

    pub fn into_call(mut self, limits: &Limits) -> Result<(Call, Handling), Invalid> {
        let kind = required("kind", self.kind)?;
        let action = self.take_action(kind, limits)?;
        let shell_project = prose(self.project.take_if(|_| kind == Kind::Shell));
        let runs_something = matches!(kind, Kind::Tool | Kind::Shell);
        let worktrees = self.worktrees.take_if(|_| runs_something);
        let worktrees = worktrees.map(check_worktrees).transpose()?;
        let bounded = |field, json: Option<Json>, most: usize| match json {
            Some(json) if json.text().len() > most => Err(Invalid::new(
                field,
                format!("must be at most {most} bytes of JSON"),
            )),
            json => json.map(|it| limits.json(field, it)).transpose(),
        };
        let form = self.form.take_if(|_| kind == Kind::Question);
        let args_schema = self.args_schema.take_if(|_| runs_something);
        let answered_by = self.answered_by.take_if(|_| kind == Kind::Question);
        let audience = self.audience.take_if(|_| runs_something);
        if let Some(field) = self.unused_field() {
            let problem = format!("is not a field of the kind {kind}");
            return Err(Invalid::new(field, problem));
        }
        if self.relay.is_some() && !Relay::may_carry(&action) {
            let problem = "applies only to a harness's own tools, commands and questions";
            return Err(Invalid::new("relay", problem));
        }
        let usual = Handling::default();
        let ttl = |seconds| input::seconds("ttl", seconds, 1..=MAX_TTL);
        let handling = Handling {
            wait: self.wait.map_or(Ok(usual.wait), wait)?,
            ttl: self.ttl.map_or(Ok(usual.ttl), ttl)?,
            unattended: self.unattended.unwrap_or(false),
            ask_id: self.ask_id,
            idempotency_key: None,
        };
        let user = self.user.as_deref().map(input::user).transpose()?;
        if answered_by.is_some() && user.is_none() {
            let problem = "is required, since `answered_by` says that the user answers";
            return Err(Invalid::new("user", problem));
        }
        let call = Call {
            user: user.filter(|_| kind.has_user()),
            any_session: self.any_session.unwrap_or(false),
            justification: prose(self.justification),
            session: optional_name("session", self.session)?,
            session_title: prose(self.session_title.as_deref().map(tidy_session_title)),
            call_id: prose(self.call_id),
            reference: prose(self.reference),
            editable: self.editable.unwrap_or(false),
            remember: self.remember.unwrap_or(true)
                && !self.relay.is_some_and(Relay::takes_a_person),
            relay: self.relay,
            harness: optional_name("harness", self.harness)?,
            shell_project,
            worktrees,
            title: optional_name("title", self.title.map(|it| shorten(&it, usize::MAX)))?,
            context: ContextFact::check_all(self.context.unwrap_or_default())?,
            metadata: bounded("metadata", self.metadata, MAX_METADATA_BYTES)?,
            form: bounded("form", form, MAX_SCHEMA_BYTES)?,
            args_schema: bounded("args_schema", args_schema, MAX_SCHEMA_BYTES)?,
            audience: audience
                .map(|it| input::name("audience", &it))
                .transpose()?,
            answered_by,
            action,
            nonce: None,
            connection: None,
        };
        Ok((call, handling))
    }

    /// Takes the fields that `kind` uses, so that any left behind belong to another kind.
    fn take_action(&mut self, kind: Kind, limits: &Limits) -> Result<Action, Invalid> {
        let name =
            |field, value: &mut Option<String>| input::name(field, &required(field, value.take())?);
        let vendor =
            |field, value: &mut Option<String>| name(field, value).map(|it| it.to_lowercase());
        let text = |field, value: &mut Option<String>| required(field, prose(value.take()));
        let object = |field, value: &mut Option<Json>| {
            value.take().map(|it| limits.object(field, it)).transpose()
        };
        Ok(match kind {
            Kind::Tool => Action::Tool(ToolCall {
                tool: name("tool", &mut self.tool)?,
                args: required("args", object("args", &mut self.args)?)?,
                description: prose(self.description.take()),
                annotations: object("annotations", &mut self.annotations)?
                    .map(check_hints)
                    .transpose()?,
                version: optional_name("version", self.version.take())?,
                // A blank server is refused, not dropped: that would lift the server's pause.
                server: self
                    .server
                    .is_some()
                    .then(|| name("server", &mut self.server))
                    .transpose()?,
                connection: optional_name("connection", self.connection.take())?
                    .map(|it| it.to_lowercase()),
                files: self.files.take().unwrap_or_default(),
                project: prose(self.project.take()),
            }),
            Kind::Shell => {
                let command = required("command", self.command.take())?;
                limits.check_command(&command)?;
                Action::Shell(ShellCall {
                    command,
                    cwd: prose(self.cwd.take()),
                })
            }
            Kind::Question => {
                let choices = self.choices.take().unwrap_or_default();
                if choices.iter().any(|choice| input::trim(choice).is_empty()) {
                    return Err(Invalid::new("choices", "must not hold a blank choice"));
                }
                if choices.len() > MAX_CHOICES {
                    let problem = format!("must hold at most {MAX_CHOICES} choices");
                    return Err(Invalid::new("choices", problem));
                }
                if !choices.is_empty() && self.form.is_some() {
                    let problem = "cannot be given with `form`: make them a field of the form";
                    return Err(Invalid::new("choices", problem));
                }
                Action::Question {
                    question: text("question", &mut self.question)?,
                    choices,
                }
            }
            Kind::McpServer => Action::McpServer {
                server: name("server", &mut self.server)?,
                config: self
                    .config
                    .take()
                    .map(|it| limits.json("config", it))
                    .transpose()?,
            },
            Kind::Acquire => Action::Acquire {
                connection: vendor("connection", &mut self.connection)?,
                goal: prose(self.goal.take()),
            },
            Kind::Connect => Action::Connect(Proposal {
                vendor: vendor("vendor", &mut self.vendor)?,
                name: name("name", &mut self.name)?,
                hosts: required("hosts", self.hosts.take())?,
                base_url: text("base_url", &mut self.base_url)?,
                auth: required("auth", object("auth", &mut self.auth)?)?,
                headers: self.headers.take().unwrap_or_default(),
            }),
            Kind::Credential => Action::Credential {
                connection: vendor("connection", &mut self.connection)?,
                reason: text("reason", &mut self.reason)?,
            },
        })
    }

    fn unused_field(&self) -> Option<&'static str> {
        macro_rules! first_present {
            ($($field:ident)+) => { None$(.or(self.$field.as_ref().map(|_| stringify!($field))))+ };
        }
        first_present!(
            tool args description annotations version server connection files project worktrees command cwd
            question choices form args_schema config goal vendor name hosts base_url auth headers
            reason answered_by audience
        )
    }
}

/// It only helps people, so no title is a reason to refuse a call.
fn tidy_session_title(given: &str) -> String {
    // It is masked before the last cut, which could go through a secret.
    let line = shorten(given, 2000).replace(char::is_control, " ");
    shorten(&mask_text(&line), 200)
}

fn check_worktrees(worktrees: Vec<String>) -> Result<Vec<String>, Invalid> {
    const LONGEST_PATH: usize = 4096;
    let is_a_path = |it: &String| it.len() <= LONGEST_PATH && is_absolute(it);
    if worktrees.len() > MAX_WORKTREES || !worktrees.iter().all(is_a_path) {
        let problem = format!("must hold at most {MAX_WORKTREES} absolute paths");
        return Err(Invalid::new("worktrees", problem));
    }
    Ok(worktrees)
}

fn check_hints(annotations: Json) -> Result<Json, Invalid> {
    let is_wrong = |hint: &&str| {
        annotations
            .root()
            .get(hint)
            .is_some_and(|it| it.as_bool().is_none() && it.text() != "null")
    };
    match HINTS.into_iter().find(is_wrong) {
        Some(hint) => Err(Invalid::new(hint, "must be true or false").inside("annotations")),
        None => Ok(annotations),
    }
}
