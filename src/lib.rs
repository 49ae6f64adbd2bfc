//! askfirst: an approval service where AI agents ask before they act.

pub mod domain;
