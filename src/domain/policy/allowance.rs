//! Which rule, standing yes or pack lets a call go.

use super::agent_policy::{Policy, PolicyMatch};
use super::grants;
use super::packs::{FETCHING_TOOL, Pack};
use super::rules::{Effect, EntryType, Matcher, RuleSet};
use crate::domain::base::json::Json;
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::files::{always_asks, is_protected};
use crate::domain::call::project::EDITING_TOOLS;
use crate::domain::call::{Action, Badge, Call, ToolCall};
use crate::domain::shell::{Part, Run};

/// A command whose redirects write more files than this asks.
const MOST_WRITES: usize = 64;

impl Policy {
    /// The allow rule, standing yes or pack that lets the call go. A compound command needs one for
    /// every part that is not a read; the first is named.
    pub fn allowance(&self, analysed: &AnalysedCall, now: Timestamp) -> Option<PolicyMatch<'_>> {
        let call = &analysed.call;
        // The grant for all edits is not one for removing files.
        let removes = call
            .tool()
            .is_some_and(|tool| tool.badge() == Badge::Destructive);
        let search = |set: &RuleSet| set.allowing(analysed);
        let whole = self.first_allowing(search, call, now, |matcher, _| {
            matcher == Matcher::Exact || !removes
        });
        let Some(shell) = &analysed.shell else {
            let project = call.project();
            let is_inside =
                |file: &String| project.is_some_and(|it| it.reaches(file)) && !always_asks(file);
            let is_the_packs = |it: &&ToolCall| match it.files.is_empty() {
                true => it.tool == FETCHING_TOOL && project.is_some(),
                false => it.files.iter().all(is_inside),
            };
            return whole.or_else(|| {
                (call.tool().filter(|it| !removes && it.connection.is_none()))
                    .filter(is_the_packs)
                    .and_then(|_| self.pack_allowing(Pack::Coding, search))
            });
        };
        if whole.is_some() || !shell.is_resolved() || shell.written().len() > MOST_WRITES {
            return whole;
        }
        let (reads, others): (Vec<&Part>, Vec<&Part>) =
            shell.parts().iter().partition(|it| it.is_read());
        let mut first = None;
        for part in others {
            first = first.or(Some(self.part_allowance(part, call, now)?));
        }
        first.or_else(|| {
            reads
                .into_iter()
                .find_map(|part| self.part_allowance(part, call, now))
        })
    }

    pub(super) fn part_allowance(
        &self,
        part: &Part,
        call: &Call,
        now: Timestamp,
    ) -> Option<PolicyMatch<'_>> {
        if let Some(hit) =
            self.first_allowing(|set| set.allowing_part(part, call), call, now, |_, _| true)
        {
            return Some(hit);
        }
        let effects = part.effects.as_ref()?;
        let mut first = None;
        for run in effects.runs.iter().filter(|run| !run.is_read) {
            first = first.or(Some(self.run_allowance(run, call, now)?));
        }
        for file in &effects.writes {
            first = first.or(Some(self.write_allowance(file, call, now)?));
        }
        first.or_else(|| {
            effects
                .runs
                .iter()
                .find_map(|run| self.run_allowance(run, call, now))
        })
    }

    pub(super) fn run_allowance(
        &self,
        run: &Run,
        call: &Call,
        now: Timestamp,
    ) -> Option<PolicyMatch<'_>> {
        let search = |set: &RuleSet| set.allowing_run(run, call);
        let stays_as_granted = |matcher, pattern: &str| {
            matcher != Matcher::Prefix || !grants::goes_further(run, pattern)
        };
        self.first_allowing(search, call, now, stays_as_granted)
            .or_else(|| self.as_coding(run, call))
            .or_else(|| {
                // A query touches no file, so it needs no project.
                let query = run.query.as_ref()?;
                self.pack_allowing(Pack::InfraReads, |set| set.fitting(EntryType::Shell, query))
            })
    }

    fn as_coding(&self, run: &Run, call: &Call) -> Option<PolicyMatch<'_>> {
        let project = call.project()?;
        let is_inside = |it: &String| project.reaches(it) && !always_asks(it);
        if run.goes_far || run.directories.is_empty() || !run.directories.iter().all(is_inside) {
            return None;
        }
        // Staging or committing a file does not change it.
        let only_records = matches!(&run.words[..], [git, verb, ..] if git == "git" && (verb == "add" || verb == "commit"));
        let adds_worktree = run.text.starts_with("git worktree add ");
        let may_touch = |it: &String| {
            it == "/dev/null"
                || is_inside(it)
                || (only_records && project.reaches(it))
                || (adds_worktree && project.expects_a_worktree_at(it))
        };
        let direct = (run.paths.iter().all(may_touch))
            .then(|| self.pack_allowing(Pack::Coding, |set| set.allowing_run(run, call)));
        direct.flatten().or_else(|| {
            let launched = run.launched.as_ref().filter(|_| run.hazards.is_empty())?;
            self.as_coding(launched, call)
        })
    }

    /// A redirect counts as an edit of its file, so it passes where that edit would.
    pub(super) fn write_allowance(
        &self,
        file: &str,
        call: &Call,
        now: Timestamp,
    ) -> Option<PolicyMatch<'_>> {
        let args = Json::of(&serde_json::json!({ "file_path": file })).ok()?;
        let edits = EDITING_TOOLS.map(|name| {
            AnalysedCall::new(Call {
                user: call.user.clone(),
                session: call.session.clone(),
                worktrees: call.worktrees.clone(),
                ..Call::new(Action::Tool(ToolCall {
                    files: vec![file.to_owned()],
                    project: call.shell_project.clone(),
                    ..ToolCall::new(name.to_owned(), args.clone())
                }))
            })
        });
        let is_stopped = |edit| {
            self.denial(edit, now)
                .or_else(|| self.escalation(edit, now))
                .is_some()
                // Only a call of the tool itself is counted against a budget.
                || !self.charges(edit, now).is_empty()
        };
        if is_protected(file) || !file.starts_with('/') || edits.iter().any(is_stopped) {
            return None;
        }
        edits.iter().find_map(|edit| self.allowance(edit, now))
    }

    /// The first rule that `search` finds, or else the first standing yes whose matcher and pattern are `apt`.
    fn first_allowing(
        &self,
        search: impl Fn(&RuleSet) -> Vec<usize> + Copy,
        call: &Call,
        now: Timestamp,
        apt: impl Fn(Matcher, &str) -> bool,
    ) -> Option<PolicyMatch<'_>> {
        self.rules(|rules| &rules.allow, search, call)
            // An MCP server's marks are its own claims: a person must trust or name it.
            .find(|entry| {
                entry.matcher != Matcher::Hint
                    || entry.server.is_some()
                    || self.believes_marks(call, now)
            })
            .map(PolicyMatch::Rule)
            .or_else(|| {
                self.standing_answers(Effect::Allow, search, call, now)
                    .find(|it| it.was_given_for(call) && apt(it.entry.matcher, &it.entry.pattern))
                    .map(PolicyMatch::Standing)
            })
    }

    fn pack_allowing(
        &self,
        pack: Pack,
        search: impl Fn(&RuleSet) -> Vec<usize>,
    ) -> Option<PolicyMatch<'_>> {
        let set = &self.packs().find(|it| *it == pack)?.rules().allow;
        Some(PolicyMatch::Pack(
            pack,
            &set.entries()[*search(set).first()?],
        ))
    }
}
