//! The entries of a policy that could stop a call, for a hook that must choose which reads to send.

use std::collections::HashSet;

use super::Policy;
use super::rules::{Condition, Effect, Entry, EntryType, Matcher, Op, RuleSet, Rules};
use super::standing::StandingAnswer;
use crate::domain::base::time::Timestamp;

/// The arguments in which harnesses' reading tools name a file.
const PATH_ARGUMENTS: [&str; 3] = ["/file_path", "/notebook_path", "/path"];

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
        // A hook's calls name no user, so an answer that was given for one never meets them.
        let standing = (self.standing().iter())
            .filter(|it| counts(it) && it.is_live(now) && it.entry.user.is_none())
            .map(|it| &it.entry);
        let mut seen = HashSet::new();
        (sets.flat_map(RuleSet::entries).chain(standing))
            .filter_map(outline)
            .filter(|it| seen.insert(serde_json::to_string(it).ok()))
            .collect()
    }
}

/// An entry that stops at least what `entry` does, or `None` if a hook has no use for it.
///
/// An installed hook refuses a field that it does not know, so this names each field that is sent.
/// Leaving any other out only makes the hook send more reads to the gate.
fn outline(entry: &Entry) -> Option<Entry> {
    let is_of_use = match entry.kind {
        EntryType::Shell | EntryType::Tool => true,
        // These are sent in any case. The hook needs only to know where a link may lead.
        EntryType::McpTool => entry.within.is_some(),
        EntryType::McpServer | EntryType::Acquire => false,
    };
    let is_about_a_path = |it: &&Condition| it.op == Op::Glob && PATH_ARGUMENTS.contains(&&*it.arg);
    let tests = entry
        .when
        .iter()
        .filter(is_about_a_path)
        .map(|it| Condition {
            arg: it.arg.clone(),
            op: Op::Glob,
            value: it.value.clone(),
            optional: false,
        });
    let is_of_use = is_of_use && (entry.matcher != Matcher::Hint || entry.within.is_some());
    is_of_use.then(|| Entry {
        server: entry.server.clone(),
        matcher: entry.matcher,
        flags: entry.flags.clone(),
        within: entry.within.clone(),
        when: tests.collect(),
        ..Entry::exact(entry.kind, &entry.pattern)
    })
}
