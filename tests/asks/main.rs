//! Asking, answering and picking up, through the JSON API.

#[path = "../support/mod.rs"]
pub mod support;

mod once;
