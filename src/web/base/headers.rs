//! The headers that keep a page from being framed, cached or given foreign scripts.

use axum::Router;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use tower_http::set_header::SetResponseHeaderLayer;

use crate::service::Service;

/// Each is set unless the handler has set it.
const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // A link's token is in its address.
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
];

/// Sets them for a page that the sites `framers`, and no others, may frame.
pub(crate) fn add_for_framers(headers: &mut HeaderMap, framers: &[String]) {
    let ancestors = format!("frame-ancestors {}", framers.join(" "));
    for (name, strict) in HEADERS {
        let value = match framers {
            [] => None,
            // This header cannot name a site.
            _ if name == header::X_FRAME_OPTIONS => continue,
            _ => HeaderValue::try_from(strict.replace("frame-ancestors 'none'", &ancestors)).ok(),
        };
        headers.insert(name, value.unwrap_or(HeaderValue::from_static(strict)));
    }
}

pub(crate) fn add_to(pages: Router<Service>) -> Router<Service> {
    HEADERS.into_iter().fold(pages, |pages, (name, value)| {
        pages.layer(SetResponseHeaderLayer::if_not_present(
            name,
            HeaderValue::from_static(value),
        ))
    })
}
