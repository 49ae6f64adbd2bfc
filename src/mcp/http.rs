//! `/mcp`: Streamable HTTP with no sessions, so that any replica can serve any request.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_LENGTH};
use axum::http::{HeaderMap, HeaderValue, Method};
use axum::response::Response;
use axum::routing::any;
use axum::{Extension, Router};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tower::ServiceExt;

use super::server::Server;
use super::{Api, Failure, exact};
use crate::domain::accounts::agent::Agent;
use crate::domain::base::input;
use crate::domain::base::json::Json;
use crate::http::extract::read_body;
use crate::service::{Error, Result, Service};
use crate::wire::Problem;

/// `api` is the JSON API, to which the tools' requests go.
pub(crate) fn router(api: Router) -> Router<Service> {
    Router::new()
        .route("/mcp", any(serve))
        .route("/mcp/", any(serve))
        .layer(Extension(api))
}

async fn serve(
    State(service): State<Service>,
    Extension(router): Extension<Router>,
    _: Agent,
    request: Request,
) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    let key = head.headers.remove(AUTHORIZATION);
    let api = InProcess {
        router,
        authorization: key.ok_or(Error::Unauthorized)?,
    };
    let limit = service.config.limits.body_bytes;
    let body = read_body(Request::from_parts(head.clone(), body), limit).await?;
    exact::check_envelope(&body)?;
    let body = exact::seal(&body).into_owned();
    head.headers.remove(CONTENT_LENGTH);

    // Checking `Host` guards a server that has no keys from web pages. This one has checked a key.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(body.len());
    let server = Server {
        api,
        user: user_of(&head.headers)?,
        published: None,
    };
    let sessions = Arc::new(NeverSessionManager::default());
    let transport = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);
    let response = transport.handle(Request::from_parts(head, Body::from(body)));
    Ok(response.await.map(Body::new))
}

fn user_of(headers: &HeaderMap) -> Result<Option<String>> {
    const NAME: &str = "AskFirst-User";
    let refuse = |problem: &str| Error::invalid(NAME, problem);
    match Vec::from_iter(headers.get_all(NAME))[..] {
        [] => Ok(None),
        [value] => {
            let text = str::from_utf8(value.as_bytes()).map_err(|_| refuse("must be UTF-8"))?;
            input::user(text)
                .map(Some)
                .map_err(|it| refuse(&it.problem))
        }
        _ => Err(refuse("must be sent only once")),
    }
}

/// The API's router, called with the key of the request being served.
#[derive(Clone)]
struct InProcess {
    router: Router,
    authorization: HeaderValue,
}

impl Api for InProcess {
    async fn send(&self, method: Method, path: &str, body: Option<&Json>) -> Result<Json, Failure> {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(AUTHORIZATION, &self.authorization)
            .body(body.map(Json::text).unwrap_or_default().to_owned());
        let request = request.map_err(Failure::new)?;
        let Ok(response) = self.router.clone().oneshot(request).await;
        let succeeded = response.status().is_success();
        let body = to_bytes(response.into_body(), usize::MAX).await;
        let body = body.map_err(Failure::new)?;
        if succeeded {
            return serde_json::from_slice(&body).map_err(Failure::new);
        }
        let problem: Problem = serde_json::from_slice(&body).map_err(Failure::new)?;
        Err(Failure::new(problem.detail))
    }
}
