//! Whom a request came from, behind a proxy or not.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::request::Parts;

use crate::domain::base::word::word_enum;

/// The header in which `/healthz` tells what became of the request's `X-Forwarded-For`.
pub(crate) const FORWARDING_HEADER: &str = "askfirst-forwarded-for";

word_enum! {
    pub enum Forwarding {
        Used = "used",
        /// It came from a public address, so anyone could have written it.
        Ignored = "ignored",
        Absent = "absent",
    }
}

/// The network address that a request came from.
pub(crate) struct ClientAddress(pub IpAddr);

impl<S: Sync> FromRequestParts<S> for ClientAddress {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(client_address(parts).0))
    }
}

/// Behind a proxy on this machine or network, it is the address that the proxy saw.
pub(crate) fn client_address(parts: &Parts) -> (IpAddr, Forwarding) {
    let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
    let peer = peer.map_or(Ipv4Addr::UNSPECIFIED.into(), |it| it.0.ip().to_canonical());
    let may_be_proxy = match peer {
        IpAddr::V4(address) => address.is_loopback() || address.is_private(),
        IpAddr::V6(address) => address.is_loopback() || address.is_unique_local(),
    };
    let hops = parts.headers.get_all("x-forwarded-for").iter().next_back();
    match hops.and_then(|it| address(it.to_str().ok()?.rsplit(',').next()?.trim())) {
        Some(client) if may_be_proxy => (client, Forwarding::Used),
        Some(_) => (peer, Forwarding::Ignored),
        None => (peer, Forwarding::Absent),
    }
}

/// Some proxies add the client's port.
fn address(hop: &str) -> Option<IpAddr> {
    let with_port = || hop.parse().ok().map(|it: SocketAddr| it.ip());
    hop.parse().ok().or_else(with_port)
}
