//! Sends one request to a vendor, with the credential.

use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use reqwest::Request;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderName, HeaderValue};

use super::egress::{Bounds, EgressClient, Received, SendError};
use crate::domain::connections::connection::{Auth, Blanker, Credential};
use crate::domain::connections::toolbox::VendorRequest;

/// How long a vendor has to reply, and how much of the reply is read, unless settings say otherwise.
pub(crate) const DEFAULT_BOUNDS: Bounds = Bounds {
    time: Duration::from_secs(30),
    bytes: 1 << 20,
};

#[derive(Debug, thiserror::Error)]
pub enum VendorError {
    #[error("the stored credential does not fit the connection's scheme")]
    UnfitCredential,
    #[error(transparent)]
    Send(#[from] SendError),
}

/// Reads a long reply only once there is `room`, as [`EgressClient::send_within_memory`] does.
pub(crate) async fn send(
    guard: &EgressClient,
    request: &VendorRequest,
    auth: &Auth,
    credential: &Credential,
    bounds: Bounds,
    room: (usize, impl Future<Output = bool>),
) -> Result<Received, VendorError> {
    let request = signed(request, auth, credential).ok_or(VendorError::UnfitCredential)?;
    Ok(guard.send_within_memory(request, bounds, room).await?)
}

/// The reply's body as text, by the charset that it declares, and without the secrets.
pub(crate) fn text_of(reply: &Received, blanker: &Blanker) -> String {
    let body = blanker.blank_bytes(&reply.body, reply.truncated);
    match declared_charset(reply).filter(|it| *it != UTF_8) {
        // The charset may be untrue, so secrets are looked for both before and after decoding.
        Some(charset) => blanker.blank(charset.decode(&body).0.as_bytes(), reply.truncated),
        None => String::from_utf8_lossy(&body).into_owned(),
    }
}

fn declared_charset(reply: &Received) -> Option<&'static Encoding> {
    let media_type = reply.headers.get(CONTENT_TYPE)?.to_str().ok()?;
    let mut parameters = media_type.split(';').filter_map(|it| it.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label_no_replacement(label.trim().trim_matches('"').as_bytes())
}

fn signed(shown: &VendorRequest, auth: &Auth, credential: &Credential) -> Option<Request> {
    let mut request = Request::new(shown.method.as_str().parse().ok()?, shown.url.clone());
    let accepted = HeaderValue::from_static("application/json, */*;q=0.5");
    request.headers_mut().insert(ACCEPT, accepted);
    for (name, value) in &shown.headers {
        let name: HeaderName = name.parse().ok()?;
        request.headers_mut().insert(name, value.parse().ok()?);
    }
    if let Some(body) = &shown.body {
        let content_type = HeaderValue::from_static(shown.encoding.content_type());
        request.headers_mut().insert(CONTENT_TYPE, content_type);
        *request.body_mut() = Some(body.clone().into());
    }

    let secret = || credential.secret.as_ref().map(|it| &it.0);
    let (name, value): (HeaderName, _) = match auth {
        Auth::None => return Some(request),
        Auth::Query { name } => {
            request
                .url_mut()
                .query_pairs_mut()
                .append_pair(name, secret()?);
            return Some(request);
        }
        Auth::Bearer => (AUTHORIZATION, format!("Bearer {}", secret()?)),
        Auth::Header { name, prefix } => (name.parse().ok()?, format!("{prefix}{}", secret()?)),
        Auth::Basic { .. } => (AUTHORIZATION, format!("Basic {}", credential.basic()?.0)),
        Auth::Oauth2 { .. } | Auth::ClientCredentials(_) => {
            let token = &credential.tokens.as_ref()?.access;
            (AUTHORIZATION, format!("Bearer {}", token.0))
        }
    };
    let mut value = HeaderValue::try_from(value).ok()?;
    value.set_sensitive(true);
    request.headers_mut().insert(name, value);
    Some(request)
}
