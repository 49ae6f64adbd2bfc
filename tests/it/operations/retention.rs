use askfirst::domain::base::time::DAY;
use askfirst::service::Location;
use serde_json::json;

use crate::support::scripted::{Reply, ScriptedRater};
use crate::support::{TestApp, question, shell, tool};

const MARKER: &str = "MARKER";

async fn keeping_for_three_days() -> TestApp {
    TestApp::start_with(|it| it.keep_arguments = Some(DAY * 3)).await
}

async fn pass_days(app: &TestApp, days: u32) {
    app.advance(DAY * days).await;
    app.service.tidy().await.unwrap();
    app.service.record.remove_old_arguments().await.unwrap();
}

async fn all_that_is_shown(app: &TestApp) -> String {
    app.owner.get("/v1/asks").await.text + &app.owner.get("/v1/activity.jsonl").await.text
}

#[tokio::test]
async fn old_arguments_go_from_every_place_that_quotes_them() {
    let (mut app, rater) = (keeping_for_three_days().await, ScriptedRater::start().await);
    app.restart_with(|it| it.rater = Some(rater.config())).await;
    let agent = app
        .owner
        .makes_agent(json!({ "name": "bot", "mode": "auto" }))
        .await;

    let edited = json!({
        "kind": "tool", "tool": "email", "args": { "to": MARKER, "body": MARKER.repeat(5000) },
        "editable": true, "description": MARKER, "justification": MARKER, "files": ["/MARKER"],
    });
    let ask = agent.asks(&edited).await;
    let edit = json!({ "decision": "approve", "args": { "to": "MARKER 2" }, "note": MARKER });
    app.owner.answers(&ask, edit).await.expect(200);
    agent.calls(&edited).await.is("approved");
    // This one quotes the edit as what was answered before.
    agent.asks(&edited).await;

    let asked = agent.asks(&question("Is it MARKER?")).await;
    app.owner
        .answers(&asked, json!({ "decision": "approve", "answer": MARKER }))
        .await
        .expect(200);
    agent
        .asks(&json!({ "kind": "mcp_server", "server": "files", "config": { "root": MARKER } }))
        .await;
    agent.calls(&shell("cat MARKER")).await.is("approved");
    for status in ["rejected", "rejected", "awaiting_approval"] {
        rater.will(Reply::verdict("destructive"));
        agent.calls(&shell("rm MARKER")).await.is(status);
    }

    pass_days(&app, 2).await;
    assert!(
        app.owner
            .get(&format!("/v1/asks/{ask}"))
            .await
            .text
            .contains(MARKER)
    );
    pass_days(&app, 4).await;
    let shown = all_that_is_shown(&app).await;
    assert!(!shown.contains(MARKER), "{shown}");
    let record = app.owner.get(&format!("/v1/asks/{ask}")).await;
    assert_eq!(
        (&record["tool"], &record["arguments_removed"]),
        (&json!("email"), &json!(true))
    );
    assert_eq!(record["answer"]["decided_by"]["person"], app.owner.email);

    let browser = app.browser(&app.owner).await;
    for id in [&ask, &asked] {
        let card = browser.open(&format!("/pending/{id}")).await;
        card.assert_shows("have been removed")
            .assert_lacks("edited this call")
            .assert_lacks("The answer ");
    }
    browser
        .open("/pending")
        .await
        .assert_status(200)
        .assert_lacks(MARKER);

    app.stop().await;
    if let Location::Sqlite(file) = &app.database.location {
        assert!(!String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(MARKER));
    }
}

#[tokio::test]
async fn an_ask_that_has_not_ended_keeps_its_arguments_however_old() {
    let app = keeping_for_three_days().await;
    let (agent, call) = (
        app.agent("bot").await,
        tool("refund", json!({ "card": MARKER })),
    );
    let ask = agent
        .calls_with(&call, json!({ "ttl": 604_800 }))
        .await
        .ask_id();
    app.owner.approves_once(&ask).await;
    pass_days(&app, 5).await;
    assert_eq!(
        agent.calls(&call).await.is("approved")["args"]["card"],
        MARKER
    );
    pass_days(&app, 2).await;
    assert!(all_that_is_shown(&app).await.contains(MARKER));
    pass_days(&app, 2).await;
    assert!(!all_that_is_shown(&app).await.contains(MARKER));
}

#[tokio::test]
async fn nothing_is_removed_until_it_is_asked_for_and_then_all_is_in_batches() {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    for order in 0..5 {
        let call = tool(
            "upload",
            json!({ "order": order, "data": MARKER.repeat(100_000) }),
        );
        let ask = agent.asks(&call).await;
        agent.delete(&format!("/v1/asks/{ask}")).await.expect(200);
    }
    pass_days(&app, 400).await;
    assert!(all_that_is_shown(&app).await.contains(MARKER));
    app.restart_with(|it| it.keep_arguments = Some(DAY)).await;
    pass_days(&app, 0).await;
    assert!(!all_that_is_shown(&app).await.contains(MARKER));
}
