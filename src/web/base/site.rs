//! Where the pages live: their path behind a proxy, their cookies, and what counts as inside.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;
use cookie::{Cookie, SameSite};
use url::form_urlencoded::byte_serialize;
use url::{Position, Url};

use crate::domain::base::id::AskId;
use crate::service::PublicUrl;

/// The page that `given` names, as a path from the site's root; `None` if it leads elsewhere.
pub(crate) fn inside(site: &PublicUrl, given: &str) -> Option<String> {
    // Read as a browser would read it, with its leniency about backslashes, tabs and dots.
    let root = Url::parse("http://site.invalid/").ok()?;
    let url = root
        .join(given)
        .ok()
        .filter(|url| url.origin() == root.origin())?;
    let path = &url[Position::BeforePath..Position::AfterQuery];
    let path = path
        .strip_prefix(site.prefix())
        .filter(|it| it.starts_with('/'))
        .unwrap_or(path);
    (given.starts_with('/') && !path.starts_with("//")).then(|| path.to_owned())
}

/// A `life` of zero removes the cookie.
pub(crate) fn set_cookie(
    response: &mut Response,
    site: &PublicUrl,
    name: &str,
    value: &str,
    life: Duration,
) {
    let base = site.prefix();
    let cookie = Cookie::build((name, value))
        .path(if base.is_empty() { "/" } else { base })
        .http_only(true)
        .secure(site.is_https())
        // Strict would sign a person out of every link that they open from a chat.
        .same_site(SameSite::Lax)
        .max_age(life.try_into().unwrap_or_default());
    if let Ok(value) = HeaderValue::try_from(cookie.to_string()) {
        response.headers_mut().append(header::SET_COOKIE, value);
    }
}

/// The value of the request's cookie called `name`.
pub(crate) fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    headers
        .get_all(header::COOKIE)
        .iter()
        .flat_map(|line| Cookie::split_parse(String::from_utf8_lossy(line.as_bytes())))
        .flatten()
        .find(|cookie| cookie.name() == name && !cookie.value().is_empty())
        .map(|cookie| cookie.value().to_owned())
}

/// The sign-in page that leads on to `next`.
pub(crate) fn sign_in_path(next: &str) -> String {
    format!(
        "/login?next={}",
        byte_serialize(next.as_bytes()).collect::<String>()
    )
}

/// The page that a form which posts to `action` is on.
pub(crate) fn page_of_form(action: &str) -> String {
    let path = action.split('?').next().unwrap_or_default();
    let mut segments = path.split('/').skip(1);
    let is_id = |text: &str| text.parse::<AskId>().is_ok();
    match [(); 3].map(|()| segments.next().unwrap_or_default()) {
        ["agents", id, form] if is_id(id) => match form {
            "rules" | "explain" => format!("/agents/{id}/rules"),
            "approvals" | "lift" | "try" => format!("/agents/{id}"),
            _ => format!("/agents/{id}/settings"),
        },
        ["settings", "people", id] if is_id(id) => format!("/settings/people/{id}"),
        ["settings", form, _] => match form {
            "channels" | "devices" | "groups" | "tokens" => format!("/settings/{form}"),
            "account" | "password" | "link" => "/settings/account".to_owned(),
            "people" | "invitations" | "links" => "/settings/people".to_owned(),
            "safety" | "pause" | "bypass" => "/settings/safety".to_owned(),
            _ => "/settings".to_owned(),
        },
        [section, page @ ("rules" | "new"), _] => format!("/{section}/{page}"),
        [section, id, _] if is_id(id) => format!("/{section}/{id}"),
        ["logout", ..] => "/pending".to_owned(),
        [section, ..] => format!("/{section}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(url: &str) -> PublicUrl {
        url.parse().unwrap()
    }

    #[test]
    fn nothing_that_leaves_the_site_counts_as_inside() {
        let site = site("https://example.org");
        for given in [
            "",
            "https://example.com/",
            "//example.com",
            "/\\example.com",
            "/\t/example.com",
            "/.//example.com",
            "javascript:1",
        ] {
            assert_eq!(inside(&site, given), None, "{given:?}");
        }
    }

    #[test]
    fn a_path_is_the_same_with_or_without_the_proxys_part() {
        let site = site("https://example.org/tools/approve/");
        for given in [
            "/agents?a=1",
            "/tools/approve/agents?a=1",
            "/../../agents?a=1",
        ] {
            assert_eq!(
                inside(&site, given).as_deref(),
                Some("/agents?a=1"),
                "{given:?}"
            );
        }
    }
}
