//! Sends one Web Push, encrypted to the browser (RFC 8291) and signed as this server (RFC 8292).

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Method, Request, StatusCode};
use serde_json::json;
use web_push_native::WebPushBuilder;

use super::chat::Words;
use super::{Content, Message, Undelivered, post};
use crate::domain::base::jwt::SigningKey;
use crate::domain::base::time::{HOUR, MINUTE, Timestamp};
use crate::domain::notify::push::PushSubscription;
use crate::outbound::egress::EgressClient;

/// How a push service says that a subscription has ended.
const ENDED: [StatusCode; 2] = [StatusCode::NOT_FOUND, StatusCode::GONE];

/// This server, as push services know it.
pub(crate) struct Sender {
    pub key: Arc<SigningKey>,
    /// An `https:` or `mailto:` address.
    pub contact: String,
}

impl Sender {
    /// What a browser subscribes with.
    pub(crate) fn public_key(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.key.public().0)
    }
}

pub(crate) async fn send(
    guard: &EgressClient,
    sender: &Sender,
    to: &PushSubscription,
    message: &Message,
    now: Timestamp,
) -> Result<(), Undelivered> {
    let request = request(sender, to, &message.content, now).map_err(Undelivered::unwritable)?;
    post(&ENDED, guard, request, now).await
}

fn request(
    sender: &Sender,
    to: &PushSubscription,
    content: &Content,
    now: Timestamp,
) -> anyhow::Result<Request> {
    let worth_sending_for = match content {
        Content::Ask(notice) => notice.expires_at.since(now),
        Content::Test { .. } => MINUTE,
    };
    let (public, auth) = to.keys.read()?;
    let (parts, body) = WebPushBuilder::new(to.endpoint.as_str().parse()?, public, auth)
        .with_valid_duration(worth_sending_for)
        .build(Words::of(content).for_push())?
        .into_parts();
    let token = sender.key.sign(&json!({
        "aud": to.endpoint.origin().ascii_serialization(),
        "exp": (now + 12 * HOUR).0 / 1000,
        "sub": sender.contact,
    }))?;
    let mut signature =
        HeaderValue::try_from(format!("vapid t={token}, k={}", sender.public_key()))?;
    signature.set_sensitive(true);

    let mut request = Request::new(Method::POST, to.endpoint.clone());
    let headers = request.headers_mut();
    headers.extend(parts.headers);
    headers.insert(AUTHORIZATION, signature);
    // A sleeping phone holds back any other urgency.
    headers.insert("urgency", HeaderValue::from_static("high"));
    *request.body_mut() = Some(body.into());
    Ok(request)
}
