//! What every reply has: an id, and for an error the protocol's own shape.

use axum::Json;
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use uuid::Uuid;

use crate::wire::Problem;
use crate::wire::aap::{ErrorFields, ErrorReply};

pub async fn wrap(mut response: Response) -> Response {
    let id = Uuid::new_v4().to_string();
    if let Some(problem) = response.extensions_mut().remove::<Problem>() {
        response = reword(response, problem, id.clone());
    }
    let id = HeaderValue::try_from(id).expect("a UUID is a valid header value");
    let headers = response.headers_mut();
    headers.insert("x-request-id", id);
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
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
