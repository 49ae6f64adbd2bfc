//! Turns an error into `application/problem+json`.

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};

use crate::service::Error;
use crate::wire::Problem;

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        self.log();
        let (status, code) = self.status_and_code();
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let field = match &self {
            Self::Invalid(invalid) => Some(invalid.field.clone()),
            _ => None,
        };
        let mut response = respond(status, code, self.to_string(), field);
        if let Some(wait) = self.retry_after() {
            response
                .headers_mut()
                .insert(RETRY_AFTER, wait.as_secs().max(1).into());
        }
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

pub(crate) async fn no_such_route() -> Error {
    Error::NotFound("route")
}

pub(crate) async fn no_such_method() -> Response {
    let detail = "This route does not take that method; `Allow` lists those that it does.";
    respond(
        StatusCode::METHOD_NOT_ALLOWED,
        "method_not_allowed",
        detail.to_owned(),
        None,
    )
}

fn respond(status: StatusCode, code: &str, detail: String, field: Option<String>) -> Response {
    let title = status.canonical_reason().unwrap_or_default().to_owned();
    let problem = Problem {
        status: status.as_u16(),
        title,
        code: code.to_owned(),
        detail,
        field,
    };
    // The extension lets a door whose protocol words errors differently reword this one.
    let headers = [(CONTENT_TYPE, MEDIA_TYPE)];
    (status, headers, Extension(problem.clone()), Json(problem)).into_response()
}
