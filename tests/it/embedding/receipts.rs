//! Receipts, and the keys that sign them.

use std::time::Duration;

use askfirst::domain::base::jwt::PublicKey;
use askfirst::domain::base::keys::Keyring;
use askfirst::domain::base::time::MINUTE;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use reqwest::Method;
use serde_json::{Value, json};

use super::{ANN, Shop, refund};
use crate::support::{Caller, Response, SECRET, TestApp, question, tool};

async fn published(app: &TestApp) -> Vec<Value> {
    let set = Caller::new(&app.url, "")
        .get("/.well-known/jwks.json")
        .await;
    set.expect(200)["keys"].as_array().unwrap().clone()
}

/// The claims of the reply's receipt, if a published key signed it.
async fn checked(app: &TestApp, reply: &Response) -> Option<Value> {
    let receipt = reply.string("/receipt");
    published(app).await.iter().find_map(|jwk| {
        let part = |name: &str| BASE64.decode(jwk[name].as_str().unwrap()).unwrap();
        let point = [vec![4], part("x"), part("y")].concat();
        PublicKey(point.try_into().unwrap()).verify(&receipt)
    })
}

impl Shop {
    async fn approved_refund(&self, at: &TestApp) -> Response {
        let (agent, call) = (self.agent.via(at), refund(ANN, 700));
        let ask = agent.asks(&call).await;
        self.customer(ANN).await.says_yes(&ask).await.expect(200);
        agent.calls(&call).await.is("approved")
    }
}

#[tokio::test]
async fn a_receipt_holds_the_exact_call_and_a_replay_has_the_same_claims() {
    let shop = Shop::new().await;
    let send = async |args: &str| {
        let body = format!(
            r#"{{"kind":"tool","tool":"refund","args":{args},"user":"{ANN}","ref":"SUP-1","audience":"payments","wait":0}}"#
        );
        let request = shop.agent.request(Method::POST, "/v1/asks");
        Response::of(request.header("Idempotency-Key", "one").body(body)).await
    };
    let shown = r#"{"order":12345678901234567890123,"cents":90000.10}"#;
    let reordered = r#"{"cents":90000.10,"order":12345678901234567890123}"#;
    let waiting = send(shown).await;
    assert!(waiting["receipt"].is_null());
    let ann = shop.customer(ANN).await;
    ann.says_yes(&waiting.ask_id()).await.expect(200);
    shop.kim.approves(&waiting.ask_id()).await;

    let reply = send(reordered).await.is("approved");
    let claims = checked(&shop.app, &reply).await.unwrap();
    let now = shop.app.service.clock.now().0 / 1000;
    let expected = json!({
        "iss": shop.app.url, "aud": "payments", "sub": shop.agent.id, "jti": reply["decision_id"],
        "iat": now, "exp": now + 600,
        "call": { "tool": "refund", "args": shown, "user": ANN, "ref": "SUP-1" },
        "decided_by": { "stage": "person", "people": ["kim@example.org"], "user": ANN, "passkey": false },
    });
    assert_eq!(claims, expected);

    shop.app.advance(MINUTE).await;
    let replay = send(shown).await.is("approved");
    assert_eq!(replay["replayed"], true);
    assert_eq!(checked(&shop.app, &replay).await, Some(expected));
}

#[tokio::test]
async fn the_audience_is_part_of_the_call_and_only_a_yes_to_one_has_a_receipt() {
    let shop = Shop::new().await;
    let (owner, agent, plain) = (
        &shop.app.owner,
        &shop.agent,
        tool("deploy", json!({ "to": "a" })),
    );
    let mut call = plain.clone();
    (call["audience"], call["editable"]) = ("releases".into(), true.into());
    let ask = agent.asks(&call).await;
    let edit = json!({ "decision": "approve", "args": { "to": "b" } });
    owner.answers(&ask, edit).await.expect(200);
    let elsewhere = agent
        .calls_with(&call, json!({ "audience": "payments" }))
        .await;
    owner
        .declines(&elsewhere.is("awaiting_approval").ask_id())
        .await;
    let declined = agent
        .calls_with(&call, json!({ "audience": "payments" }))
        .await;
    assert!(declined.is("declined")["receipt"].is_null());

    let picked_up = agent
        .post(&format!("/v1/asks/{ask}/pickup"), json!({}))
        .await;
    let claims = checked(&shop.app, &picked_up).await.unwrap();
    assert_eq!(claims["call"]["args"], r#"{"to":"b"}"#);

    let standing = tool("deploy", json!({ "to": "c" }));
    owner.approves_always(&agent.asks(&standing).await).await;
    assert!(agent.calls(&standing).await.is("approved")["receipt"].is_null());
    let unasked = agent
        .calls_with(&standing, json!({ "audience": "releases" }))
        .await;
    assert_eq!(
        checked(&shop.app, &unasked).await.unwrap()["decided_by"],
        json!({ "stage": "standing", "people": [], "user": null, "passkey": false })
    );
    for (call, audience) in [(&plain, " "), (&question("Why?"), "payments")] {
        let refused = agent
            .calls_with(call, json!({ "audience": audience }))
            .await;
        refused.refuses("audience");
    }
}

#[tokio::test]
async fn a_retired_key_is_listed_until_its_last_receipt_has_expired() {
    let shop = Shop::new().await;
    let replica = shop.app.replica().await;
    let before = shop.approved_refund(&replica).await;
    let rotated = shop.app.owner.post("/v1/receipt-key", json!({})).await;
    assert_eq!(rotated.expect(200)["keys"].as_array().unwrap().len(), 2);
    shop.app.advance(Duration::from_secs(1)).await;
    let after = shop.approved_refund(&replica).await;

    shop.app.advance(Duration::from_secs(598)).await;
    assert!(checked(&shop.app, &before).await.is_some());
    shop.app.advance(2 * MINUTE).await;
    assert_eq!(published(&replica).await.len(), 1);
    assert_eq!(checked(&shop.app, &before).await, None);
    assert!(checked(&shop.app, &after).await.is_some());
}

#[tokio::test]
async fn the_key_outlives_a_restart_and_a_change_of_the_secret() {
    let mut shop = Shop::new().await;
    let (first, new) = (published(&shop.app).await, "n".repeat(32));
    assert!(first[0]["d"].is_null());
    for secrets in [format!("{new},{SECRET}"), new] {
        let keys = Keyring::parse(&secrets).unwrap();
        shop.app.restart_with(|config| config.keys = keys).await;
    }
    assert_eq!(published(&shop.app).await, first);
    let reply = shop.approved_refund(&shop.app).await;
    assert!(checked(&shop.app, &reply).await.is_some());
}
