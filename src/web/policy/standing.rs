//! An agent's standing answers, as its page lists them.

use crate::domain::policy::rules::{Effect, EntryType};
use crate::domain::policy::standing::StandingAnswer;

pub(crate) fn has_switch(answer: &StandingAnswer) -> bool {
    answer.effect == Effect::Allow && answer.entry.kind != EntryType::McpServer
}

/// Whether it is a remembered yes for a tool or a command.
pub(crate) fn lets_calls_go(answer: &StandingAnswer) -> bool {
    has_switch(answer) && !answer.ask_every_time
}

pub(crate) fn searched_words(answer: &StandingAnswer) -> String {
    let note = answer.note.as_deref().unwrap_or_default();
    format!("{} {} {note}", answer.summary(), answer.decided_by)
}
