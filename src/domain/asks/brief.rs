//! What one line of a list says of a call.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::ask::Ask;
use crate::domain::base::json::{Json, Node, View};
use crate::domain::base::text::{readable, shorten, visible};
use crate::domain::call::{Action, Badge, Call, Kind};

/// The characters of arguments in one line, and in one name or title.
const LINE: usize = 140;
const NAME: usize = 60;
/// A longer value goes after the short ones, which are the amounts, ids and addresses.
const SHORT_VALUE: usize = 48;
const MOST_ARGUMENTS: usize = 6;

/// Its size has a bound, whatever the call's. It is stored as JSON, so a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Brief {
    pub kind: Kind,
    pub badge: Option<Badge>,
    /// The tool's name, or else what is asked for.
    pub name: String,
    pub title: Option<String>,
    pub user: Option<String>,
    pub session: Option<String>,
    #[serde(default)]
    pub session_title: Option<String>,
    pub reference: Option<String>,
    /// Names and values. A command or a question has no name.
    pub arguments: Vec<(String, String)>,
}

impl Brief {
    pub fn of(call: &Call) -> Self {
        Self::after(call, None)
    }

    /// The call as it would go, or went. What a person has edited comes first.
    pub(crate) fn of_ask(ask: &Ask) -> Self {
        let edit = ask.live_edit().or(ask.edited_args());
        match edit.and_then(|it| ask.call.with_args(it).ok()) {
            Some(edited) => Self::after(&edited, ask.call.tool().map(|it| &it.args)),
            None => Self::of(&ask.call),
        }
    }

    /// Drops all that could hold a secret. Its row keeps its height.
    pub(crate) fn forget_texts(&mut self) {
        (self.title, self.reference, self.arguments) = Default::default();
        self.session_title = self.session_title.as_ref().map(|_| "…".to_owned());
    }

    /// `original` holds the arguments that `call` had before it was edited.
    fn after(call: &Call, original: Option<&Json>) -> Self {
        let exact = |text: &str, limit| shorten(&visible(&shorten(text, limit)), limit);
        let prose = |text: &str, limit| shorten(&readable(&shorten(text, limit)), limit);
        let unnamed = |text: String| vec![(String::new(), text)];
        let (name, arguments) = match &call.action {
            Action::Tool(tool) => {
                let project = tool.project.as_ref().map(|it| format!("{it}/"));
                let shown = |(name, value): (String, String)| {
                    let inside = project.as_ref().and_then(|it| value.strip_prefix(it));
                    (exact(&name, NAME), prose(inside.unwrap_or(&value), LINE))
                };
                let arguments = key_arguments(&tool.args, original).into_iter().map(shown);
                (tool.tool.clone(), within_a_line(arguments))
            }
            Action::Shell(shell) => ("command".into(), unnamed(exact(&shell.command, LINE))),
            Action::Question { question, .. } => {
                ("question".into(), unnamed(prose(question, LINE)))
            }
            Action::Acquire {
                goal: Some(text), ..
            }
            | Action::Credential { reason: text, .. } => {
                (call.headline(), unnamed(prose(text, LINE)))
            }
            Action::Connect(proposal) => {
                let hosts = proposal.hosts.join(", ");
                (call.headline(), unnamed(exact(&hosts, LINE)))
            }
            Action::McpServer {
                config: Some(config),
                ..
            } => {
                let shown =
                    |(name, value): (String, String)| (exact(&name, NAME), exact(&value, LINE));
                let arguments = key_arguments(config, None).into_iter().map(shown);
                (call.headline(), within_a_line(arguments))
            }
            Action::McpServer { .. } | Action::Acquire { .. } => (call.headline(), Vec::new()),
        };
        Self {
            kind: call.kind(),
            badge: call.tool().map(|it| it.badge()),
            name: exact(&name, NAME),
            title: call.title.as_ref().map(|it| prose(it, NAME)),
            user: call.user.clone(),
            session: call.session.clone(),
            session_title: call.session_title.as_ref().map(|it| prose(it, LINE)),
            reference: call.reference.as_ref().map(|it| exact(it, NAME / 3)),
            arguments,
        }
    }
}

/// The starts of the few arguments that tell one call of a tool from another, the short ones first.
/// Those that differ from `original` go before them all.
pub(crate) fn key_arguments(args: &Json, original: Option<&Json>) -> Vec<(String, String)> {
    let View::Object(mut fields) = args.root().view() else {
        return vec![(String::new(), start(args.root()))];
    };
    // A path says more than any part of what is written there.
    fields.sort_by_key(|(name, value)| value.text().len() > SHORT_VALUE && !name.ends_with("path"));
    if let Some(View::Object(before)) = original.map(|it| it.root().view()) {
        let before = HashMap::<_, _>::from_iter(before);
        fields.sort_by_cached_key(|(name, value)| {
            (before.get(name.as_ref())).is_some_and(|it| it.canonical() == value.canonical())
        });
    }
    let first = fields.into_iter().take(MOST_ARGUMENTS);
    first
        .map(|(name, value)| (shorten(&name, NAME), start(value)))
        .collect()
}

/// The start of a value. A list of addresses has only commas between them, so one text that would
/// look the same keeps its quotes.
fn start(value: Node<'_>) -> String {
    let is_address = |text: &str| {
        text.contains('@') && !text.contains(|c: char| c.is_whitespace() || "\",;".contains(c))
    };
    let looks_like_a_list =
        |text: &str| text.contains(',') && text.split(',').all(|it| is_address(it.trim()));
    match value.view() {
        View::String(text) if !looks_like_a_list(&text) => shorten(&text, LINE),
        View::Array(items)
            if !items.is_empty()
                && items
                    .iter()
                    .all(|it| it.as_str().is_some_and(|it| is_address(&it))) =>
        {
            shorten(&Vec::from_iter(value.strings()).join(", "), LINE)
        }
        _ if value.text().len() > LINE * 8 => shorten(value.text(), LINE),
        _ => shorten(&value.readable(), LINE),
    }
}

fn within_a_line(arguments: impl Iterator<Item = (String, String)>) -> Vec<(String, String)> {
    let mut room = LINE;
    let fitting = arguments.map_while(|(name, value)| {
        room = room.checked_sub(name.chars().count() + 1)?;
        let value = shorten(&value, room.max(1));
        room = room.saturating_sub(value.chars().count());
        Some((name, value))
    });
    fitting.collect()
}
