//! A passkey in software, and what the page's script does with one.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_ASN1_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Browser, Page, TestApp};

/// Passkeys need a host name. The tests' browser takes every link to the real address.
pub const ORIGIN: &str = "https://approve.example.org";

/// The user is present, and has been verified.
const FLAGS: u8 = 0b101;
const HAS_CREDENTIAL: u8 = 0x40;

pub async fn app_with_passkeys() -> TestApp {
    TestApp::start_with(|it| it.public_url = ORIGIN.parse().unwrap()).await
}

/// The challenge that the script would get from `path`.
pub async fn challenge(browser: &Browser, path: &str, fields: &[(&str, &str)]) -> Value {
    let reply = browser.post(path, fields).await;
    serde_json::from_str(&reply.assert_status(200).html).unwrap()
}

pub struct Authenticator {
    key: EcdsaKeyPair,
    user: Mutex<Value>,
    counter: AtomicU32,
}

impl Authenticator {
    pub fn fresh() -> Self {
        let pkcs8 = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new()).unwrap();
        Self::with_key(pkcs8.as_ref(), Value::Null)
    }

    pub fn with_key(pkcs8: &[u8], user: Value) -> Self {
        Self {
            key: EcdsaKeyPair::from_pkcs8(&ES256, pkcs8, &SystemRandom::new()).unwrap(),
            user: user.into(),
            counter: AtomicU32::new(1),
        }
    }

    /// The first passkey of whoever is signed in to `browser`.
    pub async fn added_in(browser: &Browser) -> Self {
        let it = Self::fresh();
        let asked = challenge(browser, "/settings/devices/passkeys/new", &[]).await;
        let fields = [("passkey", &*it.create(&asked))];
        let page = browser.post("/settings/devices/passkeys", &fields).await;
        page.assert_shows("The passkey is added");
        it
    }

    pub async fn sign_in(&self, browser: &Browser, next: &str) -> Page {
        let reply = self.sign(&challenge(browser, "/login/passkey", &[]).await);
        browser
            .post("/login", &[("passkey", &reply), ("next", next)])
            .await
    }

    /// The value of a form's field `passkey`, for a challenge to make one.
    pub fn create(&self, challenge: &Value) -> String {
        *self.user.lock().unwrap() = challenge["options"]["user"]["id"].clone();
        let point = self.key.public_key().as_ref();
        let mut data = self.data(FLAGS | HAS_CREDENTIAL);
        data.extend([0; 16].into_iter().chain([0, 32]).chain(self.id()));
        // In CBOR: {kty: EC2, alg: ES256, crv: P-256, x, y}.
        data.extend(
            [0xa5, 1, 2, 3, 0x26, 0x20, 1, 0x21, 0x58, 32]
                .iter()
                .chain(&point[1..33]),
        );
        data.extend([0x22, 0x58, 32].iter().chain(&point[33..]));
        let head = b"\xa3\x63fmt\x64none\x67attStmt\xa0\x68authData\x58";
        let object = [&head[..], &[data.len().try_into().unwrap()], &data[..]].concat();
        let response = json!({
            "attestationObject": BASE64.encode(object),
            "clientDataJSON": BASE64.encode(client_data("webauthn.create", challenge, ORIGIN)),
        });
        self.reply(challenge, response)
    }

    /// The value of a form's field `passkey`, for a challenge to sign.
    pub fn sign(&self, challenge: &Value) -> String {
        self.sign_at(ORIGIN, challenge)
    }

    pub fn sign_at(&self, origin: &str, challenge: &Value) -> String {
        let (data, client) = (
            self.data(FLAGS),
            client_data("webauthn.get", challenge, origin),
        );
        let signed = [&data[..], &Sha256::digest(&client)[..]].concat();
        let response = json!({
            "authenticatorData": BASE64.encode(data),
            "clientDataJSON": BASE64.encode(client),
            "signature": BASE64.encode(self.key.sign(&SystemRandom::new(), &signed).unwrap()),
            "userHandle": *self.user.lock().unwrap(),
        });
        self.reply(challenge, response)
    }

    fn id(&self) -> Vec<u8> {
        Sha256::digest(self.key.public_key()).to_vec()
    }

    fn data(&self, flags: u8) -> Vec<u8> {
        let count = self.counter.fetch_add(1, Ordering::Relaxed);
        let mut data = Sha256::digest(ORIGIN.trim_start_matches("https://")).to_vec();
        data.push(flags);
        data.extend(count.to_be_bytes());
        data
    }

    fn reply(&self, challenge: &Value, response: Value) -> String {
        let id = BASE64.encode(self.id());
        let credential =
            json!({ "id": id, "rawId": id, "type": "public-key", "response": response });
        json!({ "ticket": challenge["ticket"], "credential": credential }).to_string()
    }
}

fn client_data(kind: &str, challenge: &Value, origin: &str) -> String {
    json!({ "type": kind, "challenge": challenge["options"]["challenge"], "origin": origin })
        .to_string()
}
