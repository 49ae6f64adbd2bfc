//! Which budgets a call is counted against, and for how much.

use std::collections::BTreeMap;

use super::arguments::Arguments;
use super::{Entry, RuleSet, Side};
use crate::domain::base::json::amount::Amount;
use crate::domain::base::keys::digest;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::spending::Usage;

impl Entry {
    /// Names what its budget counts: the calls that it covers, and the argument that it adds up. The
    /// entry's name, its place and its limits can change, and what was spent still counts.
    /// `user` is the call's.
    pub fn account(&self, user: Option<&str>) -> String {
        let mut when: Vec<_> = (self.when.iter())
            .map(|it| (it.arg.trim(), it.op.as_str(), it.value.canonical()))
            .collect();
        when.sort_unstable();
        let counted = (
            (self.kind, &self.server, self.matcher, &self.pattern),
            (&self.host, &self.version, &self.within, when),
            self.summed(),
        );
        let each = self.budget.as_ref().and_then(|it| it.each);
        let text = match (&self.user, each) {
            (None, None) => serde_json::to_string(&counted),
            (users, each) => serde_json::to_string(&(counted, users, each, each.and(user))),
        };
        digest(&text.expect("strings can be written as JSON"))[..32].to_owned()
    }

    /// Whether this is `earlier` with other limits over the same span.
    pub(crate) fn resets_budget_of(&self, earlier: &Self) -> bool {
        let per = |entry: &Self| entry.budget.as_ref().map(|it| it.per);
        per(self).is_some()
            && per(self) == per(earlier)
            && self.account(None) == earlier.account(None)
    }

    pub(super) fn summed(&self) -> Option<&str> {
        Some(&self.budget.as_ref()?.sum.as_ref()?.arg)
    }
}

impl RuleSet {
    /// The entries with a budget that may cover `analysed`, each with what the call would use of it,
    /// if that can be read. A command counts once for each time that it runs the program.
    pub(crate) fn budgeting(&self, analysed: &AnalysedCall) -> Vec<(usize, Option<Usage>)> {
        if !self.has_budgets {
            return Vec::new();
        }
        let arguments = Arguments::of_call(&analysed.call);
        let mut calls: BTreeMap<usize, u64> = BTreeMap::new();
        let mut at_least_once = match &analysed.shell {
            Some(shell) => self.stopping_command(shell, &analysed.call),
            None => self.naming(&analysed.call, Side::Stop),
        };
        at_least_once.retain(|&at| {
            let holds = |side| self.narrowings_hold(at, analysed, &arguments, side);
            self.entries()[at].budget.is_some() && (holds(Side::Allow) || holds(Side::Stop))
        });
        for part in analysed.shell.iter().flat_map(|shell| shell.parts()) {
            let runs = part.effects.iter().flat_map(|it| &it.runs);
            let by_run: Vec<usize> = runs
                .flat_map(|run| self.allowing_run(run, &analysed.call))
                .collect();
            let mut as_typed = self.allowing_part(part, &analysed.call);
            as_typed.retain(|at| !by_run.contains(at));
            for at in by_run.into_iter().chain(as_typed) {
                *calls.entry(at).or_default() += 1;
            }
        }
        for at in at_least_once.into_iter().chain(self.allowing(analysed)) {
            calls.entry(at).or_insert(1);
        }
        calls.retain(|&at, _| {
            self.entries()[at].budget.is_some() && self.is_for_user(at, &analysed.call)
        });
        let usage = |at: usize, calls| {
            let sum = match self.entries()[at].summed() {
                Some(pointer) => Amount::at_least(arguments.at(pointer)?.number()?)?,
                None => Amount::default(),
            };
            Some(Usage { calls, sum })
        };
        calls
            .into_iter()
            .map(|(at, calls)| (at, usage(at, calls)))
            .collect()
    }
}
