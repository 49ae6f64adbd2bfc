//! A call's arguments, whole and readable.

use std::borrow::Cow;

use askama::Template;
use askama::filters::HtmlSafe;

use super::diff::{Diff, Differ};
use super::text::{Marked, Prose, Text};
use crate::domain::asks::brief::key_arguments;
use crate::domain::asks::retry::Change;
use crate::domain::base::json::{Json, Node, View};
use crate::domain::base::text::shorten;
use crate::domain::call::fields::fields_of;

/// What lies deeper, or needs more rows, is shown as JSON. This keeps the work linear.
const MAX_DEPTH: usize = 4;
const MAX_ROWS: usize = 300;
/// Larger JSON is not indented, which could multiply its size by its depth.
const MAX_INDENTED: usize = 32 << 10;

/// The characters in one line of a list.
const BRIEF: usize = 140;

/// The names that tools give to the two sides of an edit.
const EDITS: [(&str, &str); 5] = [
    ("old_string", "new_string"),
    ("old_str", "new_str"),
    ("old_text", "new_text"),
    ("oldText", "newText"),
    ("old_content", "new_content"),
];

/// An argument with one of these in its name is not prose, so all that is hidden in it is marked.
const NOT_PROSE: [&str; 10] = [
    "command", "cmd", "script", "argv", "url", "uri", "host", "path", "file", "dir",
];

/// A JSON value, laid out for a person.
#[derive(Template)]
#[template(path = "base/arguments.html")]
pub enum Arguments<'a> {
    #[template(block = "text")]
    Text { text: Text<'a> },
    /// JSON as it is written.
    #[template(block = "literal")]
    Literal { text: Text<'a> },
    #[template(block = "diff")]
    Edit { diff: Diff },
    #[template(block = "rows")]
    Rows { rows: Vec<Row<'a>> },
}

impl HtmlSafe for Arguments<'_> {}

pub struct Row<'a> {
    name: Cow<'a, str>,
    /// What the call's schema calls it.
    title: Option<Cow<'a, str>>,
    value: Arguments<'a>,
}

type Fields<'a> = Vec<(Cow<'a, str>, Node<'a>)>;

impl<'a> Arguments<'a> {
    pub fn of(json: &'a Json) -> Self {
        Layout::new().value(json.root(), 0, true)
    }

    /// The arguments, with the titles of `schema` beside the names that they do not just repeat.
    pub(crate) fn titled(json: &'a Json, schema: Option<&'a Json>) -> Self {
        let mut all = Self::of(json);
        if let (Self::Rows { rows }, Some(schema)) = (&mut all, schema) {
            for field in fields_of(schema) {
                if let Some(row) = rows.iter_mut().find(|it| it.name == field.name) {
                    let says_more =
                        |it: &Cow<str>| !it.eq_ignore_ascii_case(&row.name.replace('_', " "));
                    row.title = field.title.filter(says_more);
                }
            }
        }
        all
    }

    /// Each argument that differs between two calls, as a diff.
    pub fn changed(changes: Vec<Change<'a>>) -> Self {
        let mut differ = Differ::new();
        let row = |Change { name, before, now }: Change<'a>| {
            let are_texts = [before, now]
                .iter()
                .flatten()
                .all(|it| it.as_str().is_some());
            let spelled = |side: Option<Node<'a>>| match side {
                Some(node) if are_texts => node.as_str().unwrap_or_default(),
                side => side.map(Node::readable).unwrap_or_default().into(),
            };
            let value = match differ.between(&spelled(before), &spelled(now)) {
                Some(diff) => Self::Edit { diff },
                None => Self::Text {
                    text: Text::new("It is too long to compare."),
                },
            };
            Row {
                name,
                title: None,
                value,
            }
        };
        Self::Rows {
            rows: changes.into_iter().map(row).collect(),
        }
    }

    /// Whether some of it is out of view until it is unfolded.
    pub(crate) fn is_folded(&self) -> bool {
        match self {
            Self::Text { text } | Self::Literal { text } => text.is_folded(),
            Self::Edit { diff } => diff.is_folded(),
            Self::Rows { rows } => rows.iter().any(|it| it.value.is_folded()),
        }
    }
}

/// `node` as a person would write it, and indented unless it is too large for that.
pub(crate) fn indented(node: Node<'_>) -> String {
    let readable = node.readable();
    match readable.len() {
        ..=MAX_INDENTED => Json::parse(&readable).map_or(readable, |it| it.pretty()),
        _ => readable,
    }
}

/// The start of `text`, or else of `args` as `name: value` pairs, for one line of a list.
pub(crate) fn in_brief(text: Option<&str>, args: Option<&Json>) -> String {
    match (text, args) {
        (None, Some(args)) => arguments_in_brief(args, None),
        _ => shorten(text.unwrap_or_default(), BRIEF),
    }
}

/// One line of `args`, which starts with those that a person changed from `original`.
pub(crate) fn arguments_in_brief(args: &Json, original: Option<&Json>) -> String {
    let pair = |(name, value): (String, String)| match name.is_empty() {
        true => value,
        false => format!("{name}: {value}"),
    };
    let pairs = Vec::from_iter(key_arguments(args, original).into_iter().map(pair));
    shorten(&pairs.join(" · "), BRIEF)
}

struct Layout {
    rows_left: usize,
    differ: Differ,
}

impl Layout {
    fn new() -> Self {
        Self {
            rows_left: MAX_ROWS,
            differ: Differ::new(),
        }
    }

    fn value<'a>(&mut self, node: Node<'a>, depth: usize, is_prose: bool) -> Arguments<'a> {
        let rows = match node.view() {
            View::String(text) => return self.string(text, is_prose),
            View::Object(fields) if self.has_room(fields.len(), depth) => {
                self.fields(fields, depth, is_prose)
            }
            View::Array(items) if self.has_room(items.len(), depth) => {
                let numbered = (1..).map(|number: usize| format!("#{number}").into());
                self.fields(numbered.zip(items).collect(), depth, is_prose)
            }
            _ => {
                let text = Text::new(node.readable());
                return Arguments::Literal { text };
            }
        };
        Arguments::Rows { rows }
    }

    fn has_room(&self, rows: usize, depth: usize) -> bool {
        depth < MAX_DEPTH && (1..=self.rows_left).contains(&rows)
    }

    fn fields<'a>(&mut self, mut fields: Fields<'a>, depth: usize, is_prose: bool) -> Vec<Row<'a>> {
        self.rows_left -= fields.len();
        let edit = self.take_edit(&mut fields);
        let row = |(name, node): (Cow<'a, str>, Node<'a>)| {
            let lower = name.to_ascii_lowercase();
            let is_prose = is_prose && !NOT_PROSE.iter().any(|it| lower.contains(it));
            Row {
                name,
                title: None,
                value: self.value(node, depth + 1, is_prose),
            }
        };
        fields.into_iter().map(row).chain(edit).collect()
    }

    /// Takes the two sides of an edit out of `fields`, as one row.
    fn take_edit<'a>(&mut self, fields: &mut Fields<'a>) -> Option<Row<'a>> {
        let side = |name: &str| fields.iter().find(|(key, _)| key == name)?.1.as_str();
        let (old, new, diff) = EDITS.into_iter().find_map(|(old, new)| {
            Some((old, new, self.differ.between(&side(old)?, &side(new)?)?))
        })?;
        fields.retain(|(key, _)| key != old && key != new);
        Some(Row {
            name: format!("{old} → {new}").into(),
            title: None,
            value: Arguments::Edit { diff },
        })
    }

    /// Text is quoted only where it could be taken for something else, such as "50" for 50.
    fn string<'a>(&mut self, text: Cow<'a, str>, is_prose: bool) -> Arguments<'a> {
        if let Some(diff) = self.differ.of_patch(&text) {
            return Arguments::Edit { diff };
        }
        let is_unclear = text.trim().is_empty()
            || !text.contains('\n')
                && (text.trim().len() != text.len()
                    || serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok());
        let text = if is_unclear {
            format!("\"{text}\"").into()
        } else {
            text
        };
        let text = if is_prose {
            Text::prose(text)
        } else {
            Text::new(text)
        };
        Arguments::Text { text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(json: &str) -> String {
        Arguments::of(&Json::parse(json).unwrap()).to_string()
    }

    #[test]
    fn a_number_and_the_text_of_one_look_different() {
        let html = html(r#"{"a":9007199254740993,"b":"50","c":""}"#);
        assert!(html.contains(">9007199254740993<"), "{html}");
        assert!(html.contains(">&#34;50&#34;<"), "{html}");
        assert!(html.contains(">&#34;&#34;<"), "{html}");
    }

    #[test]
    fn an_edit_inside_a_list_is_a_diff() {
        let html = html(r#"{"edits":[{"oldText":"a\nb","newText":"a\nc"}]}"#);
        assert!(
            html.contains(">- b</del>") && html.contains(">+ c</ins>"),
            "{html}"
        );
    }

    #[test]
    fn the_page_grows_no_faster_than_wide_and_deep_arguments() {
        let wide = vec!["1"; 100_000].join(",");
        let json = format!(
            r#"{{"a":{}{wide}{},"z":"last"}}"#,
            "[".repeat(60),
            "]".repeat(60)
        );
        let html = html(&json);
        assert!(html.contains(&wide) && html.contains(">last<"));
        assert!(html.len() < json.len() + 5000);
    }
}
