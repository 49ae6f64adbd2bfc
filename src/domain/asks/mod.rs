//! A call that waits for a person: its states, its link, what its card offers, and the answer.

pub mod answer;
pub mod answerer;
pub mod ask;
pub(crate) mod ballot;
pub(crate) mod brief;
pub mod cause;
pub(crate) mod draft;
mod fit;
pub mod link;
pub mod offers;
pub(crate) mod retry;
pub(crate) mod tally;
pub(crate) mod undo;
mod users_view;
