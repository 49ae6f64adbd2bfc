//! JSON Web Tokens signed with ES256, the one algorithm that askfirst signs with.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair,
    UnparsedPublicKey,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::keys::Secret;

#[derive(Debug, thiserror::Error)]
#[error("a signing key could not be made, read or used")]
pub struct KeyError;

pub struct SigningKey {
    pair: EcdsaKeyPair,
    public: PublicKey,
    header: String,
}

/// An uncompressed point of the curve P-256.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PublicKey(pub [u8; 65]);

impl SigningKey {
    /// A new key, as the text that [`Self::read`] takes.
    pub fn generate() -> Result<Secret, KeyError> {
        let pkcs8 =
            EcdsaKeyPair::generate_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &SystemRandom::new());
        Ok(Secret(BASE64.encode(pkcs8.map_err(|_| KeyError)?)))
    }

    pub fn read(text: &Secret) -> Result<Self, KeyError> {
        let pkcs8 = BASE64.decode(&text.0).map_err(|_| KeyError)?;
        let algorithm = &ECDSA_P256_SHA256_FIXED_SIGNING;
        let pair = EcdsaKeyPair::from_pkcs8(algorithm, &pkcs8, &SystemRandom::new());
        let pair = pair.map_err(|_| KeyError)?;
        let public = pair.public_key().as_ref().try_into();
        let public = PublicKey(public.map_err(|_| KeyError)?);
        let header = json!({ "alg": "ES256", "typ": "JWT", "kid": public.id() });
        Ok(Self {
            header: BASE64.encode(header.to_string()),
            pair,
            public,
        })
    }

    pub fn public(&self) -> PublicKey {
        self.public
    }

    pub fn sign(&self, claims: &impl Serialize) -> Result<String, KeyError> {
        let claims = serde_json::to_vec(claims).map_err(|_| KeyError)?;
        let signed = format!("{}.{}", self.header, BASE64.encode(claims));
        let signature = self.pair.sign(&SystemRandom::new(), signed.as_bytes());
        let signature = BASE64.encode(signature.map_err(|_| KeyError)?);
        Ok(format!("{signed}.{signature}"))
    }
}

impl PublicKey {
    fn coordinates(&self) -> (String, String) {
        (BASE64.encode(&self.0[1..33]), BASE64.encode(&self.0[33..]))
    }

    /// Its thumbprint, by RFC 7638, which tokens give as their `kid`.
    pub fn id(&self) -> String {
        let (x, y) = self.coordinates();
        let members = format!(r#"{{"crv":"P-256","kty":"EC","x":"{x}","y":"{y}"}}"#);
        BASE64.encode(Sha256::digest(members))
    }

    pub fn jwk(&self) -> Value {
        let (x, y) = self.coordinates();
        json!({ "kty": "EC", "crv": "P-256", "alg": "ES256", "use": "sig", "kid": self.id(), "x": x, "y": y })
    }

    /// The claims of `token`, if this key signed it. The algorithm that its header names is never used.
    pub fn verify<T: DeserializeOwned>(&self, token: &str) -> Option<T> {
        let (signed, signature) = token.rsplit_once('.')?;
        UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, &self.0)
            .verify(signed.as_bytes(), &BASE64.decode(signature).ok()?)
            .ok()?;
        serde_json::from_slice(&BASE64.decode(signed.split_once('.')?.1).ok()?).ok()
    }
}
