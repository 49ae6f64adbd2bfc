//! Answers that go on holding, and how far they reach.

use std::time::Duration;

use serde_json::json;

use crate::support::{TestApp, tool};

#[tokio::test]
async fn a_yes_is_picked_up_once_and_then_stands_as_its_preview_said() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let first = tool("refund", json!({ "order": 1 }));
    let asked = agent.calls(&first).await;
    app.owner.approves_always(&asked.ask_id()).await;

    agent.calls(&first).await.is("approved").by("person");
    agent
        .calls(&tool("refund", json!({ "order": 2 })))
        .await
        .is("approved")
        .by("standing");

    let approvals = app.owner.approvals_of(&agent).await;
    assert_eq!(approvals.len(), 1);
    assert_eq!(
        approvals[0]["entry"],
        json!({ "type": "tool", "matcher": "exact", "pattern": "refund" })
    );
    assert_eq!(approvals[0]["entry"], asked["ask"]["grant_preview"]);
    assert_eq!(approvals[0]["summary"], asked["ask"]["grant_summary"]);
    assert!(
        asked
            .string("/ask/grant_summary")
            .contains("with any arguments")
    );
    agent.asks(&tool("refund_all", json!({}))).await;
    app.agent("other").await.asks(&first).await;
}

#[tokio::test]
async fn a_yes_keeps_to_its_version_and_host_and_a_no_does_not() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let fetch = |url: &str, version: &str| json!({ "kind": "tool", "tool": "fetch", "version": version, "args": { "url": url } });
    app.owner
        .approves_always(&agent.asks(&fetch("https://a.example/1", "1")).await)
        .await;

    agent
        .calls(&fetch("https://A.example/2", "1"))
        .await
        .is("approved");
    agent.asks(&fetch("https://a.example/2", "2")).await;
    agent
        .asks(&tool("fetch", json!({ "url": "https://a.example/2" })))
        .await;
    app.owner
        .declines_always(&agent.asks(&fetch("https://b.example/", "1")).await)
        .await;

    agent
        .calls(&fetch("https://a.example/3", "1"))
        .await
        .is("declined")
        .by("standing");
    agent
        .calls(&fetch("https://c.example/", "3"))
        .await
        .is("declined")
        .by("standing");
    assert_eq!(app.owner.approvals_of(&agent).await.len(), 1);
}

#[tokio::test]
async fn a_standing_no_declines_open_asks_and_later_calls_with_its_note() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let refund = |order| tool("refund", json!({ "order": order }));
    let (first, second) = (agent.asks(&refund(1)).await, agent.asks(&refund(2)).await);
    let unrelated = agent.asks(&tool("mail", json!({}))).await;
    let held = agent.waits_for(&refund(2));
    app.until_held(&second).await;

    let answered = app
        .owner
        .answers(
            &first,
            json!({ "decision": "decline", "scope": "always", "note": "Use credit notes." }),
        )
        .await;

    assert_eq!(answered["answer"]["also_declined"], 1);
    assert_eq!(
        held.await.unwrap().is("declined")["note"],
        "Use credit notes."
    );
    agent.calls(&refund(1)).await.is("declined").by("person");
    assert_eq!(
        agent.calls(&refund(3)).await.is("declined").by("standing")["note"],
        "Use credit notes."
    );
    assert_eq!(app.owner.state_of(&first).await, "picked_up");
    assert_eq!(
        app.owner
            .open_asks()
            .await
            .iter()
            .map(|it| &it["id"])
            .collect::<Vec<_>>(),
        [&json!(unrelated)]
    );
}

#[tokio::test]
async fn a_standing_yes_leaves_other_open_asks_open() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let unread = tool("refund", json!({ "order": 2 }));
    let ask = agent.asks(&unread).await;

    app.owner
        .approves(&agent.asks(&tool("refund", json!({ "order": 1 }))).await)
        .await;

    assert_eq!(agent.asks(&unread).await, ask);
}

#[tokio::test]
async fn a_session_yes_holds_in_that_session_only() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = |n: u32, session: Option<&str>| json!({ "kind": "tool", "tool": "t", "args": { "n": n }, "session": session });
    let answer = json!({ "decision": "approve", "scope": "session" });
    app.owner
        .answers(&agent.asks(&call(1, Some("a"))).await, answer)
        .await
        .expect(200);

    agent.calls(&call(2, Some("a"))).await.is("approved");
    agent.asks(&call(3, Some("b"))).await;
    agent.asks(&call(4, None)).await;
}

#[tokio::test]
async fn a_time_limit_ends_the_standing_yes_and_the_uncollected_one() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = |n| tool("t", json!({ "n": n }));
    let ask = agent.asks(&call(1)).await;
    app.owner
        .answers(
            &ask,
            json!({ "decision": "approve", "scope": "always", "seconds": 600 }),
        )
        .await
        .expect(200);

    app.advance(Duration::from_secs(599)).await;
    agent.calls(&call(2)).await.is("approved");
    app.advance(Duration::from_secs(1)).await;

    agent.asks(&call(2)).await;
    assert_ne!(agent.asks(&call(1)).await, ask);
    assert!(app.owner.approvals_of(&agent).await.is_empty());
}

#[tokio::test]
async fn ask_every_time_keeps_asking_until_it_is_turned_off() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = |n| tool("t", json!({ "n": n }));
    let switch = |on| json!({ "decision": "approve", "ask_every_time": on });
    app.owner
        .answers(&agent.asks(&call(1)).await, switch(true))
        .await
        .expect(200);
    agent.calls(&call(1)).await.is("approved");

    let asked = agent.calls(&call(2)).await.is("awaiting_approval");
    assert_eq!(asked["ask"]["escalated_by"]["pattern"], "t");
    app.owner.approves(&asked.ask_id()).await;
    let approvals = app.owner.approvals_of(&agent).await;
    assert_eq!(
        (approvals.len(), &approvals[0]["ask_every_time"]),
        (1, &json!(true))
    );

    app.owner
        .answers(&agent.asks(&call(3)).await, switch(false))
        .await
        .expect(200);
    agent.calls(&call(4)).await.is("approved").by("standing");
}

#[tokio::test]
async fn approving_a_refund_above_a_rules_limit_does_not_lift_the_limit() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let limit = json!({ "type": "tool", "matcher": "exact", "pattern": "refund",
                        "when": [{ "arg": "/amount", "op": "lte", "value": 5000 }] });
    app.owner
        .sets_rules(&agent, json!({ "allow": [limit] }))
        .await;
    let refund = |amount| tool("refund", json!({ "amount": amount }));

    agent.calls(&refund(5000)).await.is("approved").by("rule");
    app.owner.approves(&agent.asks(&refund(6000)).await).await;
    agent.calls(&refund(6000)).await.is("approved");

    agent.asks(&refund(6000)).await;
}

#[tokio::test]
async fn a_read_passes_unless_it_also_says_that_it_destroys() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let marked = async |hints| {
        agent
            .calls_with(&tool("t", json!({})), json!({ "annotations": hints }))
            .await
    };

    marked(json!({ "readOnlyHint": true }))
        .await
        .is("approved")
        .by("read_only");
    let both = marked(json!({ "readOnlyHint": true, "destructiveHint": true })).await;
    assert_eq!(both.is("awaiting_approval")["ask"]["badge"], "destructive");
}
