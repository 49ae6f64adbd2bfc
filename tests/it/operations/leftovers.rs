//! What is no longer needed leaves memory and the database.

use askfirst::domain::base::time::{DAY, HOUR};
use serde_json::{Value, json};

use crate::support::{TestAgent, TestApp, tool};

fn denying(name: u32) -> Value {
    json!({ "deny": [{ "type": "tool", "matcher": "exact", "pattern": format!("tool{name}") }] })
}

async fn versions(app: &TestApp, agent: &TestAgent, query: &str) -> Vec<Value> {
    let path = agent.path(&format!("/rules/versions?{query}"));
    let list = app.owner.get(&path).await.expect(200);
    list["versions"].as_array().unwrap().clone()
}

#[tokio::test]
async fn a_deleted_agents_rules_leave_every_replicas_memory() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    let (gone, kept) = (app.agent("gone").await, app.agent("kept").await);
    for agent in [&gone, &kept] {
        app.owner.sets_rules(agent, denying(1)).await;
        let call = tool("tool1", json!({}));
        agent.via(&replica).calls(&call).await.is("declined");
    }

    app.owner.delete(&gone.path("")).await.expect(204);

    assert_eq!(app.service.agents.forget_deleted().await.unwrap(), 0);
    assert_eq!(replica.service.agents.forget_deleted().await.unwrap(), 1);
}

#[tokio::test]
async fn the_latest_hundred_versions_of_the_rules_are_kept() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    for name in 1..=102 {
        app.owner.sets_rules(&agent, denying(name)).await;
    }

    let earliest = versions(&app, &agent, "cursor=4").await;

    assert_eq!((earliest.len(), &earliest[0]["number"]), (1, &json!(3)));
    assert!(!earliest[0]["added"].to_string().contains("tool3"));
}

#[tokio::test]
async fn replaced_rules_go_with_the_records_of_their_time() {
    let app = TestApp::start_with(|it| it.keep_records = Some(DAY * 3)).await;
    let agent = app.agent("bot").await;
    app.owner.sets_rules(&agent, denying(1)).await;
    app.owner.sets_rules(&agent, denying(2)).await;
    app.advance(DAY * 4).await;
    app.owner.sets_rules(&agent, denying(3)).await;

    app.service.record.remove_old_arguments().await.unwrap();

    let left = versions(&app, &agent, "").await;
    assert_eq!(
        Vec::from_iter(left.iter().map(|it| it["number"].as_u64().unwrap())),
        [3, 2]
    );
}

#[tokio::test]
async fn a_lapsed_answer_for_a_session_is_dropped_and_a_live_one_stays() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = |session: &str, n: u32| json!({ "kind": "tool", "tool": "t", "args": { "n": n }, "session": session });
    for (session, seconds) in [("short", 600), ("long", 7200)] {
        let answer = json!({ "decision": "approve", "scope": "session", "seconds": seconds });
        let ask = agent.asks(&call(session, 1)).await;
        app.owner.answers(&ask, answer).await.expect(200);
    }
    app.advance(HOUR).await;

    app.service.tidy().await.unwrap();

    let left = app.database.texts("SELECT session FROM standing").await;
    assert_eq!(left, ["long"]);
    agent.calls(&call("long", 2)).await.is("approved");
}
