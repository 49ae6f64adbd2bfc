//! The token in an ask's link. It proves that askfirst issued the link, and grants nothing.

use subtle::ConstantTimeEq;

use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::keys::{Key, Keyring, hmac};
use crate::domain::base::time::Timestamp;

const PURPOSE: &str = "askfirst link";

/// What a token is signed over.
#[derive(Debug, Clone, Copy)]
pub struct Link {
    pub ask: AskId,
    pub agent: AgentId,
    pub expires_at: Timestamp,
}

impl Link {
    /// The token, in letters and digits only, since chat apps eat punctuation.
    pub fn token(self, keys: &Keyring) -> String {
        self.token_under(&keys.current(PURPOSE))
    }

    /// Whether `given` is this link's token under any key. Punctuation stuck to its end is ignored.
    pub fn verify(self, keys: &Keyring, given: &str) -> bool {
        let given = without_trailing_marks(given);
        keys.all(PURPOSE).any(|key| {
            self.token_under(&key)
                .as_bytes()
                .ct_eq(given.as_bytes())
                .into()
        })
    }

    fn token_under(self, key: &Key) -> String {
        let message = format!("{}.{}.{}", self.ask, self.agent, self.expires_at.0);
        hex::encode(hmac(key, message.as_bytes()))
    }
}

/// The letters and digits that `text` starts with.
pub(crate) fn without_trailing_marks(text: &str) -> &str {
    let mut words = text
        .trim_start()
        .split(|c: char| !c.is_ascii_alphanumeric());
    words.next().unwrap_or_default()
}
