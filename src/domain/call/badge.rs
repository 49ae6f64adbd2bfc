//! How much a tool can change.

use crate::domain::base::json::Json;
use crate::domain::base::word::word_enum;

word_enum! {
    /// What a tool may do to data.
    pub enum Badge {
        Read = "read",
        Write = "write",
        Destructive = "destructive",
    }
}

impl Badge {
    /// The badge as MCP's hints.
    pub(crate) fn annotations(self) -> Json {
        let (reads, destroys) = (self == Self::Read, self == Self::Destructive);
        let hints = format!(r#"{{"readOnlyHint":{reads},"destructiveHint":{destroys}}}"#);
        Json::parse(&hints).expect("two flags are JSON")
    }
}
