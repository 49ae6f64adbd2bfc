//! Rules and standing answers.

mod approval_form;
pub mod approvals;
mod change;
mod condition_form;
mod editor;
mod entry_form;
pub(crate) mod loosening;
pub(crate) mod meters;
pub(crate) mod outlook;
pub mod packs;
pub mod rules;
mod rules_page;
mod samples;
pub(crate) mod standing;
pub(crate) mod try_call;
pub(crate) mod versions;
