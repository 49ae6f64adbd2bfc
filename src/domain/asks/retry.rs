//! A call that tries again after a person declined or edited one like it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::answer::Answer;
use super::ask::{Ask, AskState, OBJECTION_LASTS};
use crate::domain::audit::mask::mask_json;
use crate::domain::base::json::{Json, Node};
use crate::domain::call::{Action, Call};

#[derive(Debug, Clone)]
pub(crate) struct Retry {
    pub answer: Answer,
    /// The arguments as the person left them: those that they declined, or their own edit.
    pub before: Json,
    pub now: Json,
    /// The answer was to this very call.
    pub is_same_call: bool,
    /// The arguments that differed before they were masked.
    differing: HashSet<String>,
}

/// An argument that differs. One that was added or dropped lacks a side.
pub(crate) struct Change<'a> {
    pub name: Cow<'a, str>,
    pub before: Option<Node<'a>>,
    pub now: Option<Node<'a>>,
}

impl Retry {
    /// If a person has objected to the very call of `ask`.
    pub(crate) fn of_same_call(ask: &Ask) -> Option<Self> {
        let (answer, now) = (ask.grounds.earlier.clone()?, ask.call.args());
        let now = now.unwrap_or_else(Json::empty_object);
        Some(Self {
            before: answer.args.clone().unwrap_or_else(|| now.clone()),
            is_same_call: true,
            differing: HashSet::new(),
            answer,
            now,
        })
    }

    /// If a person objected to `earlier` shortly before `ask`, and the two are alike.
    pub fn after(earlier: &Ask, ask: &Ask) -> Option<Self> {
        let (AskState::Answered(answer) | AskState::PickedUp { answer, .. }) = &earlier.state
        else {
            return None;
        };
        let retry = Self {
            before: answer.args.clone().or_else(|| earlier.call.args())?,
            now: ask.call.args()?,
            answer: answer.clone(),
            is_same_call: false,
            differing: HashSet::new(),
        };
        let is_recent = ask.created_at.since(answer.decided_at) < OBJECTION_LASTS;
        let keeps_half = retry.changes().len() <= retry.now.root().fields().len().div_ceil(2);
        (answer.is_objection() && is_recent && keeps_half && is_same_work(&earlier.call, &ask.call))
            .then_some(retry)
    }

    /// The earlier ask has ended, so nobody is shown its secrets.
    pub(crate) fn masked(mut self) -> Self {
        let changes = self.changes().into_iter();
        let differing = changes.map(|it| it.name.into_owned()).collect();
        self.answer.mask_secrets();
        Self {
            before: mask_json(&self.before).0,
            now: mask_json(&self.now).0,
            differing,
            ..self
        }
    }

    pub(crate) fn changes(&self) -> Vec<Change<'_>> {
        Change::between(&self.before, &self.now, |name| {
            self.differing.contains(name)
        })
    }
}

impl<'a> Change<'a> {
    /// The members that differ between two objects, and those that are `known` to.
    pub(crate) fn between(
        before: &'a Json,
        now: &'a Json,
        known: impl Fn(&str) -> bool,
    ) -> Vec<Self> {
        let before = before.root().fields();
        let mut unmatched: HashMap<_, _> = before.iter().cloned().collect();
        let mut changes = Vec::new();
        for (name, now) in now.root().fields() {
            let before = unmatched.remove(&name);
            if known(&name) || before.is_none_or(|it| it.canonical() != now.canonical()) {
                changes.push(Change {
                    name,
                    before,
                    now: Some(now),
                });
            }
        }
        let dropped = before
            .into_iter()
            .filter(|(name, _)| unmatched.contains_key(name));
        changes.extend(dropped.map(|(name, before)| Change {
            name,
            before: Some(before),
            now: None,
        }));
        changes
    }
}

/// One user, conversation and ticket, and one tool on the same files, or one program and subcommand.
fn is_same_work(earlier: &Call, later: &Call) -> bool {
    let is_alike = match (&earlier.action, &later.action) {
        (Action::Tool(one), Action::Tool(other)) => {
            (&one.tool, &one.server, &one.files) == (&other.tool, &other.server, &other.files)
        }
        (Action::Shell(one), Action::Shell(other)) => {
            (one.command.split_whitespace().take(2)).eq(other.command.split_whitespace().take(2))
        }
        _ => false,
    };
    is_alike
        && earlier.user == later.user
        && (&earlier.session, &earlier.reference) == (&later.session, &later.reference)
}
