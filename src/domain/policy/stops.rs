//! The entries of a policy that could stop a call, for a hook that must choose which reads to send.

use super::Policy;
use super::rules::{Effect, Entry, RuleSet, Rules};
use super::standing::StandingAnswer;
use crate::domain::base::time::Timestamp;

impl Policy {
    pub(crate) fn denying_entries(&self, now: Timestamp) -> Vec<Entry> {
        self.entries(|rules| &rules.deny, |it| it.effect == Effect::Deny, now)
    }

    pub(crate) fn escalating_entries(&self, now: Timestamp) -> Vec<Entry> {
        self.entries(|rules| &rules.escalate, |it| it.ask_every_time, now)
    }

    fn entries(
        &self,
        list: fn(&Rules) -> &RuleSet,
        counts: fn(&StandingAnswer) -> bool,
        now: Timestamp,
    ) -> Vec<Entry> {
        let own = self.rules.iter().map(|rules| list(rules));
        let sets = own.chain(self.packs().map(|pack| list(pack.rules())));
        let standing = self
            .standing()
            .iter()
            .filter(|it| counts(it) && it.is_live(now));
        // Only an allow entry may have a budget.
        let standing = standing.map(|it| Entry {
            budget: None,
            user: None,
            ..it.entry.clone()
        });
        // Who must approve is nothing that a hook needs, and its calls name no user.
        let rules = sets.flat_map(RuleSet::entries).map(|it| Entry {
            approval: None,
            user: None,
            ..it.clone()
        });
        rules.chain(standing).collect()
    }
}
