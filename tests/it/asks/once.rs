//! One ask per call, one answer per ask, one pickup per yes.

use std::collections::HashSet;

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{TestApp, eventually, question, tool};

#[tokio::test]
async fn an_agent_asks_a_person_answers_and_the_agent_picks_it_up() {
    let app = TestApp::start().await;
    let agent = app.agent("billing-bot").await;
    let refund = tool("refund", json!({ "order": 42 }));

    let asked = agent.calls(&refund).await.is("awaiting_approval");
    assert!(asked.string("/message").ends_with(&asked.link()));
    app.owner.approves_once(&asked.ask_id()).await;

    let reply = agent.calls(&refund).await.is("approved").by("person");
    assert_eq!(reply["args"], json!({ "order": 42 }));
    assert_eq!(reply["decided_by"]["person"], "owner@example.org");
    assert_eq!(app.owner.state_of(&asked.ask_id()).await, "picked_up");
    assert_ne!(agent.asks(&refund).await, asked.ask_id());
}

#[tokio::test]
async fn twenty_copies_of_a_call_make_one_ask() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = tool("deploy", json!({}));

    let replies = join_all((0..20).map(|_| agent.calls(&call))).await;

    assert_eq!(
        replies
            .iter()
            .map(|it| it.link())
            .collect::<HashSet<_>>()
            .len(),
        1
    );
    assert_eq!(replies.iter().filter(|it| it["opened"] == true).count(), 1);
    assert_eq!(app.owner.open_asks().await.len(), 1);
}

#[tokio::test]
async fn of_two_people_answering_together_one_wins_and_the_other_is_told() {
    let app = TestApp::start().await;
    let colleague = app.member("colleague@example.org").await;
    let agent = app
        .owner
        .makes_agent(json!({ "name": "bot", "approvers": [colleague.email] }))
        .await;
    let ask = agent.asks(&tool("deploy", json!({}))).await;

    let (yes, no) = tokio::join!(
        app.owner.answers(&ask, json!({ "decision": "approve" })),
        colleague.answers(&ask, json!({ "decision": "decline" })),
    );

    let (loser, told) = match (yes.code, no.code) {
        (200, 409) => (no, "owner@example.org approved it"),
        (409, 200) => (yes, "colleague@example.org declined it"),
        codes => panic!("{codes:?}"),
    };
    assert!(loser.string("/detail").contains(told), "{}", loser.text);
}

#[tokio::test]
async fn of_twenty_callers_on_two_replicas_one_gets_a_once_only_yes() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    let agent = app.agent("bot").await;
    let callers = [agent.clone(), agent.via(&replica)];
    let call = tool("deploy", json!({}));
    let ask = agent.asks(&call).await;
    app.owner.approves_once(&ask).await;

    let replies = join_all((0..20).map(|n| callers[n % 2].calls(&call))).await;

    let (approved, rest): (Vec<_>, Vec<_>) = replies
        .into_iter()
        .partition(|it| it["status"] == "approved");
    assert_eq!(approved.len(), 1);
    let new_asks: HashSet<_> = rest.iter().map(|it| it.ask_id()).collect();
    assert_eq!(new_asks.len(), 1);
    assert!(!new_asks.contains(&ask));
}

#[tokio::test]
async fn a_held_request_wakes_when_another_replica_takes_the_answer() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    let agent = app.agent("bot").await;
    let call = question("Which region?");
    let ask = agent.asks(&call).await;
    let held = agent.via(&replica).waits_for(&call);
    replica.until_held(&ask).await;

    app.owner
        .answers(&ask, json!({ "decision": "approve", "answer": "eu-west" }))
        .await
        .expect(200);

    assert_eq!(held.await.unwrap().is("answered")["answer"], "eu-west");
}

#[tokio::test]
async fn a_held_request_whose_client_has_gone_picks_nothing_up() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = tool("deploy", json!({}));
    let ask = agent.asks(&call).await;
    let held = agent.waits_for(&call);
    app.until_held(&ask).await;

    held.abort();
    eventually("the server lets go", async || {
        !app.service.asks.is_awaited(ask.parse().unwrap())
    })
    .await;
    app.owner.approves_once(&ask).await;

    assert_eq!(app.owner.state_of(&ask).await, "answered");
    agent.calls(&call).await.is("approved");
}

#[tokio::test]
async fn three_held_calls_answered_in_reverse_each_get_their_own_answer() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let mut turn = Vec::new();
    for n in 0..3 {
        let call = tool("send", json!({ "n": n }));
        let ask = agent.asks(&call).await;
        turn.push((n, agent.waits_for(&call), ask.clone()));
        app.until_held(&ask).await;
    }

    for (n, held, ask) in turn.into_iter().rev() {
        let (decision, status) = if n == 1 {
            ("decline", "declined")
        } else {
            ("approve", "approved")
        };
        let answer = json!({ "decision": decision, "scope": "once", "note": format!("note {n}") });
        app.owner.answers(&ask, answer).await.expect(200);
        assert_eq!(held.await.unwrap().is(status)["note"], format!("note {n}"));
    }
}

#[tokio::test]
async fn shutting_down_releases_held_requests_and_loses_nothing() {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = tool("deploy", json!({}));
    let asked = agent.calls(&call).await;
    let held = agent.waits_for(&call);
    app.until_held(&asked.ask_id()).await;

    app.restart().await;
    assert_eq!(
        held.await.unwrap().is("awaiting_approval").link(),
        asked.link()
    );
    app.owner.approves_once(&asked.ask_id()).await;
    app.restart().await;
    agent.calls(&call).await.is("approved");
    app.restart().await;
    agent.calls(&call).await.is("awaiting_approval");
}
