//! The tools, and the API request that each stands for.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use axum::http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::model::{JsonObject, Tool};
use serde::Serialize;

use super::Failure;
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::Json;
use crate::domain::base::schema::write_out_booleans;
use crate::domain::base::text::shorten;
use crate::domain::call::Kind;
use crate::wire::{ToolList, ToolView};

/// The tools that every agent has. No name holds `__`, which every toolbox tool's does.
pub(super) static BUILT_IN: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("tools.json")).expect("tools.json lists tools")
});

/// What is escaped in one segment of a path.
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// A request to the JSON API.
#[derive(Debug)]
pub(super) struct Request {
    pub method: Method,
    pub path: String,
    fields: Fields,
    /// It goes through the gate, and so can be held.
    gated: bool,
}

impl Request {
    /// `None` if no tool could have that name.
    pub(crate) fn for_tool(name: &str, arguments: Json) -> Result<Option<Self>, Failure> {
        let Some(tool) = BUILT_IN.iter().find(|tool| tool.name == name) else {
            let run = || Self::run(&segment("name", name)?, arguments);
            return name.contains("__").then(run).transpose();
        };
        let mut fields = Fields::of(&arguments)?;
        fields.check_against(tool)?;
        let request = match name {
            "ask_approval" if fields.0.contains_key("command") => {
                fields.describe_in_justification()?;
                Self::ask(Kind::Shell, fields)
            }
            "ask_approval" if fields.0.contains_key("tool") => {
                let args = fields.0.entry("args".to_owned());
                args.or_insert_with(Json::empty_object);
                Self::ask(Kind::Tool, fields)
            }
            "ask_approval" => Err(Failure::new("either `tool` or `command` is required")),
            "ask_question" => Self::ask(Kind::Question, fields),
            "list_connections" => Ok(Self::plain(Method::GET, "/v1/connections".into(), fields)),
            "connect" => Self::ask(Kind::Connect, fields),
            "renew_credential" => Self::ask(Kind::Credential, fields),
            "acquire" => Self::ask(Kind::Acquire, fields),
            "dry_run" => {
                let vendor = fields.take_segment("connection")?;
                let path = format!("/v1/connections/{vendor}/dry-run");
                Ok(Self::plain(Method::POST, path, fields))
            }
            "publish_tool" => {
                let vendor = fields.take_segment("connection")?;
                let path = format!("/v1/tools/{vendor}__{}", fields.take_segment("name")?);
                Ok(Self::plain(Method::PUT, path, fields))
            }
            "run_tool" => {
                let args = fields.0.remove("args").unwrap_or_else(Json::empty_object);
                Self::run(&fields.take_segment("name")?, args)
            }
            _ => return Ok(None),
        };
        request.map(Some)
    }

    fn plain(method: Method, path: String, fields: Fields) -> Self {
        Self {
            method,
            path,
            fields,
            gated: false,
        }
    }

    fn gated(path: String, fields: Fields) -> Self {
        Self {
            gated: true,
            ..Self::plain(Method::POST, path, fields)
        }
    }

    fn ask(kind: Kind, mut fields: Fields) -> Result<Self, Failure> {
        fields.set("kind", &kind)?;
        // The same question in another conversation is about something else.
        if matches!(kind, Kind::Tool | Kind::Shell) {
            fields.set("any_session", &true)?;
        }
        Ok(Self::gated("/v1/asks".to_owned(), fields))
    }

    fn run(tool: &str, args: Json) -> Result<Self, Failure> {
        let fields = Fields([("args".to_owned(), args)].into());
        Ok(Self::gated(format!("/v1/tools/{tool}/run"), fields))
    }

    /// Names whom the call is for. No tool offers that to the model.
    pub(crate) fn for_user(&mut self, user: Option<&str>) -> Result<(), Failure> {
        match user.filter(|_| self.gated) {
            Some(user) => self.fields.set("user", &user),
            None => Ok(()),
        }
    }

    pub(crate) fn publishes(&self) -> bool {
        self.method == Method::PUT
    }

    /// The body, which asks to be held for `wait` if it can be.
    pub fn body(&mut self, wait: Duration) -> Result<Option<Json>, Failure> {
        if self.gated {
            self.fields.set("wait", &wait.as_secs())?;
        }
        let has_body = self.method != Method::GET;
        has_body.then(|| self.fields.to_json()).transpose()
    }
}

/// The fields of a JSON object, each with every digit kept.
#[derive(Debug)]
pub(super) struct Fields(pub BTreeMap<String, Json>);

impl Fields {
    pub fn of(object: &Json) -> Result<Self, Failure> {
        let fields = serde_json::from_str(object.text());
        fields.map(Self).map_err(Failure::new)
    }

    pub(crate) fn to_json(&self) -> Result<Json, Failure> {
        Json::of(&self.0).map_err(Failure::new)
    }

    fn set(&mut self, name: &str, value: &impl Serialize) -> Result<(), Failure> {
        let value = Json::of(value).map_err(Failure::new)?;
        self.0.insert(name.to_owned(), value);
        Ok(())
    }

    /// Refuses a field that `tool` does not offer, such as the hint by which a model could call its
    /// own action a read. A null or a blank optional field is taken as left out, which is how many
    /// models mean it.
    fn check_against(&mut self, tool: &Tool) -> Result<(), Failure> {
        let required = tool
            .input_schema
            .get("required")
            .and_then(|it| it.as_array());
        let is_required = |name: &str| required.is_some_and(|all| all.iter().any(|it| it == name));
        self.0.retain(|name, value| {
            let text = value.root().as_str();
            let is_blank = text.is_some_and(|it| input::trim(&it).is_empty())
                || (name == "args" && value.text() == "{}");
            value.text() != "null" && (!is_blank || is_required(name))
        });
        let offered = &tool.input_schema["properties"];
        match self.0.keys().find(|name| offered.get(name).is_none()) {
            Some(name) => {
                let problem = format!("is not an argument of {}", tool.name);
                Err(Invalid::new(shorten(name, 60), problem).into())
            }
            None => Ok(()),
        }
    }

    /// A command has no `description` in the API, so the card shows that with the agent's reason.
    fn describe_in_justification(&mut self) -> Result<(), Failure> {
        let mut texts = Vec::new();
        for field in ["description", "justification"] {
            if let Some(value) = self.0.remove(field) {
                let text = value.root().as_str().map(String::from);
                texts.push(text.ok_or(Invalid::new(field, "must be a string"))?);
            }
        }
        match texts.is_empty() {
            true => Ok(()),
            false => self.set("justification", &texts.join("\n")),
        }
    }

    fn take_segment(&mut self, field: &str) -> Result<String, Invalid> {
        let value = input::required(field, self.0.remove(field))?;
        let text = value.root().as_str();
        segment(field, &text.ok_or(Invalid::new(field, "must be a string"))?)
    }
}

/// A name as one segment of a path, which cannot lead to another route.
fn segment(field: &str, text: &str) -> Result<String, Invalid> {
    let name = input::name(field, text)?;
    if name.chars().all(|it| it == '.') {
        return Err(Invalid::new(field, "must be a name"));
    }
    Ok(utf8_percent_encode(&name, SEGMENT).to_string())
}

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        Self::new(invalid)
    }
}

/// The tools in a reply to `GET /v1/tools`.
pub(super) fn toolbox(reply: &Json) -> Result<Vec<Tool>, Failure> {
    let list: ToolList = serde_json::from_str(reply.text()).map_err(Failure::new)?;
    let tool = |it: ToolView| {
        let mut schema: JsonObject = match it.input_schema.text() {
            "true" => JsonObject::new(),
            text => serde_json::from_str(text).ok()?,
        };
        // Clients reject the whole list if one schema has a boolean for a property, or no type.
        write_out_booleans(&mut schema);
        schema.insert("type".into(), "object".into());
        let hints = serde_json::from_str(it.annotations.text()).ok()?;
        Some(Tool::new(it.name, it.description, schema).annotate(hints))
    };
    Ok(list.tools.into_iter().filter_map(tool).collect())
}
