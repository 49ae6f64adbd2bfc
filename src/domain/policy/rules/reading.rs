//! What a list's entries read of a call, and what they could not make out.

use super::arguments::Arguments;
use super::{Entry, EntryType, RuleSet, Side};
use crate::domain::audit::mask::MASK;
use crate::domain::call::analysed::AnalysedCall;

impl RuleSet {
    /// Why the entry at `at` neither surely covers the call nor surely misses it, as a sentence.
    fn unjudged(&self, at: usize, arguments: &Arguments, side: Side) -> Option<String> {
        let mut first = None;
        for test in &self.tests[at] {
            match test.holds(arguments, side) {
                Ok(true) => {}
                Ok(false) => return None,
                Err(why) => first = first.or(Some((why, test))),
            }
        }
        first.map(|(why, test)| why.in_words(&test.arg))
    }

    /// If `entry` is of this list, and stops the call only because an argument could not be judged: why.
    pub(crate) fn why_it_stops(&self, entry: &Entry, analysed: &AnalysedCall) -> Option<String> {
        let at = (self.entries().iter()).position(|it| std::ptr::eq(it, entry))?;
        self.unjudged(at, &Arguments::of_call(&analysed.call), Side::Stop)
    }

    /// Why the first entry that `applies`, and that might have allowed the call, could not.
    pub(crate) fn why_none_allows(
        &self,
        analysed: &AnalysedCall,
        applies: impl Fn(usize) -> bool,
    ) -> Option<String> {
        let arguments = Arguments::of_call(&analysed.call);
        let named = self.naming(&analysed.call, Side::Allow).into_iter();
        named
            .filter(|&at| applies(at) && self.reaches(at, analysed, Side::Allow))
            .find_map(|at| self.unjudged(at, &arguments, Side::Allow))
    }

    /// Whether any entry reads a part of the call that the record has masked. Of a call that
    /// `was_cut`, any part may be missing.
    pub(crate) fn reads_what_is_hidden(&self, analysed: &AnalysedCall, was_cut: bool) -> bool {
        let is_hidden = |text: &str| was_cut || text.contains(MASK);
        let reads_commands = |it: &Entry| it.kind == EntryType::Shell || it.within.is_some();
        if analysed.any_shell().is_some() && self.entries().iter().any(reads_commands) {
            return true;
        }
        let Some(tool) = analysed.call.tool() else {
            return false;
        };
        let arguments = Arguments::of_call(&analysed.call);
        let is_masked = |pointer: &str| {
            was_cut || (arguments.at(pointer)).is_some_and(|it| is_hidden(it.node.text()))
        };
        let has_unreadable = || (arguments.recipients().iter()).any(|it| it.address.is_none());
        let hosts = &analysed.hosts;
        self.naming_to_stop(&analysed.call).into_iter().any(|at| {
            let entry = &self.entries()[at];
            (entry.host.is_some() && (was_cut || hosts.unclear || hosts.known.is_empty()))
                || (entry.within.is_some() && tool.files.iter().any(|it| is_hidden(it)))
                || entry.summed().is_some_and(is_masked)
                || self.tests[at].iter().any(|test| {
                    is_masked(&test.arg) || (test.is_of_addresses() && has_unreadable())
                })
        })
    }
}
