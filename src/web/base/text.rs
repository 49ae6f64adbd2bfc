//! Other people's text on a page: escaped, with nothing invisible, and folded when it is long.

use std::borrow::Cow;
use std::fmt::{self, Write as _};
use std::ops::Range;

use askama::Template;
use askama::filters::{Escaper as _, Html, HtmlSafe, HtmlSafeOutput};

use super::words::count;
use crate::domain::base::text::{hidden_runs, prose_runs, visible};

/// Later runs of hidden characters are escaped without a mark, so that a browser can cope.
const MARKED_RUNS: usize = 200;

/// A length of text: whichever of the two ends first.
#[derive(Clone, Copy)]
struct Extent {
    characters: usize,
    lines: usize,
}

const UNFOLDED: Extent = Extent {
    characters: 1200,
    lines: 24,
};
const HEAD: Extent = Extent {
    characters: 480,
    lines: 10,
};
/// The end stays in view too, since that is where a long command would hide its sting.
const TAIL: Extent = Extent {
    characters: 200,
    lines: 4,
};

impl Extent {
    /// How many bytes of `characters` it covers.
    fn measure(self, characters: impl Iterator<Item = char>) -> usize {
        let mut lines = 0;
        characters
            .take(self.characters)
            .take_while(|it| {
                lines += usize::from(*it == '\n');
                lines < self.lines
            })
            .map(char::len_utf8)
            .sum()
    }
}

/// Text as HTML, with each hidden character written out and marked, so that it cannot be mistaken
/// for an escape that was typed.
pub struct Marked<'a>(pub &'a str);

impl fmt::Display for Marked<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_marked(f, self.0, hidden_runs(self.0))
    }
}

impl HtmlSafe for Marked<'_> {}

/// An agent's prose, in which emoji, joiners and no-break spaces stay as they are written.
pub struct Prose<'a>(pub &'a str);

impl fmt::Display for Prose<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_marked(f, self.0, prose_runs(self.0))
    }
}

impl HtmlSafe for Prose<'_> {}

fn write_marked(
    f: &mut fmt::Formatter<'_>,
    text: &str,
    runs: impl Iterator<Item = Range<usize>>,
) -> fmt::Result {
    let mut written = 0;
    for (number, run) in runs.enumerate() {
        Html.write_escaped_str(&mut *f, &text[written..run.start])?;
        written = run.end;
        match number < MARKED_RUNS {
            true => write!(f, "<mark>{}</mark>", visible(&text[run]))?,
            false => f.write_str(&visible(&text[run]))?,
        }
    }
    Html.write_escaped_str(f, &text[written..])
}

/// A block of text. All of it is on the page; the middle of a long one is folded.
#[derive(Template)]
#[template(path = "base/text.html")]
pub struct Text<'a> {
    text: Cow<'a, str>,
    is_prose: bool,
}

impl HtmlSafe for Text<'_> {}

struct Fold<'a> {
    head: &'a str,
    /// Such as "2,320 characters".
    hides: String,
    tail: &'a str,
}

impl<'a> Text<'a> {
    /// For a command, an address or a path, in which every hidden character is marked.
    pub fn new(text: impl Into<Cow<'a, str>>) -> Self {
        Self {
            text: text.into(),
            is_prose: false,
        }
    }

    pub(crate) fn prose(text: impl Into<Cow<'a, str>>) -> Self {
        Self {
            text: text.into(),
            is_prose: true,
        }
    }

    pub(crate) fn has_lines(&self) -> bool {
        self.text.contains('\n')
    }

    pub(crate) fn is_folded(&self) -> bool {
        UNFOLDED.measure(self.text.chars()) < self.text.len()
    }

    fn whole(&self) -> &str {
        &self.text
    }

    fn marked(&self, part: &str) -> HtmlSafeOutput<String> {
        HtmlSafeOutput(match self.is_prose {
            true => Prose(part).to_string(),
            false => Marked(part).to_string(),
        })
    }

    fn fold(&self) -> Option<Fold<'_>> {
        let text = self.whole();
        if !self.is_folded() {
            return None;
        }
        let (head, rest) = text.split_at(HEAD.measure(text.chars()));
        let (middle, tail) = rest.split_at(rest.len() - TAIL.measure(rest.chars().rev()));
        let hides = count(middle.chars().count(), "character");
        Some(Fold { head, hides, tail })
    }
}

/// `json`, with each character that hides text as an escape, so that it shows in a text area.
pub(crate) fn visible_json(json: &str) -> String {
    let (mut out, mut written) = (String::with_capacity(json.len()), 0);
    for run in prose_runs(json) {
        out.push_str(&json[written..run.start]);
        written = run.end;
        for unit in json[run].encode_utf16() {
            write!(out, "\\u{unit:04X}").expect("writing to a string cannot fail");
        }
    }
    out + &json[written..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::base::json::Json;

    #[test]
    fn a_hidden_character_looks_unlike_its_typed_escape() {
        let html = Marked("<b>\u{202e} \\u202E").to_string();
        assert_eq!(html, r"&#60;b&#62;<mark>\u202E</mark> \u202E");
    }

    #[test]
    fn a_fold_counts_exactly_what_it_hides() {
        let text = Text::new("語".repeat(3000));
        let fold = text.fold().unwrap();
        assert_eq!(fold.head.chars().count() + fold.tail.chars().count(), 680);
        assert_eq!(fold.hides, "2,320 characters");
    }

    #[test]
    fn blank_lines_cannot_push_the_end_out_of_sight() {
        let text = Text::new(format!("ls{}rm -r work", "\n".repeat(500)));
        assert!(text.fold().unwrap().tail.ends_with("rm -r work"));
    }

    #[test]
    fn json_made_visible_means_the_same() {
        let json = "{\"a\":\"x\u{200b}\u{e0041}\"}";
        let shown = visible_json(json);
        assert!(shown.is_ascii());
        assert_eq!(Json::parse(&shown).unwrap(), Json::parse(json).unwrap());
    }
}
