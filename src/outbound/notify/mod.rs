//! Sends one message to one channel or callback, once.

mod chat;
pub(crate) mod push;
mod webhook;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Method, Request, StatusCode};
use serde::Serialize;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc2822;

use self::chat::Words;
pub(super) use self::chat::escape as escape_for_slack;
use super::egress::{Bounds, EgressClient};
use crate::domain::base::time::{DAY, Timestamp};
use crate::domain::notify::channel::Endpoint;
use crate::domain::notify::mail::Mail;
use crate::domain::notify::notice::Notice;

/// How long a receiver has to reply.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(10);

pub struct Message {
    /// It does not change between attempts, so that a receiver can drop a repeat.
    pub id: String,
    pub content: Content,
}

pub enum Content {
    Ask(Box<Notice>),
    /// What Send test sends. It links to `url`.
    Test {
        url: String,
    },
}

impl Content {
    pub(crate) fn mail(&self) -> Mail {
        Words::of(self).for_mail()
    }
}

/// Why a message is not known to have arrived.
#[derive(Debug, Clone)]
pub struct Undelivered {
    /// A clause that holds no more of the URL than its host, and nothing of the reply's body.
    pub error: String,
    /// The receiver wants no more messages.
    pub is_gone: bool,
    pub retry_after: Option<Duration>,
}

impl Undelivered {
    pub(crate) fn because(error: impl ToString) -> Self {
        Self {
            error: error.to_string(),
            is_gone: false,
            retry_after: None,
        }
    }

    /// The cause is left out, since it may quote the message.
    pub(super) fn unwritable<E>(_: E) -> Self {
        Self::because("the message could not be written")
    }
}

pub async fn send(
    guard: &EgressClient,
    endpoint: &Endpoint,
    message: &Message,
    now: Timestamp,
) -> Result<(), Undelivered> {
    let body = match endpoint {
        Endpoint::Webhook { .. } => {
            webhook::body(&message.content, now).map_err(Undelivered::unwritable)?
        }
        Endpoint::Ntfy { topic, .. } => Words::of(&message.content).for_ntfy(topic),
        Endpoint::Slack { .. } => Words::of(&message.content).for_slack(),
    };
    let request = request(endpoint, &message.id, body, now).map_err(Undelivered::unwritable)?;
    post(&[StatusCode::GONE], guard, request, now).await
}

/// `id` is the same on every attempt.
pub(crate) async fn send_callback(
    guard: &EgressClient,
    endpoint: &Endpoint,
    id: &str,
    message: &impl Serialize,
    now: Timestamp,
) -> Result<(), Undelivered> {
    let body = serde_json::to_string(message).map_err(Undelivered::unwritable)?;
    let request = request(endpoint, id, body, now).map_err(Undelivered::unwritable)?;
    post(&[StatusCode::GONE], guard, request, now).await
}

/// Sends `request` through the address guard. Only a 2xx means that it arrived, and a status in
/// `ended` that the receiver wants no more.
async fn post(
    ended: &[StatusCode],
    guard: &EgressClient,
    request: Request,
    now: Timestamp,
) -> Result<(), Undelivered> {
    let host = request.url().host_str().unwrap_or_default().to_owned();
    let bounds = Bounds {
        time: TIME_LIMIT,
        bytes: 0,
    };
    let reply = guard
        .send(request, bounds)
        .await
        .map_err(Undelivered::because)?;
    if reply.status.is_success() {
        return Ok(());
    }
    let reason = reply
        .status
        .canonical_reason()
        .unwrap_or("(unknown status)");
    let advice = match reply.status.is_redirection() {
        true => ", and redirects are not followed",
        false => "",
    };
    Err(Undelivered {
        error: format!("{host} replied {} {reason}{advice}", reply.status.as_u16()),
        is_gone: ended.contains(&reply.status),
        retry_after: retry_after(&reply.headers, now),
    })
}

/// A POST of the JSON `body` to `endpoint`, which for a webhook is signed.
fn request(endpoint: &Endpoint, id: &str, body: String, now: Timestamp) -> anyhow::Result<Request> {
    let mut request = Request::new(Method::POST, endpoint.url().clone());
    let headers = request.headers_mut();
    if let Some(authorization) = authorization(endpoint) {
        let mut value = HeaderValue::try_from(authorization)?;
        value.set_sensitive(true);
        headers.insert(AUTHORIZATION, value);
    }
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if let Endpoint::Webhook { secret, .. } = endpoint {
        headers.extend(webhook::headers(secret, id, now, &body)?);
    }
    *request.body_mut() = Some(body.into());
    Ok(request)
}

/// An ntfy token, or else the user name and password in the URL.
fn authorization(endpoint: &Endpoint) -> Option<String> {
    if let Endpoint::Ntfy {
        token: Some(token), ..
    } = endpoint
    {
        return Some(format!("Bearer {}", token.0));
    }
    let url = endpoint.url();
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let decoded: Vec<u8> = percent_decode_str(&pair).collect();
    (pair != ":").then(|| format!("Basic {}", BASE64_STANDARD.encode(decoded)))
}

/// The wait that `Retry-After` asks for, in seconds or as a date, up to a day.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let wait = match text.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => Timestamp::from(OffsetDateTime::parse(text, &Rfc2822).ok()?).since(now),
    };
    Some(wait.min(DAY))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_both_of_its_forms() {
        let read = |text: &'static str| {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, HeaderValue::from_static(text))]);
            retry_after(&headers, Timestamp(0)).map(|wait| wait.as_secs())
        };
        assert_eq!(read("120"), Some(120));
        assert_eq!(read("Thu, 01 Jan 1970 00:01:30 GMT"), Some(90));
        assert_eq!(read("99999999999"), Some(DAY.as_secs()));
        assert_eq!(read("soon"), None);
    }
}
