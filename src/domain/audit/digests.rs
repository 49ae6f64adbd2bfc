//! The digests of stored rows.
//!
//! They are made from the stored text, and never from our types, so a release that adds a field or
//! masks more still finds the same digest for an old row. A name may be added to the lists here only
//! in the release that first stores it.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::decision::RunEnding;
use super::seal::{Item, Link, ShortDigest, Topic, shortened};
use crate::domain::base::id::DecisionId;

pub(crate) type Cell = Option<String>;

/// A decision's row, with that of its ask.
pub(crate) struct StoredDecision {
    pub id: DecisionId,
    pub outcome_status: Cell,
    pub outcome: Cell,
    pub unasked: Cell,
    pub call: Cell,
    pub answer: Cell,
    pub grounds: Cell,
    pub sizes: [Cell; 2],
    /// The columns that never change.
    pub fixed: Vec<Cell>,
}

/// A member of a stored object that retention leaves, with those of its own. With none, all of it is left.
struct Lasting(&'static str, &'static [Lasting]);

macro_rules! lasting {
    ($($name:literal $(: $inner:expr)?),+ $(,)?) => {
        &[$(Lasting($name, lasting!(@inner $($inner)?))),+]
    };
    (@inner) => { &[] };
    (@inner $inner:expr) => { $inner };
}

const CALL: &[Lasting] = lasting![
    "action": lasting![
        "tool": lasting!["tool", "server", "connection"],
        "mcp_server": lasting!["server"],
    ],
    "user", "session", "reference", "harness", "audience",
];
const DECIDED_BY: &[Lasting] = lasting!["stage", "person", "voters", "pack", "user", "passkey"];
const UNASKED: &[Lasting] = lasting!["kept": lasting!["call": CALL], "decided_by": DECIDED_BY];
const ANSWER: &[Lasting] = lasting![
    "decision", "scope", "decided_by": DECIDED_BY, "decided_at", "approval", "via", "address",
];
const VOTE: &[Lasting] = lasting!["person", "user", "at", "via", "address", "passkey"];
const GROUNDS: &[Lasting] = lasting!["ballot": lasting!["votes": VOTE, "edit": lasting!["by"]]];
const OUTCOME: &[Lasting] = lasting!["status", "vendor_status", "reported_at"];

impl StoredDecision {
    pub fn link(&self) -> Link {
        let mut lasting = Hasher::of(&self.fixed);
        let texts = [&self.unasked, &self.call, &self.answer, &self.grounds];
        for (text, members) in texts.into_iter().zip([UNASKED, CALL, ANSWER, GROUNDS]) {
            lasting.add_members(text.as_deref().unwrap_or("{}"), members);
        }
        Link {
            lasting: lasting.finish(),
            whole: Hasher::of(texts.into_iter().chain(&self.sizes)).finish(),
            ..Link::bare(Item::of(Topic::Decision, self.id))
        }
    }

    pub fn link_of_outcome(&self) -> Option<Link> {
        let status = self.outcome_status.as_deref()?;
        let mut lasting = Hasher::of([&self.outcome_status]);
        lasting.add_members(self.outcome.as_deref().unwrap_or("{}"), OUTCOME);
        Some(Link {
            is_provisional: status == RunEnding::Unknown.as_str(),
            lasting: lasting.finish(),
            whole: Hasher::of([&self.outcome]).finish(),
            ..Link::bare(Item::of(Topic::Outcome, self.id))
        })
    }
}

/// Retention never changes the event of a setting.
pub(crate) fn link_of_setting(item: Item, row: &[Cell]) -> Link {
    Link {
        lasting: Hasher::of(row).finish(),
        ..Link::bare(item)
    }
}

struct Hasher(Sha256);

impl Hasher {
    fn of<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Self {
        let mut hasher = Self(Sha256::new());
        cells.into_iter().for_each(|it| hasher.add(it.as_deref()));
        hasher
    }

    /// The length goes first, so that no text can pass for two.
    fn add(&mut self, text: Option<&str>) {
        let length = text.map_or(u32::MAX, |it| it.len() as u32);
        self.0.update(length.to_be_bytes());
        self.0.update(text.unwrap_or_default());
    }

    /// Retention writes a value anew, which may spell out a default. So that counts as absent.
    fn add_members(&mut self, json: &str, members: &[Lasting]) {
        if members.is_empty() {
            return self.add(Some(json));
        }
        if json.starts_with('[') {
            for item in serde_json::from_str::<Vec<&RawValue>>(json).unwrap_or_default() {
                self.add_members(item.get(), members);
            }
        } else {
            let found: BTreeMap<&str, &RawValue> = serde_json::from_str(json).unwrap_or_default();
            for Lasting(name, inner) in members {
                let value = found.get(name).map_or("null", |it| it.get());
                if !matches!(value, "null" | "false" | "[]" | "\"\"") {
                    self.add(Some(name));
                    self.add_members(value, inner);
                }
            }
        }
        self.add(None);
    }

    fn finish(self) -> ShortDigest {
        shortened(self.0)
    }
}
