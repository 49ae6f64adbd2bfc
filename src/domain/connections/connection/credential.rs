//! The secret half of a connection.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::{Auth, Scheme};
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::keys::Secret;
use crate::domain::base::time::Timestamp;

const MAX_SECRET: usize = 8192;

/// How long before its end a token is renewed, so that it does not run out on the way.
const RENEWAL_MARGIN: Duration = Duration::from_secs(30);

/// It is stored as encrypted JSON, so a new field needs a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Credential {
    /// The user name of `basic`, or the id of an OAuth client.
    pub username: Option<String>,
    /// The key, the password, or the secret of an OAuth client.
    pub secret: Option<Secret>,
    pub tokens: Option<Tokens>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub access: Secret,
    pub refresh: Option<Secret>,
    /// Absent if the vendor did not say how long the access token lasts.
    pub renew_at: Option<Timestamp>,
}

impl Tokens {
    pub(crate) fn renewal_time(now: Timestamp, lifetime: Duration) -> Timestamp {
        now + (lifetime - RENEWAL_MARGIN.min(lifetime / 10))
    }

    pub(crate) fn are_due(&self, now: Timestamp) -> bool {
        self.renew_at.is_some_and(|at| at <= now)
    }
}

impl Credential {
    /// What a person typed or pasted, tidied, if it is all that `auth` needs from them. A user name
    /// or an OAuth client's secret that they left blank stays as it is in `stored`.
    pub(crate) fn entered(
        auth: &Auth,
        secret: &str,
        username: Option<&str>,
        stored: Self,
    ) -> Result<Self, Invalid> {
        let scheme = auth.scheme();
        let refuse = |field: &str, problem: &str| Invalid::new(field, problem).inside("credential");

        let typed_name = input::optional_name("credential.username", username.map(Into::into))?;
        let username = match scheme {
            Scheme::Basic | Scheme::Oauth2 | Scheme::ClientCredentials => {
                let missing = match scheme {
                    Scheme::Basic => "is required",
                    _ => "is required: it is the OAuth client's id",
                };
                let name = typed_name
                    .or(stored.username)
                    .or_else(|| auth.username().map(Into::into));
                Some(name.ok_or_else(|| refuse("username", missing))?)
            }
            _ => None,
        };
        if scheme == Scheme::Basic && username.as_ref().is_some_and(|it| it.contains(':')) {
            return Err(refuse("username", "must not hold a colon"));
        }

        let secret = tidy(auth, secret);
        let in_header = matches!(scheme, Scheme::Bearer | Scheme::Header);
        let secret = match scheme {
            Scheme::None => None,
            // A public client has no secret.
            Scheme::Oauth2 if secret.is_empty() => stored.secret,
            _ if secret.is_empty() => return Err(refuse("secret", "is required")),
            _ if secret.len() > MAX_SECRET => {
                return Err(refuse("secret", &format!("is over {MAX_SECRET} bytes")));
            }
            _ if secret.contains(char::is_control) || (in_header && !secret.is_ascii()) => {
                return Err(refuse("secret", "holds a character that cannot be sent"));
            }
            _ => Some(Secret(secret)),
        };
        Ok(Self {
            username,
            secret,
            tokens: None,
        })
    }

    /// The user name and secret, as HTTP Basic sends them.
    pub(crate) fn basic(&self) -> Option<Secret> {
        let pair = format!("{}:{}", self.username.as_ref()?, self.secret.as_ref()?.0);
        Some(Secret(BASE64_STANDARD.encode(pair)))
    }

    /// Everything in it that nobody may be shown.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = Secret> {
        let tokens = self.tokens.clone();
        let (access, refresh) = tokens.map(|it| (it.access, it.refresh)).unzip();
        // Some vendors take the key as the user name, with a password such as `X`.
        let secret = match (&self.username, &self.secret) {
            (Some(key), Some(filler)) if filler.0.len() == 1 => Some(Secret(key.clone())),
            (_, secret) => secret.clone(),
        };
        [secret, self.basic(), access, refresh.flatten()]
            .into_iter()
            .flatten()
    }
}

/// Drops what copying brings along: white space around it, the line ends and invisible marks of a
/// wrapped key, and the header's own first word.
fn tidy(auth: &Auth, pasted: &str) -> String {
    let secret: String = pasted
        .split(['\r', '\n', '\u{200b}', '\u{2060}', '\u{feff}'])
        .map(input::trim)
        .collect();
    let prefix = match auth {
        Auth::Bearer => "Bearer ",
        Auth::Header { prefix, .. } if prefix.ends_with(' ') => prefix,
        _ => "",
    };
    match secret.split_at_checked(prefix.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(prefix) => input::trim(rest).to_owned(),
        _ => secret,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entered(auth: &Auth, secret: &str, username: Option<&str>) -> Result<Credential, Invalid> {
        Credential::entered(auth, secret, username, Credential::default())
    }

    #[test]
    fn a_pasted_key_loses_what_copying_added() {
        for pasted in [
            "\u{feff} sk-12\r\n",
            "sk-\n  12",
            "bearer  sk-12\u{200b}\u{a0}",
        ] {
            let credential = entered(&Auth::Bearer, pasted, None).unwrap();
            assert_eq!(credential.secret.unwrap().0, "sk-12", "{pasted:?}");
        }
    }

    #[test]
    fn a_password_keeps_its_inner_spaces_and_its_letters() {
        let auth = Auth::Basic { username: None };
        let credential = entered(&auth, " clé à molette ", Some(" me ")).unwrap();
        assert_eq!(credential.username.as_deref(), Some("me"));
        assert_eq!(credential.secret.unwrap().0, "clé à molette");
    }

    #[test]
    fn a_key_that_is_sent_as_the_user_name_is_the_secret() {
        let credential = entered(&Auth::Basic { username: None }, "X", Some("sk-12")).unwrap();
        let secrets: Vec<_> = credential.secrets().map(|it| it.0).collect();
        assert_eq!(secrets, ["sk-12", "c2stMTI6WA=="]);
    }

    #[test]
    fn what_is_missing_or_cannot_be_sent_is_named() {
        let field = |auth, secret| entered(auth, secret, None).unwrap_err().field;
        assert_eq!(field(&Auth::Bearer, " \n"), "credential.secret");
        assert_eq!(field(&Auth::Bearer, "a\0b"), "credential.secret");
        assert_eq!(
            field(&Auth::Basic { username: None }, "a"),
            "credential.username"
        );
    }
}
