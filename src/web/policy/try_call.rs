//! Try a call: what the gate would do with it.

use axum::Router;
use axum::extract::State;
use axum::routing::post;
use serde::Deserialize;

use super::rules_page::{self, Extra};
use crate::domain::accounts::person::Person;
use crate::domain::base::id::AgentId;
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::Json;
use crate::domain::call::Kind;
use crate::service::{Result, RulesOwner, Service};
use crate::web::base::fields::filled;
use crate::web::base::{FormState, Path, Posted, Reply};
use crate::wire::{AskRequest, Explanation, read_json};

pub(crate) fn routes() -> Router<Service> {
    Router::new().route("/agents/{id}/explain", post(explain))
}

/// One of the forms, each for a kind of call. With no `kind`, the whole call is typed as JSON.
#[serde_with::apply(Option => #[serde(deserialize_with = "filled")])]
#[derive(Default, Deserialize)]
#[serde(default)]
struct CallForm {
    kind: Option<Kind>,
    command: String,
    cwd: Option<String>,
    project: Option<String>,
    tool: Option<String>,
    server: Option<String>,
    args: Option<String>,
    user: Option<String>,
    call: String,
}

impl CallForm {
    /// The form's name on the page.
    fn name(&self) -> &'static str {
        self.kind.map_or("json", Kind::as_str)
    }

    fn request(&self) -> Result<AskRequest> {
        let json = |field, text| Json::parse(text).map_err(|fault| Invalid::new(field, fault));
        let Some(kind) = self.kind else {
            return Ok(read_json(
                json("call", input::trim(&self.call))?.text().as_bytes(),
            )?);
        };
        let args = (kind == Kind::Tool).then(|| self.args.as_deref().unwrap_or("{}"));
        Ok(AskRequest {
            command: (kind == Kind::Shell)
                .then(|| input::trim(&self.command).replace("\r\n", "\n")),
            cwd: self.cwd.clone().or(self.project.clone()),
            project: self.project.clone(),
            user: self.user.clone(),
            tool: self.tool.clone(),
            server: self.server.clone(),
            args: args.map(|args| json("args", args)).transpose()?,
            ..AskRequest::new(kind)
        })
    }
}

async fn forecast(
    service: &Service,
    person: &Person,
    id: AgentId,
    form: &CallForm,
) -> Result<Explanation> {
    let (call, handling) = form.request()?.into_call(&service.config.limits)?;
    service
        .calls
        .explain(person, id, call, handling.unattended)
        .await
}

async fn explain(
    State(service): State<Service>,
    Path(id): Path<AgentId>,
    posted: Posted<CallForm>,
) -> Reply {
    let name = posted.form.name();
    let extra = match forecast(&service, &posted.person, id, &posted.form).await {
        Ok(explanation) => Extra {
            form_state: FormState::kept(name, posted.fields),
            explanation: Some(explanation),
            ..Extra::default()
        },
        Err(error) => Extra {
            form_state: FormState::refused(name, posted.fields, error)?,
            ..Extra::default()
        },
    };
    let owner = RulesOwner::Agent(id);
    rules_page::show(&service, &posted.person, &posted.context, owner, extra).await
}
