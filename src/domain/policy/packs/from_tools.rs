//! The entries that packs take from the table of tools.

use std::collections::BTreeMap;

use super::{named, prefixes};
use crate::domain::policy::rules::{Entry, Matcher};
use crate::domain::shell::{Line, Tool};

const HELP: &str =
    "( [a-z][a-z-]*)? (--help|-h)| help( [a-z][a-z-]*)*| (version|--version)( --(client|short))*";

/// An entry for each command that does harm.
pub(crate) fn harmful() -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut by_statements: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for tool in Tool::all() {
        let lists = [
            ("Pushes and publishing", tool.publishes),
            ("Destroying data or work", tool.destroys),
            ("Changing a live system", tool.changes),
            ("Installing and removing packages", tool.installs),
        ];
        let programs: Vec<&str> = tool.programs.iter().collect();
        for (name, list) in lists {
            entries.extend(
                Line::all(list).flat_map(|line| prefixes(name, &programs.join("|"), &line)),
            );
        }
        if !tool.statements.is_empty() {
            by_statements
                .entry(tool.statements)
                .or_default()
                .extend(programs);
        }
    }
    entries.extend(by_statements.iter().map(|(statements, programs)| {
        let pattern = format!("({})[0-9.]*( .*)?(?i-u:{statements}).*", programs.join("|"));
        named(
            "Statements and code that destroy data",
            Matcher::Regexp,
            &pattern,
        )
    }));
    entries
}

/// An entry for each tool's queries.
pub(crate) fn queries() -> Vec<Entry> {
    let entry = |tool: &Tool| {
        let programs: Vec<&str> = tool.programs.iter().collect();
        let commands: Vec<String> = Line::all(tool.queries).map(|it| as_regexp(&it)).collect();
        let pattern = format!("({})({})", programs.join("|"), commands.join("|"));
        named(
            &format!("Queries of {}", programs[0]),
            Matcher::Regexp,
            &pattern,
        )
    };
    Tool::all()
        .filter(|it| !it.queries.is_empty())
        .map(entry)
        .collect()
}

fn as_regexp(line: &Line) -> String {
    let mut regexp = String::new();
    for choices in &line.words {
        match choices[..] {
            ["HELP"] => return HELP.to_owned(),
            ["$"] => return regexp,
            ["*"] => regexp.push_str(" [A-Za-z0-9._][A-Za-z0-9._@/:+-]*"),
            ["**"] => regexp.push_str("( [a-z][a-z0-9-]*){1,4}"),
            _ => regexp.push_str(&format!(" ({})", choices.join("|").replace('*', "[^ ]*"))),
        }
    }
    regexp + "( .*)?"
}
