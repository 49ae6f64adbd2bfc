//! Budgets, as they are spent.

use askfirst::domain::base::time::{DAY, HOUR};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{Response, TestAgent, TestApp, tool};

fn refund(order: u32, cents: impl Into<Value>) -> Value {
    tool("refund", json!({ "order": order, "cents": cents.into() }))
}

fn refunds(name: &str, budget: Value) -> Value {
    json!({ "name": name, "type": "tool", "matcher": "exact", "pattern": "refund", "budget": budget })
}

fn daily(max: u32) -> Value {
    json!({ "per": "day", "sum": { "arg": "/cents", "max": max } })
}

async fn with_budget(budget: Value) -> (TestApp, TestAgent) {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    app.owner
        .sets_rules(&agent, json!({ "allow": [refunds("Refunds", budget)] }))
        .await;
    (app, agent)
}

#[tokio::test]
async fn a_budget_slides_and_the_card_says_why_a_call_asks() {
    let (app, agent) = with_budget(daily(100)).await;
    agent.calls(&refund(1, 60)).await.is("approved").by("rule");
    app.advance(HOUR * 12).await;
    agent.calls(&refund(2, 39.5)).await.is("approved");
    let over = agent.calls(&refund(3, 1)).await.is("awaiting_approval");
    assert!(over.string("/ask/why").contains("With 99.5 used"));
    assert_eq!(over["ask"]["approve_scopes"]["default"], "once");
    agent.calls(&refund(4, 0.5)).await.is("approved");
    for amount in [json!(-1), json!("0"), json!(null)] {
        agent
            .calls(&refund(5, amount))
            .await
            .is("awaiting_approval");
    }

    app.advance(HOUR * 12).await;
    agent.calls(&refund(6, 61)).await.is("awaiting_approval");
    agent.calls(&refund(7, 60)).await.is("approved");
    app.advance(DAY * 9).await;
    agent.calls(&refund(8, 100)).await.is("approved");
}

#[tokio::test]
async fn racing_calls_cannot_overspend_and_each_agent_has_its_own() {
    let app = TestApp::start().await;
    let rules = json!({ "allow": [refunds("Refunds", json!({ "per": "hour", "calls": 7 }))] });
    app.owner.put("/v1/rules", rules).await.expect(200);
    for name in ["one", "other"] {
        let agent = app.agent(name).await;
        let calls = Vec::from_iter((0..30).map(|order| refund(order, 1)));
        let replies = join_all(calls.iter().map(|it| agent.calls(it))).await;
        assert_eq!(
            replies
                .iter()
                .filter(|it| it["status"] == "approved")
                .count(),
            7
        );
    }
}

#[tokio::test]
async fn spending_survives_a_rename_and_a_restart_and_no_other_yes_passes_the_excess() {
    let (mut app, agent) = with_budget(daily(100)).await;
    agent.calls(&refund(1, 100)).await.is("approved");
    let everything = json!({ "type": "tool", "matcher": "glob", "pattern": "*" });
    let rules = json!({ "allow": [everything, refunds("Renamed", daily(120))] });
    app.owner.sets_rules(&agent, rules).await;
    app.restart().await;
    let (agent, owner) = (agent.via(&app), app.owner.via(&app));

    let ask = agent.asks(&refund(2, 21)).await;
    owner.approves(&ask).await;
    agent.calls(&refund(2, 21)).await.by("person");
    agent.calls(&refund(3, 21)).await.is("awaiting_approval");
    agent.calls(&refund(4, 20)).await.is("approved");
    agent.calls(&refund(5, 1)).await.is("awaiting_approval");
}

#[tokio::test]
async fn a_replay_and_an_explanation_spend_nothing() {
    let (app, agent) = with_budget(daily(100)).await;
    let explain = async |cents: u32| {
        let reply = app
            .owner
            .post(&agent.path("/explain"), refund(9, cents))
            .await;
        reply.string("/decision")
    };
    for _ in 0..3 {
        let request = agent.call_request(&refund(1, 60), json!({}));
        Response::of(request.header("Idempotency-Key", "k"))
            .await
            .is("approved");
        assert_eq!([explain(40).await, explain(41).await], ["approve", "ask"]);
    }
}

#[tokio::test]
async fn a_bounded_grant_is_spent_like_a_rule_and_undo_removes_it() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let ask = agent.asks(&refund(1, 5)).await;
    let answer = json!({ "decision": "approve", "scope": "always", "budget": daily(10) });
    app.owner.answers(&ask, answer).await.expect(200);
    agent.calls(&refund(2, 8)).await.by("standing");
    agent.calls(&refund(3, 8)).await.is("awaiting_approval");
    app.owner
        .delete(&format!("/v1/asks/{ask}"))
        .await
        .expect(200);
    agent.calls(&refund(4, 1)).await.is("awaiting_approval");
}
