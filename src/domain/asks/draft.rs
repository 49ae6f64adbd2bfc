//! An answer as a person sends it, and the checks that it passes before it counts.

use std::time::Duration;

use super::answer::{Answer, Choice, Scope};
use super::answerer::Answerer;
use super::offers::Offers;
use crate::domain::base::id::ApprovalId;
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::call::{Action, Call, Kind};
use crate::domain::policy::GrantChoice;
use crate::domain::policy::rules::Entry;

/// An answer as a person sends it.
#[derive(Debug, Clone)]
pub struct Draft {
    pub decision: Choice,
    pub scope: Option<Scope>,
    pub grant: GrantChoice,
    pub time_limit: Option<Duration>,
    pub ask_every_time: Option<bool>,
    pub trust_read_only: bool,
    pub note: Option<String>,
    pub args: Option<Json>,
    pub text: Option<String>,
    pub values: Option<Json>,
    /// The revision of the ballot that the person saw.
    pub revision: Option<u32>,
}

impl Draft {
    /// The answer that this amounts to, if it is one that the card offered.
    pub fn check(
        &self,
        call: &Call,
        offers: &Offers,
        by: &Answerer,
        now: Timestamp,
    ) -> Result<Answer, Invalid> {
        if self.ask_every_time == Some(true) && call.kind() != Kind::Tool {
            return Err(Invalid::new("ask_every_time", "applies only to a tool"));
        }
        if self.trust_read_only && call.kind() != Kind::McpServer {
            return Err(Invalid::new(
                "trust_read_only",
                "applies only to an MCP server",
            ));
        }
        if self.note.as_ref().is_some_and(|note| note.contains('\0')) {
            return Err(Invalid::new("note", "must not hold a NUL character"));
        }
        let args = self.edited_args(call)?;
        let scopes = offers.scopes(self.decision);
        let scope = match self.scope {
            Some(scope) if !scopes.offered.contains(&scope) => {
                let offered: Vec<_> = scopes.offered.iter().map(|it| it.as_str()).collect();
                let problem = format!("cannot be {scope}: this ask offers {}", offered.join(", "));
                return Err(Invalid::new("scope", problem));
            }
            _ if args.is_some() => Scope::Once,
            None if self.is_meant_to_stand() && scopes.offered.contains(&Scope::Always) => {
                Scope::Always
            }
            scope => scope.unwrap_or(scopes.default),
        };
        if let Some(field) = self.grant.field()
            && (scope == Scope::Once || self.decision == Choice::Decline)
        {
            let problem = "applies only to a yes that stands, for the conversation or always";
            return Err(Invalid::new(field, problem));
        }
        Ok(Answer {
            decision: self.decision,
            scope,
            decided_by: by.decided_by(),
            decided_at: now,
            expires_at: self.time_limit.map(|limit| now + limit),
            note: tidy(self.note.as_deref()),
            args,
            edited_by: None,
            values: self.form_values(call)?,
            text: self.answer_text(call)?,
            approval: (scope != Scope::Once).then(ApprovalId::generate),
            also_declined: 0,
            via: by.via,
            address: by.address,
        })
    }

    /// Whether it has a field that means something only on a standing yes.
    fn is_meant_to_stand(&self) -> bool {
        self.decision == Choice::Approve
            && (self.grant.field().is_some() || self.ask_every_time == Some(true))
    }

    /// What this answer stores if it stands.
    pub(crate) fn entries(&self, call: &Call, offers: &Offers) -> Result<Vec<Entry>, Invalid> {
        match self.decision {
            Choice::Approve => self.grant.entries(&offers.previews.grants(), call),
            Choice::Decline => Ok(offers.previews.deny.iter().cloned().collect()),
        }
    }

    fn edited_args(&self, call: &Call) -> Result<Option<Json>, Invalid> {
        let Some(args) = self
            .args
            .as_ref()
            .filter(|_| self.decision == Choice::Approve)
        else {
            return Ok(None);
        };
        let edited = call.with_args(args)?.args();
        match (edited == call.args(), call.editable) {
            (true, _) => Ok(None),
            (false, true) => Ok(edited),
            (false, false) => Err(Invalid::new(
                "args",
                "cannot be changed: the call is not editable",
            )),
        }
    }

    /// That they fit the form is checked beforehand, under no lock.
    fn form_values(&self, call: &Call) -> Result<Option<Json>, Invalid> {
        match (&call.form, self.decision, &self.values) {
            (None, _, Some(_)) => Err(Invalid::new(
                "values",
                "applies only to a question with a form",
            )),
            (_, Choice::Approve, None) if call.is_confirmation() => Ok(Some(Json::empty_object())),
            (Some(_), Choice::Approve, None) => {
                Err(Invalid::new("values", "is required to answer a form"))
            }
            (Some(_), Choice::Approve, values) => Ok(values.clone()),
            _ => Ok(None),
        }
    }

    fn answer_text(&self, call: &Call) -> Result<Option<String>, Invalid> {
        match (&call.action, self.decision, tidy(self.text.as_deref())) {
            (_, Choice::Approve, text) if call.form.is_some() => match text {
                Some(_) => Err(Invalid::new(
                    "answer",
                    "does not apply to a form, which takes `values`",
                )),
                None => Ok(None),
            },
            (Action::Question { choices, .. }, Choice::Approve, Some(text)) => {
                let typed = text.to_lowercase();
                let choice = choices.iter().find(|choice| **choice == text).or_else(|| {
                    choices
                        .iter()
                        .find(|choice| input::trim(choice).to_lowercase() == typed)
                });
                Ok(Some(choice.cloned().unwrap_or(text)))
            }
            (Action::Question { .. }, Choice::Approve, None) => {
                Err(Invalid::new("answer", "is required to answer a question"))
            }
            (Action::Question { .. }, Choice::Decline, _) | (_, _, None) => Ok(None),
            (_, _, Some(_)) => Err(Invalid::new("answer", "applies only to a question")),
        }
    }
}

/// Typed text with plain line ends and no space around it; `None` if it is blank.
fn tidy(text: Option<&str>) -> Option<String> {
    input::prose(text.map(|text| input::trim(text).replace("\r\n", "\n")))
}
