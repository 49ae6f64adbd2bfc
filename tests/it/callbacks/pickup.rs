//! `POST /v1/asks/{id}/pickup`.

use askfirst::domain::base::time::DAY;
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::refund;
use crate::connections::scene::{Scene, acquire, definition};
use crate::support::{Caller, Response, TestApp, question};

async fn pick_up(caller: &Caller, ask: &str, key: Option<&str>) -> Response {
    let mut request = caller.request(Method::POST, &format!("/v1/asks/{ask}/pickup"));
    if let Some(key) = key {
        request = request.header("Idempotency-Key", key);
    }
    Response::of(request).await
}

#[tokio::test]
async fn an_edited_yes_is_picked_up_once_even_if_it_stands() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let more = json!({ "editable": true, "metadata": { "job": 7 }, "ref": "SUP-1" });
    let ask = agent.calls_with(&refund(1), more).await.ask_id();
    assert_eq!(
        pick_up(&agent, &ask, None)
            .await
            .is("awaiting_approval")
            .ask_id(),
        ask
    );
    let edit = json!({ "decision": "approve", "scope": "once", "args": { "order": 2 } });
    app.owner.answers(&ask, edit).await.expect(200);
    app.owner.approves(&agent.asks(&refund(3)).await).await;

    let replies = join_all((0..8).map(|_| pick_up(&agent, &ask, None))).await;

    let (yeses, rest): (Vec<_>, Vec<_>) = replies.iter().partition(|it| it["status"] == "approved");
    assert_eq!(yeses.len(), 1);
    assert!(rest.iter().all(|it| it["status"] == "closed"));
    let told = ["kind", "tool", "args", "edited", "metadata"].map(|field| &yeses[0][field]);
    assert_eq!(
        json!(told),
        json!(["tool", "refund", { "order": 2 }, true, { "job": 7 }])
    );
    assert!(app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn a_key_replays_the_yes_until_it_is_taken_back() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let ask = agent.asks(&refund(1)).await;
    app.owner.approves_once(&ask).await;
    pick_up(&agent, &ask, Some("one")).await.is("approved");

    let again = pick_up(&agent, &ask, Some("one")).await.is("approved");
    assert_eq!(
        (&again["replayed"], &again["tool"]),
        (&json!(true), &json!("refund"))
    );
    pick_up(&agent, &ask, Some("two")).await.is("closed");

    let deny = json!({ "deny": [{ "type": "tool", "matcher": "exact", "pattern": "refund" }] });
    app.owner.sets_rules(&agent, deny).await;
    assert_ne!(
        pick_up(&agent, &ask, Some("one")).await.expect(200)["status"],
        "approved"
    );
}

#[tokio::test]
async fn it_can_be_held_and_gives_every_other_ending() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let asked = agent.asks(&question("Which region?")).await;
    let request = agent.request(Method::POST, &format!("/v1/asks/{asked}/pickup"));
    let held = tokio::spawn(Response::of(request.json(&json!({ "wait": 120 }))));
    app.until_held(&asked).await;
    app.owner
        .answers(&asked, json!({ "decision": "approve", "answer": "North" }))
        .await
        .expect(200);
    assert_eq!(held.await.unwrap().is("answered")["answer"], "North");

    let (undone, expired) = (agent.asks(&refund(1)).await, agent.asks(&refund(2)).await);
    let colleague = app.admin("kim@example.org").await;
    colleague.approves_once(&undone).await;
    app.owner
        .delete(&format!("/v1/asks/{undone}"))
        .await
        .expect(200);
    app.advance(DAY).await;
    let declined = agent.asks(&refund(3)).await;
    app.owner.declines(&declined).await;
    for (ask, status) in [
        (undone, "closed"),
        (expired, "expired"),
        (declined, "declined"),
    ] {
        assert!(pick_up(&agent, &ask, None).await.is(status)["args"].is_null());
    }
}

#[tokio::test]
async fn a_refused_pickup_leaves_the_answer_waiting() {
    let app = TestApp::start().await;
    let (agent, other) = (app.agent("bot").await, app.agent("other").await);
    let ask = agent.asks(&refund(1)).await;
    app.owner.approves_once(&ask).await;
    let path = format!("/v1/asks/{ask}/pickup");

    pick_up(&other, &ask, None).await.expect(404);
    pick_up(&app.owner, &ask, None).await.expect(403);
    agent
        .post(&path, json!({ "tool": "delete_account" }))
        .await
        .expect(409);
    agent
        .post(&path, json!({ "wait": 301 }))
        .await
        .refuses("wait");
    agent
        .post(&path, json!({ "args": { "order": 2 } }))
        .await
        .refuses("args");

    agent
        .post(&path, json!({ "tool": "refund" }))
        .await
        .is("approved");
}

#[tokio::test]
async fn an_aap_ask_is_a_conflict() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let body = json!({ "tool": "refund", "arguments": {}, "timeout": "10m" });
    let request = agent
        .request(Method::POST, "/aap/v1/requests")
        .header("Idempotency-Key", "one");
    Response::of(request.json(&body)).await.expect(201);
    let ask = app.owner.open_asks().await[0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    app.owner.approves_once(&ask).await;

    pick_up(&agent, &ask, None).await.expect(409);

    assert_eq!(app.owner.state_of(&ask).await, "answered");
}

#[tokio::test]
async fn a_toolbox_ask_reaches_its_vendor_once() {
    let it = Scene::ready().await;
    let ask = it.add("hello").await.ask_id();
    it.app.owner.approves_once(&ask).await;

    let ran = pick_up(&it.agent, &ask, Some("one")).await.got(200);

    assert_eq!(ran["tool"], "acme__add");
    pick_up(&it.agent, &ask, Some("one")).await.got(200);
    pick_up(&it.agent, &ask, None).await.is("closed");
    assert_eq!(
        (it.vendor.count(), it.vendor.last().body.contains("hello")),
        (1, true)
    );
}

#[tokio::test]
async fn a_yes_does_not_outlive_its_tool_or_its_connection() {
    let it = Scene::ready().await;
    let changed = it.add("one").await.ask_id();
    it.app.owner.approves_once(&changed).await;
    it.publish("add", definition("POST", "/elsewhere"))
        .await
        .expect(200);
    pick_up(&it.agent, &changed, None).await.is("closed");

    let other = it.app.agent("other").await;
    let (revoked, acquiring) = (it.add("two").await.ask_id(), other.asks(&acquire()).await);
    it.app.owner.approves_once(&revoked).await;
    it.revoke().await;
    pick_up(&it.agent, &revoked, None).await.is("closed");
    pick_up(&other, &acquiring, None).await.is("closed");
    assert_eq!(it.vendor.count(), 0);
}

#[tokio::test]
async fn a_key_that_every_delivery_would_share_is_refused_and_the_answer_stays() {
    let scene = super::Scene::start().await;
    let user = json!({ "user": "ann" });
    let ask = scene.agent.calls_with(&refund(1), user).await.ask_id();
    scene.app.owner.approves(&ask).await;
    let message = scene.receiver.message(1).await;
    assert_eq!(message.json["data"]["user"], "ann");
    let webhook_id = message.headers["webhook-id"].to_str().unwrap();
    let dashed = ask
        .parse::<uuid::Uuid>()
        .unwrap()
        .to_string()
        .to_uppercase();

    for key in [
        &ask,
        webhook_id,
        &webhook_id[4..],
        &dashed,
        &format!("pickup-{ask}"),
    ] {
        let refused = pick_up(&scene.agent, &ask, Some(key)).await;
        refused.refuses("Idempotency-Key");
    }

    let fresh = format!("{ask}-{}", uuid::Uuid::new_v4());
    pick_up(&scene.agent, &ask, Some(&fresh))
        .await
        .is("approved");
}
