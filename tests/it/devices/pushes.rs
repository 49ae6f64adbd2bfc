//! Web Push, decrypted at a push service on loopback.

use askfirst::domain::base::jwt::PublicKey;
use askfirst::domain::base::keys::Keyring;
use askfirst::domain::base::time::DAY;
use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use web_push_native::p256::SecretKey;

use super::{DEVICES, paired_with};
use crate::channels::receiver::start_app;
use crate::support::{Browser, PASSWORD, Page, SECRET, TestApp, eventually, shell, tool};

const AUTH: [u8; 16] = [7; 16];

/// A push service, and the browser that it delivers to. Its path `/gone` replies 404.
struct PushService {
    origin: String,
    key: SecretKey,
    pushes: mpsc::UnboundedReceiver<(HeaderMap, Bytes)>,
}

impl PushService {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let (sender, pushes) = mpsc::unbounded_channel();
        let receive = move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let _ = sender.send((headers, body));
            std::future::ready(match uri.path() {
                "/gone" => StatusCode::NOT_FOUND,
                _ => StatusCode::CREATED,
            })
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
        let key = SecretKey::from_slice(&[9; 32]).unwrap();
        Self {
            origin,
            key,
            pushes,
        }
    }

    fn keys(&self) -> Value {
        let p256dh = BASE64.encode(self.key.public_key().to_sec1_bytes());
        json!({ "p256dh": p256dh, "auth": BASE64.encode(AUTH) })
    }

    async fn subscribe(&self, browser: &Browser, path: &str) -> Page {
        let (keys, endpoint) = (self.keys(), format!("{}{path}", self.origin));
        let key = |name: &'static str| (name, keys[name].as_str().unwrap());
        let fields = [("endpoint", &*endpoint), key("p256dh"), key("auth")];
        browser.post("/settings/devices/push", &fields).await
    }

    async fn next(&mut self) -> (HeaderMap, Value) {
        eventually("a push arrives", async || !self.pushes.is_empty()).await;
        let (headers, body) = self.pushes.recv().await.unwrap();
        assert!(body.len() <= 4096);
        let text = web_push_native::decrypt(body.to_vec(), &self.key, &AUTH.into()).unwrap();
        let push: Value = serde_json::from_slice(&text).unwrap();
        (headers, push["notification"].clone())
    }
}

async fn channels(app: &TestApp) -> Vec<Value> {
    let listed = app.owner.get("/v1/channels").await;
    listed["channels"].as_array().unwrap().clone()
}

#[tokio::test]
async fn a_push_names_the_conversation_and_is_signed_with_a_key_that_outlives_the_secret() {
    let (mut app, mut service) = (start_app().await, PushService::start().await);
    let phone = app.browser(&app.owner).await;
    let key = phone
        .open(DEVICES)
        .await
        .attributes("[data-push-key]", "data-push-key")
        .concat();
    service
        .subscribe(&phone, "/a")
        .await
        .assert_shows("now gets a push");
    let new = "another secret that is long enough for the tests";
    for secrets in [format!("{new},{SECRET}"), new.to_owned()] {
        app.restart_with(|it| it.keys = Keyring::parse(&secrets).unwrap())
            .await;
    }

    let title = json!({ "session_title": "shop: use ghp_0000aaaa1111bbbb2222\u{7}", "ttl": 600 });
    let asked = app
        .agent("laptop")
        .await
        .calls_with(&shell("make marker"), title)
        .await;
    let (headers, push) = service.next().await;
    assert_eq!(push["title"], "laptop asks to run a shell command");
    assert_eq!(push["navigate"], asked.link());
    let body = push["body"].as_str().unwrap();
    assert!(
        body.starts_with("In shop: use ") && !body.contains("1111"),
        "{body}"
    );
    assert!(!push.to_string().contains("marker"));
    assert_eq!(headers["ttl"], "600");

    let signature = headers["authorization"].to_str().unwrap();
    let token = signature.strip_prefix("vapid t=").unwrap();
    let token = token.strip_suffix(&format!(", k={key}")).unwrap();
    let public = PublicKey(BASE64.decode(key).unwrap().try_into().unwrap());
    assert_eq!(
        public.verify::<Value>(token).unwrap()["aud"],
        service.origin
    );
}

#[tokio::test]
async fn the_longest_push_still_fits() {
    let (app, mut service) = (start_app().await, PushService::start().await);
    let channel = json!({ "type": "web_push", "url": service.origin, "keys": service.keys(), "include_args": true });
    app.owner.post("/v1/channels", channel).await.expect(201);
    let wide = "😀".repeat(256);
    let prose = json!({ "session_title": wide, "justification": wide, "description": wide });
    let agent = app.agent(&wide).await;
    agent
        .calls_with(&tool("send", json!({ "text": wide })), prose)
        .await;
    assert!(
        service.next().await.1["body"]
            .as_str()
            .unwrap()
            .contains("Arguments")
    );
}

#[tokio::test]
async fn pushes_outlast_a_lapsed_sign_in_and_end_when_the_device_is_signed_out() {
    let (app, mut service) = (start_app().await, PushService::start().await);
    let phone = paired_with(&app, &app.browser(&app.owner).await).await;
    service.subscribe(&phone, "/old").await;
    service.subscribe(&phone, "/new").await;
    app.advance(31 * DAY).await;
    let laptop = app.browser(&app.owner).await;
    laptop
        .open(DEVICES)
        .await
        .assert_shows("gets pushes must sign in again");

    phone.sign_in(&app.owner.email, PASSWORD).await;
    app.agent("bot").await.asks(&shell("make")).await;
    service.next().await;
    assert_eq!(channels(&app).await.len(), 1);
    laptop.open(DEVICES).await.press("Sign it out").await;
    assert!(channels(&app).await.is_empty());
}

#[tokio::test]
async fn whoever_signs_in_next_on_a_device_ends_the_last_persons_pushes() {
    let (app, service) = (start_app().await, PushService::start().await);
    let phone = app.browser(&app.owner).await;
    service.subscribe(&phone, "/a").await.assert_status(200);
    phone
        .sign_in(&app.member("kim@example.org").await.email, PASSWORD)
        .await;
    assert!(channels(&app).await.is_empty());
    phone.open(DEVICES).await.assert_lacks("gets pushes");
}

#[tokio::test]
async fn a_subscription_that_has_ended_is_not_tried_again() {
    let (app, service) = (start_app().await, PushService::start().await);
    let phone = app.browser(&app.owner).await;
    service.subscribe(&phone, "/gone").await;
    app.agent("bot").await.asks(&shell("make")).await;
    eventually("it is disabled", async || {
        channels(&app).await[0]["disabled"] == true
    })
    .await;
    phone.open(DEVICES).await.assert_shows("Turn on pushes");
}

#[tokio::test]
async fn an_endpoint_must_pass_the_address_guard_and_have_real_keys() {
    let (app, service) = (TestApp::start().await, PushService::start().await);
    let page = service
        .subscribe(&app.browser(&app.owner).await, "/a")
        .await;
    page.assert_status(422).assert_shows("cannot be used");
    let mut short = service.keys();
    short["auth"] = "AAAA".into();
    for (keys, field) in [
        (service.keys(), "url"),
        (short, "keys.auth"),
        (json!({ "p256dh": "AAAA", "auth": "" }), "keys.p256dh"),
        (Value::Null, "keys"),
    ] {
        let channel = json!({ "type": "web_push", "url": service.origin, "keys": keys });
        app.owner.post("/v1/channels", channel).await.refuses(field);
    }
}
