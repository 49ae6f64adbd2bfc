//! Single requests to an askfirst server, made with an agent's key.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Method, RequestBuilder, Response};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use url::Url;

use super::error::{Error, root_cause};
use crate::domain::base::hosts::is_loopback;
use crate::domain::base::id::AskId;
use crate::domain::base::input::trim;
use crate::domain::base::keys::{Secret, digest};
use crate::domain::base::text::shorten;
use crate::wire::{AskRequest, Problem, Reply};

pub const DEFAULT_URL: &str = "http://127.0.0.1:8080";

/// How long a client that is out of time still waits for a reply that is on its way.
pub const GRACE: Duration = Duration::from_secs(3);

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the server may take, beyond any time that it holds a request. The rater needs 30 s.
const REPLY_TIMEOUT: Duration = Duration::from_secs(45);
/// Far more than any reply of askfirst's.
const MAX_REPLY_BYTES: usize = 64 << 20;

/// Cheap to clone.
#[derive(Debug, Clone)]
pub struct Client {
    http: reqwest::Client,
    /// With no slash at its end.
    base: String,
    /// A digest of the address and the key.
    identity: String,
}

impl Client {
    /// A blank `url` means [`DEFAULT_URL`]. Nothing is sent yet.
    pub fn new(url: &str, key: &Secret) -> Result<Self, Error> {
        let url = parse_url(url)?;
        let headers = HeaderMap::from_iter([(AUTHORIZATION, bearer(key)?)]);
        Self::build(&url, headers, bare_key(&key.0))
    }

    /// For the routes that take no key.
    pub(crate) fn without_key(url: &str) -> Result<Self, Error> {
        Self::build(&parse_url(url)?, HeaderMap::new(), "")
    }

    fn build(url: &Url, headers: HeaderMap, key: &str) -> Result<Self, Error> {
        let mut builder = crate::http_client::builder()
            .default_headers(headers)
            .connect_timeout(CONNECT_TIMEOUT);
        if is_loopback(url) {
            builder = builder.no_proxy();
        }
        if url.scheme() == "http" {
            // Reading the system's certificates would be most of a hook's start-up time.
            builder = builder.tls_certs_only([]);
        }
        let http = builder.build();
        Ok(Self {
            http: http.map_err(|error| Error::Unsendable(root_cause(&error)))?,
            base: url.as_str().trim_end_matches('/').to_owned(),
            identity: digest(&format!("{url}\n{key}"))[..32].to_owned(),
        })
    }

    pub fn url(&self) -> &str {
        &self.base
    }

    /// Names the files that are kept for this server and key.
    pub(super) fn identity(&self) -> String {
        self.identity.clone()
    }

    /// Sends a call once, just as it is.
    pub async fn ask(&self, call: &AskRequest, idempotency_key: &str) -> Result<Reply, Error> {
        let held = Duration::try_from_secs_f64(call.wait.unwrap_or(25.0)).unwrap_or_default();
        let request = self.request(Method::POST, "/v1/asks").json(call);
        let request = request.header("Idempotency-Key", idempotency_key);
        self.send(request.timeout(REPLY_TIMEOUT.saturating_add(held)))
            .await
    }

    /// It gives up after [`GRACE`], since whoever cancels is on the way out.
    pub async fn cancel(&self, ask: AskId) -> Result<(), Error> {
        let request = self.request(Method::DELETE, &format!("/v1/asks/{ask}"));
        self.send::<IgnoredAny>(request.timeout(GRACE))
            .await
            .map(drop)
    }

    /// Starts a request to any route, for [`Self::send`]. `path` starts with a slash.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = format!("{}{path}", self.base);
        self.http.request(method, url).timeout(REPLY_TIMEOUT)
    }

    /// Sends JSON to any route, and reads JSON back.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, Error> {
        self.send(self.request(method, path).json(body)).await
    }

    /// Reads a successful reply as a `T`; an empty one counts as `null`.
    pub async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Error> {
        self.exchange(request).await.map(|(body, _)| body)
    }

    /// Sends a request, and gives the reply with its headers.
    pub(super) async fn exchange<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<(T, HeaderMap), Error> {
        let mut response = request.send().await.map_err(|it| self.failed(&it))?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let body = self.read_body(response).await?;
        let unreadable = |error: serde_json::Error| Error::Unreadable {
            url: self.base.clone(),
            status,
            cause: match body.trim_ascii_start().first() {
                _ if status.is_redirection() => "it is a redirect; check ASKFIRST_URL".to_owned(),
                None => "it is empty".to_owned(),
                Some(b'<') => "it is HTML, not JSON; check ASKFIRST_URL".to_owned(),
                Some(_) => format!("unexpected JSON: {}", shorten(&error.to_string(), 200)),
            },
        };
        if !status.is_success() {
            let problem: Problem = serde_json::from_slice(&body).map_err(unreadable)?;
            return Err(Error::Refused(problem.into()));
        }
        let read = serde_json::from_slice(if body.is_empty() { b"null" } else { &body });
        Ok((read.map_err(unreadable)?, headers))
    }

    async fn read_body(&self, mut response: Response) -> Result<Vec<u8>, Error> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|it| self.failed(&it))? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(Error::Unreadable {
                    url: self.base.clone(),
                    status: response.status(),
                    cause: format!("it is longer than {MAX_REPLY_BYTES} bytes"),
                });
            }
        }
        Ok(body)
    }

    pub(super) fn slow(&self) -> Error {
        let url = self.base.clone();
        Error::Slow { url }
    }

    fn failed(&self, error: &reqwest::Error) -> Error {
        let (url, cause) = (self.base.clone(), root_cause(error));
        if error.is_builder() {
            Error::Unsendable(cause)
        } else if error.is_timeout() {
            Error::Slow { url }
        } else {
            Error::Unreachable { url, cause }
        }
    }
}

/// A key without the spaces and quotes that pasting leaves around it. No key holds any.
pub(crate) fn bare_key(pasted: &str) -> &str {
    trim(trim(pasted).trim_matches(['"', '\'', '`', '“', '”', '‘', '’']))
}

fn bearer(key: &Secret) -> Result<HeaderValue, Error> {
    let key = bare_key(&key.0);
    if key.is_empty() {
        return Err(Error::NoKey);
    }
    let mut value = HeaderValue::try_from(format!("Bearer {key}")).map_err(|_| Error::BadKey)?;
    value.set_sensitive(true);
    Ok(value)
}

/// Reads a server's address. One with no scheme is taken as HTTPS, unless it is this machine.
pub fn parse_url(text: &str) -> Result<Url, Error> {
    let parse = |text: &str| {
        Url::parse(text).map_err(|error| Error::BadUrl(format!("is not a URL: {error}")))
    };
    let url = match trim(text) {
        "" => parse(DEFAULT_URL)?,
        text if text.contains("://") => parse(text)?,
        bare => match parse(&format!("http://{bare}"))? {
            local if is_loopback(&local) => local,
            _ => parse(&format!("https://{bare}"))?,
        },
    };
    let problem = if !matches!(url.scheme(), "http" | "https") {
        "must start with http:// or https://"
    } else if !url.username().is_empty() || url.password().is_some() {
        "must not hold a user name or password"
    } else if url.query().is_some() || url.fragment().is_some() {
        "must not hold a query or fragment"
    } else {
        return Ok(url);
    };
    Err(Error::BadUrl(problem.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_type_it() {
        for (typed, meant) in [
            (" ", "http://127.0.0.1:8080/"),
            (" localhost:9000\r\n", "http://localhost:9000/"),
            ("example.org/approve", "https://example.org/approve"),
            ("HTTP://Example.org/a/", "http://example.org/a/"),
        ] {
            assert_eq!(parse_url(typed).unwrap().as_str(), meant);
        }
    }

    #[test]
    fn an_address_that_cannot_be_a_server_is_refused() {
        for typed in [
            "ftp://example.org",
            "http://a:b@example.org",
            "http://example.org/?t=1",
            "http://",
        ] {
            assert!(matches!(parse_url(typed), Err(Error::BadUrl(_))), "{typed}");
        }
    }
}
