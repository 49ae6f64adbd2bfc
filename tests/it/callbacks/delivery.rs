//! What is sent, and what happens when a receiver fails.

use std::time::Duration;

use askfirst::domain::base::keys::{Keyring, hmac};
use askfirst::domain::base::time::{DAY, MINUTE, Timestamp};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Scene, call_back, refund};
use crate::channels::receiver::{Message, Receiver};
use crate::support::SECRET;

fn is_signed_with(secret: &str, message: &Message) -> bool {
    let header = |name: &str| message.headers[name].to_str().unwrap();
    let key = BASE64_STANDARD.decode(&secret["whsec_".len()..]).unwrap();
    let signed = [
        header("webhook-id"),
        header("webhook-timestamp"),
        &message.text,
    ]
    .join(".");
    let signature = BASE64_STANDARD.encode(hmac(&key, signed.as_bytes()));
    header("webhook-signature") == format!("v1,{signature}")
}

fn rest_of(delivery: &Value) -> Duration {
    let time = |field: &str| serde_json::from_value::<Timestamp>(delivery[field].clone()).unwrap();
    time("next_attempt_at").since(time("last_attempt_at"))
}

#[tokio::test]
async fn a_callback_is_signed_and_holds_neither_the_answer_nor_the_arguments() {
    let it = Scene::start().await;
    let call = r#"{"kind":"tool","tool":"refund","args":{"order":42},"wait":0,
        "ref":"SUP-42","session":"run-7","metadata":{"job":9007199254740993123456}}"#;
    let ask = it.agent.post_text("/v1/asks", call).await.ask_id();

    let answered = it.app.owner.approves_once(&ask).await;

    let message = it.receiver.message(1).await;
    let at = answered.string("/answer/decided_at");
    let data = format!(
        r#"{{"id":"{ask}","state":"answered","ref":"SUP-42","session":"run-7","metadata":{{"job":9007199254740993123456}}}}"#
    );
    assert_eq!(
        message.text,
        format!(r#"{{"type":"ask.answered","timestamp":"{at}","data":{data}}}"#)
    );
    assert!(is_signed_with(&it.secret, &message));
    assert_eq!(it.after_attempts(1).await["status"], "delivered");
    assert_eq!(it.app.owner.state_of(&ask).await, "answered");
}

#[tokio::test]
async fn every_ending_is_told_and_a_pickup_is_not() {
    let it = Scene::start().await;
    let picked_up = it.answered(1).await;
    it.agent.calls(&refund(1)).await.is("approved");
    let undone = it.answered(2).await;
    let colleague = it.app.admin("kim@example.org").await;
    colleague
        .delete(&format!("/v1/asks/{undone}"))
        .await
        .expect(200);
    let expired = it
        .agent
        .calls_with(&refund(3), json!({ "ttl": 60 }))
        .await
        .ask_id();
    it.app.advance(MINUTE).await;
    let denied = it.agent.asks(&refund(4)).await;
    let deny = json!({ "deny": [{ "type": "tool", "matcher": "exact", "pattern": "refund" }] });
    it.app.owner.sets_rules(&it.agent, deny).await;

    it.receiver.message(5).await;

    let word = |it: &Value| it.as_str().unwrap().to_owned();
    let news = |it: &Message| {
        [
            &it.json["data"]["id"],
            &it.json["type"],
            &it.json["data"]["state"],
        ]
        .map(word)
    };
    let mut told: Vec<_> = it.receiver.messages().iter().map(news).collect();
    told.sort();
    let expected = [
        [picked_up.as_str(), "ask.answered", "answered"],
        [undone.as_str(), "ask.answered", "answered"],
        [undone.as_str(), "ask.closed", "closed"],
        [expired.as_str(), "ask.expired", "expired"],
        [denied.as_str(), "ask.answered", "answered"],
    ];
    assert_eq!(told, expected);
    assert_eq!(it.deliveries().await.len(), 5);
}

#[tokio::test]
async fn a_failure_is_tried_again_under_the_same_id_with_backoff() {
    let it = Scene::start().await;
    it.receiver.replies(500);
    it.answered(1).await;

    let first = it.after_attempts(1).await;
    assert_eq!(
        first["last_error"],
        "127.0.0.1 replied 500 Internal Server Error"
    );
    assert_eq!(rest_of(&first).as_secs(), 2);
    it.receiver.asks_for_a_rest(900);
    it.app.advance(rest_of(&first)).await;
    let second = it.after_attempts(2).await;
    assert_eq!(rest_of(&second).as_secs(), 900);
    it.receiver.replies(204);
    it.app.advance(rest_of(&second)).await;

    let last = it.after_attempts(3).await;
    assert_eq!(
        (&last["status"], &last["last_error"]),
        (&json!("delivered"), &Value::Null)
    );
    let (first, third) = (it.receiver.message(1).await, it.receiver.message(3).await);
    assert_eq!(first.headers["webhook-id"], third.headers["webhook-id"]);
    assert_ne!(
        first.headers["webhook-timestamp"],
        third.headers["webhook-timestamp"]
    );
    assert_eq!(first.text, third.text);
}

#[tokio::test]
async fn it_is_given_up_after_a_day_and_can_be_sent_again() {
    let it = Scene::start().await;
    it.receiver.replies(503);
    let ask = it
        .agent
        .calls_with(&refund(1), json!({ "ttl": 604_800 }))
        .await
        .ask_id();
    it.app.owner.approves_once(&ask).await;
    it.after_attempts(1).await;

    it.app.advance(DAY - Duration::from_secs(1)).await;
    assert_eq!(it.after_attempts(2).await["status"], "pending");
    it.app.advance(Duration::from_secs(1)).await;
    let failed = it.after_attempts(3).await;
    assert_eq!(failed["status"], "failed");

    it.receiver.replies(200);
    let resend = format!(
        "/callback/deliveries/{}/resend",
        failed["id"].as_str().unwrap()
    );
    let other = it.app.agent("other").await;
    it.app
        .owner
        .post(&other.path(&resend), json!({}))
        .await
        .expect(404);
    it.app
        .owner
        .post(&it.agent.path(&resend), json!({}))
        .await
        .expect(202);
    assert_eq!(it.after_attempts(4).await["status"], "delivered");
}

#[tokio::test]
async fn gone_ends_one_message_and_is_listed_for_a_week() {
    let it = Scene::start().await;
    it.receiver.replies(410);
    it.answered(1).await;
    it.agent.calls(&refund(1)).await.is("approved");
    assert_eq!(it.after_attempts(1).await["status"], "failed");

    it.app.advance(DAY * 7).await;
    it.app.service.tidy().await.unwrap();
    assert_eq!(it.deliveries().await.len(), 1);
    it.app.advance(DAY).await;
    it.app.service.tidy().await.unwrap();
    assert!(it.deliveries().await.is_empty());
}

#[tokio::test]
async fn one_that_hangs_delays_no_other_callback_and_no_other_job() {
    let it = Scene::start().await;
    let other = it.app.agent("other").await;
    let (others_receiver, _) = call_back(&it.app, &other).await;
    let (channel, _) = Receiver::for_webhook(&it.app.owner).await;
    it.receiver.hangs();
    it.answered(1).await;
    it.receiver.message(1).await;

    let second = it.answered(2).await;
    let others = other.asks(&refund(3)).await;
    channel.asks_through(&others).await;
    it.app.owner.approves_once(&others).await;

    others_receiver.asks_through(&others).await;
    it.receiver.asks_through(&second).await;
    // The first request is still under way: it has neither timed out nor been sent again.
    assert_eq!(it.deliveries().await[1]["attempts"], 0);
    assert_eq!(it.receiver.messages().len(), 2);
}

#[tokio::test]
async fn a_backlog_is_sent_once_each_whichever_replica_answered() {
    let it = Scene::start().await;
    let replica = it.app.replica().await;
    it.receiver.hangs();
    let mut asks = Vec::new();
    for order in 0..40 {
        asks.push(it.agent.asks(&refund(order)).await);
        let server = if order % 2 == 0 { &it.app } else { &replica };
        server.owner.approves_once(&asks[order as usize]).await;
    }

    it.receiver.replies(200);

    it.receiver.message(asks.len()).await;
    let mut told = it.receiver.asks_through(&asks[0]).await;
    told.sort();
    assert_eq!(told, asks);
}

#[tokio::test]
async fn what_is_pending_follows_a_new_address_and_secret() {
    let it = Scene::start().await;
    it.receiver.replies(404);
    it.answered(1).await;
    it.after_attempts(1).await;

    let (moved, secret) = call_back(&it.app, &it.agent).await;

    let message = moved.message(1).await;
    assert!(is_signed_with(&secret, &message) && !is_signed_with(&it.secret, &message));
}

#[tokio::test]
async fn it_survives_a_change_of_the_servers_secret() {
    const NEW: &str = "another secret that is long enough for the tests";
    let mut it = Scene::start().await;
    for secrets in [format!("{NEW},{SECRET}"), NEW.to_owned()] {
        it.app
            .restart_with(|config| config.keys = Keyring::parse(&secrets).unwrap())
            .await;
    }

    it.answered(1).await;

    assert!(is_signed_with(&it.secret, &it.receiver.message(1).await));
}

#[tokio::test]
async fn a_private_host_that_is_no_longer_allowed_is_sent_nothing() {
    let mut it = Scene::start().await;
    it.app
        .restart_with(|config| config.private_hosts.clear())
        .await;

    it.answered(1).await;

    let error = it.after_attempts(1).await["last_error"].to_string();
    assert!(error.contains("--allow-private-host 127.0.0.1"), "{error}");
    assert!(it.receiver.messages().is_empty());
}

#[tokio::test]
async fn a_deleted_agent_is_told_that_its_asks_closed() {
    let it = Scene::start().await;
    it.agent.asks(&refund(1)).await;

    it.app.owner.delete(&it.agent.path("")).await.expect(204);
    it.app.service.tidy().await.unwrap();

    assert_eq!(it.receiver.message(1).await.json["type"], "ask.closed");
}

#[tokio::test]
async fn word_of_an_undone_answer_is_dropped_and_the_next_answer_is_told() {
    let it = Scene::start().await;
    it.receiver.replies(500);
    let ask = it.answered(1).await;
    it.after_attempts(1).await;

    it.app
        .owner
        .delete(&format!("/v1/asks/{ask}"))
        .await
        .expect(200);
    assert!(it.deliveries().await.is_empty());

    it.receiver.replies(200);
    it.app.owner.approves_once(&ask).await;
    assert_eq!(it.after_attempts(1).await["status"], "delivered");
}
