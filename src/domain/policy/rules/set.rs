//! A list of entries, compiled so that a call is matched without trying each in turn.

use std::collections::HashMap;

use regex::bytes::RegexSet;

use super::arguments::Arguments;
use super::pattern::Patterns;
use super::spellings::OtherSpellings;
use super::test::Test;
use super::user::Users;
use super::{Effect, Entry, EntryType, Matcher, Side};
use crate::domain::base::hosts;
use crate::domain::base::input::Invalid;
use crate::domain::base::json::Json;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::{Call, ToolCall};

/// Each test of addresses keeps a list of the others in its entry.
const MOST_RECIPIENT_ARGUMENTS: usize = 100;

/// Every search gives positions in [`entries`](Self::entries), in order.
#[derive(Debug, Default)]
pub struct RuleSet {
    entries: Vec<Entry>,
    pub(super) tests: Vec<Vec<Test>>,
    users: Vec<Option<Users>>,
    /// It is a list of allow entries.
    allows: bool,
    /// Its entries are those of standing answers, which stretch less far than rules.
    pub(super) is_standing: bool,
    exact: HashMap<String, Vec<usize>>,
    /// The globs and regular expressions, and the position of each.
    patterns: Option<(RegexSet, Vec<usize>)>,
    pub(super) hints: Vec<usize>,
    /// The prefixes, by their first word.
    prefixes: HashMap<String, Vec<usize>>,
    pub(super) others: OtherSpellings,
    pub(super) has_budgets: bool,
    has_approvals: bool,
    /// The positions of the allow entries that begin with no name, in order.
    nameless: Vec<usize>,
}

impl RuleSet {
    pub fn compile(list: Effect, entries: Vec<Entry>) -> Result<Self, Invalid> {
        Self::build(list, entries, false)
    }

    pub(crate) fn of_standing(entries: Vec<Entry>) -> Result<Self, Invalid> {
        Self::build(Effect::Allow, entries, true)
    }

    fn build(list: Effect, entries: Vec<Entry>, is_standing: bool) -> Result<Self, Invalid> {
        let mut set = Self {
            is_standing,
            ..Self::default()
        };
        let mut patterns = Patterns::default();
        let of_list = |problem| Invalid::new(list.as_str(), problem);
        for (at, entry) in entries.iter().enumerate() {
            let of_pattern = |problem| Invalid::new(format!("{list}[{at}].pattern"), problem);
            match entry.matcher {
                Matcher::Exact => set.exact.entry(entry.pattern.clone()).or_default().push(at),
                Matcher::Glob => patterns.add_glob(at, &entry.pattern).map_err(of_pattern)?,
                Matcher::Regexp => patterns
                    .add_regexp(at, &entry.pattern)
                    .map_err(of_pattern)?,
                Matcher::Hint => set.hints.push(at),
                Matcher::Prefix => {
                    let program = entry.pattern.split_whitespace().next().unwrap_or_default();
                    set.prefixes.entry(program.to_owned()).or_default().push(at);
                }
            }
            patterns.check_size().map_err(of_list)?;
            set.others.add(at, entry);
            if list == Effect::Allow && !entry.begins_with_a_name() {
                set.nameless.push(at);
            }
            let mut tested =
                Vec::from_iter(entry.when.iter().filter_map(|it| it.tested_recipients()));
            tested.sort_unstable();
            tested.dedup();
            if tested.len() > MOST_RECIPIENT_ARGUMENTS {
                let problem =
                    format!("must test at most {MOST_RECIPIENT_ARGUMENTS} recipient arguments");
                return Err(Invalid::new(format!("{list}[{at}].when"), problem));
            }
            let tests = entry.when.iter().enumerate().map(|(n, condition)| {
                Test::compile(condition, &tested, is_standing, &mut patterns)
                    .map_err(|it| it.inside(format_args!("{list}[{at}].when[{n}]")))
            });
            set.tests.push(tests.collect::<Result<_, _>>()?);
            let users = entry
                .user
                .as_ref()
                .map(|it| Users::compile(it, &mut patterns));
            let of_user = |problem| Invalid::new(format!("{list}[{at}].user"), problem);
            set.users.push(users.transpose().map_err(of_user)?);
        }
        set.allows = list == Effect::Allow;
        set.patterns = patterns.compile().map_err(of_list)?;
        set.has_budgets = entries.iter().any(|it| it.budget.is_some());
        set.has_approvals = entries.iter().any(|it| it.approval.is_some());
        Ok(Self { entries, ..set })
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Whether the entry at `at` is for the user of `call`. A call with none might be anyone's.
    pub(crate) fn is_for_user(&self, at: usize, call: &Call) -> bool {
        match (&self.users[at], &call.user) {
            (None, _) => true,
            (Some(users), Some(user)) => users.include(user),
            (Some(_), None) => !self.allows,
        }
    }

    /// The allow entries that do not apply while bypass is forbidden.
    pub(crate) fn nameless(&self) -> &[usize] {
        &self.nameless
    }

    /// The entries that have a budget.
    pub(crate) fn budgeted(&self) -> impl Iterator<Item = &Entry> {
        let entries = if self.has_budgets {
            self.entries()
        } else {
            &[]
        };
        entries.iter().filter(|it| it.budget.is_some())
    }

    /// Whether any entry says who must approve.
    pub(crate) fn has_approvals(&self) -> bool {
        self.has_approvals
    }

    /// The entries of type `kind` whose pattern fits `text`.
    pub fn fitting(&self, kind: EntryType, text: &str) -> Vec<usize> {
        let mut found = self.exact.get(text).cloned().unwrap_or_default();
        if let Some((patterns, positions)) = &self.patterns {
            let matches = patterns.matches(text.as_bytes());
            if matches.matched_any() {
                found.extend(matches.iter().map(|n| positions[n]));
            }
        }
        let program = text.split_whitespace().next().unwrap_or_default();
        found.extend(
            self.prefixes
                .get(program)
                .into_iter()
                .flatten()
                .filter(|&&at| {
                    let (entry, mut words) = (&self.entries[at], text.split_whitespace());
                    entry
                        .pattern
                        .split_whitespace()
                        .all(|word| words.next() == Some(word))
                        && entry.flags.is_empty()
                }),
        );
        found.retain(|&at| self.entries[at].kind == kind);
        found.sort_unstable();
        found
    }

    /// The exact entries of type `kind` for `text`.
    pub(super) fn exactly(
        &self,
        kind: EntryType,
        text: &str,
    ) -> impl Iterator<Item = usize> + use<'_> {
        let all = self.exact.get(text).into_iter().flatten().copied();
        all.filter(move |&at| self.entries[at].kind == kind)
    }

    /// Whether every entry's `when` surely holds for `args`.
    pub(crate) fn conditions_hold(&self, args: &Json) -> bool {
        let arguments = Arguments::of(Some(args));
        self.tests
            .iter()
            .flatten()
            .all(|test| matches!(test.holds(&arguments, Side::Allow), Ok(true)))
    }

    /// The entries that name what `call` would run, whatever they say of its arguments.
    pub(crate) fn naming(&self, call: &Call, side: Side) -> Vec<usize> {
        let Some((kind, name)) = EntryType::of(call) else {
            return Vec::new();
        };
        let mut found = self.fitting(kind, name);
        if let Some(tool) = call.tool() {
            found.extend(self.hints.iter().filter(|&&at| {
                let entry = &self.entries[at];
                entry.kind == kind && side.accepts(hint(tool, &entry.pattern))
            }));
            found.retain(|&at| {
                self.entries[at].server.is_none() || self.entries[at].server == tool.server
            });
            found.sort_unstable();
        }
        found
    }

    pub(super) fn narrowings_hold(
        &self,
        at: usize,
        analysed: &AnalysedCall,
        arguments: &Arguments,
        side: Side,
    ) -> bool {
        let holds = |test: &Test| side.accepts(test.holds(arguments, side).ok());
        self.reaches(at, analysed, side)
            && (analysed.call.tool().is_none() || self.tests[at].iter().all(holds))
    }

    /// Whether the version, host and directory of the entry at `at` take in the call.
    pub(super) fn reaches(&self, at: usize, analysed: &AnalysedCall, side: Side) -> bool {
        let entry = &self.entries[at];
        let version =
            |wanted: &String| side.accepts(analysed.call.version().map(|it| it == *wanted));
        let host = |wanted: &String| {
            let known = analysed
                .hosts
                .known
                .iter()
                .map(|host| Some(hosts::fits(host, wanted)));
            side.accepts_each(known.chain(analysed.hosts.unclear.then_some(None)))
        };
        entry.version.as_ref().is_none_or(version)
            && entry.host.as_ref().is_none_or(host)
            && analysed.call.tool().is_none_or(|tool| {
                let within = |directory: &String| match tool.files.as_slice() {
                    [] => side.accepts(None),
                    files => side.accepts_each(files.iter().map(|it| match side {
                        Side::Allow => entry.holds(it, &analysed.call),
                        Side::Stop => analysed.call.is_within(it, directory),
                    })),
                };
                entry.within.as_ref().is_none_or(within)
            })
    }
}

/// A hint's value, if it can be told. One that is absent cannot, unless another rules it out.
fn hint(tool: &ToolCall, name: &str) -> Option<bool> {
    let ruled_out = name == "destructiveHint" && tool.hint("readOnlyHint") == Some(true);
    tool.hint(name).or(ruled_out.then_some(false))
}
