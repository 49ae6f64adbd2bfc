//! How two versions of the rules differ.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::domain::base::keys::digest;
use crate::domain::base::text::shorten;
use crate::domain::policy::rules::{Entry, RuleLists, summary};

/// This many added entries are put into words, and as many removed ones. The kept versions have them all.
const NAMED: usize = 20;
const LONGEST_SENTENCE: usize = 300;

/// What saving the rules changed, in brief.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RuleChanges {
    pub added: Sentences,
    pub removed: Sentences,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Sentences {
    pub first: Vec<String>,
    /// How many more there are.
    pub more: usize,
}

impl RuleChanges {
    pub(crate) fn new(added: &RuleLists, removed: &RuleLists) -> Self {
        let sentences = |lists: &RuleLists| {
            let entries: usize = lists.sides().iter().map(|it| it.1.len()).sum();
            let first = lists.in_words().take(NAMED);
            Sentences {
                first: first.map(|it| shorten(&it, LONGEST_SENTENCE)).collect(),
                more: (entries + lists.packs.iter().flatten().count()).saturating_sub(NAMED),
            }
        };
        Self {
            added: sentences(added),
            removed: sentences(removed),
        }
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("rules can be written as JSON")
}

impl RuleLists {
    /// Equal for two sets of rules exactly when they are the same.
    pub(crate) fn tag(&self) -> String {
        digest(&json(self))[..32].to_owned()
    }

    /// The entries and packs that `other` does not have.
    pub(crate) fn without(&self, other: &Self) -> Self {
        let only = |own: &[Entry], others: &[Entry]| {
            let others: HashSet<_> = others.iter().map(json).collect();
            own.iter()
                .filter(|it| !others.contains(&json(it)))
                .cloned()
                .collect()
        };
        let packs = self
            .packs
            .iter()
            .flatten()
            .filter(|pack| !other.packs.iter().flatten().any(|it| it == *pack));
        Self {
            allow: only(&self.allow, &other.allow),
            deny: only(&self.deny, &other.deny),
            escalate: only(&self.escalate, &other.escalate),
            packs: Some(packs.copied().collect::<Vec<_>>()).filter(|it| !it.is_empty()),
        }
    }

    pub(crate) fn passkey_rules(&self) -> impl Iterator<Item = &Entry> {
        let needs_passkey = |it: &&Entry| it.approval.as_ref().is_some_and(|it| it.needs_passkey());
        self.escalate.iter().filter(needs_passkey)
    }

    /// Its entries that ask for a passkey, for whose very calls `other` has no entry that is as strict.
    pub(crate) fn passkey_rules_lost_in<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = &'a Entry> {
        let calls = |it: &Entry| Entry {
            name: None,
            approval: None,
            ..it.clone()
        };
        let keeps = move |new: &Entry, old: &Entry| {
            let approvals = new.approval.as_ref().zip(old.approval.as_ref());
            approvals.is_some_and(|(new, old)| new.is_as_strict_as(old)) && calls(new) == calls(old)
        };
        self.passkey_rules()
            .filter(move |old| !other.passkey_rules().any(|new| keeps(new, old)))
    }

    /// A sentence for each entry and pack, in the order that the gate reads them.
    pub(crate) fn in_words(&self) -> impl Iterator<Item = String> {
        let entries = self
            .sides()
            .into_iter()
            .flat_map(|(effect, entries)| entries.iter().map(move |it| summary(effect, it)));
        entries.chain(
            self.packs
                .iter()
                .flatten()
                .map(|pack| format!("Use the pack “{pack}”")),
        )
    }
}
