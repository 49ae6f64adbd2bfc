//! A control for each argument of a call or each field of a form, and the JSON that they make.

use std::borrow::Cow;

use askama::Template;
use askama::filters::HtmlSafe;
use time::format_description::well_known::Rfc3339;

use super::lines::Lines;
use crate::domain::base::input::{Invalid, trim};
use crate::domain::base::json::{Json, Node, View, quote};
use crate::domain::base::text::{prose_runs, readable};
use crate::domain::call::fields::{Alternative, Field, MAX_FIELDS, Shape, fields_of};
use crate::web::base::arguments::indented;
use crate::web::base::text::{Marked, Prose, visible_json};
use crate::web::base::{Fields, FormState};

/// More choices than this make a menu, and not a list of buttons.
pub(crate) const LISTED_CHOICES: usize = 8;

#[derive(Default)]
pub struct Inputs<'a>(Vec<Input<'a>>);

struct Input<'a> {
    /// The name of its control, such as `args.0`. An argument's own name might not survive a browser.
    key: String,
    /// How an error names it, such as `args.amount`.
    path: String,
    field: Field<'a>,
    control: Control,
    /// The call's own value, which stays to the letter unless the person changes the control.
    sent: Option<Node<'a>>,
    /// What the control starts with.
    start: Option<Node<'a>>,
    /// Its starting value as a list of choices, if the control has any.
    start_choices: Vec<String>,
    is_of_form: bool,
}

enum Control {
    Text,
    /// Text of a known `format`.
    Line(Line),
    Number,
    Tick,
    OneOf(Vec<Offer>),
    AnyOf(Vec<Offer>),
    /// A list, with an item on each line.
    Lines,
    Json,
}

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Email,
    Url,
    Date,
    /// In UTC, since a browser's control has no zone.
    Moment,
}

struct Offer {
    /// Its value, in the one spelling that it has.
    canonical: String,
    label: String,
}

#[derive(Template)]
#[template(path = "asks/card/inputs.html")]
pub struct ShownInputs<'a> {
    inputs: &'a [Input<'a>],
    form_state: &'a FormState,
}

impl HtmlSafe for ShownInputs<'_> {}

impl<'a> Inputs<'a> {
    pub(crate) fn of_form(form: &'a Json) -> Self {
        let inputs = fields_of(form).into_iter().enumerate();
        Self(
            inputs
                .map(|(at, field)| Input::new("values", at, field, None))
                .collect(),
        )
    }

    /// One for each argument, then those that only `schema` has. None if the arguments are too many.
    pub(crate) fn of_args(args: &'a Json, schema: Option<&'a Json>) -> Self {
        let sent = match args.root().view() {
            View::Object(sent) if sent.len() <= MAX_FIELDS => sent,
            _ => return Self::default(),
        };
        let (mut described, mut all) = (schema.map(fields_of).unwrap_or_default(), Vec::new());
        for (name, value) in sent {
            let field = match described.iter().position(|it| it.name == name) {
                Some(at) => described.remove(at),
                None => Field {
                    name,
                    title: None,
                    description: None,
                    is_required: true,
                    may_be_negative: false,
                    default: None,
                    shape: Shape::Other,
                    lists_text: None,
                },
            };
            all.push((field, Some(value)));
        }
        all.extend(described.into_iter().map(|field| (field, None)));
        let inputs = all.into_iter().enumerate();
        Self(
            inputs
                .map(|(at, (field, sent))| Input::new("args", at, field, sent))
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn shown(&'a self, form_state: &'a FormState) -> ShownInputs<'a> {
        ShownInputs {
            inputs: &self.0,
            form_state,
        }
    }

    /// The object that the `posted` controls amount to.
    pub fn read(&self, posted: &Fields) -> Result<Json, Invalid> {
        let mut members = Vec::new();
        for input in &self.0 {
            let value = input
                .read(posted)
                .map_err(|why| Invalid::new(&input.path, why))?;
            members.extend(value.map(|json| format!("{}:{json}", quote(&input.field.name))));
        }
        Json::parse(&format!("{{{}}}", members.join(","))).map_err(|why| Invalid::new("args", why))
    }
}

impl<'a> Input<'a> {
    fn new(parent: &str, at: usize, field: Field<'a>, sent: Option<Node<'a>>) -> Self {
        let is_of_form = parent == "values";
        let start = sent.or(field.default.filter(|_| is_of_form));
        let start = start.filter(|it| it.text() != "null" || matches!(field.shape, Shape::Other));
        let described = Control::for_shape(&field.shape, is_of_form);
        let (control, start) = match (described, start) {
            (Some(control), start) if start.is_none_or(|it| control.holds(it)) => (control, start),
            (Some(control @ Control::Line(Line::Moment)), Some(default))
                if is_of_form && as_typed_in_utc(default).is_some() =>
            {
                (control, Some(default))
            }
            // A form's default that does not fit is not offered.
            (Some(control), _) if is_of_form => (control, None),
            (_, start) if is_list(&field, start) => (Control::Lines, start),
            (_, start) => (start.map_or(Control::Json, Control::for_value), start),
        };
        let has_choices = matches!(control, Control::OneOf(_) | Control::AnyOf(_));
        Self {
            start_choices: start
                .filter(|_| has_choices)
                .map(choices_in)
                .unwrap_or_default(),
            key: format!("{parent}.{at}"),
            path: format!("{parent}.{}", field.name),
            field,
            control,
            sent,
            start,
            is_of_form,
        }
    }

    fn label(&self) -> &str {
        self.field.title.as_ref().unwrap_or(&self.field.name)
    }

    /// What a control for text starts with.
    fn text(&self) -> Cow<'a, str> {
        match (&self.control, self.start) {
            (_, None) => "".into(),
            (Control::Json, Some(node)) => visible_json(&indented(node)).into(),
            (Control::Lines, Some(_)) => self.lines().text().into(),
            (Control::Line(Line::Moment), Some(node)) => {
                as_typed_in_utc(node).unwrap_or_default().into()
            }
            (_, Some(node)) => node.as_str().unwrap_or(node.text().into()),
        }
    }

    fn lines(&self) -> Lines<'a> {
        self.start.and_then(Lines::of).unwrap_or_default()
    }

    fn rows(&self) -> usize {
        let filled: usize = self.text().split('\n').map(|it| it.len() / 40 + 1).sum();
        let for_a_new_item = usize::from(matches!(self.control, Control::Lines));
        (filled + for_a_new_item).min(12)
    }

    /// A phone's pad of digits has no minus sign.
    fn keyboard(&self) -> &'static str {
        match self.control {
            Control::Number if !self.text().starts_with('-') && !self.field.may_be_negative => {
                "decimal"
            }
            Control::Line(Line::Email) => "email",
            Control::Line(Line::Url) => "url",
            _ => "text",
        }
    }

    fn html_type(&self) -> &'static str {
        match self.control {
            Control::Line(Line::Date) => "date",
            Control::Line(Line::Moment) => "datetime-local",
            _ => "text",
        }
    }

    fn starts_ticked(&self) -> bool {
        self.start.and_then(Node::as_bool) == Some(true)
    }

    fn starts_with(&self, offer: &Offer) -> bool {
        self.start_choices.contains(&offer.canonical)
    }

    /// Its value as JSON, or `None` to leave it out.
    fn read(&self, posted: &Fields) -> Result<Option<String>, String> {
        let untouched = Ok(self.sent.map(|it| it.text().to_owned()));
        let typed = match posted.get(&self.key) {
            Some(typed) => plain_lines(typed),
            None if self.is_of_form => String::new(),
            None => return untouched,
        };
        let (start, is_blank) = (self.text(), trim(&typed).is_empty());
        Ok(Some(match &self.control {
            // An empty box that started empty says nothing, unless the form needs to know.
            Control::Tick if is_blank && self.start.is_none() && !self.field.is_required => {
                return Ok(None);
            }
            Control::Tick => (!is_blank).to_string(),
            Control::OneOf(offers) | Control::AnyOf(offers) => {
                let chosen = Vec::from_iter(posted.all(&self.key).filter_map(|it| it.parse().ok()));
                let offers = offers.iter().enumerate();
                let is_same = |(at, it)| chosen.contains(&at) == self.starts_with(it);
                if !self.is_of_form && offers.clone().all(is_same) {
                    return untouched;
                }
                let values = Vec::from_iter(
                    offers
                        .filter(|(at, _)| chosen.contains(at))
                        .map(|it| it.1.canonical.as_str()),
                );
                match (&self.control, values.first()) {
                    (_, None) if self.is_of_form => return Ok(None),
                    (Control::AnyOf(_), _) => format!("[{}]", values.join(",")),
                    (_, first) => return Ok(first.map(|it| (*it).to_owned())),
                }
            }
            _ if !self.is_of_form && typed == plain_lines(&start) => return untouched,
            _ if is_blank && (self.is_of_form || self.start.is_none()) => return untouched,
            Control::Text if self.is_of_form => quote(trim(&typed)),
            Control::Text if start.contains("\r\n") => quote(&typed.replace('\n', "\r\n")),
            Control::Text => quote(&typed),
            Control::Lines if is_blank && self.text().is_empty() => return untouched,
            Control::Lines => self.lines().read(&typed),
            _ if is_blank && !self.field.is_required => return Ok(None),
            Control::Line(Line::Moment) => match self.start {
                Some(default) if in_utc(trim(&typed)) == in_utc(&start) => {
                    default.text().to_owned()
                }
                _ => quote(&in_utc(trim(&typed))),
            },
            Control::Line(_) => quote(trim(&typed)),
            Control::Number => number(&typed)?.text().to_owned(),
            Control::Json => Json::parse(&typed)
                .map_err(|it| it.to_string())?
                .text()
                .to_owned(),
        }))
    }
}

impl Control {
    fn for_shape(shape: &Shape<'_>, is_of_form: bool) -> Option<Self> {
        let offers = |all: &[Alternative<'_>]| all.iter().map(Offer::of).collect();
        Some(match shape {
            Shape::Text(format) => match format.as_deref() {
                Some("email") => Self::Line(Line::Email),
                Some("uri") => Self::Line(Line::Url),
                Some("date") => Self::Line(Line::Date),
                Some("date-time") => Self::Line(Line::Moment),
                _ => Self::Text,
            },
            Shape::Number => Self::Number,
            Shape::Flag if is_of_form => Self::Tick,
            Shape::Flag => Self::yes_or_no(),
            Shape::OneOf(all) => Self::OneOf(offers(all)),
            Shape::AnyOf(all) => Self::AnyOf(offers(all)),
            Shape::Other => return None,
        })
    }

    fn for_value(value: Node<'_>) -> Self {
        let plain = [Self::Text, Self::Number, Self::yes_or_no()];
        plain
            .into_iter()
            .find(|it| it.holds(value))
            .unwrap_or(Self::Json)
    }

    fn yes_or_no() -> Self {
        let offer = |(json, label): (&str, &str)| Offer {
            canonical: json.to_owned(),
            label: label.to_owned(),
        };
        Self::OneOf([("true", "Yes"), ("false", "No")].map(offer).into())
    }

    /// Whether the control can show all of `value`, and give it back.
    fn holds(&self, value: Node<'_>) -> bool {
        match (self, value.view()) {
            (Self::Text, View::String(text)) => {
                let crlf = text.matches("\r\n").count();
                prose_runs(&text).next().is_none()
                    && (crlf == 0 || crlf == text.matches('\n').count())
            }
            (Self::Line(Line::Date), View::String(text)) => time::Date::parse(
                &text,
                time::macros::format_description!("[year]-[month]-[day]"),
            )
            .is_ok(),
            (Self::Line(Line::Email | Line::Url), View::String(text)) => {
                text.chars().all(|it| it.is_ascii_graphic())
            }
            (Self::Number, View::Number(_)) | (Self::Tick, View::Bool(_)) => true,
            (Self::OneOf(_), View::Array(_)) => false,
            (Self::OneOf(offers), _) | (Self::AnyOf(offers), View::Array(_)) => {
                let chosen = choices_in(value);
                chosen.len() <= offers.len()
                    && chosen
                        .iter()
                        .all(|it| offers.iter().any(|offer| offer.canonical == *it))
            }
            _ => false,
        }
    }
}

impl Offer {
    fn of(alternative: &Alternative<'_>) -> Self {
        let Alternative { value, title } = alternative;
        let label = title.clone().or_else(|| value.as_str());
        Self {
            canonical: value.canonical(),
            label: readable(&label.unwrap_or(value.text().into())),
        }
    }
}

/// Whether the field can be edited as lines. Where it has no item to go by, its schema decides.
fn is_list(field: &Field<'_>, start: Option<Node<'_>>) -> bool {
    match start.filter(|it| it.text() != "null").map(Lines::of) {
        None => field.lists_text == Some(true),
        Some(lines) => {
            lines.is_some_and(|it| !it.text().is_empty() || field.lists_text != Some(false))
        }
    }
}

/// `value`, or each of its items, spelled as an offer is.
fn choices_in(value: Node<'_>) -> Vec<String> {
    match value.view() {
        View::Array(items) => items.into_iter().map(Node::canonical).collect(),
        _ => vec![value.canonical()],
    }
}

/// A browser rewrites line ends, and that is no edit.
pub(crate) fn plain_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// A typed number as JSON, with every digit. A comma is a decimal mark only where it could not
/// be one between thousands.
pub fn number(typed: &str) -> Result<Json, &'static str> {
    const PROBLEM: &str = "must be a number, such as 12.50";
    let typed = trim(typed).replace('−', "-");
    let (sign, size) = match typed.strip_prefix('-') {
        Some(size) => ("-", size),
        None => ("", typed.strip_prefix('+').unwrap_or(&typed)),
    };
    let (whole, fraction) = match size.split_once(',') {
        Some((whole, fraction)) if fraction.len() <= 2 => (whole, fraction),
        _ => size.split_once('.').unwrap_or((size, "")),
    };
    let json = match (whole.trim_start_matches('0'), fraction) {
        _ if whole.is_empty() && fraction.is_empty() => return Err(PROBLEM),
        _ if whole.starts_with(|it: char| !it.is_ascii_digit()) => return Err(PROBLEM),
        ("", "") => "0".to_owned(),
        ("", fraction) => format!("{sign}0.{fraction}"),
        (whole, "") => format!("{sign}{whole}"),
        (whole, fraction) => format!("{sign}{whole}.{fraction}"),
    };
    let is_number = |it: &Json| matches!(it.root().view(), View::Number(_));
    Json::parse(&json).ok().filter(is_number).ok_or(PROBLEM)
}

/// An RFC 3339 time as a browser's control for a date and time holds it.
fn as_typed_in_utc(value: Node<'_>) -> Option<String> {
    let at = time::OffsetDateTime::parse(&value.as_str()?, &Rfc3339).ok()?;
    let utc = at.checked_to_offset(time::UtcOffset::UTC)?;
    let length = if utc.second() == 0 { 16 } else { 19 };
    utc.format(&Rfc3339).ok()?.get(..length).map(str::to_owned)
}

/// Completes what a browser's control for a date and time sends.
fn in_utc(typed: &str) -> String {
    match typed.len() {
        16 => format!("{typed}:00Z"),
        19 => format!("{typed}Z"),
        _ => typed.to_owned(),
    }
}

pub(crate) const FORM: &str = "answer";
