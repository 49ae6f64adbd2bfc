//! Named sets of people, which rules name to say who must approve.

use super::person::Person;
use crate::domain::base::input::{self, Invalid};

/// What stands before a group's name where a person could stand too.
pub(crate) const PREFIX: &str = "group:";

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct Group {
    pub name: String,
    /// Email addresses, in order.
    pub members: Vec<String>,
    /// Those of them whom the sign-in provider put here. They lapse unless they sign in again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from_provider: Vec<String>,
}

pub(crate) struct Member {
    pub person: Person,
    /// The sign-in provider put them in the group.
    pub is_from_provider: bool,
}

/// A group's name in the one spelling that names are compared in.
pub(crate) fn name(field: &str, text: &str) -> Result<String, Invalid> {
    let text = input::name(field, text)?.to_lowercase();
    let name = input::trim(text.strip_prefix(PREFIX).unwrap_or(&text));
    match name.contains(char::is_alphanumeric) && !name.contains(',') {
        true => Ok(name.to_owned()),
        false => Err(Invalid::new(
            field,
            "must have a letter or a digit, and no comma",
        )),
    }
}
