//! Puts the doors behind one listener.

use std::net::SocketAddr;
use std::time::Duration;

use axum::extract::{ConnectInfo, MatchedPath, Request};
use axum::http::Method;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use futures_util::FutureExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpSocket};
use tokio_io_timeout::TimeoutWriter;
use tower::ServiceExt;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::trace::TraceLayer;
use tracing::Span;
use uuid::Uuid;

use crate::http::body_budget::{BodyBudget, limit_reply};
use crate::service::{Error, Service};
use crate::{aap, api, mcp, web};

/// How long requests in progress have to finish once shutdown has begun.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);
const MAX_HEADER_BYTES: usize = 64 << 10;
/// Room for many agents reconnecting at once after a restart.
const BACKLOG: u32 = 4096;

/// Every route. Under a public URL with a path, they work whether or not the proxy strips it.
pub(crate) fn router(service: &Service) -> Router {
    let api = api::router(aap::document());
    let mut routes = Router::new()
        .merge(api.clone())
        .merge(aap::router())
        .merge(mcp::http::router(api.with_state(service.clone())))
        .merge(web::router(service))
        .layer(from_fn(limit_reply))
        .layer(CatchPanicLayer::custom(|_| {
            Error::Internal(anyhow::anyhow!("a handler panicked")).into_response()
        }))
        .with_state(service.clone());
    if tracing::enabled!(tracing::Level::DEBUG) {
        routes = log_requests(routes);
    }
    match service.config.public_url.prefix() {
        "" => routes,
        prefix => Router::new()
            .nest_service(prefix, routes.clone())
            .fallback_service(routes),
    }
}

/// Logs a line for each request, with the route's pattern and never the URL, which may hold a
/// link's token. Whatever else the request logs shares an id with that line.
fn log_requests(routes: Router) -> Router {
    let name_route = |method: Method, route: Option<MatchedPath>, request: Request, next: Next| async {
        (Extension((method, route)), next.run(request).await)
    };
    let line = |response: &Response, took: Duration, _: &Span| {
        if let Some((method, route)) = response.extensions().get::<(Method, Option<MatchedPath>)>()
        {
            let route = route.as_ref().map_or("unknown", MatchedPath::as_str);
            let (status, ms) = (response.status().as_u16(), took.as_micros() as f64 / 1000.0);
            tracing::debug!(%method, route, status, ms, "request");
        }
    };
    let trace = TraceLayer::new_for_http()
        .make_span_with(|_: &Request| tracing::debug_span!("http", id = %Uuid::new_v4()))
        .on_response(line);
    routes.layer(from_fn(name_route)).layer(trace)
}

pub fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Serves until `service.shutdown` is cancelled. Held requests then get `awaiting_approval`, and
/// the service is closed once they have.
pub async fn run(listener: TcpListener, service: Service) {
    service.start();
    let router = router(&service);
    let limits = service.config.limits;
    let budget = BodyBudget::new(limits);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(limits.client_timeout)
        .max_buf_size(MAX_HEADER_BYTES);
    let connections = GracefulShutdown::new();
    while let Some(accepted) = service
        .shutdown
        .run_until_cancelled(listener.accept())
        .await
    {
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let _ = stream.set_nodelay(true);
        let (router, budget) = (router.clone(), budget.clone());
        let handler = move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(ConnectInfo(peer));
            let ticket = budget.ticket();
            request.extensions_mut().insert(ticket.clone());
            router
                .clone()
                .oneshot(request)
                .inspect(move |_| drop(ticket))
                .boxed()
        };
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(limits.client_timeout));
        // When a client hangs up, hyper drops its request, which then picks nothing up.
        let connection = http.serve_connection(TokioIo::new(Box::pin(stream)), service_fn(handler));
        tokio::spawn(connections.watch(connection));
    }
    drop(listener);
    let _ = tokio::time::timeout(SHUTDOWN_GRACE, connections.shutdown()).await;
    let _ = tokio::time::timeout(SHUTDOWN_GRACE, service.close()).await;
}
