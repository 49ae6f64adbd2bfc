//! Undo puts things back as they were before the answer.

use askfirst::domain::base::time::{DAY, HOUR};
use serde_json::{Value, json};

use crate::connections::scene::Scene;
use crate::support::{Response, TestAgent, TestApp, tool};

fn refund(order: u64) -> Value {
    tool("refund", json!({ "order": order }))
}

fn allowing_refunds() -> Value {
    json!({ "allow": [{ "type": "tool", "matcher": "exact", "pattern": "refund" }] })
}

async fn start() -> (TestApp, TestAgent) {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    (app, agent)
}

async fn undo(app: &TestApp, ask: &str) -> Response {
    app.owner.delete(&format!("/v1/asks/{ask}")).await
}

#[tokio::test]
async fn an_undone_call_asks_for_a_day_whatever_else_would_let_it_go() {
    let (app, agent) = start().await;
    let (first, second) = (agent.asks(&refund(1)).await, agent.asks(&refund(2)).await);
    app.owner.approves_always(&first).await;
    app.owner.approves_always(&second).await;

    undo(&app, &first).await.expect(200);

    agent.calls(&refund(2)).await.is("approved").by("person");
    agent.calls(&refund(3)).await.is("approved").by("standing");
    app.owner
        .patch(&agent.path(""), json!({ "mode": "bypass" }))
        .await
        .expect(200);
    // Cancelling the ask that is open again does not shed what Undo began.
    assert_eq!(agent.asks(&refund(1)).await, first);
    agent.delete(&format!("/v1/asks/{first}")).await.expect(200);
    let again = agent
        .calls_with(&refund(1), json!({ "ttl": 60 }))
        .await
        .is("awaiting_approval");
    assert!(again.string("/ask/why").contains("same call"));
    app.advance(DAY + HOUR).await;
    agent.calls(&refund(1)).await.is("approved");
}

#[tokio::test]
async fn a_new_yes_ends_what_undo_began() {
    let (app, agent) = start().await;
    let ask = agent.asks(&refund(1)).await;
    app.owner.declines_always(&ask).await;
    undo(&app, &ask).await.expect(200);
    app.owner
        .approves_always(&agent.asks(&refund(1)).await)
        .await;
    agent.calls(&refund(1)).await.by("person");

    undo(&app, &ask).await.expect(409);

    agent.calls(&refund(1)).await.is("approved").by("standing");
}

#[tokio::test]
async fn the_standing_answer_goes_even_if_the_ask_has_closed_or_lapsed() {
    let (app, agent) = start().await;
    for lapses in [false, true] {
        let ask = agent.asks(&refund(1)).await;
        app.owner.approves_always(&ask).await;
        match lapses {
            true => app.advance(DAY * 2).await,
            false => drop(agent.delete(&format!("/v1/asks/{ask}")).await.expect(200)),
        }
        assert_eq!(app.owner.approvals_of(&agent).await.len(), 1);
        undo(&app, &ask).await.expect(200);
        assert!(app.owner.approvals_of(&agent).await.is_empty());
    }
}

#[tokio::test]
async fn a_switch_comes_back_whether_it_was_replaced_or_turned_off() {
    let (app, agent) = start().await;
    let switched = json!({ "decision": "approve", "ask_every_time": true });
    app.owner
        .answers(&agent.asks(&refund(0)).await, switched)
        .await
        .expect(200);
    app.owner.sets_rules(&agent, allowing_refunds()).await;
    let before = app.owner.approvals_of(&agent).await;

    for answer in [
        json!({ "decision": "decline", "scope": "always" }),
        json!({ "decision": "approve", "scope": "always", "ask_every_time": false }),
        json!({ "decision": "approve", "scope": "once", "ask_every_time": false }),
    ] {
        let ask = agent.asks(&refund(1)).await;
        app.owner.answers(&ask, answer.clone()).await.expect(200);
        assert_ne!(app.owner.approvals_of(&agent).await, before);
        undo(&app, &ask).await.expect(200);
        assert_eq!(app.owner.approvals_of(&agent).await, before, "{answer}");
        agent.asks(&refund(2)).await;
    }
}

#[tokio::test]
async fn two_answers_undone_in_either_order_leave_nothing() {
    for order in [[0, 1], [1, 0]] {
        let (app, agent) = start().await;
        let asks = [agent.asks(&refund(1)).await, agent.asks(&refund(2)).await];
        for ask in &asks {
            app.owner.approves_always(ask).await;
        }
        undo(&app, &asks[order[0]]).await.expect(200);
        assert_eq!(app.owner.approvals_of(&agent).await.len(), 1);
        undo(&app, &asks[order[1]]).await.expect(200);
        assert!(app.owner.approvals_of(&agent).await.is_empty());
    }
}

#[tokio::test]
async fn asks_that_a_standing_no_declined_unread_are_open_again_unless_the_agent_has_heard() {
    let (app, agent) = start().await;
    let mut asks = Vec::new();
    for order in 0..12 {
        asks.push(agent.asks(&refund(order)).await);
    }
    assert_eq!(
        app.owner.declines_always(&asks[0]).await["answer"]["also_declined"],
        11
    );
    agent.calls(&refund(1)).await.is("declined");

    undo(&app, &asks[0]).await.expect(200);

    assert_eq!(app.owner.open_asks().await.len(), 11);
    assert_eq!(app.owner.get(&agent.path("")).await["open_asks"], 11);
    assert_eq!(agent.asks(&refund(2)).await, asks[2]);
    app.owner.approves_once(&asks[2]).await;
    agent.calls(&refund(2)).await.is("approved");
    assert_eq!(app.decisions("").await.len(), 2);
}

#[tokio::test]
async fn a_yes_that_has_expired_or_been_withdrawn_does_not_come_back() {
    for expires in [true, false] {
        let (app, agent) = start().await;
        let (first, second) = (agent.asks(&refund(1)).await, agent.asks(&refund(2)).await);
        app.owner
            .answers(
                &first,
                json!({ "decision": "approve", "scope": "always", "seconds": 60 }),
            )
            .await
            .expect(200);
        let approval = app
            .owner
            .approves_always(&second)
            .await
            .string("/answer/approval");
        match expires {
            true => app.advance(HOUR).await,
            false => drop(
                app.owner
                    .delete(&agent.path(&format!("/approvals/{approval}")))
                    .await
                    .expect(204),
            ),
        }
        undo(&app, &second).await.expect(200);
        agent.asks(&refund(3)).await;
    }
}

#[tokio::test]
async fn a_yes_for_a_vendor_that_has_been_revoked_does_not_come_back() {
    let scene = Scene::ready().await;
    let (owner, first, second) = (
        &scene.app.owner,
        scene.add("a").await.ask_id(),
        scene.add("b").await.ask_id(),
    );
    owner.approves(&first).await;
    owner.declines(&second).await;
    scene.revoke().await;

    undo(&scene.app, &second).await.expect(200);

    assert!(owner.approvals_of(&scene.agent).await.is_empty());
}

/// Asks that are too large for one transaction to end them all.
async fn large_refunds(agent: &TestAgent) -> Vec<String> {
    let mut asks = Vec::new();
    for order in 0..6 {
        let args = json!({ "order": order, "letter": "x ".repeat(300_000) });
        asks.push(agent.asks(&tool("refund", args)).await);
    }
    asks
}

#[tokio::test]
async fn a_standing_no_declines_large_asks_in_parts_and_undo_opens_them_all() {
    let (app, agent) = start().await;
    let asks = large_refunds(&agent).await;

    let declined = app.owner.declines_always(&asks[0]).await;

    assert_eq!(declined["answer"]["also_declined"], 5);
    assert_eq!(app.owner.get(&agent.path("")).await["open_asks"], 0);
    undo(&app, &asks[0]).await.expect(200);
    assert_eq!(app.owner.get(&agent.path("")).await["open_asks"], 6);
}

#[tokio::test]
async fn deleting_an_agent_closes_its_large_asks_in_parts() {
    let (app, agent) = start().await;
    let asks = large_refunds(&agent).await;
    app.owner.approves_once(&asks[5]).await;

    app.owner.delete(&agent.path("")).await.expect(204);

    for ask in &asks {
        assert_eq!(app.owner.state_of(ask).await, "closed");
    }
}
