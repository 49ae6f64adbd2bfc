//! What a page's handler gives back.

use std::time::Duration;

use askama::Template;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

use super::PageContext;
use crate::domain::base::input::Invalid;
use crate::domain::base::keys::Secret;
use crate::service::Error;

pub type Reply<T = Response> = Result<T, PageError>;

/// Why a request gets something other than its page.
#[derive(Clone)]
pub enum PageError {
    SignIn,
    /// The form belongs to an earlier sign-in. This path shows it again, once the person is back.
    Kept(String),
    Message(Box<Message>),
}

/// A small page that only says something.
#[derive(Clone)]
pub struct Message {
    pub status: StatusCode,
    pub icon: &'static str,
    pub title: &'static str,
    pub text: String,
    pub footnote: Option<&'static str>,
    /// The words and path of a way on.
    pub link: Option<(&'static str, String)>,
    pub retry_after: Option<Duration>,
}

/// On a reply: the browser's sign-in is now this one, or none.
#[derive(Clone)]
pub struct SignedIn(pub Option<Secret>);

impl SignedIn {
    pub fn on(self, mut response: Response) -> Response {
        response.extensions_mut().insert(self);
        response
    }
}

#[derive(Template)]
#[template(path = "base/message.html")]
struct MessagePage<'a> {
    context: &'a PageContext,
    message: &'a Message,
}

pub fn render(page: &impl Template) -> Reply {
    let html = page
        .render()
        .map_err(|fault| Error::Internal(fault.into()))?;
    Ok(Html(html).into_response())
}

pub(crate) fn status_of(error: &Error) -> StatusCode {
    StatusCode::from_u16(error.status_and_code().0).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

pub(crate) fn with_status(
    mut response: Response,
    status: StatusCode,
    retry_after: Option<Duration>,
) -> Response {
    *response.status_mut() = status;
    if let Some(wait) = retry_after {
        response
            .headers_mut()
            .insert(header::RETRY_AFTER, wait.as_secs().max(1).into());
    }
    response
}

impl Message {
    pub fn new(status: StatusCode, title: &'static str, text: impl Into<String>) -> Self {
        Self {
            status,
            icon: "alert",
            title,
            text: text.into(),
            footnote: None,
            link: None,
            retry_after: None,
        }
    }

    pub fn show(&self, context: &PageContext) -> Response {
        let page = render(&MessagePage {
            context,
            message: self,
        });
        with_status(
            page.unwrap_or_else(|_| self.text.clone().into_response()),
            self.status,
            self.retry_after,
        )
    }
}

impl From<Message> for PageError {
    fn from(message: Message) -> Self {
        Self::Message(Box::new(message))
    }
}

impl From<Error> for Message {
    fn from(error: Error) -> Self {
        error.log();
        let status = status_of(&error);
        let title = match status {
            StatusCode::FORBIDDEN => "You cannot do that",
            StatusCode::NOT_FOUND => "Not found",
            _ if status.is_server_error() => "askfirst could not do that",
            _ => "Nothing was changed",
        };
        Self {
            retry_after: error.retry_after(),
            ..Self::new(status, title, error.to_string())
        }
    }
}

impl From<Error> for PageError {
    fn from(error: Error) -> Self {
        match error {
            Error::Unauthorized => Self::SignIn,
            error => Message::from(error).into(),
        }
    }
}

impl From<Invalid> for PageError {
    fn from(invalid: Invalid) -> Self {
        Error::from(invalid).into()
    }
}

/// Showing it takes the request's context, so the layer around the handlers does that.
impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        let mut response = StatusCode::INTERNAL_SERVER_ERROR.into_response();
        response.extensions_mut().insert(self);
        response
    }
}
