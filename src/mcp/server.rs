//! The MCP server that both transports run.

use std::time::Duration;

use axum::http::Method;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::watch;
use tokio::time::timeout;

use super::results::{self, Gist};
use super::tools::{self, BUILT_IN, Request};
use super::{Api, Failure, exact};
use crate::domain::base::json::Json;
use crate::domain::base::text::shorten;

/// How long a call that is sent again waits for the answer.
const HOLD: Duration = Duration::from_secs(20);
/// How long a call may take in all. The least patient clients give up after 60 s.
const DEADLINE: Duration = Duration::from_secs(55);
/// How long the toolbox may take to list. Clients list while they start, and allow less for that.
const LISTING: Duration = Duration::from_secs(5);

const INSTRUCTIONS: &str = "askfirst puts your actions and questions to a person. Only the status \
    `approved` is a go. The status `awaiting_approval` comes with a link: show it to the user \
    exactly as given, then call the same tool again with the same arguments to pick the answer up. \
    If there is still no answer, end your turn, and call again when the user is back. To use a \
    vendor's API without holding its key: connect, acquire, dry_run, publish_tool, run_tool.";

#[derive(Debug, Clone)]
pub(super) struct Server<A> {
    pub api: A,
    /// Whom the client says that its calls are for.
    pub user: Option<String>,
    /// Signalled when a tool is published. Absent where no connection lasts to be told.
    pub published: Option<watch::Sender<()>>,
}

impl<A: Api> Server<A> {
    /// A new ask's link comes back at once, to be relayed. Only a call that is sent again is held.
    async fn perform(&self, request: &mut Request) -> Result<CallToolResult, Failure> {
        request.for_user(self.user.as_deref())?;
        let mut reply = self.send(request, Duration::ZERO).await?;
        if Gist::of(&reply)?.is_still_waiting() {
            reply = self.send(request, HOLD).await?;
        }
        results::result(&reply)
    }

    async fn send(&self, request: &mut Request, wait: Duration) -> Result<Json, Failure> {
        let (method, body) = (request.method.clone(), request.body(wait)?);
        self.api.send(method, &request.path, body.as_ref()).await
    }

    async fn announce_tools(&self, context: &RequestContext<RoleServer>) {
        let Some(published) = &self.published else {
            return;
        };
        // A client without the handshake hears only what it has subscribed to.
        if context
            .protocol_version()
            .is_none_or(|it| it.has_initialize())
        {
            // This fails only if the client has gone.
            let _ = context.peer.notify_tool_list_changed().await;
        }
        published.send_replace(());
    }
}

impl<A: Api> ServerHandler for Server<A> {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools();
        let tools = match self.published {
            Some(_) => tools.enable_tool_list_changed(),
            None => tools,
        };
        ServerConfig::new(tools.build())
            .with_server_info(Implementation::new("askfirst", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    /// The built-in tools are listed even while askfirst is down, since many clients list only once.
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let reply = timeout(LISTING, self.api.send(Method::GET, "/v1/tools", None)).await;
        let reply = reply.unwrap_or_else(|_| Err(Failure::new("no reply came in time")));
        let mut all = BUILT_IN.clone();
        match reply.and_then(|reply| tools::toolbox(&reply)) {
            Ok(toolbox) => all.extend(toolbox),
            Err(cause) => tracing::warn!(%cause, "the toolbox's tools are not listed"),
        }
        Ok(ListToolsResult::with_all_items(all))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = exact::unseal(call.arguments.as_ref()).map_err(Failure::from);
        let mut request = match arguments.and_then(|it| Request::for_tool(&call.name, it)) {
            Ok(Some(request)) => request,
            Ok(None) => {
                let message = format!("There is no tool named {:?}.", shorten(&call.name, 80));
                return Err(ErrorData::invalid_params(message, None));
            }
            Err(failure) => return Ok(results::failure(&failure).into()),
        };
        let performed = timeout(DEADLINE, self.perform(&mut request));
        let result = match context.ct.run_until_cancelled(performed).await {
            Some(Ok(result)) => result,
            Some(Err(_)) | None => Err(Failure::new(
                "no reply came in time, so a request to a vendor may or may not have been sent",
            )),
        };
        if result.is_ok() && request.publishes() {
            self.announce_tools(&context).await;
        }
        Ok(result.unwrap_or_else(|it| results::failure(&it)).into())
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        self.published.as_ref().map(|_| requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let Some(mut published) = self.published.as_ref().map(watch::Sender::subscribe) else {
            return Ok(());
        };
        let cancelled = &context.request_context().ct;
        while let Some(Ok(())) = cancelled.run_until_cancelled(published.changed()).await {
            // This fails if the client did not ask to hear of tools.
            let _ = context.sink().notify_tool_list_changed().await;
        }
        Ok(())
    }
}
