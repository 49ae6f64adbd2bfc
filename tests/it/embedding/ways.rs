//! How an answer came, and from where.

use reqwest::Method;
use serde_json::{Value, json};

use super::{ANN, Shop, refund};
use crate::support::{Caller, Response, tool};

const STAFF_ADDRESS: &str = "203.0.113.7";

async fn answer_from(address: &str, caller: &Caller, ask: &str, decision: &str) {
    let request = caller.request(Method::POST, &format!("/v1/asks/{ask}/answer"));
    let request = request.header("x-forwarded-for", address);
    Response::of(request.json(&json!({ "decision": decision })))
        .await
        .expect(200);
}

impl Shop {
    /// Picks the answer up, and reads the record.
    async fn record_of(&self, call: &Value) -> Response {
        let decision = self.agent.calls(call).await.string("/decision_id");
        self.app
            .owner
            .get(&format!("/v1/decisions/{decision}"))
            .await
    }
}

#[tokio::test]
async fn the_record_says_how_and_from_where_each_answer_came() {
    let shop = Shop::new().await;
    let (call, staff) = (
        tool("deploy", json!({})),
        shop.app.browser(&shop.app.owner).await,
    );
    let ask = shop.agent.asks(&call).await;
    staff
        .open(&format!("/pending/{ask}"))
        .await
        .press("Approve once")
        .await;
    let record = shop.record_of(&call).await;
    assert_eq!([&record["via"], &record["address"]], ["card", "127.0.0.1"]);
    assert!(record["asked_at"].is_string() && record["answered_at"].is_string());

    let ask = shop.agent.asks(&call).await;
    let listed = staff.open(&format!("/pending/{ask}?listed=1")).await;
    listed.press("Approve once").await;
    assert_eq!(shop.record_of(&call).await["via"], "inbox");
    let ask = shop.agent.asks(&call).await;
    staff
        .post("/pending", &[("ask", &ask), ("decision", "approve")])
        .await;
    assert_eq!(shop.record_of(&call).await["via"], "inbox");

    let ask = shop.agent.asks(&call).await;
    answer_from(STAFF_ADDRESS, &shop.app.owner, &ask, "decline").await;
    let record = shop.record_of(&call).await;
    assert_eq!([&record["via"], &record["address"]], ["api", STAFF_ADDRESS]);
    let again = shop.agent.calls(&call).await;
    assert_eq!(again["ask"]["answered_before"]["decision"], "decline");
    assert!(!again.text.contains(STAFF_ADDRESS));
}

#[tokio::test]
async fn each_vote_has_its_own_way_and_only_the_record_shows_an_address() {
    let shop = Shop::new().await;
    let (call, ann) = (refund(ANN, 90_000), shop.customer(ANN).await);
    let ask = shop.agent.asks(&call).await;
    answer_from(STAFF_ADDRESS, &shop.kim, &ask, "approve").await;
    let path = format!("/v1/asks/{ask}");
    for seen in [
        shop.agent.calls(&call).await,
        shop.agent.get(&path).await,
        ann.reads(&ask).await,
    ] {
        assert!(!seen.expect(200).text.contains(STAFF_ADDRESS));
    }
    answer_from("198.51.100.9", &ann.api, &ask, "approve").await;
    let record = shop.record_of(&call).await;
    let ways = record["votes"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(ways.map(|it| json!([
            it["person"],
            it["user"],
            it["via"],
            it["address"]
        ]))),
        json!([
            ["kim@example.org", null, "api", STAFF_ADDRESS],
            [null, ANN, "pass", "198.51.100.9"]
        ])
    );
}
