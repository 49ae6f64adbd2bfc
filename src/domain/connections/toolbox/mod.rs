//! The toolbox: tools that agents define and that askfirst runs against a connection.

mod action;
mod change;
mod path;
mod request;
mod result;
mod schema;
mod template;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::change::ToolChange;
pub use self::request::{RequestTemplate, VendorRequest};
pub use self::result::{Delivery, VendorResult};
use super::connection::{Connection, ConnectionFacts, Spec, is_name_char, vendor_name};
use crate::domain::base::id::{ConnectionId, PersonId};
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::Json;
use crate::domain::base::keys::digest;
use crate::domain::base::time::Timestamp;
use crate::domain::call::{Action, Badge, Call, ToolCall};

/// How the version of a toolbox tool starts. No other call may claim such a version.
pub(crate) const VERSION_PREFIX: &str = "toolbox-";

/// The longest full name; MCP allows no more.
const MAX_NAME: usize = 128;
const MAX_DEFINITION_BYTES: usize = 256 << 10;

/// `vendor__name`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolName {
    pub vendor: String,
    own: String,
}

/// What an agent publishes.
// It is stored as JSON, so a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    pub description: String,
    /// A JSON Schema that the arguments must fit.
    pub input_schema: Json,
    pub request: RequestTemplate,
}

/// A published tool. All of its owner's agents may ask to run it.
#[derive(Debug, Clone)]
pub struct Tool {
    pub owner: PersonId,
    pub name: ToolName,
    pub definition: Definition,
    /// Counts its definitions, from 1.
    pub revision: i64,
    /// The connection that it was published against.
    pub connection: ConnectionId,
    /// The name of the agent that published it.
    pub published_by: String,
    pub published_at: Timestamp,
}

impl ToolName {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let text = input::trim(text);
        let parts = text.split_once("__").filter(|(_, own)| {
            !own.is_empty() && own.chars().all(is_name_char) && text.len() <= MAX_NAME
        });
        let (vendor, own) = parts.ok_or_else(|| {
            let problem = format!(
                "must be the vendor, two underscores and the tool's own name, such as \
                 acme__create_ticket: up to {MAX_NAME} letters, digits, `_`, `-` and `.`"
            );
            Invalid::new("name", problem)
        })?;
        Ok(Self {
            vendor: vendor_name("name", vendor)?,
            own: own.to_owned(),
        })
    }
}

impl fmt::Display for ToolName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}__{}", self.vendor, self.own)
    }
}

impl Definition {
    /// This definition, tidied, if it could be run against `spec`.
    pub(crate) fn checked(self, spec: &Spec) -> Result<Self, Invalid> {
        if self.canonical().len() > MAX_DEFINITION_BYTES {
            let problem = format!("is over {MAX_DEFINITION_BYTES} bytes, the most for a tool");
            return Err(Invalid::new("body", problem));
        }
        let description = input::prose(Some(input::trim(&self.description).to_owned()));
        schema::compile(&self.input_schema)?;
        let request = self.request.checked(spec);
        let request = request.map_err(|fault| fault.inside("request"))?;
        if let Some(declared) = schema::properties(&self.input_schema)
            && let Some(name) = request.placeholders().find(|it| !declared.contains(it))
        {
            let problem = format!("uses {{{name}}}, which `input_schema` does not declare");
            return Err(Invalid::new("request", problem));
        }
        Ok(Self {
            description: input::required("description", description)?,
            input_schema: self.input_schema,
            request,
        })
    }

    /// Equal for two definitions exactly when they say the same.
    pub fn canonical(&self) -> String {
        let request = &self.request;
        let json = [
            Some(&self.input_schema),
            request.query.as_ref(),
            request.body.as_ref(),
        ];
        let parts = (
            (
                &self.description,
                request.method,
                &request.path,
                request.encoding,
            ),
            json.map(|part| part.map(Json::canonical)),
        );
        serde_json::to_string(&parts).expect("strings can be written as JSON")
    }
}

impl Tool {
    pub fn badge(&self) -> Badge {
        self.definition.request.badge()
    }

    /// Its badge, given what the owner of its connection says of that vendor.
    pub(crate) fn badge_against(&self, connection: Option<&Connection>) -> Badge {
        match self.badge() {
            Badge::Read if connection.is_some_and(|it| it.spec.all_writes) => Badge::Write,
            badge => badge,
        }
    }

    /// A tool that overwrites leaves `destructiveHint` out, which MCP and rules take as true.
    pub(crate) fn annotations_as(&self, badge: Badge) -> Json {
        match self.definition.request.method.overwrites() {
            true => Json::parse(r#"{"readOnlyHint":false}"#).expect("a flag is JSON"),
            false => badge.annotations(),
        }
    }

    /// Names this definition on this connection, so that a yes covers no other of either.
    pub fn version(&self, connection: ConnectionId) -> String {
        let digest = digest(&format!("{connection} {}", self.definition.canonical()));
        format!("{VERSION_PREFIX}{}-{}", self.revision, &digest[..16])
    }

    /// Whether `call`, of a tool with this name, is a run of an earlier version of it.
    pub(crate) fn has_replaced(&self, call: &Call) -> bool {
        let run = call.connection.as_ref().zip(call.tool());
        run.is_some_and(|(facts, tool)| tool.version != Some(self.version(facts.id)))
    }

    /// Completes an agent's call of this tool with what askfirst knows, for the gate to decide.
    /// Gives the request that a yes to it sends, too.
    pub fn call(
        &self,
        connection: &Connection,
        asked: Call,
    ) -> Result<(Call, VendorRequest), Invalid> {
        let (definition, args) = (&self.definition, input::required("args", asked.args())?);
        schema::check(&definition.input_schema, &args)?;
        let request = definition.request.fill(&connection.spec, &args)?;
        // An argument that fills the path or the query can name an action too.
        let badge = match self.badge() {
            Badge::Read if !request.only_reads(&connection.spec) => Badge::Write,
            badge => badge,
        };
        let tool = ToolCall {
            description: Some(definition.description.clone()),
            annotations: Some(self.annotations_as(badge)),
            version: Some(self.version(connection.id)),
            connection: Some(self.name.vendor.clone()),
            ..ToolCall::new(self.name.to_string(), args)
        };
        let facts = ConnectionFacts {
            request: Some(request.clone()),
            ..connection.facts()
        };
        Ok((
            Call {
                action: Action::Tool(tool),
                connection: Some(facts),
                ..asked
            },
            request,
        ))
    }
}

#[cfg(test)]
mod tests;
