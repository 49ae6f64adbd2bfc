//! The stylesheet, scripts, icons and manifest, embedded in the binary.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

macro_rules! files {
    ($($name:literal: $media_type:literal,)+) => {
        &[$(($name, $media_type, include_bytes!(concat!("../../../static/", $name)))),+]
    };
}

/// Name, media type and content.
const FILES: &[(&str, &str, &[u8])] = files! {
    "style.css": "text/css; charset=utf-8",
    "app.js": "text/javascript; charset=utf-8",
    "inbox.js": "text/javascript; charset=utf-8",
    "pass.js": "text/javascript; charset=utf-8",
    "rules.js": "text/javascript; charset=utf-8",
    "forms.js": "text/javascript; charset=utf-8",
    "passkeys.js": "text/javascript; charset=utf-8",
    "push.js": "text/javascript; charset=utf-8",
    "mark.svg": "image/svg+xml",
    "icon-192.png": "image/png",
    "icon-512.png": "image/png",
    "manifest.json": "application/manifest+json",
};

/// Changes whenever a file does, so that a browser may keep each address for good.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let all = FILES.iter().fold(Sha256::new(), |hash, (.., content)| {
        hash.chain_update(content)
    });
    hex::encode(&all.finalize()[..6])
});

/// The address of the file `name`, from the site's root.
pub fn address(name: &str) -> String {
    format!("/static/{name}?v={}", *VERSION)
}

/// A worker's scope is its own directory, so it is not under `/static`.
pub(crate) async fn service_worker() -> Response {
    let media_type = [(header::CONTENT_TYPE, "text/javascript; charset=utf-8")];
    let script = include_str!("../../../static/worker/service-worker.js");
    (media_type, script).into_response()
}

pub async fn serve(Path(name): Path<String>) -> Response {
    let Some((_, media_type, content)) = FILES.iter().copied().find(|(it, ..)| *it == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let caching = match name.as_str() {
        // Other scripts import it by an address that has no version.
        "forms.js" => "no-cache",
        _ => "public, max-age=31536000, immutable",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, caching),
    ];
    (headers, content).into_response()
}
