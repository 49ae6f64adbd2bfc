//! The entries that permissions of every harness come to.

use super::Translation;
use crate::domain::call::project::EDITING_TOOLS;
use crate::domain::policy::rules::{Effect, Entry, EntryType, Matcher};

/// Stands for every shell command among the names of tools.
pub(crate) const SHELL: &str = "run_shell_command";

/// Why an allow of a read, or of a harness's bookkeeping, needs no entry.
pub(crate) const NOT_NEEDED: &str = "askfirst does not ask about that tool";

pub(crate) fn matching(kind: EntryType, matcher: Matcher, pattern: &str) -> Entry {
    Entry {
        matcher,
        ..Entry::exact(kind, pattern)
    }
}

/// The glob for `text`, in which only `*` is special.
pub(crate) fn starred(text: &str) -> String {
    let pieces: Vec<_> = text.split('*').map(literal).collect();
    with_single_stars(pieces.join("*"))
}

/// Two stars have a meaning of their own, and one already matches anything.
pub(crate) fn with_single_stars(mut glob: String) -> String {
    while glob.contains("**") {
        glob = glob.replace("**", "*");
    }
    glob
}

/// The glob for exactly `text`.
pub fn literal(text: &str) -> String {
    let escaped = |c| {
        r"*?[]{}\"
            .contains(c)
            .then_some('\\')
            .into_iter()
            .chain([c])
    };
    text.chars().flat_map(escaped).collect()
}

/// The entry for a name or command in which `*` matches anything.
pub(crate) fn named(kind: EntryType, name: &str) -> Entry {
    match name.contains('*') {
        true => matching(kind, Matcher::Glob, &starred(name)),
        false => Entry::exact(kind, name),
    }
}

/// Every command and every tool.
pub(crate) fn everything() -> Vec<Entry> {
    let kinds = [EntryType::Shell, EntryType::Tool, EntryType::McpTool];
    kinds.map(|kind| named(kind, "*")).into()
}

/// One entry for all of these tools.
pub fn tools(names: &[&str]) -> Entry {
    match names {
        [name] => Entry::exact(EntryType::Tool, name),
        _ => matching(
            EntryType::Tool,
            Matcher::Glob,
            &format!("{{{}}}", names.join(",")),
        ),
    }
}

/// Whether `within` can hold the entry to a directory.
pub(crate) fn has_a_place(entry: &Entry) -> bool {
    let mut names = entry.pattern.trim_matches(['{', '}']).split(',');
    entry.kind == EntryType::Shell
        || (entry.kind == EntryType::Tool && names.all(|name| EDITING_TOOLS.contains(&name)))
}

pub(crate) fn is_plain_word(word: &str) -> bool {
    !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "%+,-./:=@^_~".contains(c))
}

/// The commands that are `start`, or `start` and then more words.
pub(crate) fn commands_starting(start: &str, effect: Effect) -> Translation {
    let words: Vec<_> = start.split_whitespace().collect();
    let sets_a_variable = words.first().ok_or("it names no command")?.contains('=');
    if words.iter().all(|word| is_plain_word(word)) && !sets_a_variable {
        return Ok(vec![matching(
            EntryType::Shell,
            Matcher::Prefix,
            &words.join(" "),
        )]);
    }
    let start = start.trim();
    let glob = |pattern: String| matching(EntryType::Shell, Matcher::Glob, &pattern);
    match effect {
        Effect::Allow if start.contains(['&', '|', ';', '\n']) => {
            Err("it spans several commands, and askfirst allows each by itself".into())
        }
        Effect::Allow => Ok(vec![
            Entry::exact(EntryType::Shell, start),
            glob(format!("{} *", literal(start))),
        ]),
        Effect::Deny | Effect::Escalate => Ok(vec![glob(starred(&format!("{start}*")))]),
    }
}

/// The tools of `server` that `tool` names. Allowing them enables the server, which by itself lets
/// no tool go.
pub fn mcp(server: &str, tool: &str, effect: Effect) -> Translation {
    if server.is_empty() || tool.is_empty() {
        return Err("it names no MCP server or tool".into());
    }
    let tools = Entry {
        server: (!server.contains('*')).then(|| server.to_owned()),
        ..named(EntryType::McpTool, tool)
    };
    match effect {
        Effect::Allow if server.contains('*') => Err("it does not name one MCP server".into()),
        Effect::Allow => Ok(vec![Entry::exact(EntryType::McpServer, server), tools]),
        Effect::Deny | Effect::Escalate => Ok(vec![tools]),
    }
}
