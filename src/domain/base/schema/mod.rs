//! Checks JSON against a JSON Schema that an agent wrote, in bounded time and memory.
//!
//! The validator has no bounds of its own and cannot be stopped, so it is given only work whose
//! cost has been counted first: [`prepare`] bounds compiling, and [`cost`] bounds each check.

mod booleans;
mod cost;
mod keywords;
mod pattern;
mod plain;
mod prepare;
#[cfg(test)]
mod tests;
mod unique;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde::de::IgnoredAny;
use serde_json::Value;

pub(crate) use self::booleans::write_out_booleans;
use self::cost::{Cost, Steps};
use super::input::Invalid;
use super::json::Json;
use super::text::shorten;

/// The most objects and lists in what is checked. The validator's copy of each takes up to 700
/// bytes, however short its text.
const MAX_CONTAINERS: usize = 100_000;

/// Compiling or checking may take over 100 MB, so do both off the runtime, and few at once.
pub(crate) struct Schema {
    /// The field that the schema came in, for messages.
    field: &'static str,
    validator: Validator,
    cost: Cost,
    is_for_people: bool,
}

impl Schema {
    /// The schema of an object, which came in `field`. Nothing is fetched.
    pub fn compile(field: &'static str, schema: &Json) -> Result<Self, Invalid> {
        Self::build(field, schema, false)
    }

    /// A schema for what a person types: `format` is checked too, and faults are told plainly.
    pub(crate) fn for_people(field: &'static str, schema: &Json) -> Result<Self, Invalid> {
        Self::build(field, schema, true)
    }

    fn build(field: &'static str, schema: &Json, is_for_people: bool) -> Result<Self, Invalid> {
        let kind = schema.root().get("type");
        if !schema.is_object() || kind.is_some_and(|it| it.as_str().as_deref() != Some("object")) {
            return Err(Invalid::new(field, "must be a JSON Schema of type object"));
        }
        let (prepared, cost) = prepare::prepare(field, &copy(field, schema)?)?;
        let options = match is_for_people {
            true => jsonschema::options().should_validate_formats(true),
            false => jsonschema::options(),
        };
        let validator = options
            .offline()
            .with_pattern_options(PatternOptions::regex().dfa_size_limit(pattern::CACHE_BYTES))
            .with_keyword("uniqueItems", unique::keyword)
            .with_format("regex", pattern::is_well_formed)
            .with_content_media_type("application/json", is_json)
            .build(&prepared)
            .map_err(|error| not_valid(field, &error))?;
        Ok(Self {
            field,
            validator,
            cost,
            is_for_people,
        })
    }

    /// Refuses `value`, which came in `field`, unless it fits.
    pub fn check(&self, field: &str, value: &Json) -> Result<(), Invalid> {
        let (schema, copy) = (self.field, copy(field, value)?);
        if !Steps::allowed_for(value.text().len()).cover(&self.cost, &copy) {
            let problem = format!(
                "would take too long to check against `{schema}`, which tests each value in too \
                 many ways: send less, or simplify the schema"
            );
            return Err(Invalid::new(field, problem));
        }
        self.validator.validate(&copy).map_err(|error| {
            let field = place(field, &error);
            if let Some(problem) = plain::problem(&error).filter(|_| self.is_for_people) {
                return Invalid::new(field, problem);
            }
            let why = match error.kind() {
                ValidationErrorKind::Required {
                    property: Value::String(name),
                } => return Invalid::new(shorten(name, 100), "is required").inside(field),
                _ if prepare::is_failed_choice(&error) => {
                    "it must have exactly one of the forms in `oneOf`, or any of those in `anyOf`"
                        .to_owned()
                }
                _ => shorten(&error.masked_with("it").to_string(), 300),
            };
            match self.is_for_people {
                true => Invalid::new(field, format!("is not allowed: {why}")),
                false => Invalid::new(field, format!("does not fit the tool's {schema}: {why}")),
            }
        })
    }
}

/// A copy for the validator alone. It may round a number, so nothing is ever read back from it.
fn copy(field: &str, json: &Json) -> Result<Value, Invalid> {
    let refuse = |why| Invalid::new(field, format!("cannot be checked against a schema: {why}"));
    if json.containers() > MAX_CONTAINERS {
        return Err(refuse(format!(
            "it holds more than {MAX_CONTAINERS} objects and lists"
        )));
    }
    serde_json::from_str(json.text()).map_err(|error| refuse(error.to_string()))
}

/// The validator's own test would build the whole value.
fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// A fault in the part of a schema that stands at `root`.
fn not_valid(root: &str, error: &ValidationError<'_>) -> Invalid {
    let why = shorten(&error.to_string(), 300);
    Invalid::new(place(root, error), format!("is not valid: {why}"))
}

fn place(root: &str, error: &ValidationError<'_>) -> String {
    let path = error.instance_path().as_str().replace('/', ".");
    shorten(&format!("{root}{path}"), 200)
}
