//! Makes other people's text safe to read.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Control, invisible and direction-changing characters, and spaces that pass for the plain one.
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u{2800}--[ \t\n]]+")
        .expect("the class is well formed")
});

/// `text` with each character that a reader could not see written as an escape, such as `\u202E`.
pub(crate) fn visible(text: &str) -> Cow<'_, str> {
    HIDDEN.replace_all(text, |found: &Captures<'_>| {
        found[0].chars().map(escape).collect::<String>()
    })
}

/// Where in `text` each run of such characters is.
pub(crate) fn hidden_runs(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    HIDDEN.find_iter(text).map(|run| run.range())
}

/// Prose with its hidden characters shown. It keeps what ordinary writing needs: see [`prose_runs`].
pub(crate) fn readable(text: &str) -> String {
    let (mut out, mut written) = (String::new(), 0);
    for run in prose_runs(text) {
        out.push_str(&text[written..run.start]);
        written = run.end;
        out.extend(text[run].chars().map(escape));
    }
    out + &text[written..]
}

/// A hidden character where writing puts it, between the character before it and the one after.
static ORDINARY: LazyLock<Regex> = LazyLock::new(|| {
    let cases = [
        r".\r\n",
        // No-break, thin and ideographic spaces.
        r".[\u{A0}\u{202F}\u{2009}\u{3000}].",
        // Emoji, keycaps, and emoji that are joined.
        r"\p{Extended_Pictographic}[\u{FE0E}\u{FE0F}].",
        r"[0-9#*]\u{FE0F}\u{20E3}",
        r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\u{FE0F}]\u{200D}\p{Extended_Pictographic}",
        // The joiners of Persian and of the scripts of India.
        r"[\u{600}-\u{DFF}&&[\p{L}\p{M}]][\u{200C}\u{200D}][\u{600}-\u{DFF}\s]",
    ];
    Regex::new(&format!("(?s)^(?:{})$", cases.join("|"))).expect("the cases are well formed")
});

/// The rest of a word, from where it shows itself to be a URL or an email address.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:://|www\.|@)[^ \t\r\n]*").expect("the pattern is well formed")
});

/// The [hidden runs](hidden_runs) that hide or reorder text, or that stand in an address.
pub(crate) fn prose_runs(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    /// No ordinary writing has more bytes of them in a row.
    const LONGEST: usize = 12;
    let mut addresses = ADDRESS.find_iter(text).peekable();
    let is_ordinary = |at: usize| {
        let before = text[..at].chars().next_back().unwrap_or(' ');
        let rest = text[at..].chars().chain([' ']).take(2);
        ORDINARY.is_match(&String::from_iter([before].into_iter().chain(rest)))
    };
    hidden_runs(text).filter(move |run| {
        while addresses.next_if(|it| it.end() <= run.start).is_some() {}
        let mut starts = text[run.clone()].char_indices();
        addresses.peek().is_some_and(|it| it.start() < run.end)
            || run.len() > LONGEST
            || !starts.all(|(at, _)| is_ordinary(run.start + at))
    })
}

fn escape(hidden: char) -> String {
    match u32::from(hidden) {
        0x0D => r"\r".to_owned(),
        code @ ..=0xFFFF => format!(r"\u{code:04X}"),
        code => format!(r"\u{{{code:X}}}"),
    }
}

/// `text` on one line of at most `limit` characters, ending in an ellipsis if it was cut.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    let mut chars = text
        .split_whitespace()
        .flat_map(|word| std::iter::once(' ').chain(word.chars()))
        .skip(1);
    let mut line: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// The words of a name in snake, kebab or camel case.
pub(crate) fn words_of_name(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for c in name.chars() {
        if follows_lower_case && c.is_uppercase() {
            spaced.push(' ');
        }
        follows_lower_case = c.is_lowercase();
        spaced.push(if c.is_alphabetic() {
            c.to_ascii_lowercase()
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_written_out() {
        assert_eq!(visible("a\u{202e}b\u{200b}\r\0"), r"a\u202Eb\u200B\r\u0000");
        assert_eq!(visible("\u{e0041}"), r"\u{E0041}");
        assert_eq!(visible("日本語 🎉\n\tok"), "日本語 🎉\n\tok");
    }

    #[test]
    fn shortening_never_splits_a_character() {
        assert_eq!(shorten("日本語のテキスト", 4), "日本語…");
        assert_eq!(shorten("🎉🎉🎉", 3), "🎉🎉🎉");
        assert_eq!(shorten(" a\n  b ", 10), "a b");
    }
}
