//! JSON that keeps every digit and cannot be read in two ways.
//!
//! `serde_json::Value` rounds big numbers and keeps the last of two equal keys, so a card could
//! show one value while the tool reads another. [`Json`] keeps the text instead.

pub(crate) mod amount;
pub(crate) mod decimal;
mod node;
mod rewrite;
mod surrogates;
mod tokens;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use utoipa::openapi::schema::{ObjectBuilder, SchemaType};
use utoipa::openapi::{RefOr, Schema};

pub use self::node::{Node, View};
pub(crate) use self::rewrite::{Scalar, cut_text};
pub(crate) use self::surrogates::mend_surrogates;
use self::tokens::{Tokens, unquote};
use super::text::shorten;

/// The deepest nesting that any setting can allow. It bounds the recursion of those who read.
pub(crate) const MAX_DEPTH: usize = 256;

/// Compact, checked JSON text. It is cheap to clone, and equal when canonically equal.
///
/// Only `serde_json` can read one, and not inside a flattened or internally tagged type.
#[derive(Clone)]
pub struct Json {
    text: Arc<RawValue>,
    depth: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("is not JSON: {0}")]
    Syntax(#[from] serde_json::Error),
    #[error("holds the key {0:?} twice, so it could be read in two ways")]
    DuplicateKey(String),
    #[error("is nested more than {0} levels deep (the limit is --max-json-depth)")]
    TooDeep(usize),
    #[error("holds half of a surrogate pair, which is no character")]
    LoneSurrogate,
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, JsonError> {
        Self::from_raw(serde_json::from_str(super::input::trim(text))?)
    }

    pub(crate) fn from_raw(raw: &RawValue) -> Result<Self, JsonError> {
        let mut compact = String::with_capacity(raw.get().len());
        let mut keys_by_level = Vec::new();
        let mut depth = 0;
        let mut tokens = Tokens(raw.get());
        while let Some(token) = tokens.next() {
            match token {
                "{" | "[" if keys_by_level.len() == MAX_DEPTH => {
                    return Err(JsonError::TooDeep(MAX_DEPTH));
                }
                "{" | "[" => keys_by_level.push(HashSet::new()),
                "}" | "]" => drop(keys_by_level.pop()),
                _ if token.starts_with('"') => {
                    let string = unquote(token).ok_or(JsonError::LoneSurrogate)?;
                    if tokens.0.trim_ascii_start().starts_with(':')
                        && let Some(keys) = keys_by_level.last_mut()
                        && let Some(twin) = keys.replace(string)
                    {
                        return Err(JsonError::DuplicateKey(shorten(&twin, 60)));
                    }
                }
                _ => {}
            }
            depth = depth.max(keys_by_level.len());
            compact.push_str(token);
        }
        let text = RawValue::from_string(compact)?.into();
        Ok(Self { text, depth })
    }

    /// A value of our own, as JSON.
    pub fn of(value: &impl Serialize) -> Result<Self, JsonError> {
        Self::from_raw(&serde_json::value::to_raw_value(value)?)
    }

    pub(crate) fn empty_object() -> Self {
        Self::parse("{}").expect("an empty object is JSON")
    }

    pub fn text(&self) -> &str {
        self.text.get()
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node(self.text())
    }

    pub fn is_object(&self) -> bool {
        self.text().starts_with('{')
    }

    /// Refuses JSON that is nested more than `limit` levels deep.
    pub(crate) fn check_depth(&self, limit: usize) -> Result<(), JsonError> {
        if self.depth > limit {
            return Err(JsonError::TooDeep(limit));
        }
        Ok(())
    }

    /// How many objects and lists it holds, counting itself.
    pub(crate) fn containers(&self) -> usize {
        let tokens = Tokens(self.text());
        tokens.filter(|it| matches!(*it, "{" | "[")).count()
    }

    pub fn canonical(&self) -> String {
        self.root().canonical()
    }

    /// Indented by two spaces, for a person to read or edit.
    pub fn pretty(&self) -> String {
        let (mut out, mut level, mut previous) = (String::new(), 0, "");
        for token in Tokens(self.text()) {
            let (opened, closes) = (matches!(previous, "{" | "["), matches!(token, "}" | "]"));
            level = level + usize::from(opened) - usize::from(closes);
            if opened != closes || previous == "," {
                out.push('\n');
                out.extend(std::iter::repeat_n("  ", level));
            } else if previous == ":" {
                out.push(' ');
            }
            out.push_str(token);
            previous = token;
        }
        out
    }
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("any string can be written as JSON")
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text() || self.canonical() == other.canonical()
    }
}

impl Eq for Json {}

/// Arguments must reach no log, so `Debug` gives only the size.
impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Json({} bytes)", self.text().len())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.text.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::from_raw(&Box::<RawValue>::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}

impl utoipa::PartialSchema for Json {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new()
            .schema_type(SchemaType::AnyValue)
            .description(Some(
                "Any JSON. Every digit is kept; a repeated key is refused.",
            ))
            .into()
    }
}

impl utoipa::ToSchema for Json {}
