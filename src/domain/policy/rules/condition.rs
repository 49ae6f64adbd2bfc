//! The `when` tests of an entry.

use serde::{Deserialize, Serialize};

use crate::domain::base::json::Json;
use crate::domain::base::word::word_enum;

word_enum! {
    pub enum Op {
        Eq = "eq",
        In = "in",
        Lte = "lte",
        Gte = "gte",
        Glob = "glob",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// A JSON pointer into the arguments, such as `/amount`.
    pub arg: String,
    pub op: Op,
    pub value: Json,
    /// An absent, null or empty argument passes an allow test, and trips no other.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}
