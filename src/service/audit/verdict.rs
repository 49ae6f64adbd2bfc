//! What a check of the sealed record found, in words.

use std::collections::BTreeMap;

use crate::domain::audit::seal::{Item, Topic};
use crate::domain::base::time::Timestamp;

#[derive(Debug, Default)]
pub struct Verdict {
    /// How many sealed decisions were compared with their rows.
    pub decisions: u64,
    /// How many decisions, outcomes and changes of settings are still to be sealed.
    pub unsealed: u64,
    pub sealed_up_to: Option<Timestamp>,
    /// Sentences on what was tampered with or lost. The record is whole if there is none.
    pub faults: Vec<String>,
    /// Sentences on what has an innocent explanation, which the reader should know to be the true one.
    pub notes: Vec<String>,
}

/// What befell a row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Changed,
    Removed,
    Inserted,
    Retired,
    Cleared,
    SealedLate,
}

/// Some things, and the times of the first and the last.
#[derive(Clone, Copy)]
pub(super) struct Span {
    count: u64,
    from: Timestamp,
    to: Timestamp,
}

impl Span {
    /// Adds a thing that lies between two times, given in either order.
    pub fn widen(span: &mut Option<Self>, one: Timestamp, other: Timestamp) {
        let (from, to) = (one.min(other), one.max(other));
        let span = span.get_or_insert(Self { count: 0, from, to });
        (span.count, span.from, span.to) = (span.count + 1, span.from.min(from), span.to.max(to));
    }

    /// Such as "2 decisions, from … to …".
    pub fn in_words(self, one: &str, many: &str) -> String {
        let Self { count, from, to } = self;
        let noun = if count == 1 { one } else { many };
        match from == to {
            true => format!("{count} {noun}, at {from}"),
            false => format!("{count} {noun}, from {from} to {to}"),
        }
    }
}

/// The rows of each fate, and one of them to look at.
#[derive(Default)]
pub(super) struct Fates(BTreeMap<(Fate, Topic), (Option<Span>, Item)>);

impl Fates {
    pub fn add(&mut self, fate: Fate, item: Item) {
        let (span, _) = self.0.entry((fate, item.topic)).or_insert((None, item));
        Span::widen(span, item.time(), item.time());
    }

    pub fn tell(self, verdict: &mut Verdict) {
        for ((fate, topic), (span, example)) in self.0 {
            let Some(span) = span else { continue };
            let decision = format!("decision {}", example.decision());
            let (rows, example) = match topic {
                Topic::Setting => (
                    span.in_words("change of settings", "changes of settings"),
                    format!("event {}", example.seq()),
                ),
                Topic::Outcome => (span.in_words("outcome", "outcomes"), decision),
                _ => (span.in_words("decision", "decisions"), decision),
            };
            let (faults, notes) = (&mut verdict.faults, &mut verdict.notes);
            match fate {
                Fate::Changed => faults.push(format!("Changed: {rows}. See {example}.")),
                Fate::Removed => faults.push(format!("Removed: {rows}. See {example}.")),
                Fate::Inserted => faults.push(format!("Inserted: {rows}. See {example}.")),
                Fate::Retired => notes.push(format!("Retention deleted {rows}.")),
                Fate::Cleared => notes.push(format!("Retention removed the arguments of {rows}.")),
                Fate::SealedLate => notes.push(format!(
                    "Sealed over an hour after its own time: {rows}. An upgrade or a wrong clock does \
                     that, and so does a backdated row. See {example}."
                )),
            }
        }
    }
}
