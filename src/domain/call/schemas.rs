//! A question's `form` and a call's `args_schema`, and what a person fills in against them.

use super::Call;
use super::fields::{MAX_CHOICES, MAX_FIELDS, Shape, fields_of, properties};
use crate::domain::base::input::Invalid;
use crate::domain::base::json::{Json, View};
use crate::domain::base::schema::Schema;
use crate::domain::base::text::shorten;

const FORM: &str = "form";
const ARGS_SCHEMA: &str = "args_schema";
/// Those of MCP's elicitation.
const FORMATS: [&str; 4] = ["email", "uri", "date", "date-time"];

// Each of these compiles a schema, so call them off the runtime.
impl Call {
    pub(crate) fn has_schema(&self) -> bool {
        self.form.is_some() || self.args_schema.is_some()
    }

    /// Whether it is a form with no fields, which asks only for a yes or a no.
    pub(crate) fn is_confirmation(&self) -> bool {
        (self.form.as_ref()).is_some_and(|it| properties(it).is_empty())
    }

    /// Refuses a schema that no answer could be checked against, or a form that no card could show.
    pub(crate) fn check_schemas(&self) -> Result<(), Invalid> {
        if let Some(form) = &self.form {
            Schema::for_people(FORM, form)?;
            check_flat(form)?;
        }
        if let Some(schema) = &self.args_schema {
            Schema::for_people(ARGS_SCHEMA, schema)?;
        }
        Ok(())
    }

    /// Refuses `values` unless they fill in this call's form, if it has one.
    pub(crate) fn check_values(&self, values: &Json) -> Result<(), Invalid> {
        let Some(form) = &self.form else {
            return Ok(());
        };
        if let Some(name) = first_stranger(form, values) {
            return Err(Invalid::new(name, "is not a field of the form").inside("values"));
        }
        Schema::for_people(FORM, form)?.check("values", values)
    }

    /// Refuses `args` if they change this call into one that its schema does not allow.
    pub(crate) fn check_edited(&self, args: &Json) -> Result<(), Invalid> {
        let edited = self.with_args(args)?.args();
        match (&self.args_schema, &edited) {
            (Some(schema), Some(args)) if edited != self.args() => {
                Schema::for_people(ARGS_SCHEMA, schema)?.check("args", args)
            }
            _ => Ok(()),
        }
    }
}

/// The first name in `values` that `form` does not have.
fn first_stranger(form: &Json, values: &Json) -> Option<String> {
    let (known, View::Object(given)) = (properties(form), values.root().view()) else {
        return None;
    };
    let mut names = given.into_iter().map(|(name, _)| name);
    let stranger = names.find(|name| known.iter().all(|(it, _)| it != name))?;
    Some(shorten(&stranger, 100))
}

fn check_flat(form: &Json) -> Result<(), Invalid> {
    let all = properties(form);
    if all.len() > MAX_FIELDS {
        let problem = format!("must have at most {MAX_FIELDS} fields");
        return Err(Invalid::new("form.properties", problem));
    }
    for field in fields_of(form) {
        let problem = match &field.shape {
            Shape::Other => format!(
                "must be a string, a number, an integer, a boolean, or a list of up to \
                 {MAX_CHOICES} choices: a form is flat"
            ),
            Shape::Text(Some(format)) if !FORMATS.contains(&&**format) => {
                format!("may have only the formats {}", FORMATS.join(", "))
            }
            _ => continue,
        };
        return Err(Invalid::new(shorten(&field.name, 100), problem).inside("form.properties"));
    }
    if let Some(View::Array(required)) = form.root().get("required").map(|it| it.view())
        && (required.iter().filter_map(|it| it.as_str()))
            .any(|name| all.iter().all(|(it, _)| *it != name))
    {
        let problem = "must name only fields that are in `properties`";
        return Err(Invalid::new("form.required", problem));
    }
    Ok(())
}
