//! Taken back means taken back at once.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{TestAgent, TestApp, tool};

fn call(n: u32) -> Value {
    tool("deploy", json!({ "n": n }))
}

/// A standing yes and a once-only yes for `deploy`, neither picked up. Gives the approval's path.
async fn two_waiting_yeses(app: &TestApp, agent: &TestAgent) -> (String, [String; 2]) {
    let asks = [agent.asks(&call(1)).await, agent.asks(&call(2)).await];
    app.owner.approves_always(&asks[0]).await;
    app.owner.approves_once(&asks[1]).await;
    let approval = &app.owner.approvals_of(agent).await[0];
    (
        agent.path(&format!("/approvals/{}", approval["id"].as_str().unwrap())),
        asks,
    )
}

#[tokio::test]
async fn withdrawing_the_switch_and_a_deny_rule_each_close_uncollected_yeses() {
    let app = TestApp::start().await;
    let deny = json!({ "deny": [{ "type": "tool", "matcher": "glob", "pattern": "dep*" }] });
    for way in ["withdraw", "switch", "rule", "rule for all"] {
        let agent = app.agent(way).await;
        let (approval, asks) = two_waiting_yeses(&app, &agent).await;
        let other = tool("mail", json!({}));
        app.owner.approves_once(&agent.asks(&other).await).await;

        match way {
            "withdraw" => app.owner.delete(&approval).await.expect(204),
            "switch" => app
                .owner
                .patch(&approval, json!({ "ask_every_time": true }))
                .await
                .expect(200),
            "rule" => app
                .owner
                .put(&agent.path("/rules"), deny.clone())
                .await
                .expect(200),
            _ => app.owner.put("/v1/rules", deny.clone()).await.expect(200),
        };

        for (n, ask) in (1..).zip(&asks) {
            assert_eq!(app.owner.state_of(ask).await, "closed", "{way}");
            assert_ne!(agent.calls(&call(n)).await["status"], "approved", "{way}");
        }
        agent.calls(&other).await.is("approved");
    }
}

#[tokio::test]
async fn withdrawing_a_no_closes_the_uncollected_nos() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let asks = [agent.asks(&call(1)).await, agent.asks(&call(2)).await];
    let approval = app
        .owner
        .declines_always(&asks[0])
        .await
        .string("/answer/approval");

    app.owner
        .delete(&agent.path(&format!("/approvals/{approval}")))
        .await
        .expect(204);

    for (n, ask) in (1..).zip(&asks) {
        assert_ne!(&agent.asks(&call(n)).await, ask);
    }
}

#[tokio::test]
async fn undo_takes_back_the_answer_and_what_it_made_stand_until_the_pickup() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let ask = agent.asks(&call(1)).await;
    app.owner.approves(&ask).await;

    assert_eq!(
        app.owner
            .delete(&format!("/v1/asks/{ask}"))
            .await
            .expect(200)["state"],
        "open"
    );
    assert!(app.owner.approvals_of(&agent).await.is_empty());

    let second = agent.asks(&call(1)).await;
    app.owner.approves(&second).await;
    agent.calls(&call(1)).await.is("approved");
    app.owner
        .delete(&format!("/v1/asks/{second}"))
        .await
        .expect(409);
}

#[tokio::test]
async fn an_agent_cannot_cancel_a_persons_no_away() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let ask = agent.asks(&call(1)).await;
    app.owner.declines_always(&ask).await;

    agent.delete(&format!("/v1/asks/{ask}")).await.expect(200);

    agent.calls(&call(1)).await.is("declined").by("standing");
}

#[tokio::test]
async fn cancelling_releases_the_held_request() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let ask = agent.asks(&call(1)).await;
    let held = agent.waits_for(&call(1));
    app.until_held(&ask).await;

    agent.delete(&format!("/v1/asks/{ask}")).await.expect(200);

    held.await.unwrap().is("closed");
}

#[tokio::test]
async fn nothing_goes_on_any_replica_once_a_withdrawal_is_acknowledged() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    for round in 0..10 {
        let agent = app.agent(&format!("bot {round}")).await;
        let there = agent.via(&replica);
        let (approval, _) = two_waiting_yeses(&app, &agent).await;
        there.calls(&call(3)).await.is("approved");

        let racing = [call(1), call(4)];
        let (withdrawn, _) = tokio::join!(
            app.owner.delete(&approval),
            join_all(racing.iter().map(|it| there.calls(it)))
        );
        withdrawn.expect(204);

        for n in 1..=5 {
            there.calls(&call(n)).await.is("awaiting_approval");
        }
    }
}
