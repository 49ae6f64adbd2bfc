//! Errors, as `application/problem+json` (RFC 9457).

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::domain::base::input::Invalid;
use crate::domain::base::text::shorten;

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Problem {
    /// The HTTP status, as a number.
    pub status: u16,
    pub title: String,
    /// A stable word for programs to match on.
    pub code: String,
    /// What is wrong, and what to do about it.
    pub detail: String,
    /// The field at fault, such as `deny[2].pattern`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

/// Why a body could not be read.
#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("The body is not JSON: {0}.")]
    Syntax(String),
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// Reads a JSON object, naming the field at fault if it is not a `T`. A byte order mark is ignored.
pub(crate) fn read_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, BodyError> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let syntax = |error: &serde_json::Error| BodyError::Syntax(error.to_string());
    // serde would read a list as a struct's fields in order.
    if !body.trim_ascii_start().starts_with(b"{") {
        serde_json::from_slice::<serde::de::IgnoredAny>(body).map_err(|it| syntax(&it))?;
        return Err(Invalid::new("body", "must be a JSON object").into());
    }
    // Keeping track of the path costs time, so only a body that fails pays for it.
    serde_json::from_slice(body).map_err(|error| {
        let mut reader = serde_json::Deserializer::from_slice(body);
        match serde_path_to_error::deserialize::<_, T>(&mut reader) {
            Err(fault) if error.is_data() => name_the_field(&fault).into(),
            _ => syntax(&error),
        }
    })
}

fn name_the_field(fault: &serde_path_to_error::Error<serde_json::Error>) -> Invalid {
    let text = fault.inner().to_string();
    let text = text
        .rsplit_once(" at line ")
        .map_or(text.as_str(), |(text, _)| text);
    let path = shorten(&fault.path().to_string(), 200);
    let child = |rest: &str| match (path.as_str(), rest.trim_end_matches('`')) {
        (".", name) => name.to_owned(),
        (path, name) => format!("{path}.{name}"),
    };
    if let Some(rest) = text.strip_prefix("missing field `") {
        Invalid::new(child(rest), "is required")
    } else if let Some(rest) = text.strip_prefix("duplicate field `") {
        Invalid::new(child(rest), "is given twice")
    } else if text.starts_with("unknown field `") {
        Invalid::new(path, "is not a known field")
    } else if let Some((_, expected)) = text.rsplit_once(", expected ") {
        let expected = match expected {
            "f64" => "a number",
            "a sequence" => "a list",
            other if other.starts_with("struct ") => "an object",
            other => other,
        };
        Invalid::new(path, format!("must be {expected}"))
    } else {
        Invalid::new(path, text)
    }
}
