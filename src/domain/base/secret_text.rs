//! Finds keys, tokens and passwords in text, by their shape or their label.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::harmless_names::only_sounds_secret;
use super::password_options::passwords;
use super::secrets::is_secret_file;

/// Whether `text` holds something that looks like a key, a token or a password.
pub fn holds_secret(text: &str) -> bool {
    SHAPED.is_match(text)
        || PLACED.is_match(text)
        || labelled_values(text).next().is_some()
        || !passwords(text).is_empty()
}

/// Where in `text` such secrets are, in order of their starts.
pub(crate) fn secret_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut covered = 0;
    for found in SHAPED.find_iter(text) {
        let (shape, end) = (found.as_str(), found.end());
        if end <= covered {
            continue;
        }
        let span = match shape.rsplit_once(':').filter(|_| shape.starts_with("://")) {
            Some((_, password)) => end - password.len()..end - 1,
            None if shape.starts_with("PRIVATE")
                && !text[..found.start()]
                    .rsplit("-----")
                    .next()
                    .is_some_and(|it| it.starts_with("END ")) =>
            {
                let last = text[end..].find("-----END").map(|at| end + at);
                end..last.unwrap_or(text.len())
            }
            None if shape.starts_with("PRIVATE") => continue,
            // What leads up to the secret is a command or an address, which stays.
            None if shape.contains([' ', '\t', '/']) => to_end_of_word(text, end - 1..end),
            None => to_end_of_word(text, found.range()),
        };
        covered = span.end;
        spans.push(span);
    }
    covered = 0;
    for value in labelled_values(text) {
        if value.start >= covered && !only_sounds_secret(label_before(text, value.start)) {
            spans.push(to_end_of_word(text, value));
            covered = spans.last().map_or(0, |it| it.end);
        }
    }
    let placed = PLACED.captures_iter(text);
    spans.extend(placed.filter_map(|it| Some(it.iter().flatten().nth(1)?.range())));
    spans.extend(passwords(text));
    spans.retain(|it| !it.is_empty());
    spans.sort_by_key(|it| it.start);
    spans
}

/// `span`, lengthened to the end of its word, or of its quotation if it begins one.
fn to_end_of_word(text: &str, span: Range<usize>) -> Range<usize> {
    let quote = text[..span.start]
        .chars()
        .next_back()
        .filter(|it| "\"'".contains(*it));
    let ends = |c: char| match quote {
        Some(quote) => c == quote || c == '\n',
        None => c.is_whitespace() || "\"'`&;|<>(),".contains(c),
    };
    span.start
        ..text[span.end..]
            .find(ends)
            .map_or(text.len(), |at| span.end + at)
}

/// The whole name that the value at `start` is given for, such as `Idempotency-Key`; empty if it is very long.
fn label_before(text: &str, start: usize) -> &str {
    const LONGEST: usize = 100;
    let from = text.floor_char_boundary(start.saturating_sub(LONGEST));
    let before = text[from..start].trim_end_matches([' ', '\t', '=', ':', '"', '\'']);
    match before.rsplit_once(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)) {
        Some((_, label)) => label,
        None if from == 0 => before,
        None => "",
    }
}

fn labelled_values(text: &str) -> impl Iterator<Item = Range<usize>> {
    LABELLED.captures_iter(text).filter_map(|found| {
        let value = found.name("value")?;
        let label = found[0][..found[0].len() - value.len()].to_ascii_lowercase();
        let is_password = label.contains("passw") || label.contains("_pwd");
        looks_like_a_key(value.as_str(), is_password).then(|| value.range())
    })
}

/// Secrets that are known by their shape alone.
static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"PRIVATE\x20KEY(?:\x20BLOCK)?-----
            | \b(?:AKIA|ASIA)[A-Z0-9]{16}
            | \b(?:gh[opsur]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|whsec_)[\w-]{8}
            | \b(?:sk-|AIza|pypi-)[\w-]{20}
            | \b(?:af[kpuv]|hf|npm)_[A-Za-z0-9]{30}
            | \beyJ[\w-]{8,}\.eyJ
            | ://[\w.%+-]*:[\w.%+!*~=-]+@
            | hooks\.slack\.com/services/\w
            | \b(?:curl|wget)\s(?:[[:print:]]*\s)?(?:-u|--user)[\s=]*["']?[\w.@-]+:[\w!%*+-]
            | \b(?:mysql\w*\s(?:[[:print:]]*\s)?-p|sshpass\s+-p\s*)["']?\w"#,
    )
});
/// Passwords that are known by where they stand. Each branch captures one.
static PLACED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\b(?:echo|printf)\s+(?:-n\s+|["']?%s(?:\\n)?["']?\s+)?["']?([[:graph:]--["'$|]]+)["']?
                \s*\|[[:print:]--[|;&]]*(?:--password-stdin|--with-token|sudo\s+-S|chpasswd)
            | --(?:password-stdin|with-token)[[:print:]--[|;&<]]*<<<\s*["']?([[:graph:]--["'$]]+)
            | \s(?:--(?:[a-z]+-)?creds|--proxy-user|-U|--auth)[\s=]+["']?[\w.@\\-]+[:%]([[:graph:]--["'$]]+)
            | \s-pass(?:in|out|word)?\s+["']?pass:([[:graph:]--["'$]]+)
            | \bhtpasswd\s+-\w*b\w*\s+(?:[[:graph:]]*[./][[:graph:]]*\s+)?[\w@-]+\s+["']?([[:graph:]--["'$]]+)
            | (?i:\bidentified\s+by|\b(?:with|encrypted|login)\s+password)\s+'([[:print:]--['$]]+)'"#,
    )
});
/// A label, and the value that is given for it.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(?:
                --[\w-]*(?:pass(?:word|wd|phrase)?|secret|token|key|auth)\s+
              | (?:pass(?:word|wd|phrase)?|_pwd|secret|token|key|auth|credentials?)["']?\s*[=:]\s*
              | \b(?:bearer|authorization:\s*(?:basic|token))\s+
              | _(?:key|token|secret)\s+
            )["']?(?<value>[\w+/.~!@%^*\#=-]+)"#,
    )
});

/// A password can be any word; a key is long, or mixes in digits. Neither is a flag or a path.
fn looks_like_a_key(value: &str, is_password: bool) -> bool {
    if value.starts_with(['-', '/', '.', '~', '@', '*', '=']) || is_secret_file_name(value) {
        return false;
    }
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    value.len() >= 16 || (mixed && value.len() >= 6) || (is_password && value.len() >= 4)
}

fn is_secret_file_name(value: &str) -> bool {
    value.contains('.') && is_secret_file(value)
}

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source)
        .unicode(false)
        .ignore_whitespace(true)
        .build()
        .expect("the pattern is valid")
}
