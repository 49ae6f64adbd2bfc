//! Who changed what, and what it was before.

use serde_json::{Value, json};

use super::refund;
use crate::connections::scene::Scene;
use crate::support::{Browser, Response, TestApp, TestPerson};

async fn events(person: &TestPerson) -> Vec<Value> {
    let text = person.get("/v1/activity.jsonl").await.expect(200).text;
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

async fn latest(person: &TestPerson) -> Value {
    events(person).await.pop().unwrap()
}

fn denying(pattern: &str) -> Value {
    json!({ "deny": [{ "type": "tool", "matcher": "exact", "pattern": pattern }] })
}

#[tokio::test]
async fn an_undo_is_logged_under_whoever_undid() {
    let app = TestApp::start().await;
    let member = app.member("member@example.org").await;
    let agent = member.makes_agent(json!({ "name": "bot" })).await;
    let ask = agent.asks(&refund(1, 1)).await;
    member.approves_once(&ask).await;
    app.owner
        .delete(&format!("/v1/asks/{ask}"))
        .await
        .expect(200);

    let all = events(&app.owner).await;
    let of_ask = all.iter().filter(|it| it["ask_id"] == ask);
    let actors: Vec<_> = of_ask.map(|it| it["actor"].as_str().unwrap()).collect();
    assert_eq!(actors, ["agent", "member@example.org", "owner@example.org"]);
    assert_eq!(all.last().unwrap()["person"], "owner@example.org");
    assert!(all.iter().all(|it| it["actor"].is_string()));
}

#[tokio::test]
async fn every_changed_setting_is_logged_and_a_rename_rewrites_nothing() {
    let app = TestApp::start().await;
    app.member("member@example.org").await;
    let agent = app.bypassing_agent("old").await;
    agent.calls(&refund(1, 1)).await;
    let changes = json!({ "name": "new", "mode": "manual", "approvers": ["member@example.org"] });
    app.owner
        .patch(&agent.path(""), changes.clone())
        .await
        .expect(200);

    let all = events(&app.owner).await;
    let [.., call, change] = &all[..] else {
        panic!()
    };
    assert_eq!(
        change["before"],
        json!({ "name": "old", "mode": "bypass", "approvers": [] })
    );
    assert_eq!(change["after"], changes);
    assert_eq!(call["agent_name"], "old");
    assert_eq!(app.decisions("").await[0]["agent_name"], "old");

    let token = app
        .owner
        .post("/v1/tokens", json!({ "name": "laptop" }))
        .await
        .string("/id");
    app.owner
        .delete(&format!("/v1/tokens/{token}"))
        .await
        .expect(204);
    assert_eq!(
        latest(&app.owner).await["before"],
        json!({ "token": "laptop" })
    );
}

#[tokio::test]
async fn a_member_sees_what_an_admin_did_to_their_own_connection() {
    let scene = Scene::unconnected().await;
    let (member, other) = (
        scene.app.member("member@example.org").await,
        scene.app.member("other@example.org").await,
    );
    let mut connection = scene.bearer_proposal();
    connection.as_object_mut().unwrap().remove("kind");
    connection["credential"] = json!({ "secret": "a key" });
    member.post("/v1/connections", connection).await.expect(201);
    scene
        .app
        .owner
        .delete("/v1/connections/acme?owner=member@example.org")
        .await
        .expect(204);

    let revoked = latest(&member).await;
    assert_eq!(
        (&revoked["actor"], &revoked["before"]["vendor"]),
        (&json!("owner@example.org"), &json!("acme"))
    );
    assert!(!other.get("/v1/activity.jsonl").await.text.contains("acme"));
}

#[tokio::test]
async fn sign_ins_are_events_and_a_mistyped_password_is_not_kept() {
    let app = TestApp::start().await;
    let browser = Browser::new(&app.url);
    browser.sign_in("owner@example.org", "wrong password").await;
    browser.sign_in("my@password", "wrong password").await;
    app.browser(&app.owner).await;

    let all = events(&app.owner).await;
    let [.., wrong, unknown, right] = &all[..] else {
        panic!()
    };
    assert_eq!(
        [&wrong["type"], &unknown["type"], &right["type"]],
        ["sign_in.failed", "sign_in.failed", "sign_in.succeeded"]
    );
    assert_eq!(
        wrong["summary"],
        "failed to sign in as owner@example.org, from 127.0.0.1"
    );
    assert_eq!(right["actor"], "owner@example.org");
    assert!(!json!(all).to_string().contains("my@password"));
}

#[tokio::test]
async fn a_change_on_the_command_line_says_so() {
    let app = TestApp::start().await;
    let people = askfirst::service::People::open(&app.database.location)
        .await
        .unwrap();
    let owner = people.by_email("owner@example.org").await.unwrap();
    people
        .set_password(owner.id, "another password")
        .await
        .unwrap();
    let event = latest(&app.owner).await;
    assert_eq!(
        (&event["actor"], &event["summary"]),
        (
            &json!("command line"),
            &json!("set the password of owner@example.org")
        )
    );
}

#[tokio::test]
async fn each_version_of_the_rules_is_kept_with_its_differences() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    for number in 1..=22 {
        app.owner
            .sets_rules(&agent, denying(&format!("tool{number}")))
            .await;
    }

    let event = latest(&app.owner).await;
    assert!(
        event["before"].to_string().contains("tool21")
            && event["after"].to_string().contains("tool22")
    );
    let page = app
        .owner
        .get(&agent.path("/rules/versions"))
        .await
        .expect(200);
    assert_eq!(page.string("/versions/0/actor"), "owner@example.org");
    assert_eq!(page.string("/versions/19/added/deny/0/pattern"), "tool3");
    assert_eq!(page.string("/versions/19/removed/deny/0/pattern"), "tool2");
    let rest = app
        .owner
        .get(&agent.path(&format!("/rules/versions?cursor={}", page["next"])))
        .await;
    assert_eq!(rest.string("/versions/1/rules/deny/0/pattern"), "tool1");
    assert!(rest["next"].is_null());
    app.member("member@example.org")
        .await
        .get(&agent.path("/rules/versions"))
        .await
        .expect(404);
}

#[tokio::test]
async fn rules_are_not_saved_over_a_change_that_was_not_seen() {
    let app = TestApp::start().await;
    for path in [
        app.agent("bot").await.path("/rules"),
        "/v1/rules".to_owned(),
    ] {
        let seen = app.owner.get(&path).await.headers["etag"].clone();
        let save = |pattern| {
            Response::of(
                app.owner
                    .request(reqwest::Method::PUT, &path)
                    .header("If-Match", &seen)
                    .json(&denying(pattern)),
            )
        };
        let saved = save("first").await.expect(200);
        save("second").await.expect(412);
        let now = app.owner.get(&path).await;
        assert_eq!(
            (now.string("/deny/0/pattern"), &now.headers["etag"]),
            ("first".into(), &saved.headers["etag"])
        );
    }
}

#[tokio::test]
async fn saving_a_limit_warns_of_a_standing_yes_that_makes_it_useless() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    app.owner
        .approves_always(&agent.asks(&refund(1, 20)).await)
        .await;
    let when = json!([{ "arg": "/cents", "op": "lte", "value": 5000 }]);
    let limit = json!({ "allow": [{ "type": "tool", "matcher": "exact", "pattern": "refund", "when": when }] });

    let saved = app
        .owner
        .put(&agent.path("/rules"), limit)
        .await
        .expect(200);

    assert_eq!(saved.string("/warnings/0/position"), "allow[0]");
    agent.calls(&refund(2, 999_999)).await.is("approved");
    app.owner
        .delete(&agent.path(&format!(
            "/approvals/{}",
            saved.string("/warnings/0/approval_id")
        )))
        .await
        .expect(204);
    let again = app
        .owner
        .put(&agent.path("/rules"), saved.json)
        .await
        .expect(200);
    assert!(again["warnings"].is_null());
    agent.asks(&refund(2, 999_999)).await;
}

#[tokio::test]
async fn explain_refuses_what_a_real_call_refuses() {
    let app = TestApp::start().await;
    let (agent, call) = (app.agent("bot").await, crate::connections::scene::acquire());
    let explained = app
        .owner
        .post(&agent.path("/explain"), call.clone())
        .await
        .expect(404);
    assert_eq!(explained.json, agent.calls(&call).await.json);
}
