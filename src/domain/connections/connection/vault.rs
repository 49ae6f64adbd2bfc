//! Encrypts what is secret before it is stored, with a key that the database does not hold.

use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Spec, headers};
use crate::domain::base::id::{AgentId, ChannelId, ConnectionId, PersonId};
use crate::domain::base::keys::{self, Key, Keyring};

const PURPOSE: &str = "vault";
const NONCE_BYTES: usize = 24;

/// A random nonce and an XChaCha20-Poly1305 ciphertext, in base64.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sealed(pub String);

/// The row that a sealed value belongs in. Anywhere else it does not open.
#[derive(Debug, Clone)]
pub struct Binding(String);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the stored credential cannot be decrypted with this server's secrets")]
pub struct Unreadable;

impl Binding {
    /// Covers where the credential goes too, so that editing the row cannot send it elsewhere.
    pub fn connection(id: ConnectionId, owner: PersonId, spec: &Spec) -> Self {
        let urls: Vec<_> = spec.endpoints().map(|(_, url)| url.as_str()).collect();
        let place = format!("connection {id} {owner} {}", urls.join(" "));
        Self(match spec.headers.is_empty() {
            true => place,
            false => format!("{place}\n{}", headers::canonical(&spec.headers)),
        })
    }

    pub fn channel(id: ChannelId, owner: PersonId) -> Self {
        Self(format!("channel {id} {owner}"))
    }

    /// The key that seals the record.
    pub(crate) fn record() -> Self {
        Self("record".to_owned())
    }

    pub(crate) fn push_key() -> Self {
        Self("push key".to_owned())
    }

    pub(crate) fn callback(agent: AgentId) -> Self {
        Self(format!("callback {agent}"))
    }

    pub(crate) fn receipt_key() -> Self {
        Self("receipt key".to_owned())
    }

    pub(crate) fn mailed_link(token_hash: &str) -> Self {
        Self(format!("letter {token_hash}"))
    }

    pub(crate) fn instance(agent: AgentId, provisioner: PersonId) -> Self {
        Self(format!("instance {agent} {provisioner}"))
    }

    /// A browser's trip to the sign-in provider.
    pub(crate) fn trip(state: &str) -> Self {
        Self(format!("trip {state}"))
    }

    pub(crate) fn form(person: PersonId) -> Self {
        Self(format!("form {person}"))
    }

    pub fn sign_in(state_digest: &str, person: PersonId) -> Self {
        Self(format!("sign-in {state_digest} {person}"))
    }
}

pub(crate) fn seal(keyring: &Keyring, binding: &Binding, value: &impl Serialize) -> Sealed {
    let plain = serde_json::to_vec(value).expect("our own types can be written as JSON");
    encrypt(keyring.current(PURPOSE), binding, &plain)
}

pub fn open<T: DeserializeOwned>(
    keyring: &Keyring,
    binding: &Binding,
    sealed: &Sealed,
) -> Result<T, Unreadable> {
    let (_, plain) = decrypt(keyring, binding, sealed)?;
    serde_json::from_slice(&plain).map_err(|_| Unreadable)
}

/// The value, sealed under the current key; `None` if it is under that key already.
pub(crate) fn reseal(
    keyring: &Keyring,
    binding: &Binding,
    sealed: &Sealed,
) -> Result<Option<Sealed>, Unreadable> {
    let (key, plain) = decrypt(keyring, binding, sealed)?;
    let current = keyring.current(PURPOSE);
    Ok((key != current).then(|| encrypt(current, binding, &plain)))
}

fn encrypt(key: Key, binding: &Binding, msg: &[u8]) -> Sealed {
    let (nonce, aad) = (keys::random::<NONCE_BYTES>(), binding.0.as_bytes());
    let ciphertext = XChaCha20Poly1305::new(&key.into())
        .encrypt(&nonce.into(), Payload { msg, aad })
        .expect("the cipher takes far more than a credential");
    Sealed(BASE64_STANDARD.encode([&nonce[..], &ciphertext].concat()))
}

/// The key that opened it, and what it holds.
fn decrypt(
    keyring: &Keyring,
    binding: &Binding,
    sealed: &Sealed,
) -> Result<(Key, Vec<u8>), Unreadable> {
    let bytes = BASE64_STANDARD.decode(&sealed.0).map_err(|_| Unreadable)?;
    let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>().ok_or(Unreadable)?;
    let aad = binding.0.as_bytes();
    let attempt = |key: Key| {
        let cipher = XChaCha20Poly1305::new(&key.into());
        Some((
            key,
            cipher.decrypt(nonce.into(), Payload { msg, aad }).ok()?,
        ))
    };
    keyring.all(PURPOSE).find_map(attempt).ok_or(Unreadable)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::connections::connection::spec::tests::spec;

    fn keyring(letters: &str) -> Keyring {
        let secrets: Vec<_> = letters.split(',').map(|it| it.repeat(32)).collect();
        Keyring::parse(&secrets.join(",")).unwrap()
    }

    #[test]
    fn a_credential_opens_only_in_its_own_row() {
        let (keys, spec) = (keyring("a"), spec(r#"{"scheme":"bearer"}"#));
        let (id, owner) = (ConnectionId::generate(), PersonId::generate());
        let own = Binding::connection(id, owner, &spec);
        let sealed = seal(&keys, &own, &"marker");
        assert_eq!(open(&keys, &own, &sealed), Ok("marker".to_owned()));
        assert_ne!(sealed, seal(&keys, &own, &"marker"));

        let mut moved = spec.clone();
        moved.base_url = "https://other.example".parse().unwrap();
        for other in [
            Binding::connection(ConnectionId::generate(), owner, &spec),
            Binding::connection(id, PersonId::generate(), &spec),
            Binding::connection(id, owner, &moved),
        ] {
            assert_eq!(open::<String>(&keys, &other, &sealed), Err(Unreadable));
        }
    }

    #[test]
    fn once_resealed_it_no_longer_needs_the_old_key() {
        let binding = Binding::sign_in("state", PersonId::generate());
        let old = seal(&keyring("a"), &binding, &7);
        assert_eq!(open::<u8>(&keyring("b"), &binding, &old), Err(Unreadable));

        let new = reseal(&keyring("b,a"), &binding, &old).unwrap().unwrap();
        assert_eq!(open(&keyring("b"), &binding, &new), Ok(7));
        assert_eq!(reseal(&keyring("b,a"), &binding, &new), Ok(None));
    }
}
