//! Reads the card's form into the request that the API takes.

use serde::Deserialize;

pub(crate) use super::inputs::FORM;
use super::inputs::{Inputs, plain_lines};
use super::limits::LimitsForm;
use crate::domain::asks::answer::{Choice, Scope};
use crate::domain::base::id::AskId;
use crate::domain::base::input::{Invalid, required};
use crate::domain::base::json::Json;
use crate::domain::call::{Action, Call, ShellCall, ToolCall};
use crate::web::base::Fields;
use crate::web::base::arguments::indented;
use crate::web::base::fields::{filled, ticked};
use crate::web::base::text::visible_json;
use crate::web::connections::CredentialForm;
use crate::wire::AnswerRequest;

/// Where a person changes an editable call.
pub enum Editor<'a> {
    Command(&'a str),
    /// A control for each argument, and all of them as JSON.
    Arguments(Inputs<'a>, String),
}

impl<'a> Editor<'a> {
    /// `None` if the call is not editable, or if its form could post more than `limit` bytes.
    pub fn of(call: &'a Call, limit: usize) -> Option<Self> {
        // A browser posts a character as up to six bytes, and the rest of the form needs room too.
        let room = limit / 7;
        match &call.action {
            _ if !call.editable => None,
            Action::Shell(shell) => {
                (shell.command.len() < room).then_some(Self::Command(&shell.command))
            }
            Action::Tool(tool) if tool.args.text().len() < room => {
                let json = visible_json(&indented(tool.args.root()));
                let inputs = match json.len() * 2 < room {
                    true => Inputs::of_args(&tool.args, call.args_schema.as_ref()),
                    false => Inputs::default(),
                };
                (json.len() < room).then_some(Self::Arguments(inputs, json))
            }
            _ => None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AnswerForm {
    #[serde(deserialize_with = "filled")]
    decision: Option<Choice>,
    /// In place of `decision`, from a button whose answer stands always, or for the session.
    #[serde(deserialize_with = "filled")]
    always: Option<Choice>,
    #[serde(deserialize_with = "filled")]
    for_session: Option<Choice>,
    #[serde(deserialize_with = "filled")]
    scope: Option<Scope>,
    /// In place of `scope`, where the two buttons offer different ones.
    #[serde(deserialize_with = "filled")]
    approve_scope: Option<Scope>,
    #[serde(deserialize_with = "filled")]
    decline_scope: Option<Scope>,
    #[serde(deserialize_with = "filled")]
    seconds: Option<f64>,
    #[serde(deserialize_with = "ticked")]
    ask_every_time: bool,
    /// How that box stood when the card was shown.
    #[serde(deserialize_with = "ticked")]
    asked_every_time: bool,
    #[serde(deserialize_with = "ticked")]
    trust_read_only: bool,
    #[serde(deserialize_with = "filled")]
    note: Option<String>,
    args: Option<String>,
    command: Option<String>,
    #[serde(deserialize_with = "filled")]
    choice: Option<String>,
    #[serde(deserialize_with = "filled")]
    answer: Option<String>,
    #[serde(deserialize_with = "filled")]
    pub revision: Option<u32>,
    /// The other asks that get the same answer.
    pub also: Vec<AskId>,
    /// The browser's reply to a passkey check.
    pub passkey: String,
    /// The list to go back to.
    #[serde(deserialize_with = "filled")]
    pub back: Option<String>,
    #[serde(deserialize_with = "filled")]
    grant: Option<String>,
    #[serde(flatten)]
    limits: LimitsForm,
    #[serde(flatten)]
    pub credential: CredentialForm,
}

pub fn read(form: &AnswerForm, posted: &Fields, call: &Call) -> Result<AnswerRequest, Invalid> {
    let (decision, scope) = match (form.always, form.for_session, form.decision) {
        (Some(decision), ..) => (decision, Some(Scope::Always)),
        (_, Some(decision), _) => (decision, Some(Scope::Session)),
        (.., Some(Choice::Approve)) => (Choice::Approve, form.approve_scope),
        (.., decision) => (required("decision", decision)?, form.decline_scope),
    };
    let (args, values) = match decision {
        Choice::Approve => (
            edited_args(form, posted, call)?,
            call.form
                .as_ref()
                .map(|it| Inputs::of_form(it).read(posted))
                .transpose()?,
        ),
        Choice::Decline => (None, None),
    };
    // A box that was left as it was shown says nothing, so a stale card undoes no later change.
    let switch = form.ask_every_time;
    let scope = scope.or(form.scope);
    // An edited call is approved once, whichever button sends it.
    let stands =
        decision == Choice::Approve && args.is_none() && scope.is_some_and(|it| it != Scope::Once);
    let no_limits = LimitsForm::default();
    let limits = if stands { &form.limits } else { &no_limits };
    Ok(AnswerRequest {
        scope,
        grant: form.grant.clone().filter(|_| stands),
        when: limits.conditions(call)?,
        budget: limits.budget(call)?,
        seconds: form.seconds,
        revision: form.revision,
        ask_every_time: (switch != form.asked_every_time).then_some(switch),
        trust_read_only: Some(form.trust_read_only),
        note: form.note.clone(),
        args,
        values,
        answer: answer(form, call),
        credential: call.auth_to_enter().map(|_| form.credential.input()),
        ..AnswerRequest::new(decision)
    })
}

fn edited_args(form: &AnswerForm, posted: &Fields, call: &Call) -> Result<Option<Json>, Invalid> {
    let refuse = |fault| Invalid::new("args", fault);
    let whole = form
        .args
        .as_deref()
        .map(Json::parse)
        .transpose()
        .map_err(refuse)?;
    match (&call.action, &form.command) {
        (Action::Shell(shell), Some(command))
            if plain_lines(command) != plain_lines(&shell.command) =>
        {
            let edited = ShellCall {
                command: plain_lines(command),
                cwd: None,
            };
            Json::of(&edited).map(Some).map_err(refuse)
        }
        (Action::Tool(tool), _) if call.editable => edited_in_fields(posted, call, tool, whole),
        _ => Ok(whole),
    }
}

/// `whole` is what the box for JSON holds.
fn edited_in_fields(
    posted: &Fields,
    call: &Call,
    tool: &ToolCall,
    whole: Option<Json>,
) -> Result<Option<Json>, Invalid> {
    let inputs = Inputs::of_args(&tool.args, call.args_schema.as_ref());
    let is_change = |args: &Json| *args != tool.args;
    let by_field = (!inputs.is_empty())
        .then(|| inputs.read(posted))
        .transpose()?;
    match (by_field.filter(is_change), whole.filter(is_change)) {
        (Some(one), Some(other)) if one != other => Err(Invalid::new(
            "args",
            "was changed, and so were the fields above it. Put one of the two back",
        )),
        (by_field, whole) => Ok(by_field.or(whole)),
    }
}

/// The choice that is shown as chosen. What was typed counts only if none of them is.
fn answer(form: &AnswerForm, call: &Call) -> Option<String> {
    let Action::Question { choices, .. } = &call.action else {
        return None;
    };
    let position = form.choice.as_ref().and_then(|it| it.parse::<usize>().ok());
    position
        .and_then(|at| choices.get(at))
        .or(form.answer.as_ref())
        .cloned()
}
