//! What every feature builds on: ids, time, exact JSON, keys, and the reading of typed text.

pub mod dates;
pub(crate) mod globs;
pub mod hosts;
pub mod id;
pub mod input;
pub(crate) mod job;
pub mod json;
pub mod keys;
mod password_options;
pub(crate) mod regex_size;
pub(crate) mod schema;
pub(crate) mod secret_text;
pub mod secrets;
pub mod text;
pub mod time;
pub(crate) mod word;
