//! What makes two requests the same call.

use serde_json::json;

use crate::support::{TestApp, question, shell, tool};

#[tokio::test]
async fn reworded_prose_is_the_same_ask_and_the_card_keeps_its_first_text() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = tool("refund", json!({ "order": 1 }));
    let prose = |n: u32| {
        json!({ "description": format!("d{n}"), "justification": format!("j{n}"), "call_id": format!("c{n}"),
                "session": format!("s{n}"), "any_session": true, "ttl": 60 * n })
    };

    let ask = agent.calls_with(&call, prose(1)).await.ask_id();
    assert_eq!(agent.calls_with(&call, prose(2)).await.ask_id(), ask);

    let record = app.owner.get(&format!("/v1/asks/{ask}")).await;
    assert_eq!(
        (&record["description"], &record["justification"]),
        (&json!("d1"), &json!("j1"))
    );
}

#[tokio::test]
async fn key_order_spacing_escapes_and_a_byte_order_mark_do_not_count() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let ask = agent.asks(&tool("t", json!({ "a": 1, "b": "é" }))).await;

    let retyped = "\u{feff}{ \"wait\": 0,\r\n \"args\": { \"b\": \"\\u00e9\", \"a\": 1 }, \"tool\": \" t \", \"kind\": \"Tool \" }\r\n";

    assert_eq!(agent.post_text("/v1/asks", retyped).await.ask_id(), ask);
}

#[tokio::test]
async fn every_other_field_makes_a_different_call() {
    let app = TestApp::start().await;
    let (agent, other) = (app.agent("bot").await, app.agent("other").await);
    let call = tool("t", json!({}));
    let mut asks = vec![
        agent.asks(&call).await,
        other.asks(&call).await,
        agent.asks(&shell("make")).await,
    ];

    for more in [
        json!({ "tool": "u" }),
        json!({ "args": { "a": null } }),
        json!({ "version": "2" }),
        json!({ "annotations": { "idempotentHint": true } }),
        json!({ "ref": "T-1" }),
        json!({ "user": "ann" }),
        json!({ "user": "Ann" }),
        json!({ "user": "ann " }),
        json!({ "session": "ann" }),
        json!({ "editable": true }),
        json!({ "remember": false }),
        json!({ "connection": "billing" }),
    ] {
        asks.push(agent.calls_with(&call, more).await.ask_id());
    }
    asks.push(
        agent
            .calls_with(&shell("make"), json!({ "cwd": "/srv" }))
            .await
            .ask_id(),
    );

    let count = asks.len();
    asks.sort();
    asks.dedup();
    assert_eq!(asks.len(), count);
}

#[tokio::test]
async fn a_servers_configuration_may_be_any_json() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let enable = |config| json!({ "kind": "mcp_server", "server": "files", "config": config });

    let ask = agent.asks(&enable(json!(["serve-files", "/srv"]))).await;

    assert_ne!(agent.asks(&enable(json!("serve-files /srv"))).await, ask);
}

#[tokio::test]
async fn a_once_only_yes_waits_for_its_own_call() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let small = tool("refund", json!({ "amount": 50 }));
    app.owner.approves_once(&agent.asks(&small).await).await;

    agent.asks(&tool("refund", json!({ "amount": 5000 }))).await;

    agent.calls(&small).await.is("approved");
}

#[tokio::test]
async fn every_digit_counts_and_comes_back() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let args = |digit| {
        format!(r#"{{"order":900719925474099{digit},"rate":0.100000000000000000000{digit}}}"#)
    };
    let call = |digit| {
        format!(
            r#"{{"kind":"tool","tool":"t","wait":0,"args":{}}}"#,
            args(digit)
        )
    };

    let ask = agent.post_text("/v1/asks", call(3)).await.ask_id();
    assert_ne!(agent.post_text("/v1/asks", call(2)).await.ask_id(), ask);

    assert!(app.owner.approves_once(&ask).await.text.contains(&args(3)));
    assert!(
        agent
            .post_text("/v1/asks", call(3))
            .await
            .is("approved")
            .text
            .contains(&args(3))
    );
}

#[tokio::test]
async fn one_question_in_two_sessions_is_two_questions() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let proceed = async |session| {
        agent
            .calls_with(&question("Proceed?"), json!({ "session": session }))
            .await
    };

    for session in ["a", "b"] {
        let answer = json!({ "decision": "approve", "answer": format!("for {session}") });
        app.owner
            .answers(&proceed(session).await.ask_id(), answer)
            .await
            .expect(200);
    }

    assert_eq!(proceed("b").await.is("answered")["answer"], "for b");
    assert_eq!(proceed("a").await.is("answered")["answer"], "for a");
}

#[tokio::test]
async fn a_pinned_retry_gets_its_asks_outcome_and_never_a_new_ask() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = tool("t", json!({}));
    let ask = agent.asks(&call).await;
    let pinned = async || agent.calls_with(&call, json!({ "ask_id": ask })).await;

    pinned().await.is("awaiting_approval");
    app.owner.approves(&ask).await;
    pinned().await.is("approved");
    pinned().await.is("closed");

    agent
        .calls_with(&tool("u", json!({})), json!({ "ask_id": ask }))
        .await
        .refuses("ask_id");
    app.agent("other")
        .await
        .calls_with(&call, json!({ "ask_id": ask }))
        .await
        .expect(404);
    assert!(app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn an_unattended_call_is_declined_and_makes_no_ask() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let unattended = json!({ "unattended": true });

    for call in [tool("t", json!({})), question("Proceed?"), shell("make")] {
        agent
            .calls_with(&call, unattended.clone())
            .await
            .is("declined")
            .by("unattended");
    }

    agent
        .calls_with(&shell("ls"), unattended)
        .await
        .is("approved")
        .by("read_only");
    assert_eq!(app.owner.get("/v1/asks").await["asks"], json!([]));
}
