//! The checks of how the server is reached, and of what it reaches.

use std::time::Duration;

use reqwest::header::SERVER;
use reqwest::{Method, Request};
use tokio::net::TcpStream;
use url::Url;

use super::finding::Finding;
use crate::http::peer::{FORWARDING_HEADER, Forwarding};
use crate::outbound::egress::{Bounds, EgressClient, Proxy, Received, SendError};
use crate::outbound::oidc::Provider;
use crate::service::{Clock, Config, OIDC_CALLBACK_PATH, PublicUrl};

const BOUNDS: Bounds = Bounds {
    time: Duration::from_secs(10),
    bytes: 1 << 10,
};

/// A client that speaks plain HTTP needs none, and a server needs them for every request it sends.
pub(crate) fn tls_roots(are_needed: bool) -> Finding {
    let found = rustls_native_certs::load_native_certs();
    let mend = "Install the package ca-certificates, or point SSL_CERT_FILE at a file of PEM certificates.";
    let text = match (found.certs.len(), found.errors.first()) {
        (0, Some(why)) => format!("No certificate could be loaded: {why}."),
        (0, None) => "No certificate was found.".to_owned(),
        (count, Some(why)) => {
            return Finding::warning(format!("{count} loaded, but not all: {why}."), mend);
        }
        (count, None) => return Finding::fine(format!("{count} loaded.")),
    };
    match are_needed {
        true => Finding::fault(text, mend),
        false => Finding::warning(text, mend),
    }
}

/// Whether askfirst replies there, and that reply. Where no URL `is_given`, the server may just
/// not have been started.
pub async fn public_url(url: &PublicUrl, is_given: bool) -> (Finding, Option<Received>) {
    let name = url.absolute("");
    let finding = match get(&url.absolute("/healthz")).await {
        Ok(reply) if reply.status.is_success() && reply.body == b"ok\n" => {
            return (
                Finding::fine(format!("askfirst replies at {name}.")),
                Some(reply),
            );
        }
        Ok(reply) => Finding::fault(
            format!(
                "What replies at {name} (HTTP {}) is not askfirst.",
                reply.status.as_u16()
            ),
            "Check that the server is running, that --public-url has the right scheme and path, \
             and that the proxy passes that path on to --listen.",
        ),
        Err(why) if is_given => Finding::fault(
            format!("Nothing replies at {name}: {why}."),
            "Start the server and its proxy, or mend --public-url or the certificate.",
        ),
        Err(why) => Finding::warning(
            format!("Nothing replies at {name}: {why}."),
            "Start `askfirst serve`, or give the same --listen as it has.",
        ),
    };
    (finding, None)
}

/// The operator chose this address, so it may be a private one.
async fn get(address: &str) -> Result<Received, SendError> {
    let url: Url = address.parse().map_err(|_| SendError::NotHttp)?;
    let host = url.host_str().and_then(|it| it.parse().ok());
    let guard = EgressClient::new(host.into_iter().collect());
    guard.send(Request::new(Method::GET, url), BOUNDS).await
}

pub fn links(url: &PublicUrl) -> Option<Finding> {
    let text = match (url.is_loopback(), url.is_https()) {
        (true, _) => "Links start with a loopback address, so a phone cannot open them.",
        (false, false) => "It is plain http, so passwords and keys travel unencrypted.",
        (false, true) => return None,
    };
    Some(Finding::warning(
        text,
        "Put a TLS proxy in front, and give its address in --public-url. On your own machine, `askfirst setup --tailscale` does that.",
    ))
}

/// `reply` is to a request that had no `X-Forwarded-For` when it left. askfirst speaks no TLS and
/// sends no `Server`, so either shows a proxy.
pub(crate) fn proxy_headers(url: &PublicUrl, reply: &Received) -> Option<Finding> {
    let is_proxied = url.is_https() || reply.headers.contains_key(SERVER);
    let told = reply.headers.get(FORWARDING_HEADER);
    let harm = "so one client's failed sign-ins lock out every new browser";
    Some(match told.and_then(|it| it.to_str().ok()?.parse().ok()) {
        Some(Forwarding::Used) => Finding::fine("The proxy gives each client's address."),
        Some(Forwarding::Ignored) => Finding::fault(
            format!("The proxy is at a public address and is not believed, {harm}."),
            "Let it reach askfirst from a loopback or private address.",
        ),
        _ if !is_proxied => return None,
        Some(Forwarding::Absent) => Finding::fault(
            format!("The proxy sets no X-Forwarded-For, {harm}."),
            "For nginx, add: proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;",
        ),
        None => Finding::warning(
            "The server does not say which headers it got.",
            format!(
                "Restart it with this release, and let the proxy pass {FORWARDING_HEADER} back."
            ),
        ),
    })
}

pub(crate) async fn outgoing_proxy() -> Option<Finding> {
    let mend = "Mend HTTPS_PROXY, or unset it.";
    let address = match Proxy::from_env() {
        Ok(proxy) => proxy?.address(),
        Err(why) => return Some(Finding::fault(format!("{why}, so no proxy is used."), mend)),
    };
    let connected = tokio::time::timeout(BOUNDS.time, TcpStream::connect(&address)).await;
    Some(match connected.unwrap_or_else(|late| Err(late.into())) {
        Ok(_) => Finding::fine(format!("{address} takes connections.")),
        Err(why) => Finding::fault(format!("{address} cannot be reached: {why}."), mend),
    })
}

/// Reads the sign-in provider's settings and keys, if there is one.
pub(crate) async fn provider(config: &Config) -> Option<Finding> {
    let callback = config.public_url.absolute(OIDC_CALLBACK_PATH);
    let provider = match Provider::new(
        config.oidc.clone()?,
        callback.clone(),
        config.private_hosts.clone(),
    ) {
        Ok(provider) => provider,
        Err(why) => return Some(Finding::fault(format!("{why}."), "Mend that setting.")),
    };
    Some(match provider.look_up(Clock::System.now()).await {
        Ok(_) => Finding::fine(format!(
            "{} replies. It must know the redirect URI {callback}.",
            provider.name
        )),
        Err(why) => Finding::fault(
            format!("The provider cannot be used: {why}."),
            "Check --oidc-issuer, and that the provider is running.",
        ),
    })
}
