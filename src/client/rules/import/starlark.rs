//! As much of Starlark as Codex's rules are written in: calls whose arguments are strings and lists.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Lists in rules are two deep. This bounds the recursion.
const MAX_DEPTH: usize = 8;

/// A comment, a string, a word, a line's end or any other mark.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r#"r?(?:"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"#;
    Regex::new(&format!(r"#.*|{strings}|\w+|\n|\S")).expect("it is a pattern")
});

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Text(String),
    List(Vec<Value>),
}

/// A statement at the top level, with any block under it.
#[derive(Debug)]
pub struct Statement<'a> {
    pub range: Range<usize>,
    tokens: Vec<&'a str>,
}

/// A call's arguments, each with its name if it has one.
pub type Arguments<'a> = Vec<(Option<&'a str>, Value)>;

pub(crate) fn statements(text: &str) -> Vec<Statement<'_>> {
    let mut statements: Vec<Statement<'_>> = Vec::new();
    let mut depth = 0_usize;
    for found in TOKEN.find_iter(text) {
        let token = found.as_str();
        if token == "\n" || token.starts_with('#') {
            continue;
        }
        let starts_a_line = found.start() == 0 || text[..found.start()].ends_with('\n');
        // A bracket that was left open must not swallow the rules after it.
        let starts = starts_a_line && (depth == 0 || token == "prefix_rule");
        match statements.last_mut().filter(|_| !starts) {
            Some(statement) => {
                statement.range.end = found.end();
                statement.tokens.push(token);
            }
            None => {
                depth = 0;
                statements.push(Statement {
                    range: found.range(),
                    tokens: vec![token],
                });
            }
        }
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    statements
}

impl<'a> Statement<'a> {
    /// The function and its arguments, if the statement is one call with nothing to work out.
    pub(crate) fn as_call(&self) -> Option<(&'a str, Arguments<'a>)> {
        let [function, "(", inside @ .., ")"] = self.tokens.as_slice() else {
            return None;
        };
        let (mut rest, mut arguments) = (inside, Vec::new());
        while !rest.is_empty() {
            let name = match rest {
                [name, "=", after @ ..] => {
                    rest = after;
                    Some(*name)
                }
                _ => None,
            };
            arguments.push((name, value(&mut rest, 0)?));
            if !rest.is_empty() {
                rest = rest.strip_prefix(&[","])?;
            }
        }
        Some((function, arguments))
    }

    /// Every string in it.
    pub(crate) fn strings(&self) -> impl Iterator<Item = String> {
        self.tokens.iter().filter_map(|token| unquote(token))
    }
}

fn value(rest: &mut &[&str], depth: usize) -> Option<Value> {
    let first = *rest.split_off_first()?;
    if first != "[" || depth == MAX_DEPTH {
        return unquote(first).map(Value::Text);
    }
    let mut members = Vec::new();
    while *rest.first()? != "]" {
        members.push(value(rest, depth + 1)?);
        if *rest.first()? != "]" {
            *rest = rest.strip_prefix(&[","])?;
        }
    }
    rest.split_off_first();
    Some(Value::List(members))
}

/// `None` for what is no string, or has an escape that is not known here.
fn unquote(token: &str) -> Option<String> {
    let raw = token.strip_prefix('r');
    let quoted = raw.unwrap_or(token);
    let mut quotes = ["\"\"\"", "'''", "\"", "'"].into_iter();
    let inside = quotes.find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote))?;
    let (mut text, mut chars) = (String::new(), inside.chars());
    while let Some(c) = chars.next() {
        text.push(match c {
            '\\' if raw.is_none() => match chars.next()? {
                'n' => '\n',
                't' => '\t',
                quoted @ ('\\' | '"' | '\'') => quoted,
                _ => return None,
            },
            c => c,
        });
    }
    Some(text)
}
