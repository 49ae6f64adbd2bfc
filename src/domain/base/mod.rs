//! What every feature builds on: ids, time, exact JSON, keys, and the reading of typed text.

pub(crate) mod dates;
pub(crate) mod globs;
pub(crate) mod harmless_names;
pub mod hosts;
pub mod id;
pub(crate) mod input;
pub(crate) mod job;
pub mod json;
pub mod jwt;
pub mod keys;
mod password_options;
pub(crate) mod regex_size;
pub(crate) mod schema;
pub(crate) mod search;
pub(crate) mod secret_text;
pub(crate) mod secrets;
pub mod text;
pub mod time;
pub(crate) mod word;
