//! The agent's side of the API, behind `askfirst run`, `askfirst hook` and `askfirst mcp`.

pub mod argv;
pub(crate) mod atomic_file;
mod deadline;
mod device_flow;
mod error;
pub mod hook;
mod http;
pub(crate) mod key_file;
pub(crate) mod logins;
pub(crate) mod outcome;
mod own_agent;
pub(crate) mod paths;
pub(crate) mod program;
mod project;
pub(crate) mod rules;
pub(crate) mod signals;
pub(crate) mod stand_in;
mod wait;
pub mod wrap;

pub use self::deadline::Deadline;
pub use self::error::Error;
pub(crate) use self::http::bare_key;
pub use self::http::{Client, DEFAULT_URL, GRACE, parse_url};
pub use self::wait::Progress;

/// Runs `work` on this thread, and does not stay for a name lookup that it gave up on.
pub fn block_on<T>(work: impl Future<Output = T>) -> std::io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let value = runtime.block_on(work);
    runtime.shutdown_background();
    Ok(value)
}
