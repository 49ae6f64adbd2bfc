//! What all pages share: extractors, forms, replies, and the showing of untrusted text.

pub(crate) mod arguments;
pub(crate) mod assets;
pub(crate) mod confirm;
mod csrf;
mod diff;
pub mod extract;
pub(crate) mod fields;
pub(crate) mod form_state;
pub mod headers;
pub(crate) mod icons;
pub(crate) mod kept;
pub(crate) mod page_context;
pub(crate) mod places;
pub mod reply;
pub(crate) mod request_context;
pub(crate) mod search;
pub mod site;
pub mod text;
pub(crate) mod words;

pub use self::extract::{Path, Posted, Visitor};
pub use self::fields::Fields;
pub use self::form_state::FormState;
pub use self::page_context::PageContext;
pub use self::reply::{Message, PageError, Reply, render};
pub use self::request_context::RequestContext;
