//! How the record tells of what a person did to their own account.

use super::person::Person;
use crate::domain::audit::event::Event;
use crate::domain::base::time::Timestamp;

impl Event {
    /// A [`setting`](Self::setting) that is both by `person` and about them.
    pub(crate) fn own_setting(person: &Person, summary: impl Into<String>, at: Timestamp) -> Self {
        Self::setting(None, &person.email, summary, at).about(person.id)
    }
}
