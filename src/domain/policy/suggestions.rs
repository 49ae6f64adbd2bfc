//! The allow entries that would have spared a person the most asks.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::gate::{self, Situation};
use super::outcome::Status;
use super::rules::{Effect, Entry, RuleLists, Rules, summary};
use super::{Grant, Policy};
use crate::domain::asks::offers::{Offers, Previews};
use crate::domain::audit::decision::Decision;
use crate::domain::base::keys::Key;
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;

/// How many of the entries that were offered most often are tried, and how many are given.
const TRIED: usize = 30;
const GIVEN: usize = 10;

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Suggestion {
    /// For the `allow` list.
    pub entry: Entry,
    /// What it does, as a sentence without its full stop.
    pub summary: String,
    /// How many of the recent asks it would have let pass.
    pub saves: u32,
}

/// A past ask that today's policy would ask again.
struct Repeat {
    analysed: AnalysedCall,
    /// A person declined or edited it.
    was_objected_to: bool,
}

/// Give it an agent's asks, and then call [`Self::suggestions`].
pub(crate) struct Suggester {
    policy: Arc<Policy>,
    now: Timestamp,
    repeats: Vec<Repeat>,
    /// Each entry that a card could have offered beside a yes, and how often. The narrower come first.
    offered: Vec<(Entry, u32)>,
}

impl Suggester {
    pub fn new(policy: Arc<Policy>, now: Timestamp) -> Self {
        Self {
            policy,
            now,
            repeats: Vec::new(),
            offered: Vec::new(),
        }
    }

    pub fn add(&mut self, decision: &Decision, key: &Key) {
        let was_objected_to = decision.was_objected_to();
        let kept = decision.call(key);
        // An objection counts even if only part of its call is known.
        if !was_objected_to && (kept.masked || kept.removed) {
            return;
        }
        let analysed = AnalysedCall::new(kept.call);
        let (call, policy) = (&analysed.call, &self.policy);
        let gate::Judgement::Ask(cause) = gate::decide(&analysed, policy, Situation::at(self.now))
        else {
            return;
        };
        // An entry for any arguments would undo a limit that a person wrote with care.
        if !was_objected_to
            && call.subject().is_some()
            && decision.status == Status::Approved
            && (call.tool().is_none() || !policy.sets_terms_for(call))
        {
            let mut previews = Previews::of(&analysed, &cause);
            previews.widen(Grant::wider(&analysed, policy, self.now));
            let grants = Offers::of(call, &previews, policy, false).previews.grants();
            for entry in grants.into_iter().flat_map(|it| it.entries) {
                match self.offered.iter_mut().find(|it| it.0 == entry) {
                    Some((_, count)) => *count += 1,
                    None => self.offered.push((entry, 1)),
                }
            }
        }
        self.repeats.push(Repeat {
            analysed,
            was_objected_to,
        });
    }

    /// The most useful first. One that spares no ask beyond those before it is left out.
    pub fn suggestions(mut self, own_rules: &RuleLists) -> Vec<Suggestion> {
        let mut offered = std::mem::take(&mut self.offered);
        offered.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let tried = offered.into_iter().take(TRIED);
        let mut useful: Vec<_> = tried
            .filter_map(|(entry, _)| Some((self.spared_by(&entry, own_rules)?, entry)))
            .collect();
        useful.sort_by_key(|(spared, _)| std::cmp::Reverse(spared.len()));
        let mut covered = HashSet::new();
        useful.retain(|(spared, _)| spared.iter().filter(|at| covered.insert(**at)).count() > 0);
        let suggest = |(spared, entry): (Vec<usize>, Entry)| Suggestion {
            summary: summary(Effect::Allow, &entry),
            saves: spared.len() as u32,
            entry,
        };
        useful.into_iter().take(GIVEN).map(suggest).collect()
    }

    /// The repeats that would pass with `entry`; `None` if that would overrule a person.
    fn spared_by(&self, entry: &Entry, own_rules: &RuleLists) -> Option<Vec<usize>> {
        let mut lists = own_rules.clone();
        lists.allow.push(entry.clone());
        let rules = Rules::compile(lists).ok()?.into();
        let policy = Policy::clone(&self.policy).with_own_rules(rules);
        let mut spared = Vec::new();
        for (at, repeat) in self.repeats.iter().enumerate() {
            let decision = gate::decide(&repeat.analysed, &policy, Situation::at(self.now));
            if matches!(decision, gate::Judgement::Final(it) if it.status == Status::Approved) {
                (!repeat.was_objected_to).then_some(())?;
                spared.push(at);
            }
        }
        Some(spared)
    }
}
