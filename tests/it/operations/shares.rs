//! One agent gets its share and no more, and the others do not notice.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Response, TestApp, eventually, tool};

fn upload(number: u32, bytes: usize) -> Value {
    tool(
        "upload",
        json!({ "number": number, "data": "x".repeat(bytes) }),
    )
}

#[track_caller]
fn held_back(reply: Response, setting: &str) -> Duration {
    let reply = reply.expect(429);
    assert!(reply.text.contains(setting), "{}", reply.text);
    Duration::from_secs(
        reply.headers["retry-after"]
            .to_str()
            .unwrap()
            .parse()
            .unwrap(),
    )
}

#[tokio::test]
async fn an_agent_that_holds_large_asks_leaves_room_for_the_others() {
    let app = TestApp::start_with(|it| {
        (it.limits.buffered_bytes, it.limits.agent_buffered_bytes) = (400_000, 150_000)
    })
    .await;
    let (noisy, quiet) = (app.agent("noisy").await, app.agent("quiet").await);
    let ask = noisy.asks(&upload(1, 100_000)).await;
    let held = noisy.waits_for(&upload(1, 100_000));
    app.until_held(&ask).await;

    held_back(
        noisy.calls(&upload(2, 100_000)).await,
        "--max-agent-buffered-bytes",
    );
    noisy.asks(&upload(2, 100)).await;
    quiet.asks(&upload(2, 100_000)).await;
    app.owner.approves_once(&ask).await;
    held.await.unwrap().is("approved");
    noisy.asks(&upload(2, 100_000)).await;
}

#[tokio::test]
async fn too_many_calls_are_refused_for_as_long_as_it_says_and_the_console_shows_it() {
    let app = TestApp::start_with(|it| it.limits.agent_calls_per_second = 3).await;
    let (noisy, quiet) = (app.agent("noisy").await, app.agent("quiet").await);
    for number in 0..3 {
        noisy.asks(&upload(number, 1)).await;
    }
    let wait = held_back(
        noisy.calls(&upload(3, 1)).await,
        "--max-agent-calls-per-second",
    );
    quiet.asks(&upload(3, 1)).await;

    let replica = app.replica().await;
    let described = async || replica.owner.get(&noisy.path("")).await;
    eventually("it is shown", async || {
        described().await["held_back"].is_object()
    })
    .await;
    let browser = replica.browser(&replica.owner).await;
    assert_eq!(
        browser.open("/agents").await.texts(".badge.warn"),
        ["held back"]
    );
    let page = browser.open(&format!("/agents/{}", noisy.id)).await;
    page.assert_shows("Held back")
        .assert_shows("--max-agent-calls-per-second");

    app.advance(wait).await;
    noisy.asks(&upload(3, 1)).await;
    app.advance(Duration::from_secs(300)).await;
    assert!(described().await["held_back"].is_null());
}

#[tokio::test]
async fn asking_and_cancelling_in_a_loop_cannot_fill_the_disk() {
    let app = TestApp::start_with(|it| it.limits.agent_stored_bytes_per_minute = 25_000).await;
    let (noisy, quiet) = (app.agent("noisy").await, app.agent("quiet").await);
    let answered = noisy.asks(&upload(0, 10)).await;
    app.owner.approves_once(&answered).await;
    // The bytes count wherever in the call they stand.
    let mut padded = upload(1, 10);
    padded["description"] = "y".repeat(5_000).into();
    padded["call_id"] = "z".repeat(5_000).into();
    for _ in 0..3 {
        noisy
            .delete(&format!("/v1/asks/{}", noisy.asks(&padded).await))
            .await
            .expect(200);
    }
    let wait = held_back(
        noisy.calls(&padded).await,
        "--max-agent-stored-bytes-per-minute",
    );
    noisy.calls(&upload(0, 10)).await.is("approved");
    quiet.asks(&padded).await;
    app.advance(wait).await;
    noisy.asks(&padded).await;
}

#[tokio::test]
async fn a_suspended_agent_gets_nothing_until_it_is_resumed() {
    let app = TestApp::start().await;
    let (agent, browser) = (app.agent("bot").await, app.browser(&app.owner).await);
    let ask = agent.asks(&upload(0, 1)).await;
    let held = agent.waits_for(&upload(0, 1));
    app.until_held(&ask).await;

    let page = browser
        .open(&format!("/agents/{}/settings", agent.id))
        .await;
    let page = page.press("Suspend agent").await;
    page.assert_shows("Suspended.");
    app.owner.approves_once(&ask).await;
    assert!(held.await.unwrap().expect(403).text.contains("suspended"));
    agent.calls(&upload(0, 1)).await.expect(403);
    browser
        .open("/activity")
        .await
        .assert_shows("suspended the agent");

    page.press("Resume").await.assert_lacks("Suspended.");
    agent.calls(&upload(0, 1)).await.is("approved");
}
