//! A person's answer.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::answerer::Via;
use crate::domain::base::id::ApprovalId;
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::base::word::word_enum;
use crate::domain::policy::decided_by::{DecidedBy, Stage};

word_enum! {
    pub enum Choice {
        Approve = "approve",
        Decline = "decline",
    }
}

word_enum! {
    /// How far an answer reaches.
    pub enum Scope {
        Once = "once",
        Session = "session",
        Always = "always",
    }
}

/// An answer that counts.
// It is stored as JSON, so a new field needs a default.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Answer {
    pub decision: Choice,
    pub scope: Scope,
    pub decided_by: DecidedBy,
    pub decided_at: Timestamp,
    /// The end of its own time limit.
    pub expires_at: Option<Timestamp>,
    pub note: Option<String>,
    /// The arguments, if the person changed them.
    pub args: Option<Json>,
    /// The email address of the voter who changed them, if the ask took votes.
    pub edited_by: Option<String>,
    /// The answer to a question.
    pub text: Option<String>,
    /// The answer to a question that has a form.
    pub values: Option<Json>,
    /// The standing answer that it made, or that made it.
    pub approval: Option<ApprovalId>,
    /// How many other open asks a standing no declined.
    pub also_declined: u32,
    /// How it came, if someone gave it. Of several votes, it is how the last one did.
    pub via: Option<Via>,
    /// The network address that it came from. Only the record shows it.
    #[schema(ignore, value_type = Option<String>)]
    pub address: Option<IpAddr>,
}

impl Answer {
    /// A bare answer for one call.
    pub(crate) fn once(decision: Choice, decided_by: DecidedBy, now: Timestamp) -> Self {
        Self {
            decision,
            scope: Scope::Once,
            decided_by,
            decided_at: now,
            expires_at: None,
            note: None,
            args: None,
            edited_by: None,
            text: None,
            values: None,
            approval: None,
            also_declined: 0,
            via: None,
            address: None,
        }
    }

    pub(crate) fn without_address(&self) -> Self {
        Self {
            address: None,
            ..self.clone()
        }
    }

    /// What a harness says that its own prompt got.
    pub(crate) fn at_the_desk(decision: Choice, now: Timestamp) -> Self {
        Self::once(decision, Stage::Harness.into(), now)
    }

    /// Whether a person looked at this very call and would not have it as it was.
    pub(crate) fn is_objection(&self) -> bool {
        self.decided_by.stage.is_an_answer()
            && (self.decision == Choice::Decline || self.args.is_some())
    }

    /// Who answered, and how, as a clause.
    pub fn in_words(&self) -> String {
        let people = self.decided_by.people();
        if let Some(people) = people.as_ref().filter(|_| self.args.is_some()) {
            let editor = self.edited_by.as_ref().or(self.decided_by.person.as_ref());
            match &self.edited_by {
                _ if editor == Some(people) => {}
                Some(editor) => return format!("{people} approved {editor}'s edit"),
                None => return format!("{people} approved an edit of it"),
            }
        }
        let verb = match self.decision {
            Choice::Decline => "declined it",
            Choice::Approve if self.args.is_some() => "edited and approved it",
            Choice::Approve if self.text.is_some() || self.values.is_some() => "answered it",
            Choice::Approve => "approved it",
        };
        let nameless = match self.decided_by.stage {
            Stage::Harness => "Someone at the desk",
            Stage::Person => "someone",
            _ => "a rule",
        };
        format!("{} {verb}", people.as_deref().unwrap_or(nameless))
    }
}

/// What a person did lately that keeps a call from passing unseen.
#[derive(Debug, Clone)]
pub(crate) enum Reservation {
    /// They declined or edited it.
    Objection(Box<Answer>),
    /// They took their answer back.
    Undone,
}

impl Reservation {
    pub(crate) fn into_objection(self) -> Option<Answer> {
        match self {
            Self::Objection(answer) => Some(*answer),
            Self::Undone => None,
        }
    }
}
