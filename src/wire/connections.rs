//! Connections, dry runs and the toolbox.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{AskRequest, AskView, CredentialInput, Handling, Limits};
use crate::domain::base::id::{AskId, ConnectionId};
use crate::domain::base::input::Invalid;
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::call::{Badge, Call, Kind};
use crate::domain::connections::connection::{Connection, Proposal, Spec};
use crate::domain::connections::toolbox::{
    RequestTemplate, Tool, ToolName, VendorRequest, VendorResult,
};
use crate::domain::policy::outcome::Status;

/// A connection that a person adds without an agent.
#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewConnection {
    pub vendor: String,
    pub name: String,
    pub hosts: Vec<String>,
    pub base_url: String,
    /// How the vendor takes its credential: `scheme`, and that scheme's fields.
    pub auth: Json,
    /// Headers that go with every request, such as the version of the API. None may be a secret.
    pub headers: Option<BTreeMap<String, String>>,
    pub credential: Option<CredentialInput>,
}

impl NewConnection {
    pub(crate) fn into_parts(self) -> Result<(Spec, Option<CredentialInput>), Invalid> {
        let Self {
            vendor,
            name,
            hosts,
            base_url,
            auth,
            headers,
            credential,
        } = self;
        let proposal = Proposal {
            vendor,
            name,
            hosts,
            base_url,
            auth,
            headers: headers.unwrap_or_default(),
        };
        Ok((proposal.check()?, credential))
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectionChanges {
    /// Any request to this vendor may change something, so no dry run is sent and no tool is a read.
    pub all_writes: Option<bool>,
}

/// A connection. No part of its credential is ever shown.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ConnectionView {
    pub id: ConnectionId,
    #[serde(flatten)]
    pub spec: Spec,
    /// An email address.
    pub owner: String,
    /// The email address of who last entered the credential.
    pub entered_by: String,
    pub entered_at: Timestamp,
    /// When the vendor refused the credential, unless it has been renewed or has worked since.
    pub refused_at: Option<Timestamp>,
    /// When the vendor first accepted the credential that was last entered.
    pub worked_at: Option<Timestamp>,
    pub created_at: Timestamp,
    /// For an agent: whether it may dry-run and publish against this connection.
    pub acquired: Option<bool>,
}

impl From<Connection> for ConnectionView {
    fn from(it: Connection) -> Self {
        Self {
            id: it.id,
            spec: it.spec,
            owner: it.owner_email,
            entered_by: it.entered_by,
            entered_at: it.entered_at,
            refused_at: it.refused_at,
            worked_at: it.worked_at,
            created_at: it.created_at,
            acquired: None,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ConnectionList {
    pub connections: Vec<ConnectionView>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct DryRunReply {
    /// Whether the request may have reached the vendor. Only a GET or a HEAD is ever sent.
    pub sent: bool,
    /// `declined`, if a rule or a standing no stopped it.
    pub status: Option<Status>,
    /// Written for the agent's model.
    pub message: String,
    /// What was sent, or would be.
    pub request: VendorRequest,
    pub result: Option<VendorResult>,
    /// The ask for a new credential, if the vendor refused the stored one.
    pub ask: Option<Box<AskView>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ToolView {
    pub name: String,
    /// The vendor's short name.
    pub connection: String,
    /// Whether the vendor is connected. If not, the tool cannot run.
    pub connected: bool,
    pub description: String,
    pub input_schema: Json,
    pub request: RequestTemplate,
    /// From the request's method and address.
    pub badge: Badge,
    /// The badge, as MCP's hints.
    pub annotations: Json,
    /// What a standing yes is tied to.
    pub version: String,
    /// Counts its definitions, from 1.
    pub revision: i64,
    /// The name of the agent that published it.
    pub published_by: String,
    pub published_at: Timestamp,
}

impl ToolView {
    pub fn new(tool: Tool, connection: Option<&Connection>) -> Self {
        let badge = tool.badge_against(connection);
        Self {
            name: tool.name.to_string(),
            connected: connection.is_some(),
            badge,
            annotations: tool.annotations_as(badge),
            version: tool.version(connection.map_or(tool.connection, |it| it.id)),
            connection: tool.name.vendor,
            description: tool.definition.description,
            input_schema: tool.definition.input_schema,
            request: tool.definition.request,
            revision: tool.revision,
            published_by: tool.published_by,
            published_at: tool.published_at,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ToolList {
    pub tools: Vec<ToolView>,
}

/// A run of a toolbox tool. Each field means what it does in `POST /v1/asks`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    /// None, if absent.
    pub args: Option<Json>,
    #[schema(minimum = 0, maximum = 300)]
    pub wait: Option<f64>,
    #[schema(minimum = 1, maximum = 604800)]
    pub ttl: Option<f64>,
    pub justification: Option<String>,
    #[serde(default, deserialize_with = "super::null_as_blank")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub any_session: Option<bool>,
    pub call_id: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub remember: Option<bool>,
    pub unattended: Option<bool>,
    pub ask_id: Option<AskId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Vec<super::ContextFact>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Json>,
}

impl RunRequest {
    /// A call of the tool that holds only what the agent may say about it.
    pub fn into_call(self, name: &ToolName, limits: &Limits) -> Result<(Call, Handling), Invalid> {
        let request = AskRequest {
            tool: Some(name.to_string()),
            args: Some(self.args.unwrap_or_else(Json::empty_object)),
            wait: self.wait,
            ttl: self.ttl,
            justification: self.justification,
            user: self.user,
            session: self.session,
            any_session: self.any_session,
            call_id: self.call_id,
            reference: self.reference,
            remember: self.remember,
            unattended: self.unattended,
            ask_id: self.ask_id,
            title: self.title,
            context: self.context,
            metadata: self.metadata,
            ..AskRequest::new(Kind::Tool)
        };
        request.into_call(limits)
    }
}
