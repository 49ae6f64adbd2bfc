//! Whether a sign-in sends `prompt=consent`.
//!
//! OpenID Connect gives a refresh token only with it. Microsoft gives one without, and with it
//! stops everyone who is not an admin, even where an admin has consented for them.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::domain::connections::connection::TokenEndpoint;

const MICROSOFT_HOSTS: [&str; 7] = [
    "b2clogin.com",
    "ciamlogin.com",
    "login.live.com",
    "login.microsoftonline.com",
    "login.microsoftonline.us",
    "login.partner.microsoftonline.cn",
    "login.windows.net",
];
/// It shows Microsoft's sign-in under a company's own domain too.
const MICROSOFT_PATH: &str = "/oauth2/v2.0/authorize";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Consent {
    Demanded,
    /// Not yet: the person signs in once more with it, if no refresh token comes without.
    IfNeeded,
    #[default]
    LeftToVendor,
}

impl Consent {
    pub(crate) fn at_first(authorize_url: &Url, endpoint: &TokenEndpoint) -> Self {
        let has_scope = |scope: &str| endpoint.scopes.iter().any(|it| it == scope);
        let has_prompt = authorize_url.query_pairs().any(|(key, _)| key == "prompt");
        if has_prompt || !has_scope("offline_access") || is_microsoft(authorize_url) {
            Self::LeftToVendor
        } else if has_scope("openid") {
            Self::Demanded
        } else {
            Self::IfNeeded
        }
    }
}

fn is_microsoft(url: &Url) -> bool {
    let host = format!(".{}", url.host_str().unwrap_or_default());
    url.path().to_lowercase().ends_with(MICROSOFT_PATH)
        || MICROSOFT_HOSTS
            .iter()
            .any(|it| host.ends_with(&format!(".{it}")))
}
