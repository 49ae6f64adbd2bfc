//! Rules and standing answers.

mod approval_form;
pub mod approvals;
mod change;
mod condition_form;
pub mod editor;
mod entry_form;
mod meters;
pub mod outlook;
pub mod packs;
pub mod rules;
mod samples;
pub mod standing;
pub mod try_call;
pub mod versions;
