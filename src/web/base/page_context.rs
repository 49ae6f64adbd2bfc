//! What every page knows about the request that it answers.

use axum::response::{IntoResponse, Redirect, Response};

use super::assets;
use super::csrf::Csrf;
use super::fields::Fields;
use super::words::Time;
use crate::domain::accounts::pause::Pause;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::Timestamp;
use crate::service::{PublicUrl, Service};

#[derive(Clone)]
pub struct PageContext {
    /// What every address on the page starts with: empty, or the path of `--public-url`.
    pub base: String,
    /// For an address that is used outside these pages.
    pub public_url: PublicUrl,
    /// The request's path and query, from the site's root.
    pub here: String,
    pub now: Timestamp,
    pub csrf: Csrf,
    /// Who is signed in; empty if nobody is.
    pub email: String,
    /// They may change and answer nothing, so they are shown no form that would.
    pub read_only: bool,
    /// How many asks are open for them.
    pub waiting: u32,
    /// Set, for someone who is signed in, while the server is paused.
    pub pause: Option<Pause>,
    pub is_admin: bool,
    /// Connections have a place in their navigation.
    pub has_connections: bool,
    /// What the form that led here did.
    pub notice: Option<String>,
}

impl PageContext {
    /// For a request that is known by no cookie, so that no form of the console would be accepted.
    pub(crate) fn of_stranger(service: &Service) -> Self {
        let public_url = service.config.public_url.clone();
        Self {
            base: public_url.prefix().to_owned(),
            public_url,
            here: String::new(),
            now: service.clock.now(),
            csrf: Csrf::of(&Secret::generate("")),
            email: String::new(),
            read_only: false,
            waiting: 0,
            pause: None,
            is_admin: false,
            has_connections: false,
            notice: None,
        }
    }

    pub(crate) fn asset(&self, name: &str) -> String {
        format!("{}{}", self.base, assets::address(name))
    }

    /// The request's query, still encoded.
    pub(crate) fn query_string(&self) -> &str {
        self.here.split_once('?').unwrap_or_default().1
    }

    /// The request's query, for showing its filters and for links to the next page.
    pub fn query(&self) -> Fields {
        Fields::read(self.query_string().as_bytes())
    }

    /// Whether the page belongs under the link to `path`.
    pub(crate) fn is_in(&self, path: &str) -> bool {
        self.here.starts_with(path)
    }

    /// Such as "5 minutes ago" or "in 2 hours".
    pub(crate) fn ago(&self, at: &Timestamp) -> Time {
        Time::relative(*at, self.now)
    }

    pub(crate) fn date(&self, at: &Timestamp) -> Time {
        Time::exact(*at)
    }

    /// Sends the browser to `path`, which is from the site's root.
    pub(crate) fn redirect(&self, path: &str) -> Response {
        Redirect::to(&format!("{}{path}", self.base)).into_response()
    }

    /// A redirect, with a sentence for that page to show once.
    pub(crate) fn redirect_saying(&self, path: &str, notice: impl Into<String>) -> Response {
        let mut response = self.redirect(path);
        response.extensions_mut().insert(Notice(notice.into()));
        response
    }
}

/// On a redirect: a sentence for the next page to show.
#[derive(Clone)]
pub struct Notice(pub String);
