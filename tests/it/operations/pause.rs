//! What stops all agents at once: a pause, and a schema that is newer than the server.

use askfirst::service::{Clock, Service};
use serde_json::json;

use super::keys::{Held, aap, call};
use crate::support::{Response, TestApp, eventually, shell};

async fn set_paused(app: &TestApp, paused: bool) -> Response {
    let changed = app.owner.patch("/v1/settings", json!({ "paused": paused }));
    changed.await.expect(200)
}

#[tokio::test]
async fn a_pause_refuses_every_call_and_pickup_and_leaves_asks_and_answers_as_they_are() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    let agent = app.agent("bot").await.via(&replica);
    let (answered, cancelled) = (agent.asks(&call("a")).await, agent.asks(&call("b")).await);
    app.owner.approves_once(&answered).await;
    let read = agent.calls(&shell("ls")).await.is("approved");
    let held = Held::on_every_door(&replica, &agent).await;

    assert_eq!(set_paused(&app, true).await["paused_by"], app.owner.email);
    held.end_with(503, "paused").await;
    let late = app
        .owner
        .makes_agent(json!({ "name": "late", "mode": "bypass" }))
        .await;
    for refused in [
        agent.calls(&call("a")).await,
        agent.calls(&shell("ls")).await,
        agent
            .post(&format!("/v1/asks/{answered}/pickup"), json!({}))
            .await,
        agent.post("/v1/tools/acme__pay/run", json!({})).await,
        late.calls(&call("a")).await,
    ] {
        assert_eq!(refused.expect(503)["code"], "paused");
    }
    let outcome = format!("/v1/decisions/{}/outcome", read.string("/decision_id"));
    agent
        .post(&outcome, json!({ "status": "succeeded" }))
        .await
        .expect(200);
    agent
        .delete(&format!("/v1/asks/{cancelled}"))
        .await
        .expect(200);
    assert_eq!(app.owner.state_of(&answered).await, "answered");

    assert_eq!(set_paused(&app, false).await["paused"], false);
    agent.calls(&call("a")).await.is("approved");
    late.calls(&call("a")).await.is("approved");
}

#[tokio::test]
async fn during_a_pause_an_aap_request_can_be_cancelled_and_not_consumed() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let make = async |name: &str| {
        let body = json!({ "tool": name, "arguments": {}, "timeout": "10m" });
        Response::of(aap(&agent, "", name, body))
            .await
            .expect(201)
            .string("/id")
    };
    let approved = make("approved").await;
    let asks = app.owner.open_asks().await;
    app.owner
        .approves_once(asks[0]["id"].as_str().unwrap())
        .await;
    let pending = make("pending").await;
    let consume = || {
        Response::of(aap(
            &agent,
            &format!("/{approved}/consume"),
            "go",
            json!({}),
        ))
    };

    set_paused(&app, true).await;
    assert_eq!(consume().await.expect(503)["error"]["code"], "paused");
    agent
        .delete(&format!("/aap/v1/requests/{pending}"))
        .await
        .expect(200);
    set_paused(&app, false).await;
    consume().await.expect(200);
}

#[tokio::test]
async fn an_admin_pauses_with_one_press_and_every_page_says_who() {
    let mut app = TestApp::start().await;
    let member = app.member("member@example.org").await;
    let agent = member.makes_agent(json!({ "name": "bot" })).await;
    let ask = agent.asks(&call("a")).await;
    member
        .patch("/v1/settings", json!({ "paused": true }))
        .await
        .expect(403);
    let admin = app.browser(&app.owner).await;
    admin
        .open("/settings/safety")
        .await
        .press("Pause all agents")
        .await;
    app.restart().await;
    agent.calls(&call("a")).await.expect(503);

    let (browser, card) = (app.browser(&member).await, format!("/pending/{ask}"));
    for path in [
        "/pending",
        &card,
        "/agents",
        "/connections",
        "/toolbox",
        "/activity",
        "/settings",
    ] {
        browser
            .open(path)
            .await
            .assert_shows("Paused by owner@example.org");
    }
    let asked = admin.open("/settings/safety").await.press("Resume").await;
    asked
        .press("Yes, resume")
        .await
        .assert_shows("The pause is over");
    assert_eq!(agent.asks(&call("a")).await, ask);
}

#[tokio::test]
async fn a_server_fails_closed_once_a_newer_one_has_upgraded_the_database() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    agent.calls(&shell("ls")).await.is("approved");
    let held = Held::on_every_door(&app, &agent).await;

    let upgrade = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                   SELECT 9999, 'newer', success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
    app.database.run(upgrade).await;
    agent.calls(&shell("ls")).await.expect(503);
    held.end_with(503, "A newer askfirst").await;
    eventually("tokens are refused", async || {
        app.owner.get("/v1/asks").await.code == 503
    })
    .await;
    app.owner.get("/readyz").await.expect(503);

    let config = (*app.service.config).clone();
    let started = Service::open(&app.database.location, config, Clock::System).await;
    assert!(
        started
            .err()
            .unwrap()
            .to_string()
            .contains("a newer askfirst")
    );
}
