//! Reads an error out of a vendor's reply, in the shapes that vendors give one.

use crate::domain::base::json::{Node, View};

/// An error is short. A longer reply is data, and is not searched.
const MAX_BYTES: usize = 8 << 10;

const MAX_CODE: usize = 50;

/// Where vendors put the word that names an error.
const CODES: [&str; 10] = [
    "/error",
    "/error/status",
    "/error/code",
    "/error/type",
    "/error_code",
    "/errorCode",
    "/errors/0/code",
    "/errors/0/errorType",
    "/code",
    "/status",
];

/// All that a reply holds, if it is only an error.
const ERROR_FIELDS: [&str; 5] = [
    "error",
    "error_description",
    "error_uri",
    "error_codes",
    "message",
];

/// The codes by which a vendor says that it did nothing, since the credential is no good.
const REFUSALS: [&str; 7] = [
    "account_inactive",
    "expired_token",
    "invalid_auth",
    "invalid_token",
    "not_authed",
    "token_expired",
    "token_revoked",
];

/// The codes by which it says that the same request may work later.
const PASSING: [&str; 9] = [
    "fatal_error",
    "internal_error",
    "rate_limited",
    "ratelimited",
    "request_timeout",
    "server_error",
    "service_unavailable",
    "slow_down",
    "temporarily_unavailable",
];

#[derive(Debug, Default)]
pub(crate) struct Complaint {
    /// A word such as `invalid_grant`. Prose is never taken for one, since it may quote a secret.
    pub code: Option<String>,
}

impl Complaint {
    /// The error in a reply with this status and body; `None` if the request worked.
    pub fn of(status: u16, body: Option<Node<'_>>) -> Option<Self> {
        let body = body.filter(|it| it.text().len() <= MAX_BYTES);
        let code = |body: Node<'_>| {
            let mut words = CODES.iter().filter_map(|at| body.pointer(at)?.as_str());
            words.find(|it| is_code(it)).map(String::from)
        };
        (status >= 400 || body.is_some_and(is_an_error)).then(|| Self {
            code: body.and_then(code),
        })
    }

    pub(crate) fn refuses_credential(&self) -> bool {
        self.is_among(&REFUSALS)
    }

    pub(crate) fn may_pass(&self) -> bool {
        self.is_among(&PASSING)
    }

    fn is_among(&self, codes: &[&str]) -> bool {
        let is_listed = |code: &str| codes.iter().any(|it| it.eq_ignore_ascii_case(code));
        self.code.as_deref().is_some_and(is_listed)
    }
}

/// Whether the reply is itself an error. A record that has a field called `error` is not one.
fn is_an_error(body: Node<'_>) -> bool {
    let View::Object(fields) = body.view() else {
        return false;
    };
    let is_filled = |name: &str| {
        let is_empty =
            |it: Node<'_>| matches!(it.text(), "null" | "false" | "0" | "\"\"" | "[]" | "{}");
        body.get(name).is_some_and(|it| !is_empty(it))
    };
    let is_false = |name: &str| body.get(name).and_then(Node::as_bool) == Some(false);
    match is_false("ok") || is_false("success") {
        true => is_filled("error") || is_filled("errors"),
        false => {
            is_filled("error")
                && fields
                    .iter()
                    .all(|(name, _)| ERROR_FIELDS.contains(&&**name))
        }
    }
}

fn is_code(word: &str) -> bool {
    (1..=MAX_CODE).contains(&word.len())
        && word
            .chars()
            .all(|c| c.is_ascii_alphabetic() || "_-.".contains(c))
}
