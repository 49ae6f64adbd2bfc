//! A lost reply can be had again, and only that reply.

use askfirst::domain::base::time::MINUTE;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{Response, TestAgent, TestApp, tool};

async fn keyed(agent: &TestAgent, key: &str, call: &Value) -> Response {
    Response::of(
        agent
            .call_request(call, json!({}))
            .header("Idempotency-Key", key),
    )
    .await
}

#[tokio::test]
async fn a_final_reply_is_replayed_for_ten_minutes_even_across_a_restart() {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = tool("pay", json!({ "amount": 5 }));
    app.owner
        .approves_once(&keyed(&agent, "k", &call).await.ask_id())
        .await;
    assert!(
        keyed(&agent, "k", &call)
            .await
            .is("approved")
            .json
            .get("replayed")
            .is_none()
    );

    app.restart().await;
    app.advance(9 * MINUTE).await;
    app.service.tidy().await.unwrap();
    let again = keyed(&agent, "k", &call).await.is("approved").by("person");
    assert_eq!(
        (&again["replayed"], &again["args"]),
        (&json!(true), &call["args"])
    );

    keyed(&app.agent("other").await, "k", &call)
        .await
        .is("awaiting_approval");
    app.advance(MINUTE).await;
    keyed(&agent, "k", &call).await.is("awaiting_approval");
}

#[tokio::test]
async fn requests_with_one_key_share_one_outcome() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = tool("pay", json!({}));
    app.owner.approves_once(&agent.asks(&call).await).await;

    let replies = join_all((0..10).map(|_| keyed(&agent, "k", &call))).await;

    assert!(replies.iter().all(|it| it["status"] == "approved"));
    assert_eq!(
        replies.iter().filter(|it| it["replayed"] == true).count(),
        9
    );
    keyed(&agent, "fresh", &call).await.is("awaiting_approval");
}

#[tokio::test]
async fn a_key_cannot_be_used_for_another_call() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    keyed(&agent, "k", &tool("pay", json!({ "amount": 5 })))
        .await
        .is("awaiting_approval");

    keyed(&agent, "k", &tool("pay", json!({ "amount": 500 })))
        .await
        .refuses("Idempotency-Key");

    assert_eq!(app.owner.open_asks().await.len(), 1);
}

#[tokio::test]
async fn a_yes_that_was_taken_back_is_not_replayed() {
    let app = TestApp::start().await;
    let call = |n| tool("pay", json!({ "n": n }));
    let entry = json!({ "type": "tool", "matcher": "exact", "pattern": "pay" });

    let withdrawn = app.agent("withdrawn").await;
    let approval = app
        .owner
        .approves_always(&withdrawn.asks(&call(1)).await)
        .await
        .string("/answer/approval");
    keyed(&withdrawn, "person", &call(1)).await.by("person");
    keyed(&withdrawn, "standing", &call(2)).await.by("standing");
    app.owner
        .delete(&withdrawn.path(&format!("/approvals/{approval}")))
        .await
        .expect(204);
    keyed(&withdrawn, "person", &call(1)).await.is("closed");
    keyed(&withdrawn, "standing", &call(2)).await.is("closed");

    let denied = app.agent("denied").await;
    app.owner.approves_once(&denied.asks(&call(1)).await).await;
    keyed(&denied, "k", &call(1)).await.is("approved");
    app.owner
        .sets_rules(&denied, json!({ "deny": [entry] }))
        .await;
    keyed(&denied, "k", &call(1)).await.is("closed");

    let unruled = app.agent("unruled").await;
    app.owner
        .sets_rules(&unruled, json!({ "allow": [entry] }))
        .await;
    keyed(&unruled, "k", &call(1)).await.is("approved");
    app.owner.sets_rules(&unruled, json!({})).await;
    keyed(&unruled, "k", &call(1)).await.is("closed");
}
