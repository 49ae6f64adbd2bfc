//! Keeps a wildcard in the middle of an allow pattern from swallowing another command, as the one
//! in `pnpm --filter * test` would swallow `web exec rm -rf`.

use super::{Entry, Matcher};
use crate::domain::shell::{Run, Tool, is_running_word};

impl Entry {
    /// Whether the pattern fits `text`, a spelling of `run`, only by such a stretch.
    pub(super) fn is_stretched(&self, text: &str, run: &Run) -> bool {
        let pattern = &*self.pattern;
        let has_inner_wildcard = match self.matcher {
            Matcher::Glob => pattern.contains("* "),
            Matcher::Regexp => pattern.contains(".* ") || pattern.contains(".+ "),
            _ => false,
        };
        let runs_unnamed = |word: &String| is_running_word(word) && !self.names(word);
        has_inner_wildcard
            && ((Tool::of(&run.words[0]).is_some() && run.words[1..].iter().any(runs_unnamed))
                || (self.matcher == Matcher::Glob && !values_are_single(pattern, text)))
    }
}

/// A `*` that stands for the value of a flag or a variable is one word, unless it ends the pattern.
fn values_are_single(pattern: &str, text: &str) -> bool {
    let wanted: Vec<&str> = pattern.split_whitespace().collect();
    let mut given = words(text);
    for (at, word) in wanted.iter().enumerate() {
        let is_value =
            word.ends_with("=*") || (*word == "*" && at > 0 && wanted[at - 1].starts_with('-'));
        let next = given.next();
        if is_value && at + 1 < wanted.len() {
            continue;
        }
        if word.contains(['*', '?', '[', '{', '\\', '\'', '"']) {
            // Which word comes next is open, but this one must begin as the pattern does.
            let start = word.split(['*', '?', '[', '{', '\\', '\'', '"']).next();
            return next
                .unwrap_or_default()
                .starts_with(start.unwrap_or_default());
        }
        if next != Some(word) {
            return false;
        }
    }
    given.next().is_none()
}

/// The words of `text` with their quotes on.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut quote = None;
    let is_gap = move |c: char| {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
        quote.is_none() && c.is_whitespace()
    };
    text.split(is_gap).filter(|it| !it.is_empty())
}
