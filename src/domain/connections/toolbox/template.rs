//! Fills `{arg}` placeholders. An argument is only ever data: it is encoded for the place that it
//! goes in, and is not searched for placeholders itself.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use super::path;
use crate::domain::base::input::Invalid;
use crate::domain::base::json::{Json, Node, View, quote};

/// The most that arguments may add to one request, since a template can repeat them.
const MAX_FILLED_BYTES: usize = 16 << 20;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{[A-Za-z_][A-Za-z0-9_-]*\}").expect("the pattern is well formed")
});

/// All but RFC 3986's unreserved characters.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The names of the placeholders in `text`.
pub(super) fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.find_iter(text).map(|it| name_of(it.as_str()))
}

fn name_of(placeholder: &str) -> &str {
    placeholder.trim_matches(['{', '}'])
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A string, number or boolean as text.
pub(super) fn scalar(value: Node<'_>) -> Option<Cow<'_, str>> {
    match value.view() {
        View::String(text) => Some(text),
        View::Number(_) | View::Bool(_) => Some(value.text().into()),
        View::Null | View::Array(_) | View::Object(_) => None,
    }
}

/// The items of a list, or the one value that is not a list. Nulls are left out.
pub(super) fn items(value: Node<'_>) -> Vec<Node<'_>> {
    let mut items = match value.view() {
        View::Array(items) => items,
        _ => vec![value],
    };
    items.retain(|item| item.text() != "null");
    items
}

fn refuse(name: &str, problem: &str) -> Invalid {
    Invalid::new(name, problem).inside("args")
}

pub(super) struct Filler<'a> {
    /// Absent for a dry run, in which braces are plain text.
    args: Option<HashMap<Cow<'a, str>, Node<'a>>>,
    filled_bytes: usize,
}

impl<'a> Filler<'a> {
    pub fn new(args: Option<&'a Json>) -> Self {
        Self {
            args: args.map(|args| args.root().fields().into_iter().collect()),
            filled_bytes: 0,
        }
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Invalid> {
        self.filled_bytes += bytes;
        if self.filled_bytes > MAX_FILLED_BYTES {
            let problem = format!("would make a request of over {MAX_FILLED_BYTES} bytes");
            return Err(Invalid::new("args", problem));
        }
        Ok(())
    }

    fn arg(&mut self, name: &str) -> Result<Option<Node<'a>>, Invalid> {
        let value = self.args.as_ref().and_then(|args| args.get(name).copied());
        self.spend(value.map_or(0, |it| it.text().len()))?;
        Ok(value)
    }

    /// The name of the argument, if `text` is one placeholder and nothing else.
    fn sole<'t>(&self, text: &'t str) -> Option<&'t str> {
        let found = PLACEHOLDER.find(text).filter(|_| self.args.is_some())?;
        (found.len() == text.len()).then(|| name_of(text))
    }

    /// `text` with each placeholder replaced by what `write` makes of its argument.
    fn splice(
        &mut self,
        text: &str,
        write: impl Fn(&str, &str) -> Result<String, Invalid>,
    ) -> Result<String, Invalid> {
        if self.args.is_none() {
            return Ok(text.to_owned());
        }
        let (mut out, mut at) = (String::new(), 0);
        for found in PLACEHOLDER.find_iter(text) {
            let name = name_of(found.as_str());
            let value = self.arg(name)?.ok_or_else(|| refuse(name, "is required"))?;
            let value = scalar(value)
                .ok_or_else(|| refuse(name, "must be a string, a number or a boolean"))?;
            out.push_str(&text[at..found.start()]);
            out.push_str(&write(name, &value)?);
            at = found.end();
        }
        Ok(out + &text[at..])
    }

    fn text(&mut self, text: &str) -> Result<String, Invalid> {
        self.splice(text, |_, value| Ok(value.to_owned()))
    }

    pub fn path(&mut self, template: &str) -> Result<String, Invalid> {
        const CLIMBS: &str = "would climb out of the tool's path";
        let filled = self.splice(template, |name, value| match value {
            _ if value.trim().is_empty() => Err(refuse(name, "must not be empty in a path")),
            _ if path::climbs(value) => Err(refuse(name, CLIMBS)),
            _ => Ok(encode(value)),
        })?;
        // An argument could finish a segment that the template starts, as `e` does `%2e%2{x}`.
        match path::climbs(&filled) {
            true => Err(Invalid::new("args", CLIMBS)),
            false => Ok(filled),
        }
    }

    /// An object as `name=value` pairs. A list repeats its name; a sole placeholder whose argument
    /// is absent leaves its pair out.
    pub fn pairs(&mut self, template: Node<'_>) -> Result<String, Invalid> {
        let mut pairs = Vec::new();
        for (name, values) in template.fields() {
            let name = encode(&name);
            for text in items(values).into_iter().filter_map(scalar) {
                for value in self.values(&text)? {
                    self.spend(name.len())?;
                    pairs.push(format!("{name}={}", encode(&value)));
                }
            }
        }
        Ok(pairs.join("&"))
    }

    fn values(&mut self, text: &str) -> Result<Vec<Cow<'a, str>>, Invalid> {
        let Some(name) = self.sole(text) else {
            return Ok(vec![self.text(text)?.into()]);
        };
        let problem = "must be a string, a number, a boolean or a list of them";
        let given = self.arg(name)?.into_iter().flat_map(items);
        given
            .map(|item| scalar(item).ok_or_else(|| refuse(name, problem)))
            .collect()
    }

    /// JSON in which a sole placeholder has become its argument, of whatever type, or has been
    /// left out if that is absent.
    pub fn json(&mut self, template: Node<'_>) -> Result<Option<String>, Invalid> {
        let mut members = Vec::new();
        Ok(Some(match template.view() {
            View::String(text) => match self.sole(&text) {
                Some(name) => return Ok(self.arg(name)?.map(|it| it.text().to_owned())),
                None => quote(&self.text(&text)?),
            },
            View::Array(items) => {
                for item in items {
                    members.extend(self.json(item)?);
                }
                format!("[{}]", members.join(","))
            }
            View::Object(fields) => {
                for (name, value) in fields {
                    let member = |value| format!("{}:{value}", quote(&name));
                    members.extend(self.json(value)?.map(member));
                }
                format!("{{{}}}", members.join(","))
            }
            View::Null | View::Bool(_) | View::Number(_) => template.text().to_owned(),
        }))
    }
}
