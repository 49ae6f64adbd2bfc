//! Receivers that refuse, ask for a rest, or have gone.

use std::time::Duration;

use askfirst::service::OutboxLag;
use serde_json::json;

use crate::channels::receiver::{PATH, Receiver, start_app, until_waiting};
use crate::support::{eventually, tool};

#[tokio::test]
async fn a_failing_channel_shows_its_error_until_a_retry_arrives() {
    let app = start_app().await;
    let (receiver, channel) = Receiver::for_webhook(&app.owner).await;
    receiver.replies(500);
    app.agent("bot")
        .await
        .asks(&tool("deploy", json!({})))
        .await;

    assert_eq!(
        channel.error().await,
        "127.0.0.1 replied 500 Internal Server Error"
    );
    assert!(!channel.read().await.text.contains(PATH));
    let browser = app.browser(&app.owner).await;
    browser
        .open("/pending")
        .await
        .assert_shows("Your webhook channel is failing");
    app.advance(Duration::from_secs(1)).await;
    let lag = OutboxLag {
        waiting: 1,
        oldest: Duration::from_secs(1),
    };
    assert_eq!(app.service.notices.outbox_lag().await.unwrap(), lag);

    receiver.replies(204);
    app.advance(Duration::from_secs(1)).await;

    let (first, second) = (receiver.message(1).await, receiver.message(2).await);
    assert_eq!(first.headers["webhook-id"], second.headers["webhook-id"]);
    assert_ne!(
        first.headers["webhook-timestamp"],
        second.headers["webhook-timestamp"]
    );
    assert_eq!(first.text, second.text);
    until_waiting(&app, 0).await;
    assert!(channel.read().await["last_error"].is_null());
}

#[tokio::test]
async fn a_new_ask_goes_ahead_of_one_that_is_backing_off() {
    let app = start_app().await;
    let (receiver, channel) = Receiver::for_webhook(&app.owner).await;
    let agent = app.agent("bot").await;
    receiver.replies(400);
    let refused = agent.asks(&tool("refused", json!({}))).await;
    channel.error().await;

    receiver.replies(200);
    app.advance(Duration::from_secs(1)).await;
    let new = agent.asks(&tool("new", json!({}))).await;

    assert_eq!(receiver.asks_through(&new).await, [refused, new]);
    until_waiting(&app, 1).await;
}

#[tokio::test]
async fn retry_after_rests_the_whole_channel() {
    let app = start_app().await;
    let (receiver, channel) = Receiver::for_webhook(&app.owner).await;
    let (witness, _) = Receiver::for_webhook(&app.owner).await;
    let agent = app.agent("bot").await;
    receiver.asks_for_a_rest(600);
    agent.asks(&tool("first", json!({}))).await;
    channel.error().await;
    receiver.replies(200);

    app.advance(Duration::from_secs(599)).await;
    for name in ["second", "third"] {
        witness
            .asks_through(&agent.asks(&tool(name, json!({}))).await)
            .await;
    }
    assert_eq!(receiver.messages().len(), 1);

    app.advance(Duration::from_secs(1)).await;
    until_waiting(&app, 0).await;
    assert_eq!(receiver.messages().len(), 4);
}

#[tokio::test]
async fn gone_disables_a_channel_until_a_test_arrives() {
    let app = start_app().await;
    let (receiver, channel) = Receiver::for_webhook(&app.owner).await;
    let agent = app.agent("bot").await;
    receiver.replies(410);
    let first = agent.asks(&tool("first", json!({}))).await;
    eventually("it is disabled", async || {
        channel.read().await["disabled"] == true
    })
    .await;
    agent.asks(&tool("while_disabled", json!({}))).await;

    receiver.replies(200);
    assert_eq!(channel.test().await.json, json!({ "delivered": true }));
    let last = agent.asks(&tool("last", json!({}))).await;

    assert_eq!(receiver.asks_through(&last).await, [first, last]);
    assert_eq!(channel.read().await["disabled"], false);
}

#[tokio::test]
async fn a_redirect_is_a_failure_and_is_not_followed() {
    let app = start_app().await;
    let (receiver, channel) = Receiver::for_webhook(&app.owner).await;
    let elsewhere = Receiver::start().await;
    receiver.redirects_to(&elsewhere);

    let test = channel.test().await;

    assert_eq!(test["delivered"], false);
    assert!(
        test.string("/error")
            .ends_with("redirects are not followed")
    );
    assert!(elsewhere.messages().is_empty());
}

#[tokio::test]
async fn a_private_host_that_is_no_longer_allowed_is_sent_nothing() {
    let mut app = start_app().await;
    let (receiver, channel) = Receiver::for_webhook(&app.owner).await;

    app.restart_with(|it| it.private_hosts.clear()).await;
    app.agent("bot")
        .await
        .asks(&tool("deploy", json!({})))
        .await;

    assert!(
        channel
            .error()
            .await
            .contains("--allow-private-host 127.0.0.1")
    );
    assert!(receiver.messages().is_empty());
}
