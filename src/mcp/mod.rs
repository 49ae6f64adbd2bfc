//! askfirst as an MCP server, on stdio and at `/mcp`.
//!
//! Each tool stands for one request to the JSON API. `askfirst mcp` sends it over the network and
//! `/mcp` hands it to the API's router in process, so the two cannot differ.

mod exact;
pub mod http;
mod results;
mod server;
pub(crate) mod stdio;
mod tools;

use axum::http::Method;

use crate::domain::base::json::Json;

/// The JSON API, as one agent sees it.
pub trait Api: Clone + Send + Sync + 'static {
    /// The body of a successful reply. Dropping the future hangs up, which picks nothing up.
    fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Json>,
    ) -> impl Future<Output = Result<Json, Failure>> + Send;
}

/// Why a tool has no result, in words for the agent's model.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(String);

impl Failure {
    pub fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}
