//! Reads the parts of a reply that only explain a decision. A later server may put something new in
//! them, and the decision must still reach an installed hook.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::domain::policy::decided_by::{DecidedBy, Stage};
use crate::domain::policy::rules::Entry;

/// `None` for an entry that is not understood.
pub fn entry<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Entry>, D::Error> {
    let given = Box::<RawValue>::deserialize(from)?;
    Ok(serde_json::from_str(given.get()).ok())
}

/// Only the stage, if the rest is not understood.
pub(crate) fn decided_by<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<DecidedBy>, D::Error> {
    #[derive(Deserialize)]
    struct Bare {
        stage: Stage,
    }
    let given = Box::<RawValue>::deserialize(from)?;
    serde_json::from_str(given.get())
        .or_else(|_| serde_json::from_str(given.get()).map(|it: Bare| Some(it.stage.into())))
        .map_err(D::Error::custom)
}
