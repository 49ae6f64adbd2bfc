//! Checks and tidies what people and agents type.

use std::ops::RangeInclusive;
use std::time::Duration;

/// The longest name of an agent, tool, server or session, in characters.
pub(crate) const MAX_NAME: usize = 256;
pub(crate) const MAX_URL_BYTES: usize = 2048;

/// Input that is refused, with the field at fault. The problem reads on from the field's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{field}` {problem}")]
pub struct Invalid {
    pub field: String,
    pub problem: String,
}

impl Invalid {
    pub fn new(field: impl Into<String>, problem: impl ToString) -> Self {
        Self {
            field: field.into(),
            problem: problem.to_string(),
        }
    }

    /// This fault, seen from the field that holds this one.
    pub(crate) fn inside(self, parent: impl std::fmt::Display) -> Self {
        Self::new(format!("{parent}.{}", self.field), self.problem)
    }
}

/// `text` without the white space and byte order mark that pasting leaves around it.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

pub fn required<T>(field: &str, value: Option<T>) -> Result<T, Invalid> {
    value.ok_or_else(|| Invalid::new(field, "is required"))
}

/// A short, single-line name.
pub fn name(field: &str, text: &str) -> Result<String, Invalid> {
    one_line(field, trim(text))
}

fn one_line(field: &str, text: &str) -> Result<String, Invalid> {
    if text.is_empty() {
        Err(Invalid::new(field, "must not be empty"))
    } else if text.chars().count() > MAX_NAME {
        let problem = format!("must be at most {MAX_NAME} characters long");
        Err(Invalid::new(field, problem))
    } else if text.contains(char::is_control) {
        Err(Invalid::new(field, "must not hold control characters"))
    } else {
        Ok(text.to_owned())
    }
}

/// A name that may be left out; a blank one is.
pub(crate) fn optional_name(field: &str, text: Option<String>) -> Result<Option<String>, Invalid> {
    prose(text).map(|text| name(field, &text)).transpose()
}

/// An application's id for one of its users. It is not trimmed, since two ids must never become one.
pub fn user(text: &str) -> Result<String, Invalid> {
    let hidden: usize = super::text::hidden_runs(trim(text))
        .map(|it| it.len())
        .sum();
    match hidden == trim(text).len() {
        true => Err(Invalid::new(
            "user",
            "must not be blank or null. Leave it out only if no user is meant",
        )),
        false => one_line("user", text),
    }
}

/// Free text that may be left out; blank text is.
pub(crate) fn prose(text: Option<String>) -> Option<String> {
    text.filter(|text| !trim(text).is_empty())
}

/// An address that a browser can open.
pub(crate) fn web_address(text: &str) -> Option<url::Url> {
    let url = url::Url::parse(text).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

/// Refuses a `url` that is no such address, or is too long.
pub(crate) fn bad_url() -> Invalid {
    let problem =
        format!("must start with https:// or http://, and be at most {MAX_URL_BYTES} bytes long");
    Invalid::new("url", problem)
}

/// A number of seconds within `range`.
pub(crate) fn seconds(
    field: &str,
    value: f64,
    range: RangeInclusive<u64>,
) -> Result<Duration, Invalid> {
    let (least, most) = range.into_inner();
    Duration::try_from_secs_f64(value)
        .ok()
        .filter(|span| (Duration::from_secs(least)..=Duration::from_secs(most)).contains(span))
        .ok_or_else(|| Invalid::new(field, format!("must be from {least} to {most} seconds")))
}
