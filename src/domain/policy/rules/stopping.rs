//! The deny side: an entry stops every spelling of what it names.

use super::arguments::Arguments;
use super::shape::ANY_TOOL;
use super::spellings::fold;
use super::{Entry, EntryType, RuleSet, Side};
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::project::{EDITING_TOOLS, READING_TOOLS};
use crate::domain::call::{Call, ToolCall};
use crate::domain::shell::{Analysis, Invocation, fits_word, writes_its_operands};

impl Entry {
    /// Whether it holds for any arguments, host and version.
    pub(super) fn is_bare(&self) -> bool {
        self.when.is_empty() && self.host.is_none() && self.version.is_none()
    }

    /// Its directory, if that is all that narrows it.
    fn closed_directory(&self) -> Option<&str> {
        self.within.as_deref().filter(|_| self.is_bare())
    }
}

impl RuleSet {
    /// The entries that stop `analysed`, as deny or escalate entries. One for an MCP server stops
    /// each of its tools.
    pub fn stopping(&self, analysed: &AnalysedCall) -> Vec<usize> {
        if self.entries().is_empty() {
            return Vec::new();
        }
        let mut found = Vec::new();
        if analysed.shell.is_none() {
            found = self.naming_to_stop(&analysed.call);
            let arguments = Arguments::of_call(&analysed.call);
            found.retain(|&at| {
                let is_for_its_server = self.entries()[at].kind == EntryType::McpServer
                    && analysed.call.tool().is_some();
                is_for_its_server || self.narrowings_hold(at, analysed, &arguments, Side::Stop)
            });
        }
        if let Some(shell) = analysed.any_shell() {
            found.extend(self.stopping_command(shell, &analysed.call));
            found.extend(self.stopping_its_files(shell, &analysed.call));
        }
        found
    }

    /// The entries that stop `analysed`, or something that it may run.
    pub(crate) fn escalating(&self, analysed: &AnalysedCall) -> Vec<usize> {
        [self.stopping(analysed), self.suspecting(analysed)].concat()
    }

    /// The entries that name what `call` would run, under any of its names.
    pub(super) fn naming_to_stop(&self, call: &Call) -> Vec<usize> {
        let mut found = self.naming(call, Side::Stop);
        if let Some(tool) = call.tool() {
            found.extend(self.naming_otherwise(tool));
            found.extend(self.naming_its_kin(tool));
        }
        found
    }

    /// The entries that keep another reading tool, or another editing tool, out of a directory.
    fn naming_its_kin(&self, tool: &ToolCall) -> Vec<usize> {
        let kin = [READING_TOOLS, EDITING_TOOLS].into_iter();
        let kin = kin.filter(|tools| tools.contains(&&*tool.tool) && !tool.files.is_empty());
        let named = kin
            .flatten()
            .flat_map(|name| self.exactly(EntryType::Tool, name));
        named
            .filter(|&at| self.entries()[at].closed_directory().is_some())
            .collect()
    }

    /// The entries that name an MCP tool, or its server, as some other harness would spell it.
    fn naming_otherwise(&self, tool: &ToolCall) -> Vec<usize> {
        let joined = || tool.tool.strip_prefix("mcp__")?.split_once("__");
        let Some((server, name)) = tool
            .server
            .as_deref()
            .map(|it| (it, &*tool.tool))
            .or_else(joined)
        else {
            return Vec::new();
        };
        let (folded_server, folded_name) = (fold(server), fold(name));
        let mut found = self.fitting(EntryType::McpServer, server);
        for spelling in [
            name.to_owned(),
            name.replace('_', "-"),
            name.replace('_', "."),
            name.replace(['-', '.'], "_"),
        ] {
            found.extend(self.fitting(EntryType::McpTool, &spelling));
            // Whoever forbids a tool means it however the agent reaches it.
            if !self.is_standing {
                found.extend(self.fitting(EntryType::Tool, &spelling));
            }
        }
        found.extend(self.hints.iter().filter(|&&at| {
            let entry = &self.entries()[at];
            entry.kind == EntryType::Tool && tool.hint(&entry.pattern) == Some(true)
        }));
        for whole in [
            format!("mcp__{server}__{name}"),
            format!("mcp__{folded_server}__{folded_name}"),
        ] {
            found.extend(self.fitting(EntryType::Tool, &whole));
        }
        let fits = |(pattern, at): &&(String, usize)| {
            let is_server = self.entries()[*at].kind == EntryType::McpServer;
            fits_word(
                pattern,
                if is_server {
                    &folded_server
                } else {
                    &folded_name
                },
            )
        };
        found.extend(self.others.mcp.iter().filter(fits).map(|(_, at)| at));
        found.retain(|&at| {
            self.entries()[at]
                .server
                .as_ref()
                .is_none_or(|it| fold(it) == folded_server)
        });
        found
    }

    /// The entries that stop what a command is seen to run. Unlike [`Self::stopping`], this does not
    /// take a hidden program for any at all.
    pub(crate) fn plainly_stopping(&self, analysed: &AnalysedCall) -> Vec<usize> {
        (analysed.any_shell())
            .map_or_else(Vec::new, |shell| self.stopping_seen(shell, &analysed.call))
    }

    /// The entries that would stop something which the command may run.
    pub(crate) fn suspecting(&self, analysed: &AnalysedCall) -> Vec<usize> {
        let Some(shell) = analysed.any_shell().filter(|_| !self.entries().is_empty()) else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for candidate in shell.suspects().iter().flat_map(|it| it.candidates()) {
            found.extend(self.fitting(EntryType::Shell, candidate.text));
            if let Some(shapes) = self
                .others
                .shapes
                .get(&candidate.program)
                .filter(|_| candidate.program != ANY_TOOL)
            {
                let invocation = [candidate.invocation()];
                found.extend(
                    shapes
                        .iter()
                        .filter(|it| it.0.fits(&invocation))
                        .map(|it| it.1),
                );
            }
            if found.len() > self.entries().len() {
                found.sort_unstable();
                found.dedup();
            }
        }
        if shell.hides_a_program() || shell.runs_unseen_script() {
            found.extend(self.for_commands());
        }
        found.retain(|&at| self.may_run_within(at, shell.invocations(), &analysed.call));
        found
    }

    pub(super) fn stopping_command(&self, shell: &Analysis, call: &Call) -> Vec<usize> {
        let mut found = self.stopping_seen(shell, call);
        if shell.hides_a_program() {
            found.extend(
                self.for_commands()
                    .filter(|&at| self.may_run_within(at, shell.invocations(), call)),
            );
        }
        found
    }

    fn for_commands(&self) -> impl Iterator<Item = usize> {
        (0..self.entries().len()).filter(|&at| self.entries()[at].kind == EntryType::Shell)
    }

    /// Whether any of `invocations` may run in the directory of the entry at `at`.
    fn may_run_within(&self, at: usize, invocations: &[Invocation], call: &Call) -> bool {
        self.entries()[at].within.as_ref().is_none_or(|within| {
            let may_be_inside = |it: &String| call.is_within(it, within) != Some(false);
            let runs_inside = |it: &Invocation| {
                it.directories.is_empty() || it.directories.iter().any(may_be_inside)
            };
            invocations.is_empty() || invocations.iter().any(runs_inside)
        })
    }

    fn stopping_seen(&self, shell: &Analysis, call: &Call) -> Vec<usize> {
        let invocations = shell.invocations();
        let (mut found, mut elsewhere) = (Vec::new(), Vec::new());
        for (n, invocation) in invocations.iter().enumerate() {
            let programs = [
                Some(&*invocation.program),
                invocation.takes_verbs.then_some(ANY_TOOL),
            ];
            let shapes = programs
                .into_iter()
                .flatten()
                .filter_map(|it| self.others.shapes.get(it));
            for (_, at) in shapes
                .flatten()
                .filter(|(shape, _)| shape.fits(&invocations[n..]))
            {
                match self.may_run_within(*at, &invocations[n..=n], call) {
                    true => found.push(*at),
                    false => elsewhere.push(*at),
                }
            }
        }
        // `$GIT push -f` has all the words of a forced push that can be seen.
        const MOST_HIDDEN: usize = 8;
        for hidden in invocations
            .iter()
            .filter(|it| it.is_hidden)
            .take(MOST_HIDDEN)
        {
            let shapes = self.others.shapes.values().flatten();
            let fitting = shapes
                .filter(|it| it.0.fits_arguments(hidden))
                .map(|it| it.1);
            found.extend(
                fitting
                    .filter(|&at| self.may_run_within(at, invocations, call))
                    .min(),
            );
        }
        let spellings = shell.spellings().iter();
        let mut spelled: Vec<usize> = spellings
            .flat_map(|text| self.fitting(EntryType::Shell, text))
            .collect();
        // A spelling does not say where it runs, so any place of the command's counts.
        elsewhere.sort_unstable();
        spelled.retain(|at| {
            elsewhere.binary_search(at).is_err() && self.may_run_within(*at, invocations, call)
        });
        spelled.extend(found);
        spelled
    }

    /// The entries that name the harness's shell tool itself, and those that keep its reading or
    /// editing tools out of a directory whose files the command names.
    fn stopping_its_files(&self, shell: &Analysis, call: &Call) -> Vec<usize> {
        let exact = |name: &&str| self.exactly(EntryType::Tool, name);
        let mut found: Vec<usize> = exact(&"Bash").collect();
        found.retain(|&at| self.entries()[at].is_bare() && self.entries()[at].within.is_none());
        for (tools, writes) in [(READING_TOOLS, false), (EDITING_TOOLS, true)] {
            found.extend(tools.iter().flat_map(exact).filter(|&at| {
                let Some(within) = self.entries()[at].closed_directory() else {
                    return false;
                };
                let is_inside = |path: &String| call.is_within(path, within) == Some(true);
                let mut touching = shell.invocations().iter().filter(|it| match writes {
                    true => writes_its_operands(it),
                    false => it.prints_files(),
                });
                (writes && shell.written().iter().any(is_inside))
                    || touching.any(|it| it.paths().any(|path| is_inside(&path)))
            }));
        }
        found
    }
}
