//! What every reply has: an id, and for an error the protocol's own shape.

use axum::extract::Request;
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json, Router};
use tower::ServiceBuilder;
use tower_http::request_id::{
    MakeRequestUuid, PropagateRequestIdLayer, RequestId, SetRequestIdLayer,
};
use tower_http::set_header::SetResponseHeaderLayer;

use crate::service::Service;
use crate::wire::Problem;
use crate::wire::aap::{ErrorFields, ErrorReply};

/// Gives every reply of `routes` a fresh id, and every error the protocol's shape.
pub(crate) fn around(routes: Router<Service>) -> Router<Service> {
    let no_store = HeaderValue::from_static("no-store");
    routes.layer(
        ServiceBuilder::new()
            // The id must be a UUID of our own, whatever a client or a proxy has sent.
            .map_request(|mut request: Request| {
                request.headers_mut().remove("x-request-id");
                request
            })
            .layer(SetRequestIdLayer::x_request_id(MakeRequestUuid))
            .layer(PropagateRequestIdLayer::x_request_id())
            .layer(SetResponseHeaderLayer::overriding(CACHE_CONTROL, no_store))
            .layer(map_response(reword_error)),
    )
}

async fn reword_error(Extension(id): Extension<RequestId>, mut response: Response) -> Response {
    let id = id.header_value().to_str().unwrap_or_default();
    match response.extensions_mut().remove::<Problem>() {
        Some(problem) => reword(response, problem, id.to_owned()),
        None => response,
    }
}

/// Puts the protocol's error in place of `problem`, keeping headers such as `Retry-After`.
fn reword(response: Response, problem: Problem, request_id: String) -> Response {
    let status = match response.status() {
        StatusCode::UNPROCESSABLE_ENTITY => StatusCode::BAD_REQUEST,
        status => status,
    };
    let error = ErrorFields {
        r#type: error_type(status),
        code: problem.code,
        message: problem.detail,
        request_id,
        param: problem.field,
    };
    let mut headers = response.into_parts().0.headers;
    headers.remove(CONTENT_LENGTH);
    headers.remove(CONTENT_TYPE);
    (status, headers, Json(ErrorReply { error })).into_response()
}

fn error_type(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 => "authentication",
        403 => "authorization",
        404 => "not_found",
        409 => "conflict",
        429 => "rate_limit",
        503 => "dependency",
        500.. => "internal",
        _ => "invalid_request",
    }
}
