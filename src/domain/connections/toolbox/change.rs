//! How a tool differs from its version before.

use serde::Serialize;

use super::{Definition, Tool};
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;

pub(crate) struct ToolChange {
    /// The new version's number.
    pub revision: i64,
    pub published_at: Timestamp,
    /// The two definitions, as objects whose keys are the names that a person reads.
    pub before: Json,
    pub now: Json,
}

#[derive(Serialize)]
struct Parts<'a> {
    request: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<&'a Json>,
    encoding: &'static str,
    description: &'a str,
    schema: &'a Json,
}

impl ToolChange {
    pub(crate) fn of(earlier: &Definition, tool: &Tool) -> Self {
        Self {
            revision: tool.revision,
            published_at: tool.published_at,
            before: in_parts(earlier),
            now: in_parts(&tool.definition),
        }
    }
}

fn in_parts(definition: &Definition) -> Json {
    let request = &definition.request;
    let parts = Parts {
        request: format!("{} {}", request.method, request.path),
        query: request.query.as_ref(),
        body: request.body.as_ref(),
        encoding: request.encoding.content_type(),
        description: &definition.description,
        schema: &definition.input_schema,
    };
    // They lie no deeper here than in the request that published them.
    Json::of(&parts).unwrap_or_else(|_| Json::empty_object())
}
