//! A tool's `input_schema`.

use std::collections::HashSet;

use crate::domain::base::input::Invalid;
use crate::domain::base::json::Json;
use crate::domain::base::schema::Schema;

pub(super) fn compile(schema: &Json) -> Result<Schema, Invalid> {
    Schema::compile("input_schema", schema)
}

/// A tool that an earlier release stored may have a schema that is refused now.
pub(super) fn check(schema: &Json, args: &Json) -> Result<(), Invalid> {
    let schema = compile(schema).map_err(|mut fault| {
        fault.problem += ". Publish the tool again with another schema";
        fault
    })?;
    schema.check("args", args)
}

/// The names of the arguments, if the schema lists any.
pub(super) fn properties(schema: &Json) -> Option<HashSet<String>> {
    let fields = schema.root().get("properties")?.fields();
    (!fields.is_empty()).then(|| fields.into_iter().map(|(name, _)| name.into()).collect())
}
