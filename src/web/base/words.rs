//! Numbers, kinds and times as people read them.

use std::time::Duration;

use askama::Template;
use askama::filters::HtmlSafe;
use time::macros::format_description;

use crate::domain::base::time::{DAY, HOUR, MINUTE, Timestamp};
use crate::domain::call::{Badge, Call, Kind, Subject};

/// Such as "1 line" or "2,320 lines".
pub fn count(number: usize, noun: &str) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    format!("{digits} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Joins those that are not empty.
pub(crate) fn sentences(all: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(all.into_iter().filter(|it| !it.is_empty())).join(" ")
}

pub(crate) fn kind_name(kind: &Kind) -> &'static str {
    match kind {
        Kind::Tool => "Tool",
        Kind::Shell => "Shell",
        Kind::Question => "Question",
        Kind::McpServer => "MCP server",
        Kind::Acquire => "Use of a vendor",
        Kind::Connect => "Connection",
        Kind::Credential => "Credential",
    }
}

/// The call's subject if it has one, and otherwise its kind.
pub(crate) fn kind_of(call: &Call) -> &'static str {
    match call.subject() {
        Some(Subject::McpTool) => "MCP tool",
        _ => kind_name(&call.kind()),
    }
}

pub(crate) fn badge_tone(badge: Badge) -> &'static str {
    match badge {
        Badge::Read => "info",
        Badge::Write => "warn",
        Badge::Destructive => "bad",
    }
}

/// A `<time>`. The script keeps it fresh, and tells it in the reader's time zone.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<time datetime="{{ at }}"
        {%- if let Some(words) = self.relative_words() %} title="{{ self.date() }}" data-relative>{{ words }}
        {%- else %}>{{ self.date() }}{% endif %}</time>"#
)]
pub struct Time {
    at: Timestamp,
    now: Option<Timestamp>,
}

impl HtmlSafe for Time {}

impl Time {
    /// Such as "5 minutes ago".
    pub(crate) fn relative(at: Timestamp, now: Timestamp) -> Self {
        Self { at, now: Some(now) }
    }

    pub(crate) fn exact(at: Timestamp) -> Self {
        Self { at, now: None }
    }

    fn date(&self) -> String {
        let format = format_description!(
            "[day padding:none] [month repr:short] [year], [hour]:[minute]:[second] UTC"
        );
        self.at.utc().format(format).unwrap_or_default()
    }

    fn relative_words(&self) -> Option<String> {
        let now = self.now?;
        Some(
            match (roughly(self.at.since(now)), roughly(now.since(self.at))) {
                (Some(ahead), _) => format!("in {ahead}"),
                (_, Some(behind)) => format!("{behind} ago"),
                _ if self.at > now => "in under a minute".to_owned(),
                _ => "just now".to_owned(),
            },
        )
    }
}

/// How long ago, for a list: "now", "5 min", "3 h" or "2 d". The script keeps it fresh.
pub(crate) fn age(at: &Timestamp, now: &Timestamp) -> String {
    let span = now.since(*at);
    let units = [("d", DAY), ("h", HOUR), ("min", MINUTE)];
    match units.into_iter().find(|(_, unit)| span >= *unit) {
        Some((name, unit)) => format!("{} {name}", span.as_secs() / unit.as_secs()),
        None => "now".to_owned(),
    }
}

fn roughly(span: Duration) -> Option<String> {
    let units = [
        ("day", DAY, 2 * DAY),
        ("hour", HOUR, HOUR),
        ("minute", MINUTE, MINUTE),
    ];
    let (noun, unit, _) = units.into_iter().find(|(.., from)| span >= *from)?;
    Some(count(span.div_duration_f64(unit).round() as usize, noun))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_numbers_are_grouped() {
        let counted = [1, 999, 1000, 4_194_304].map(|it| count(it, "line"));
        assert_eq!(
            counted,
            ["1 line", "999 lines", "1,000 lines", "4,194,304 lines"]
        );
    }

    #[test]
    fn times_are_told_in_the_nearest_unit() {
        let now = Timestamp(0) + 100 * DAY;
        let told = [now, now - 5 * MINUTE, now + DAY, now + 7 * DAY]
            .map(|at| Time::relative(at, now).relative_words().unwrap());
        assert_eq!(
            told,
            ["just now", "5 minutes ago", "in 24 hours", "in 7 days"]
        );
    }
}
