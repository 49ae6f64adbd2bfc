//! The allow side: an entry must surely cover a call, and never stretches to something dangerous.

use super::arguments::Arguments;
use super::{Entry, EntryType, Matcher, RuleSet, Side};
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::files::{always_asks, is_workflow};
use crate::domain::call::{Badge, Call};
use crate::domain::shell::{Part, Run, spells_flag};

impl RuleSet {
    /// The entries that allow the whole of `analysed` at once.
    pub fn allowing(&self, analysed: &AnalysedCall) -> Vec<usize> {
        let mut found = match analysed.command() {
            // A pattern must not reach across `&&`, so only an exact entry takes a whole command.
            Some((command, shell)) => {
                let cwd: Vec<String> = analysed.call.cwd().map(str::to_owned).into_iter().collect();
                let exact = self.exactly(EntryType::Shell, command);
                exact
                    .filter(|&at| {
                        shell.is_resolved()
                            && self.entries()[at].holds_anything_in(&cwd, &analysed.call)
                    })
                    .collect()
            }
            None => self.naming(&analysed.call, Side::Allow),
        };
        let changes_workflow = analysed.changed_workflow().is_some();
        let arguments = Arguments::of_call(&analysed.call);
        found.retain(|&at| {
            let entry = &self.entries()[at];
            self.narrowings_hold(at, analysed, &arguments, Side::Allow)
                && (!changes_workflow || entry.within.as_deref().is_some_and(is_workflow))
        });
        found
    }

    /// The entries that allow one part of a resolved command, just as it was typed.
    pub(crate) fn allowing_part(&self, part: &Part, call: &Call) -> Vec<usize> {
        let mut found = self.fitting(EntryType::Shell, part.text());
        found.retain(|&at| {
            let entry = &self.entries()[at];
            let covers_each = || {
                let effects = part.effects.as_ref().filter(|it| it.writes.is_empty());
                effects.is_some_and(|it| {
                    it.runs
                        .iter()
                        .all(|run| entry.covers(part.text(), run, call))
                })
            };
            match entry.matcher {
                Matcher::Exact => entry.holds_anything_in(&part.directories, call),
                // A prefix is about the program itself, which `allowing_run` sees.
                Matcher::Prefix if !part.is_wrapped() => false,
                _ => part.is_plain() && covers_each(),
            }
        });
        found
    }

    /// The entries that allow one program, seen through the harmless things around it.
    pub(crate) fn allowing_run(&self, run: &Run, call: &Call) -> Vec<usize> {
        let texts = [&run.text].into_iter().chain(&run.typed);
        let covering = |text: &String| {
            let mut found = self.fitting(EntryType::Shell, text);
            found.retain(|&at| self.entries()[at].covers(text, run, call));
            found
        };
        let mut found: Vec<usize> = texts.flat_map(covering).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

impl Entry {
    /// Whether it covers `run`, given that its pattern fits `text`.
    fn covers(&self, text: &str, run: &Run, call: &Call) -> bool {
        self.holds_all(&run.directories, call)
            && (!self.in_project || stays_in_project(run, call))
            && run.hazards.iter().all(|hazard| self.names(hazard))
            && !self.is_stretched(text, run)
    }

    /// Whether it holds in `directories` whatever files the command names.
    fn holds_anything_in(&self, directories: &[String], call: &Call) -> bool {
        !self.in_project && self.holds_all(directories, call)
    }

    fn holds_all(&self, directories: &[String], call: &Call) -> bool {
        self.within.is_none()
            || (!directories.is_empty()
                && directories
                    .iter()
                    .all(|it| self.holds(it, call) == Some(true)))
    }

    /// Whether `path` is in the entry's directory. If that is a project, its worktrees are too.
    pub(super) fn holds(&self, path: &str, call: &Call) -> Option<bool> {
        call.allows_within(path, self.within.as_deref()?)
    }

    /// Whether the pattern itself spells out `word`.
    pub(super) fn names(&self, word: &str) -> bool {
        let pattern = self.pattern.replace('\\', "");
        let is_gap = |c: char| c.is_whitespace() || "|()*\"'".contains(c);
        let mut spelled = pattern.split(is_gap);
        match word.starts_with('-') {
            true => spelled.any(|it| it == word || (it.starts_with('-') && spells_flag(it, word))),
            // A variable is named whatever its value.
            false if word.ends_with('=') => spelled.any(|it| it.starts_with(word)),
            false => {
                spelled.any(|it| it == word)
                    || (word.contains(is_gap) && word.len() > 1 && pattern.contains(word))
            }
        }
    }
}

/// Whether `run` works in the call's project and names no file outside it. A read's files are not
/// listed, and it needs no rule.
fn stays_in_project(run: &Run, call: &Call) -> bool {
    call.project().is_some_and(|project| {
        let is_inside = |it: &String| it == "/dev/null" || (project.holds(it) && !always_asks(it));
        !run.is_read
            && !run.directories.is_empty()
            && run.directories.iter().chain(&run.paths).all(is_inside)
    })
}

impl AnalysedCall {
    /// The first CI workflow that it would change.
    pub(crate) fn changed_workflow(&self) -> Option<&String> {
        let tool = self
            .call
            .tool()
            .filter(|tool| tool.badge() != Badge::Read)?;
        tool.files.iter().find(|file| is_workflow(file))
    }
}
