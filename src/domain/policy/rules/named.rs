//! Whether an allow entry says what it allows. One that does not can stand in for bypass mode.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::pattern::{from_glob, parse};
use super::{Entry, EntryType, Matcher};

/// A pattern that takes more steps than this to read counts as naming nothing.
const MOST_STEPS: usize = 2000;

impl Entry {
    /// Whether all that it matches begins with a name that it spells out whole: a program's, a tool's,
    /// or a server's. Part of a name will not do, since `a*`, `b*` and so on add up to `*`.
    pub(crate) fn begins_with_a_name(&self) -> bool {
        let regexp = match self.matcher {
            _ if self.server.is_some() => return true,
            Matcher::Exact | Matcher::Prefix => return true,
            Matcher::Hint => return false,
            Matcher::Glob => from_glob(&self.pattern),
            Matcher::Regexp => Ok(self.pattern.clone()),
        };
        regexp
            .and_then(|it| parse(&it))
            .is_ok_and(|pattern| each_way_is_named(self.kind, &pattern))
    }
}

/// Follows each way through the pattern until its name has ended.
fn each_way_is_named(kind: EntryType, pattern: &Hir) -> bool {
    let is_shell = kind == EntryType::Shell;
    // Each way has the text so far, and the parts still to come with the next one last. `None` is a
    // part that could be anything.
    let mut ways = vec![(Vec::new(), vec![Some(pattern)])];
    for _ in 0..MOST_STEPS {
        let Some((mut text, mut rest)) = ways.pop() else {
            return true;
        };
        if holds_a_whole_name(kind, &String::from_utf8_lossy(&text)) {
            continue;
        }
        // A way that ends here was literal all along.
        let Some(part) = rest.pop() else { continue };
        let Some(part) = part else { return false };
        match part.kind() {
            HirKind::Look(Look::WordUnicode | Look::WordAscii)
                if is_shell && !text.is_empty() && text.iter().all(u8::is_ascii_alphanumeric) =>
            {
                text.push(b' ');
            }
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => text.extend_from_slice(&literal.0),
            HirKind::Class(class) if is_shell && is_white_space(class) => text.push(b' '),
            HirKind::Class(_) => return false,
            HirKind::Capture(group) => rest.push(Some(&*group.sub)),
            HirKind::Concat(parts) => rest.extend(parts.iter().rev().map(Some)),
            HirKind::Alternation(choices) => {
                let with = |choice| (text.clone(), [&rest[..], &[Some(choice)]].concat());
                ways.extend(choices.iter().take(MOST_STEPS).map(with));
                continue;
            }
            HirKind::Repetition(repeated) => {
                if repeated.min == 0 {
                    ways.push((text.clone(), rest.clone()));
                }
                if repeated.max != Some(1) {
                    rest = vec![None];
                }
                rest.push(Some(&*repeated.sub));
            }
        }
        ways.push((text, rest));
    }
    false
}

fn holds_a_whole_name(kind: EntryType, text: &str) -> bool {
    let is_name = |word: &str| word.contains(char::is_alphanumeric);
    match kind {
        // The last word may go on, and one that sets a variable comes before the program.
        EntryType::Shell => text
            .rsplit_once(char::is_whitespace)
            .is_some_and(|(whole, _)| {
                let program = whole.split_whitespace().find(|it| !it.contains('='));
                program.is_some_and(is_name)
            }),
        // A vendor's or a server's tools are called `NAME__tool`, or `mcp__NAME__tool`.
        EntryType::Tool | EntryType::McpTool => {
            let text = text.strip_prefix("mcp__").unwrap_or(text);
            text.split_once("__").is_some_and(|(name, _)| is_name(name))
        }
        EntryType::McpServer | EntryType::Acquire => false,
    }
}

fn is_white_space(class: &Class) -> bool {
    match class {
        Class::Unicode(class) => class
            .iter()
            .all(|it| (it.start()..=it.end()).all(char::is_whitespace)),
        Class::Bytes(class) => class
            .iter()
            .all(|it| (it.start()..=it.end()).all(|byte| char::from(byte).is_whitespace())),
    }
}
