//! The names and addresses that a connection may have.

use url::Url;

use crate::domain::base::input::{self, Invalid, MAX_URL_BYTES};
use crate::domain::base::keys::digest;

const MAX_VENDOR: usize = 64;

/// A vendor's short name, which starts the names of its tools.
pub fn vendor_name(field: &str, text: &str) -> Result<String, Invalid> {
    let name = input::name(field, text)?.to_lowercase();
    let is_fit = name.len() <= MAX_VENDOR
        && name.chars().all(is_name_char)
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !name.ends_with('_')
        && !name.contains("__");
    is_fit.then_some(name).ok_or_else(|| {
        let problem = format!(
            "must be a short name such as acme-crm: up to {MAX_VENDOR} letters from a to z and digits, with \
             `-`, `.` or single `_` between them"
        );
        Invalid::new(field, problem)
    })
}

/// A short name for the vendor that people know as `name`. Models take only ASCII in the names of
/// tools, so one in other letters is called after its `host`, with a mark of its own.
pub(crate) fn vendor_name_from(name: &str, host: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric());
    let plain = Vec::from_iter(words.filter(|it| !it.is_empty())).join("-");
    vendor_name("vendor", &plain).unwrap_or_else(|_| {
        let is_telling = |label: &&str| {
            label.len() < MAX_VENDOR / 2
                && label.starts_with(|c: char| c.is_ascii_alphabetic())
                && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
                && !["api", "www"].contains(label)
        };
        let label = host.split(['.', ':']).find(is_telling);
        format!("{}-{}", label.unwrap_or("vendor"), &digest(name)[..4])
    })
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-._".contains(c)
}

pub(super) fn web_url(field: &str, text: &str) -> Result<Url, Invalid> {
    let url = input::web_address(input::trim(text))
        .filter(|_| text.len() <= MAX_URL_BYTES)
        .ok_or_else(|| Invalid::new(field, "must be a URL such as https://api.example.org/v1"))?;
    if !url.username().is_empty() || url.password().is_some() || url.fragment().is_some() {
        return Err(Invalid::new(
            field,
            "must not hold a user name, a password or a #fragment",
        ));
    }
    Ok(url)
}
