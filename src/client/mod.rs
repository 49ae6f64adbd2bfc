//! The agent's side of the API, behind `askfirst run`, `askfirst hook` and `askfirst mcp`.

mod deadline;
mod error;
mod http;
pub mod key_file;
mod wait;
pub mod wrap;

pub use self::deadline::Deadline;
pub use self::error::Error;
pub use self::http::{Client, DEFAULT_URL};
pub use self::wait::{GRACE, Progress};
