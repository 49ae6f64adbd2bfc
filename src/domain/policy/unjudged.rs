//! Says so when a call is stopped, or is not let go, because an argument could not be judged.

use super::Policy;
use super::rules::{Effect, Entry, RuleSet};
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;

impl Policy {
    /// A sentence, if that is why the deny or escalate rule `entry` stops the call.
    pub(super) fn why_it_stops(&self, entry: &Entry, analysed: &AnalysedCall) -> Option<String> {
        if entry.when.is_empty() {
            return None;
        }
        let mut sets = self.rules.iter().flat_map(|it| [&it.deny, &it.escalate]);
        sets.find_map(|set| set.why_it_stops(entry, analysed))
    }

    /// A sentence, if that is why no allow rule or standing yes covers the call.
    pub(super) fn why_none_allows(
        &self,
        analysed: &AnalysedCall,
        now: Timestamp,
    ) -> Option<String> {
        let call = &analysed.call;
        call.tool()?;
        let by_rule = |set: &RuleSet| {
            set.why_none_allows(analysed, |at| {
                self.applies(set, at) && set.is_for_user(at, call)
            })
        };
        let is_yes = |at: usize| {
            let yes = &self.standing()[at];
            yes.effect == Effect::Allow && yes.holds_for(call, now) && yes.was_given_for(call)
        };
        (self.rules.iter().find_map(|it| by_rule(&it.allow)))
            .or_else(|| self.standing_entries.why_none_allows(analysed, is_yes))
    }

    /// Whether anything in it reads a part of a recorded call that was masked, or that `was_cut`.
    pub(super) fn reads_what_is_hidden(&self, analysed: &AnalysedCall, was_cut: bool) -> bool {
        let mut sets = vec![&*self.standing_entries];
        sets.extend(self.rules.iter().flat_map(|it| it.sets()));
        for pack in self.packs() {
            sets.extend(pack.rules().sets());
        }
        sets.iter()
            .any(|set| set.reads_what_is_hidden(analysed, was_cut))
    }
}
