//! HTTP to a chat service. The operator chose its address, so that may be a private one.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::Result;
use crate::domain::base::hosts::is_loopback;
use crate::domain::base::input::{Invalid, trim};
use crate::domain::base::time::DAY;
use crate::outbound::notify::Undelivered;

pub(super) struct Http {
    /// What errors call the service.
    name: &'static str,
    base: Url,
    client: OnceCell<Client>,
}

pub(super) struct Reply {
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
    /// Null if the body is not JSON.
    pub json: Value,
}

/// Checks the setting `flag`, which says where an API is.
pub(super) fn base_url(flag: &str, text: &str) -> std::result::Result<Url, Invalid> {
    Url::parse(trim(text))
        .ok()
        .filter(|it| matches!(it.scheme(), "http" | "https"))
        .filter(|it| it.query().is_none() && it.fragment().is_none())
        .ok_or_else(|| {
            Invalid::new(
                flag,
                "must start with https:// or http://, and have no query",
            )
        })
}

/// A wait that a service asked for, up to a day.
pub(super) fn wait_of(seconds: u64) -> Duration {
    Duration::from_secs(seconds).min(DAY)
}

impl Http {
    pub fn new(name: &'static str, base: Url) -> Self {
        let client = OnceCell::new();
        Self { name, base, client }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.base.as_str().trim_end_matches('/'))
    }

    pub async fn client(&self) -> Result<&Client> {
        let build = async || {
            let builder = crate::http_client::builder().retry(reqwest::retry::never());
            let builder = match is_loopback(&self.base) {
                true => builder.no_proxy(),
                false => builder.https_only(self.base.scheme() == "https"),
            };
            anyhow::Ok(tokio::task::spawn_blocking(|| builder.build()).await??)
        };
        let client = self.client.get_or_try_init(build).await;
        client.map_err(|_| Undelivered::because("TLS could not be set up on this machine"))
    }

    pub async fn post(&self, url: &str, body: &Value) -> Result<RequestBuilder> {
        let request = self.client().await?.post(url).body(body.to_string());
        Ok(request.header(CONTENT_TYPE, "application/json; charset=utf-8"))
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        request.send().await.map_err(|error| self.failure(&error))
    }

    /// Sends `request`, and reads the whole reply within `limit`.
    pub(crate) async fn exchange(&self, request: RequestBuilder, limit: Duration) -> Result<Reply> {
        let response = self.send(request.timeout(limit)).await?;
        let seconds = response.headers().get(RETRY_AFTER);
        let seconds = seconds.and_then(|it| it.to_str().ok()?.trim().parse().ok());
        let status = response.status();
        let body = response
            .bytes()
            .await
            .map_err(|error| self.failure(&error))?;
        Ok(Reply {
            status,
            retry_after: seconds.map(wait_of),
            json: serde_json::from_slice(&body).unwrap_or_default(),
        })
    }

    /// The library's own messages quote the URL, which may hold a token, so none is passed on.
    fn failure(&self, error: &reqwest::Error) -> Undelivered {
        let name = self.name;
        Undelivered::because(match () {
            () if error.is_timeout() => format!("{name} did not reply in time"),
            () if error.is_dns() => format!("the host name of {name} was not found"),
            () if error.is_connect() || error.is_builder() => {
                format!("no connection could be made to {name}")
            }
            () => format!("{name} closed the connection without a reply"),
        })
    }
}
