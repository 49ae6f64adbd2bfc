//! A yes that is taken back between the approval and its use.

use serde_json::json;

use crate::aap::adapter::{Request, assert_conflict, refund};
use crate::support::{TestAgent, TestApp};

async fn withdraw(app: &TestApp, agent: &TestAgent) {
    let approvals = app.owner.approvals_of(agent).await;
    let path = agent.path(&format!(
        "/approvals/{}",
        approvals[0]["id"].as_str().unwrap()
    ));
    app.owner.delete(&path).await.expect(204);
}

/// One request that a person approved, and one that the standing yes did. Both have been read.
async fn approved_both_ways(app: &TestApp, agent: &TestAgent) -> [Request; 2] {
    let (by_person, ask) = Request::pending(app, agent).await;
    app.owner.approves_always(&ask).await;
    by_person.read().await.is("approved");
    [by_person, Request::make(agent, &refund(), "approved").await]
}

async fn assert_stopped(requests: [Request; 2]) {
    for request in requests {
        assert_conflict(&request.consume("k").await, "not_approved");
        assert!(request.read().await.is("approved")["consumption"].is_null());
    }
}

#[tokio::test]
async fn a_withdrawal_stops_consuming() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let requests = approved_both_ways(&app, &agent).await;

    withdraw(&app, &agent).await;

    assert_stopped(requests).await;
    assert!(app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn a_deny_rule_stops_consuming() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let requests = approved_both_ways(&app, &agent).await;

    let deny = json!({ "deny": [{ "type": "tool", "matcher": "glob", "pattern": "ref*" }] });
    app.owner.sets_rules(&agent, deny).await;

    assert_stopped(requests).await;
    Request::make(&agent, &refund(), "denied").await;
}

#[tokio::test]
async fn removing_the_allow_rule_stops_consuming() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let allow = json!({ "allow": [{ "type": "tool", "matcher": "exact", "pattern": "refund" }] });
    app.owner.sets_rules(&agent, allow).await;
    let used = Request::make(&agent, &refund(), "approved").await;
    let unused = Request::make(&agent, &refund(), "approved").await;
    used.consume("k").await.is("approved");

    app.owner.sets_rules(&agent, json!({})).await;

    assert_conflict(&unused.consume("k").await, "not_approved");
}

#[tokio::test]
async fn undo_leaves_a_request_pending_unless_the_yes_was_seen() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let (unseen, first) = Request::pending(&app, &agent).await;
    let (seen, second) = Request::pending(&app, &agent).await;
    app.owner.approves_once(&first).await;
    app.owner.approves_once(&second).await;
    assert_conflict(&seen.cancel().await, "already_terminal");

    for (ask, state) in [(&first, "open"), (&second, "closed")] {
        let undone = app.owner.delete(&format!("/v1/asks/{ask}")).await;
        assert_eq!(undone.expect(200)["state"], state);
    }

    unseen.read().await.is("pending");
    let other = app.admin("kim@example.org").await;
    other.approves_once(&first).await;
    app.owner
        .delete(&format!("/v1/asks/{first}"))
        .await
        .expect(200);
    let cancelled = unseen.read().await.is("cancelled");
    assert!(
        cancelled
            .string("/decision/note")
            .contains("took the answer back")
    );
    seen.read().await.is("approved");
    assert_conflict(&seen.consume("k").await, "not_approved");
}

#[tokio::test]
async fn a_no_that_the_agent_has_seen_cannot_be_undone() {
    let app = TestApp::start().await;
    let (request, ask) = Request::pending(&app, &app.agent("bot").await).await;
    app.owner.declines(&ask).await;

    request.read().await.is("denied");

    app.owner
        .delete(&format!("/v1/asks/{ask}"))
        .await
        .expect(409);
}

#[tokio::test]
async fn a_poll_under_a_replaced_key_learns_nothing() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let (request, ask) = Request::pending(&app, &agent).await;
    let poll = request.polls();
    app.until_held(&ask).await;

    app.owner
        .post(&agent.path("/key"), json!({}))
        .await
        .expect(200);
    app.owner.approves(&ask).await;

    poll.await.unwrap().expect(401);
}
