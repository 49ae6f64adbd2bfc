//! Reads a form or a query into its struct.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};

use crate::domain::base::input::{self, Invalid};

/// A form or a query, as the browser sent it. Handlers read the struct that [`decode`] makes; this
/// is for writing the controls back into a page. It may hold a password, so it has no `Debug`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fields(Vec<(String, String)>);

/// A form or a query that has no fields of its own.
#[derive(Deserialize)]
pub struct NoFields {}

pub fn decode<T: DeserializeOwned>(encoded: &[u8]) -> Result<T, Invalid> {
    serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(encoded))
        .map_err(|fault| Invalid::new(fault.path().to_string(), fault.inner()))
}

/// For `deserialize_with`: the value without the space around it, or `None` if it is blank.
pub(crate) fn filled<'de, D, T>(from: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: Display>,
{
    match input::trim(&String::deserialize(from)?) {
        "" => Ok(None),
        text => text.parse().map(Some).map_err(D::Error::custom),
    }
}

/// For `deserialize_with`: whether a box is ticked.
pub(crate) fn ticked<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    let value = String::deserialize(from)?;
    Ok(matches!(input::trim(&value), "on" | "true" | "1"))
}

impl Fields {
    pub fn read(encoded: &[u8]) -> Self {
        Self(url::form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let found = self.0.iter().find(|(key, _)| key == name);
        found.map(|(_, value)| value.as_str())
    }

    /// The values of all the controls called `name`.
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter(move |it| it.0 == name)
            .map(|it| it.1.as_str())
    }

    pub(crate) fn into_pairs(self) -> Vec<(String, String)> {
        self.0
    }

    /// These fields, read into a struct.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Invalid> {
        let mut encoded = url::form_urlencoded::Serializer::new(String::new());
        decode(encoded.extend_pairs(&self.0).finish().as_bytes())
    }

    /// Whether the box, radio button or option with this name and value was on.
    pub(crate) fn has(&self, name: &str, value: &str) -> bool {
        self.0.iter().any(|it| it.0 == name && it.1 == value)
    }

    /// Drops the fields with these names. `true` if any of them was filled in.
    pub fn remove(&mut self, names: &[&str]) -> bool {
        let removed = self
            .0
            .extract_if(.., |(name, _)| names.contains(&name.as_str()));
        removed.filter(|(_, value)| !value.is_empty()).count() > 0
    }

    /// Gives `name` this value, or none, as for a box that is not ticked.
    pub fn set(&mut self, name: &str, value: Option<&str>) {
        self.remove(&[name]);
        self.0
            .extend(value.map(|it| (name.to_owned(), it.to_owned())));
    }

    /// The filled fields, as a query.
    pub(crate) fn encoded(&self) -> String {
        let filled = self.0.iter().filter(|(_, value)| !value.is_empty());
        url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(filled)
            .finish()
    }

    /// This query with `name` set to `value`, for a link to another page of a list.
    pub fn with(&self, name: &str, value: impl Display) -> String {
        let mut fields = self.clone();
        fields.set(name, Some(&value.to_string()));
        fields.encoded()
    }
}
