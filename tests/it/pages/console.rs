use reqwest::Method;
use serde_json::{Value, json};

use crate::pages::{Scene, refund};
use crate::support::shell;

#[tokio::test]
async fn history_and_activity_tell_what_happened() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    app.owner
        .approves_always(&agent.asks(&refund(4242)).await)
        .await;
    agent.calls(&refund(4242)).await.is("approved");
    agent.calls(&refund(2)).await.is("approved");
    app.owner.declines(&agent.asks(&shell("make")).await).await;

    let history = browser.open("/pending/history").await;
    assert_eq!(
        history.texts(".log .badge"),
        ["Declined", "Approved", "Approved"]
    );
    let by_a_person = history.fill("stage", "person").press("Filter").await;
    assert_eq!(by_a_person.texts(".log .badge"), ["Approved"]);
    let activity = browser.open("/activity").await;
    assert_eq!(
        activity.texts(".log .badge")[..6],
        [
            "Declined",
            "Asked",
            "Approved",
            "Picked up",
            "Approved",
            "Asked"
        ]
    );
    activity
        .assert_shows("by a standing answer")
        .assert_shows("by owner@example.org")
        .assert_lacks("4242");

    for number in 0..50 {
        agent.calls(&refund(number)).await;
    }
    let older = browser.open("/activity").await.click("Older events").await;
    assert_eq!(older.texts(".log li"), activity.texts(".log li"));
}

/// The next message of the live stream; `None` once it has ended.
async fn tally(stream: &mut reqwest::Response) -> Option<Value> {
    loop {
        let chunk = stream.chunk().await.ok()??;
        if let Some(data) = chunk.strip_prefix(b"data: ") {
            return Some(serde_json::from_slice(data).unwrap());
        }
    }
}

#[tokio::test]
async fn the_live_count_follows_a_persons_own_asks_until_they_sign_out() {
    let Scene {
        app, agent: others, ..
    } = Scene::new().await;
    let member = app.member("member@example.org").await;
    let (agent, browser) = (
        member.makes_agent(json!({ "name": "own" })).await,
        app.browser(&member).await,
    );
    let mut stream = browser.send(Method::GET, "/live", None).await;
    assert_eq!(tally(&mut stream).await.unwrap()["waiting"], 0);
    others.asks(&refund(1)).await;
    let ask = agent.asks(&refund(1)).await;
    assert_eq!(tally(&mut stream).await.unwrap(), json!({ "waiting": 1 }));
    member.declines(&ask).await;
    assert_eq!(tally(&mut stream).await.unwrap(), json!({ "waiting": 0 }));

    browser.open("/pending").await.press("Sign out").await;
    agent.asks(&shell("make")).await;
    assert_eq!(tally(&mut stream).await, None);
    browser.open("/live").await.assert_status(401);
}
