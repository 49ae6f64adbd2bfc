//! The token in every form.

use std::fmt;

use askama::filters::HtmlSafe;
use subtle::ConstantTimeEq;

use crate::domain::base::id::PersonId;
use crate::domain::base::keys::{Keyring, Secret, hmac};

/// Proves that a form came from one of our pages: only they know the cookie that it is made from.
/// It displays as the form's hidden field.
#[derive(Clone)]
pub struct Csrf(String);

impl Csrf {
    pub fn of(cookie: &Secret) -> Self {
        Self(hex::encode(hmac(cookie.0.as_bytes(), b"askfirst form")))
    }

    /// A token that is signed as `person`'s, which can still be checked when the cookie has gone.
    pub(crate) fn signed(cookie: &Secret, person: PersonId, keys: &Keyring) -> Self {
        let claim = format!("{}.{person}", Self::of(cookie).0);
        Self(format!("{claim}.{}", signature(&claim, keys)))
    }

    /// Only the part that is made from the cookie counts, so a form outlives a change of secret.
    pub(crate) fn accepts(&self, given: &str) -> bool {
        let cookie_part = |token: &str| token.split('.').next().unwrap_or_default().to_owned();
        same(&cookie_part(&self.0), &cookie_part(given))
    }

    /// Whom the form with the token `given` was shown to. That grants nothing but to keep its text.
    pub(crate) fn shown_to(given: &str, keys: &Keyring) -> Option<PersonId> {
        let (claim, signed) = given.rsplit_once('.')?;
        same(signed, &signature(claim, keys)).then_some(())?;
        claim.split_once('.')?.1.parse().ok()
    }
}

fn signature(claim: &str, keys: &Keyring) -> String {
    hex::encode(hmac(&keys.current("form's reader"), claim.as_bytes()))
}

fn same(one: &str, other: &str) -> bool {
    one.as_bytes().ct_eq(other.as_bytes()).into()
}

impl fmt::Display for Csrf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"<input type="hidden" name="csrf" value="{}">"#, self.0)
    }
}

impl HtmlSafe for Csrf {}
