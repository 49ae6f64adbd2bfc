//! The HTTP client for addresses that users supply: vendors and notification channels.
//!
//! It follows no redirect, never sends a request twice, and reaches a private address only under a
//! host that the operator has named. That holds with a proxy too.

mod cause;
mod proxy;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{CONTENT_LENGTH, HeaderMap};
use reqwest::{Client, Method, Request, StatusCode};
use tokio::sync::OnceCell;
use url::{Host, Url};

pub(crate) use self::proxy::Proxy;
use self::proxy::Route;
use crate::domain::base::hosts::is_loopback;
use crate::domain::connections::authority::Authority;

/// Shorter than any caller's own limit, so that a dead host is known not to have got the request.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// How much of a reply is waited for and read.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub time: Duration,
    pub bytes: usize,
}

/// A reply of any status; a redirect is one too.
pub struct Received {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The body is not whole: it was over the bounds, or broke off.
    pub truncated: bool,
}

/// Why no reply came, as a clause that holds no more of the URL than its host.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SendError {
    #[error("only http and https addresses can be reached")]
    NotHttp,
    #[error(
        "{0} is a private address, which askfirst reaches only when started with \
         --allow-private-host {0}"
    )]
    Private(String),
    #[error("no connection could be made to {host} ({cause})")]
    Unreachable { host: String, cause: &'static str },
    #[error("{host} did not reply within {seconds} seconds")]
    TimedOut { host: String, seconds: u64 },
    #[error("{0} closed the connection without a reply")]
    Dropped(String),
}

impl SendError {
    /// Whether the other side may have got the request, and acted on it.
    pub(crate) fn outcome_is_unknown(&self) -> bool {
        matches!(self, Self::TimedOut { .. } | Self::Dropped(_))
    }
}

#[derive(Debug, Default)]
pub struct EgressClient {
    allowed: Vec<Authority>,
    proxy: Option<Proxy>,
    for_allowed_hosts: OnceCell<Client>,
    for_other_hosts: OnceCell<Client>,
    through_proxy: OnceCell<Client>,
}

impl EgressClient {
    /// `allowed` holds the values of `--allow-private-host`. The proxy is the environment's.
    pub fn new(allowed: Vec<Authority>) -> Self {
        let proxy =
            Proxy::from_env().inspect_err(|why| tracing::warn!("{why}, so no proxy is used"));
        Self {
            allowed,
            proxy: proxy.unwrap_or_default(),
            ..Self::default()
        }
    }

    fn allows(&self, url: &Url) -> bool {
        self.allowed.iter().any(|host| host.covers(url))
    }

    /// Refuses a URL that is plainly out of bounds, without the network. What a name resolves to
    /// is checked by [`send`](Self::send), each time.
    pub fn check(&self, url: &Url) -> Result<(), SendError> {
        let is_public = match url.host() {
            _ if !matches!(url.scheme(), "http" | "https") => return Err(SendError::NotHttp),
            None => return Err(SendError::NotHttp),
            Some(Host::Ipv4(address)) => is_public_v4(address),
            Some(Host::Ipv6(address)) => is_public_v6(address),
            Some(Host::Domain(name)) => {
                name.trim_end_matches('.').rsplit('.').next() != Some("localhost")
            }
        };
        match is_public || self.allows(url) {
            true => Ok(()),
            false => Err(SendError::Private(host_of(url))),
        }
    }

    /// Sends `request` once.
    pub async fn send(&self, request: Request, bounds: Bounds) -> Result<Received, SendError> {
        self.send_within_memory(request, bounds, (usize::MAX, async { true }))
            .await
    }

    /// Sends `request` once. When the reply is longer than `small` it reads on only if `room` says that it may.
    pub(crate) async fn send_within_memory(
        &self,
        mut request: Request,
        bounds: Bounds,
        (small, room): (usize, impl Future<Output = bool>),
    ) -> Result<Received, SendError> {
        self.check(request.url())?;
        let host = host_of(request.url());
        let route = self.route(request.url()).await?;
        let client = self.client(route).await.ok_or_else(|| {
            let (host, cause) = (
                host.clone(),
                "TLS could not be set up on this machine; `askfirst doctor` says why",
            );
            SendError::Unreachable { host, cause }
        })?;
        *request.timeout_mut() = Some(bounds.time);
        // The library gives no length for no body, and Google replies 411 to that.
        if request.body().is_none()
            && [Method::POST, Method::PUT, Method::PATCH].contains(request.method())
        {
            request.headers_mut().insert(CONTENT_LENGTH, 0.into());
        }
        let mut response = client
            .execute(request)
            .await
            .map_err(|error| classify(&error, host, bounds))?;

        let (mut body, mut room) = (Vec::new(), Some(room));
        let truncated = loop {
            match response.chunk().await {
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Ok(None) => break false,
                Err(_) => break true,
            }
            if body.len() > bounds.bytes {
                body.truncate(bounds.bytes);
                break true;
            }
            if let Some(room) = room.take_if(|_| body.len() > small)
                && !room.await
            {
                body.truncate(small);
                break true;
            }
        };
        Ok(Received {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body,
            truncated,
        })
    }

    async fn route(&self, url: &Url) -> Result<Route, SendError> {
        let is_allowed = self.allows(url);
        if !is_loopback(url) && self.proxy.as_ref().is_some_and(|it| it.takes(url)) {
            let (host, found) = (host_of(url), proxy::look_up(url).await);
            return proxy::route(&host, &found, is_allowed).ok_or(SendError::Private(host));
        }
        Ok(if is_allowed {
            Route::Anywhere
        } else {
            Route::PublicOnly
        })
    }

    async fn client(&self, route: Route) -> Option<&Client> {
        let builder = || {
            crate::http_client::builder()
                .no_proxy()
                .retry(reqwest::retry::never())
                .connect_timeout(CONNECT_TIMEOUT)
                // On a kept connection that has gone stale, nobody could tell what arrived.
                .pool_max_idle_per_host(0)
        };
        let (cell, builder) = match route {
            Route::Anywhere => (&self.for_allowed_hosts, builder()),
            Route::PublicOnly => (&self.for_other_hosts, builder().dns_resolver(PublicOnly)),
            Route::Proxy => (
                &self.through_proxy,
                builder().proxy(self.proxy.as_ref()?.for_client().ok()?),
            ),
        };
        let build = async || anyhow::Ok(tokio::task::spawn_blocking(|| builder.build()).await??);
        cell.get_or_try_init(build)
            .await
            .inspect_err(|error| tracing::error!("building an HTTP client failed: {error:#}"))
            .ok()
    }
}

fn host_of(url: &Url) -> String {
    url.host_str().unwrap_or_default().to_owned()
}

fn classify(error: &reqwest::Error, host: String, bounds: Bounds) -> SendError {
    if cause::chain(error).any(|cause| cause.is::<ResolvedToPrivate>()) {
        SendError::Private(host)
    } else if error.is_connect() || error.is_builder() {
        let cause = cause::in_words(error);
        SendError::Unreachable { host, cause }
    } else if error.is_timeout() {
        let seconds = bounds.time.as_secs();
        SendError::TimedOut { host, seconds }
    } else {
        SendError::Dropped(host)
    }
}

/// Checks the very addresses that are then connected to, so a name cannot change in between.
struct PublicOnly;

#[derive(Debug, thiserror::Error)]
#[error("the name resolves to a private address")]
struct ResolvedToPrivate;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            match found.iter().all(|address| is_public(address.ip())) {
                true => Ok(Box::new(found.into_iter()) as Addrs),
                false => Err(ResolvedToPrivate.into()),
            }
        })
    }
}

/// Whether `address` is on the public internet, by IANA's registries of special-purpose addresses.
fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_special = matches!(
        address.octets(),
        [0, ..]                      // this network
            | [100, 64..=127, ..]    // carrier-grade NAT
            | [192, 0, 0, _]         // protocol assignments
            | [192, 88, 99, _]       // 6to4 relays
            | [198, 18..=19, ..]     // benchmarks
            | [224..=255, ..] // multicast, reserved and broadcast
    );
    !(is_special
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let [.., a, b, c, d] = address.octets();
    match address.segments() {
        // Mapped and NAT64 addresses lead to the IPv4 address at their end.
        [0, 0, 0, 0, 0, 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
            is_public_v4(Ipv4Addr::new(a, b, c, d))
        }
        // Protocol assignments, documentation and 6to4.
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] | [0x2002, ..] => false,
        [first, ..] => (0x2000..=0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests;
