//! Asks, one at a time and by the page.

pub(super) mod ask;
pub(super) mod ballots;
pub(super) mod lists;
pub(super) mod rows;
