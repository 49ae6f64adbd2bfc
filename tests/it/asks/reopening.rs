//! Undo of one's own answer lets the ask be answered again.

use askfirst::domain::base::time::MINUTE;
use serde_json::{Value, json};

use crate::support::{Response, TestAgent, TestApp, TestPerson, tool};

fn refund(order: u64) -> Value {
    tool("refund", json!({ "order": order }))
}

async fn start() -> (TestApp, TestAgent) {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    (app, agent)
}

async fn undo(person: &TestPerson, ask: &str) -> Response {
    person.delete(&format!("/v1/asks/{ask}")).await
}

fn no(note: &str) -> Value {
    json!({ "decision": "decline", "scope": "once", "note": note })
}

#[tokio::test]
async fn a_slip_is_put_right_on_the_same_ask_and_a_double_tap_cancels_nothing() {
    let (app, agent) = start().await;
    let ask = agent.asks(&refund(1)).await;
    let deadline = app.owner.approves_once(&ask).await.string("/expires_at");
    app.advance(MINUTE).await;

    for _ in 0..2 {
        let after = undo(&app.owner, &ask).await.expect(200);
        assert_eq!(
            (&after["state"], &after["answer"]),
            (&json!("open"), &Value::Null)
        );
        assert_eq!(after["expires_at"], deadline.as_str());
    }

    assert_eq!(agent.asks(&refund(1)).await, ask);
    app.owner.answers(&ask, no("Wrong order")).await.expect(200);
    assert_eq!(
        agent.calls(&refund(1)).await.is("declined")["note"],
        "Wrong order"
    );
    assert_eq!(app.decisions("").await.len(), 1);
    let next = agent.asks(&refund(1)).await;
    let card = app
        .browser(&app.owner)
        .await
        .open(&format!("/pending/{next}"))
        .await;
    card.assert_shows("Wrong order");
    let log = app.owner.get("/v1/activity.jsonl").await.text;
    assert_eq!(log.matches("undid their answer").count(), 1);
}

#[tokio::test]
async fn each_answer_in_turn_can_be_undone_with_what_it_made_stand() {
    let (app, agent) = start().await;
    let ask = agent.asks(&refund(1)).await;
    for decision in ["approve", "decline", "approve"] {
        let always = json!({ "decision": decision, "scope": "always" });
        app.owner.answers(&ask, always).await.expect(200);
        assert_eq!(app.owner.approvals_of(&agent).await.len(), 1);
        assert_eq!(undo(&app.owner, &ask).await.expect(200)["state"], "open");
        assert!(app.owner.approvals_of(&agent).await.is_empty());
    }
    assert_eq!(app.owner.get(&agent.path("")).await["open_asks"], 1);
}

#[tokio::test]
async fn undo_of_anothers_answer_or_past_the_deadline_closes_the_ask() {
    let (app, agent) = start().await;
    let kim = app.admin("kim@example.org").await;
    let ask = agent.asks(&refund(1)).await;
    kim.approves_once(&ask).await;
    let card = app
        .browser(&app.owner)
        .await
        .open(&format!("/pending/{ask}"))
        .await;
    card.assert_shows("which closes the ask");
    card.press("Undo")
        .await
        .assert_shows("and the ask is closed");

    let late = agent
        .calls_with(&refund(2), json!({ "ttl": 60 }))
        .await
        .ask_id();
    kim.approves_once(&late).await;
    app.advance(2 * MINUTE).await;
    assert_eq!(
        undo(&kim, &late).await.expect(200)["closed_because"],
        "undone"
    );
}

#[tokio::test]
async fn an_old_undo_button_neither_cancels_the_ask_nor_erases_a_later_no() {
    let (app, agent) = start().await;
    let kim = app.admin("kim@example.org").await;
    let ask = agent.asks(&refund(1)).await;
    kim.approves_once(&ask).await;
    let address = format!("/pending/{ask}");
    let kims = app.browser(&kim).await.open(&address).await;
    let owners = app.browser(&app.owner).await.open(&address).await;
    kims.assert_shows("answer again");
    kims.press("Undo")
        .await
        .assert_shows("the ask is open again")
        .assert_shows("Approve once");
    for page in [&kims, &owners] {
        page.press("Undo")
            .await
            .assert_shows("has no answer to take back");
    }

    app.owner
        .answers(&ask, no("Not this one"))
        .await
        .expect(200);
    kims.press("Undo").await.assert_status(409);

    assert_eq!(
        agent.calls(&refund(1)).await.is("declined")["note"],
        "Not this one"
    );
}

#[tokio::test]
async fn asks_that_were_answered_together_open_together_and_then_go_their_own_ways() {
    let (app, agent) = start().await;
    let (card, other) = (agent.asks(&refund(1)).await, agent.asks(&refund(2)).await);
    let page = app
        .browser(&app.owner)
        .await
        .open(&format!("/pending/{card}"))
        .await;
    page.fill("also", &other).press("Approve once").await;

    undo(&app.owner, &card).await.expect(200);
    assert_eq!(app.owner.open_asks().await.len(), 2);

    app.owner.approves_once(&other).await;
    app.owner.approves_once(&card).await;
    undo(&app.owner, &card).await.expect(200);
    agent.calls(&refund(2)).await.is("approved");
}

#[tokio::test]
async fn a_deny_rule_that_came_meanwhile_declines_what_undo_would_open() {
    let (app, agent) = start().await;
    let ask = agent.asks(&refund(1)).await;
    app.owner.answers(&ask, no("Later")).await.expect(200);
    let deny = json!({ "deny": [{ "type": "tool", "matcher": "exact", "pattern": "refund" }] });
    app.owner.sets_rules(&agent, deny).await;

    undo(&app.owner, &ask).await.expect(200);

    agent.calls(&refund(1)).await.is("declined").by("rule");
}
