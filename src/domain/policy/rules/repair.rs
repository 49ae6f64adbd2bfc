//! Keeps a rule from being saved silently when it cannot do what it seems to.

use super::{Condition, Effect, Entry, EntryType, Matcher, Op, RuleLists};
use crate::domain::base::input;
use crate::domain::base::json::decimal;
use crate::domain::shell::TASK_RUNNERS;

/// Something to know about an entry that was saved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remark {
    /// The entry's list and place, such as `deny[2]`.
    pub position: String,
    pub message: String,
}

const OPERATORS: [char; 4] = ['|', '&', ';', '\n'];

impl RuleLists {
    /// Repairs what is unambiguous. Tells of each repair, and of each entry that can never match.
    pub(crate) fn repair(&mut self) -> Vec<Remark> {
        let mut remarks = Vec::new();
        let lists = [
            (Effect::Deny, &mut self.deny),
            (Effect::Escalate, &mut self.escalate),
            (Effect::Allow, &mut self.allow),
        ];
        let mut stopped = std::collections::HashMap::new();
        for (effect, entries) in lists {
            for (at, entry) in entries.iter_mut().enumerate() {
                let position = format!("{effect}[{at}]");
                let mut messages = Vec::new();
                let typed = entry.pattern.clone();
                if entry.repair(effect) {
                    messages.push(format!(
                        "“{typed}” could not match as it was written, so it was saved as {entry}."
                    ));
                }
                messages.extend(entry.flaw(effect));
                let reach = Entry {
                    name: None,
                    description: None,
                    budget: None,
                    ..entry.clone()
                }
                .to_string();
                let first = stopped.entry(reach).or_insert((effect, position.clone()));
                if first.0 != effect {
                    messages.push(format!(
                        "This never applies, because {} covers the same calls and comes first.",
                        first.1
                    ));
                }
                remarks.extend(messages.into_iter().map(|message| Remark {
                    position: position.clone(),
                    message,
                }));
            }
        }
        remarks
    }
}

impl Entry {
    /// Says whether anything was changed.
    pub(super) fn repair(&mut self, effect: Effect) -> bool {
        let before = self.clone();
        self.pattern = input::trim(&self.pattern).to_owned();
        if let Some(within) = &mut self.within
            && let Some(directory) = ["/**", "/*"]
                .iter()
                .find_map(|end| within.trim().strip_suffix(end))
        {
            *within = if directory.is_empty() { "/" } else { directory }.to_owned();
        }
        if matches!(
            self.matcher,
            Matcher::Exact | Matcher::Glob | Matcher::Prefix
        ) {
            self.leave_harness_syntax(effect);
            match self.kind {
                EntryType::Shell => self.repair_command(),
                _ if effect != Effect::Allow
                    && self.matcher == Matcher::Exact
                    && is_simple_glob(&self.pattern) =>
                {
                    self.matcher = Matcher::Glob;
                }
                _ => {}
            }
        }
        *self != before
    }

    /// Reads `Bash(git push *)`, `WebFetch(domain:example.org)` and `mcp__server__tool`.
    fn leave_harness_syntax(&mut self, effect: Effect) {
        if !self.is_bare() || !matches!(self.kind, EntryType::Shell | EntryType::Tool) {
            return;
        }
        let pattern = self.pattern.clone();
        match pattern.strip_suffix(')').and_then(|it| it.split_once('(')) {
            Some(("Bash" | "Shell" | "ShellTool" | "run_shell_command", command))
                if !command.trim().is_empty() =>
            {
                if self.matcher != Matcher::Prefix {
                    self.matcher = if is_simple_glob(command) {
                        Matcher::Glob
                    } else {
                        Matcher::Exact
                    };
                }
                (self.kind, self.pattern) = (EntryType::Shell, command.trim().to_owned());
            }
            Some(("WebFetch", rest)) if self.kind == EntryType::Tool => {
                if let Some(host) = rest
                    .strip_prefix("domain:")
                    .and_then(crate::domain::base::hosts::normal_pattern)
                {
                    (self.pattern, self.host) = ("WebFetch".to_owned(), Some(host));
                }
            }
            _ if self.kind == EntryType::Tool && effect != Effect::Allow => {
                let Some(rest) = pattern.strip_prefix("mcp__") else {
                    return;
                };
                let (server, tool) = rest.split_once("__").unwrap_or((rest, "*"));
                if input::name("server", server).is_ok()
                    && !tool.is_empty()
                    && !server.contains(['*', '?', '[', '{', '\\'])
                {
                    (self.kind, self.server, self.pattern) =
                        (EntryType::McpTool, Some(server.to_owned()), tool.to_owned());
                }
            }
            _ => {}
        }
    }

    fn repair_command(&mut self) {
        let is_compound = self.pattern.contains(OPERATORS);
        let spaces_matter = self.pattern.contains(['\'', '"', '\\', '\n'])
            || (is_compound && self.matcher == Matcher::Exact);
        if !spaces_matter {
            self.pattern = self
                .pattern
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
        }
        let start = match self.matcher {
            Matcher::Prefix => [":*", " *"]
                .iter()
                .find_map(|end| self.pattern.strip_suffix(end)),
            _ => self
                .pattern
                .strip_suffix(":*")
                .filter(|start| self.matcher == Matcher::Exact || !ends_in_a_task(start)),
        };
        if let Some(start) = start
            .map(str::trim)
            .filter(|it| !it.is_empty() && !is_compound && !it.contains(['*', '?', '[', '{', '\\']))
        {
            (self.pattern, self.matcher) = (start.to_owned(), Matcher::Prefix);
        }
    }

    /// Why the entry does less than it seems to, as a sentence.
    fn flaw(&self, effect: Effect) -> Option<String> {
        let (pattern, allows) = (&*self.pattern, effect == Effect::Allow);
        let is_literal = matches!(self.matcher, Matcher::Exact | Matcher::Prefix);
        let is_tool = matches!(self.kind, EntryType::Tool | EntryType::McpTool);
        let is_shell = self.kind == EntryType::Shell;
        let is_plain = self.matcher != Matcher::Regexp;
        let flaws = [
            (
                is_shell
                    && allows
                    && is_plain
                    && self.matcher != Matcher::Exact
                    && pattern.contains(OPERATORS)
                    && !pattern.contains(['\'', '"']),
                "This can never match, because each command of a list or a pipeline is allowed by itself. Write one entry for each.",
            ),
            (
                is_literal && pattern.ends_with('*') && !pattern.is_empty(),
                "The * here stands only for itself. Choose the matcher glob to make it stand for any text.",
            ),
            (
                self.matcher == Matcher::Glob
                    && (pattern.starts_with('^')
                        || pattern.contains("\\s")
                        || pattern.ends_with(" .*")),
                "This looks like a regular expression, and its matcher is glob.",
            ),
            (
                is_shell && allows && self.matcher == Matcher::Glob && pattern.ends_with(":*"),
                "This covers only commands that have the colon. Choose the matcher prefix to cover the command with any arguments.",
            ),
            (
                is_tool && is_plain && pattern.ends_with(')') && pattern.contains('('),
                "This can never match, because a tool's name has no parentheses. Name the tool alone, and narrow it with within, host or when.",
            ),
            (
                self.kind == EntryType::Tool && allows && pattern.starts_with("mcp__"),
                "Through a hook this never matches. Use the type mcpTool, with the server and the tool's own name.",
            ),
            (
                self.kind == EntryType::McpTool && pattern.starts_with("mcp__"),
                "This can never match, because the pattern is the tool's own name, without mcp__ and the server.",
            ),
            (
                self.kind == EntryType::Tool
                    && pattern == "Bash"
                    && (allows || !self.when.is_empty()),
                "Through a hook this never matches, because commands are judged by entries of the type shell.",
            ),
            (
                self.when
                    .iter()
                    .any(|it| matches!(it.op, Op::Eq | Op::In) && it.value.text().contains("*@")),
                "The * in this condition stands only for itself. Choose the op glob to make it stand for any text.",
            ),
            (
                self.has_contradiction(),
                "This can never match, because no value meets all of its conditions.",
            ),
        ];
        flaws
            .into_iter()
            .find(|(applies, _)| *applies)
            .map(|(_, message)| message.to_owned())
    }

    fn has_contradiction(&self) -> bool {
        const MOST_COMPARED: usize = 32;
        let conditions = || self.when.iter().take(MOST_COMPARED);
        conditions().any(|low| {
            // A call may have several recipients, and an optional argument may be left out.
            let is_rival = |high: &&Condition| {
                high.arg == low.arg
                    && !(low.optional && high.optional)
                    && !low.is_about_recipients()
            };
            conditions().filter(is_rival).any(|high| {
                let order = decimal::compare(low.value.text(), high.value.text());
                match (low.op, high.op, order) {
                    (Op::Gte | Op::Eq, Op::Lte | Op::Eq, Some(order)) => order.is_gt(),
                    (Op::Eq, Op::Eq, None) => low.value.canonical() != high.value.canonical(),
                    _ => false,
                }
            })
        })
    }
}

fn is_simple_glob(pattern: &str) -> bool {
    pattern.contains('*') && !pattern.contains(['?', '[', '{', '}', '\\'])
}

/// Whether a colon after `command` could go on to name a script, as in `npm run test:unit`.
fn ends_in_a_task(command: &str) -> bool {
    match command.split(' ').collect::<Vec<_>>()[..] {
        [.., "run" | "artisan", _] | ["yarn" | "pnpm" | "rails", _] => true,
        [program, _] => TASK_RUNNERS.has(program.trim_start_matches("./")),
        _ => false,
    }
}
