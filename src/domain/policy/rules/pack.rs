//! The names of the built-in packs, which `packs` fills.

use crate::domain::base::word::word_enum;

word_enum! {
    /// A built-in list of entries.
    pub enum Pack {
        Coding = "coding",
        NoForcePush = "no-force-push",
        Careful = "careful",
        InfraReads = "infra-reads",
    }
}
