//! Built-in, named lists of entries.

mod from_tools;
mod table;

use std::sync::OnceLock;

pub use super::rules::Pack;
use super::rules::{Entry, EntryType, Matcher, RuleLists, Rules};
use crate::domain::call::project::EDITING_TOOLS;
use crate::domain::shell::Line;

/// Entries that share a name.
struct Group {
    name: &'static str,
    /// Separated by commas. After `with` come an entry's `flags`, and `|` separates the choices for one word.
    prefixes: &'static str,
    regexps: &'static [&'static str],
}

impl Pack {
    /// What it does, for a person who is choosing.
    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Coding => {
                "Approves ordinary work inside the project: edits, builds, tests, linters, formatters, \
                 git commands that lose nothing, and fetching. The agent can then run code that it has \
                 just written, through the tests. Pushes, installs, secret files, CI workflows, git \
                 hooks and harness settings still ask."
            }
            Self::NoForcePush => "Declines every spelling of a forced push.",
            Self::Careful => {
                "Asks about pushes, publishing, deploys, package installs, recursive removal, and \
                 commands that discard work, destroy cloud resources, reset a database or change the \
                 machine, even in bypass."
            }
            Self::InfraReads => {
                "Approves the queries of cloud, cluster and package tools, such as kubectl get and \
                 brew info, in any directory. Those that print secrets or tokens still ask."
            }
        }
    }

    /// Its entries. Those of `coding` hold only inside a call's project.
    pub fn rules(self) -> &'static Rules {
        static COMPILED: [OnceLock<Rules>; Pack::ALL.len()] =
            [const { OnceLock::new() }; Pack::ALL.len()];
        let compile = || Rules::compile(self.lists()).expect("a pack's entries are well formed");
        COMPILED[self as usize].get_or_init(compile)
    }

    fn lists(self) -> RuleLists {
        let mut lists = RuleLists::default();
        match self {
            Self::Coding => {
                let hosts = table::FETCHED_HOSTS.split_whitespace();
                lists.allow.push(editing_tools());
                lists.allow.extend(entries(table::CODING));
                lists.allow.extend(hosts.map(fetching));
            }
            Self::NoForcePush => lists.deny = entries(table::NO_FORCE_PUSH),
            Self::Careful => {
                lists.escalate = [from_tools::harmful(), entries(table::CAREFUL)].concat()
            }
            Self::InfraReads => lists.allow = from_tools::queries(),
        }
        lists
    }
}

/// The entry for every tool with which a harness changes files.
pub(super) fn editing_tools() -> Entry {
    Entry {
        name: Some("Edits".to_owned()),
        matcher: Matcher::Regexp,
        ..Entry::exact(EntryType::Tool, &EDITING_TOOLS.join("|"))
    }
}

/// The tool with which a harness reads a web page.
pub(super) const FETCHING_TOOL: &str = "WebFetch";

fn fetching(host: &str) -> Entry {
    Entry {
        name: Some("Reading from remotes".to_owned()),
        host: Some(host.to_owned()),
        ..Entry::exact(EntryType::Tool, FETCHING_TOOL)
    }
}

fn named(name: &str, matcher: Matcher, pattern: &str) -> Entry {
    Entry {
        name: Some(name.to_owned()),
        matcher,
        ..Entry::exact(EntryType::Shell, pattern)
    }
}

/// An entry for each command that `line` stands for, after `start`.
fn prefixes(name: &str, start: &str, line: &Line) -> Vec<Entry> {
    let words: Vec<String> = line.words.iter().map(|choices| choices.join("|")).collect();
    let entry = |prefix: &String| Entry {
        flags: line.flags.iter().map(str::to_owned).collect(),
        ..named(name, Matcher::Prefix, prefix)
    };
    spelled_out(&format!("{start} {}", words.join(" ")))
        .iter()
        .map(entry)
        .collect()
}

fn entries(groups: &[Group]) -> Vec<Entry> {
    let mut entries = Vec::new();
    for group in groups {
        let entry = |matcher, pattern: &str| named(group.name, matcher, pattern);
        entries.extend(Line::all(group.prefixes).flat_map(|line| prefixes(group.name, "", &line)));
        for regexp in group.regexps {
            let whole = table::TERMS
                .iter()
                .fold((*regexp).to_owned(), |it, (term, meaning)| {
                    it.replace(term, meaning)
                });
            entries.push(entry(Matcher::Regexp, &whole));
        }
    }
    entries
}

/// The prefixes that `cargo build|test` stands for.
pub(super) fn spelled_out(line: &str) -> Vec<String> {
    let mut words = line.split_whitespace();
    let programs = words
        .next()
        .into_iter()
        .flat_map(|it| it.split('|'))
        .map(str::to_owned);
    words.fold(programs.collect(), |starts: Vec<String>, choices| {
        let longer = starts
            .iter()
            .flat_map(|start| choices.split('|').map(move |it| format!("{start} {it}")));
        longer.collect()
    })
}
