//! The server's secrets, and the bearer keys that it hands out.

use std::fmt;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use super::input::{self, Invalid};

const MIN_SECRET: usize = 32;

pub type Key = [u8; 32];

/// The server's secrets. The first signs and encrypts; all of them verify and decrypt.
#[derive(Clone)]
pub struct Keyring {
    current: String,
    earlier: Vec<String>,
}

impl Keyring {
    /// Reads one secret, or several with commas between.
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let mut secrets = text.split(',').map(input::trim).filter(|s| !s.is_empty());
        let current = secrets.next().unwrap_or_default().to_owned();
        let earlier = secrets.map(str::to_owned).collect();
        let keyring = Self { current, earlier };
        if keyring.secrets().any(|s| s.chars().count() < MIN_SECRET) {
            let problem = format!(
                "must hold secrets of {MIN_SECRET} characters or more (a comma separates two)"
            );
            return Err(Invalid::new("ASKFIRST_SECRET", problem));
        }
        Ok(keyring)
    }

    fn secrets(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.current).chain(&self.earlier)
    }

    /// The key to sign or encrypt with for `purpose`. No two purposes share a key.
    pub fn current(&self, purpose: &str) -> Key {
        hmac(self.current.as_bytes(), purpose.as_bytes())
    }

    /// Every key for `purpose`, the current one first.
    pub fn all(&self, purpose: &str) -> impl Iterator<Item = Key> {
        self.secrets()
            .map(move |secret| hmac(secret.as_bytes(), purpose.as_bytes()))
    }
}

impl fmt::Debug for Keyring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Keyring(..)")
    }
}

/// HMAC-SHA256.
pub fn hmac(key: &[u8], message: &[u8]) -> [u8; 32] {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.update(message);
    mac.finalize().into_bytes().into()
}

/// SHA-256, in hex. Bearer keys are stored so; they are too random to need a slow hash.
pub fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// `N` bytes from the operating system's generator.
pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}

/// An unguessable word of letters and digits.
pub fn random_word() -> String {
    hex::encode(random::<24>())
}

/// How an agent's key starts.
pub(crate) const AGENT_KEY_PREFIX: &str = "afk_";
/// How a key that vouches for an application's users starts.
pub(crate) const VOUCHING_KEY_PREFIX: &str = "afv_";
/// How a user's pass starts.
pub(crate) const PASS_PREFIX: &str = "afu_";
/// How a personal token starts.
pub(crate) const PERSON_TOKEN_PREFIX: &str = "afp_";

/// Text that must reach no log.
#[derive(Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
#[serde(transparent)]
pub struct Secret(pub String);

impl Secret {
    /// A new bearer key that starts with `prefix`.
    pub fn generate(prefix: &str) -> Self {
        Self(format!("{prefix}{}", random_word()))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
