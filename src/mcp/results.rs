//! Turns the API's replies into tool results.

use rmcp::model::{CallToolResult, ContentBlock};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Failure;
use super::tools::Fields;
use crate::domain::base::json::Json;
use crate::domain::connections::toolbox::VendorResult;
use crate::domain::policy::outcome::Status;

/// What matters here of a reply. One that is no decision, such as a published tool, has none of it.
#[derive(Debug, Deserialize)]
pub(super) struct Gist {
    status: Option<Status>,
    message: Option<String>,
    #[serde(default)]
    opened: bool,
    result: Option<VendorResult>,
}

impl Gist {
    pub fn of(reply: &Json) -> Result<Self, Failure> {
        serde_json::from_str(reply.text()).map_err(|_| Failure::new("its reply cannot be read"))
    }

    /// The call waits on an ask that an earlier call made, so the agent has had its link.
    pub(crate) fn is_still_waiting(&self) -> bool {
        self.status == Some(Status::AwaitingApproval) && !self.opened
    }

    /// Waiting is no error. A no is one, and so is a request that the vendor did not carry out.
    fn is_error(&self) -> bool {
        let failed = |result: &VendorResult| {
            result.error.is_some() || result.status.is_none_or(|it| it >= 400)
        };
        match self.status {
            None | Some(Status::Approved) => self.result.as_ref().is_some_and(failed),
            Some(Status::AwaitingApproval | Status::Answered) => false,
            Some(_) => true,
        }
    }
}

/// The message for the model, then the rest as exact JSON text; and the whole as structured content.
pub(super) fn result(reply: &Json) -> Result<CallToolResult, Failure> {
    let gist = Gist::of(reply)?;
    let mut fields = Fields::of(reply)?;
    if let Some(ask) = fields.0.get_mut("ask") {
        let mut kept = Fields::of(ask)?;
        let for_agents = ["id", "url", "expires_at", "kind", "summary"];
        kept.0.retain(|name, _| for_agents.contains(&name.as_str()));
        *ask = kept.to_json()?;
    }
    let structured = structured(&fields);
    fields.0.remove("message");
    let rest = fields.to_json()?.text().to_owned();

    let texts = gist.message.clone().into_iter().chain([rest]);
    let mut result = CallToolResult::success(texts.map(ContentBlock::text).collect());
    result.structured_content = Some(structured);
    result.is_error = Some(gist.is_error());
    Ok(result)
}

pub(super) fn failure(failure: &Failure) -> CallToolResult {
    let cause = failure.0.trim_end_matches('.');
    let text = format!("The call failed: {cause}. Do not take this for a yes.");
    CallToolResult::error(vec![ContentBlock::text(text)])
}

/// A field that a `Value` would alter is given as JSON text instead, under `NAME_json`.
fn structured(fields: &Fields) -> Value {
    let field = |(name, json): (&String, &Json)| {
        // A vendor's status stays where it is, whatever its body holds.
        if name == "result"
            && let Ok(inner) = Fields::of(json)
        {
            return (name.clone(), structured(&inner));
        }
        match serde_json::from_str::<Value>(json.text()) {
            Ok(value) if Json::of(&value).is_ok_and(|it| it == *json) => (name.clone(), value),
            _ => (format!("{name}_json"), json.text().into()),
        }
    };
    fields.0.iter().map(field).collect::<Map<_, _>>().into()
}
