//! An agent's keys, and all that stops an agent's held requests.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::support::{Caller, Response, TestAgent, TestApp, TestPerson, eventually, tool};

pub(super) fn call(name: &str) -> Value {
    tool(name, json!({}))
}

/// The agent with a new key, and the path of that key.
async fn another_key(maker: &TestPerson, agent: &TestAgent, fields: Value) -> (TestAgent, String) {
    let made = maker.post(&agent.path("/keys"), fields).await.expect(201);
    let holder = TestAgent {
        id: agent.id.clone(),
        caller: Caller::new(&agent.url, &made.string("/key")),
    };
    (holder, agent.path(&format!("/keys/{}", made.string("/id"))))
}

pub(super) fn aap(agent: &TestAgent, path: &str, key: &str, body: Value) -> RequestBuilder {
    let request = agent.request(Method::POST, &format!("/aap/v1/requests{path}"));
    request.header("Idempotency-Key", key).json(&body)
}

/// A request that is being held on each door.
pub(super) struct Held {
    plain: Vec<JoinHandle<Response>>,
    mcp: JoinHandle<Response>,
}

impl Held {
    pub async fn on_every_door(app: &TestApp, agent: &TestAgent) -> Self {
        let mut plain = Vec::new();
        let mut hold = async |request: RequestBuilder, ask: &str| {
            plain.push(tokio::spawn(Response::of(request)));
            app.until_held(ask).await;
        };
        let newest = async || {
            app.owner.open_asks().await[0]["id"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        let wait = json!({ "wait": 300 });

        let ask = agent.asks(&call("posted")).await;
        hold(agent.call_request(&call("posted"), wait.clone()), &ask).await;
        let ask = agent.asks(&call("picked_up")).await;
        let pickup = agent.request(Method::POST, &format!("/v1/asks/{ask}/pickup"));
        hold(pickup.json(&wait), &ask).await;
        let ask = agent.asks(&call("watched")).await;
        let watch = agent.request(Method::GET, &format!("/v1/asks/{ask}?wait=300"));
        hold(watch, &ask).await;

        let body = json!({ "tool": "over_aap", "arguments": {}, "timeout": "10m" });
        let id = Response::of(aap(agent, "", "held", body))
            .await
            .string("/id");
        let read = agent.request(Method::GET, &format!("/aap/v1/requests/{id}?wait=30s"));
        hold(read, &newest().await).await;

        let params =
            json!({ "name": "ask_approval", "arguments": { "tool": "over_mcp", "args": {} } });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let call_tool = || {
            let request = agent.request(Method::POST, "/mcp").json(&body);
            Response::of(request.header("Accept", "application/json, text/event-stream"))
        };
        // The first call gives the link at once, and the second is held.
        call_tool().await.expect(200);
        let mcp = tokio::spawn(call_tool());
        app.until_held(&newest().await).await;
        Self { plain, mcp }
    }

    pub async fn end_with(self, code: u16, words: &str) {
        for held in self.plain {
            let reply = held.await.unwrap().expect(code);
            assert!(reply.text.contains(words), "{}", reply.text);
        }
        let reply = self.mcp.await.unwrap();
        assert_eq!(reply["result"]["isError"], true, "{}", reply.text);
        assert!(reply.text.contains(words), "{}", reply.text);
    }
}

#[tokio::test]
async fn each_key_has_a_maker_an_expiry_and_a_last_use_and_ends_alone() {
    let app = TestApp::start().await;
    let member = app.member("member@example.org").await;
    let first = member.makes_agent(json!({ "name": "bot" })).await;
    let fields = json!({ "name": " ci ", "seconds": 3600, "role": "ask" });
    let (second, _) = another_key(&app.owner, &first, fields).await;
    let (third, path) = another_key(&member, &first, json!({ "name": "laptop" })).await;

    // All of them are the one agent.
    let ask = second.asks(&call("refund")).await;
    assert_eq!(third.asks(&call("refund")).await, ask);
    let listed = member.get(&first.path("/keys")).await.expect(200);
    let keys = listed["keys"].as_array().unwrap();
    let facts = Value::from_iter(keys.iter().map(|it| {
        json!([
            it["name"],
            it["made_by"],
            it["expires_at"].is_null(),
            it["last_used_at"].is_null()
        ])
    }));
    let expected = json!([
        ["First key", member.email, true, true],
        ["ci", app.owner.email, false, false],
        ["laptop", member.email, true, false],
    ]);
    assert_eq!(facts, expected);
    assert!(!listed.text.contains("afk_"));

    let other = app.agent("other").await;
    let misplaced = path.replace(&first.id, &other.id);
    app.owner.delete(&misplaced).await.expect(404);
    member.delete(&path).await.expect(204);
    member.delete(&path).await.expect(404);
    third.calls(&call("refund")).await.expect(401);
    second.asks(&call("refund")).await;
    app.advance(Duration::from_secs(3600)).await;
    second.calls(&call("refund")).await.expect(401);
    first.asks(&call("refund")).await;

    let (fourth, _) = another_key(&member, &first, json!({ "name": "spare" })).await;
    member
        .post(&first.path("/key"), json!({}))
        .await
        .expect(200);
    for old in [&first, &fourth] {
        old.calls(&call("refund")).await.expect(401);
    }
    let left = member.get(&first.path("/keys")).await;
    assert_eq!(left["keys"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn only_those_who_manage_an_agent_make_its_keys_and_bad_fields_are_named() {
    let app = TestApp::start().await;
    let (approver, stranger) = (
        app.member("a@example.org").await,
        app.member("s@example.org").await,
    );
    let fields = json!({ "name": "bot", "approvers": [approver.email] });
    let keys = app.owner.makes_agent(fields).await.path("/keys");
    approver
        .post(&keys, json!({ "name": "mine" }))
        .await
        .expect(403);
    stranger.get(&keys).await.expect(404);
    for (fields, field) in [
        (json!({}), "name"),
        (json!({ "name": " " }), "name"),
        (json!({ "name": "a", "seconds": 0 }), "seconds"),
        (json!({ "name": "a", "seconds": 1e30 }), "seconds"),
        (json!({ "name": "a", "role": "admin" }), "role"),
    ] {
        app.owner.post(&keys, fields).await.refuses(field);
    }
}

#[tokio::test]
async fn another_replica_learns_of_a_use() {
    let app = TestApp::start().await;
    let (agent, replica) = (app.agent("bot").await, app.replica().await);
    agent.asks(&call("refund")).await;
    eventually("the use is saved", async || {
        !replica.owner.get(&agent.path("/keys")).await["keys"][0]["last_used_at"].is_null()
    })
    .await;
}

#[tokio::test]
async fn whatever_stops_a_key_ends_its_held_requests_and_streams_on_another_replica() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    for way in ["end", "expire", "replace", "suspend", "delete"] {
        let agent = app.agent(way).await;
        let seconds = (way == "expire").then_some(1);
        let fields = json!({ "name": "doomed", "seconds": seconds });
        let (doomed, path) = another_key(&app.owner, &agent, fields).await;
        let doomed = doomed.via(&replica);
        let stream = doomed
            .request(Method::GET, "/v1/events")
            .send()
            .await
            .unwrap();
        let held = Held::on_every_door(&replica, &doomed).await;
        let owner = &app.owner;
        match way {
            "end" => drop(owner.delete(&path).await.expect(204)),
            "expire" => app.advance(Duration::from_secs(1)).await,
            "replace" => drop(owner.post(&agent.path("/key"), json!({})).await.expect(200)),
            "suspend" => drop(
                owner
                    .patch(&agent.path(""), json!({ "suspended": true }))
                    .await
                    .expect(200),
            ),
            _ => drop(owner.delete(&agent.path("")).await.expect(204)),
        }
        match way {
            "suspend" => held.end_with(403, "suspended").await,
            _ => held.end_with(401, "no valid one").await,
        }
        stream.text().await.unwrap();
    }
}

#[tokio::test]
async fn a_request_held_for_another_key_goes_on_waiting_and_gets_its_yes() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let (_, path) = another_key(&app.owner, &agent, json!({ "name": "other" })).await;
    let ask = agent.asks(&call("refund")).await;
    let held = agent.waits_for(&call("refund"));
    app.until_held(&ask).await;
    app.owner.delete(&path).await.expect(204);
    app.owner.approves_once(&ask).await;
    held.await.unwrap().is("approved");
}

#[tokio::test]
async fn keys_are_made_and_ended_on_the_agents_page() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let (browser, address) = (
        app.browser(&app.owner).await,
        format!("/agents/{}/settings", agent.id),
    );
    let page = browser.open(&address).await;
    page.assert_shows("Made by owner@example.org");
    let asked = page.press("End").await;
    asked.assert_shows("has no other key");
    let page = asked.press("Yes, end it").await;
    page.assert_shows("It has no key");
    agent.calls(&call("refund")).await.expect(401);

    let page = page.fill("key_name", "<b>ci</b>").press("Create key").await;
    page.assert_shows("afk_");
    browser.open(&address).await.assert_shows("<b>ci</b>");
}

#[tokio::test]
async fn only_an_admin_resumes_an_agent_that_an_admin_suspended() {
    let app = TestApp::start().await;
    let member = app.member("member@example.org").await;
    let agent = member
        .makes_agent(json!({ "name": "bot", "mode": "bypass" }))
        .await;
    let suspends = async |person: &TestPerson, suspended: bool| {
        person
            .patch(&agent.path(""), json!({ "suspended": suspended }))
            .await
    };
    suspends(&member, true).await.expect(200);
    suspends(&member, false).await.expect(200);

    // Neither getting in first nor suspending it again makes the suspension the owner's.
    suspends(&member, true).await.expect(200);
    suspends(&app.owner, true).await.expect(200);
    suspends(&member, true).await.expect(200);
    suspends(&member, false).await.expect(403);
    let own = format!("/v1/agents/{}", agent.id);
    member.delete(&own).await.expect(403);
    let (fresh, _) = another_key(&member, &agent, json!({ "name": "fresh" })).await;
    fresh.calls(&call("refund")).await.expect(403);
    let page = app
        .browser(&member)
        .await
        .open(&format!("/agents/{}/settings", agent.id))
        .await;
    page.assert_shows("Only an admin can resume it");
    assert!(page.attributes("[name=suspended]", "value").is_empty());
    page.assert_lacks("Try it").assert_lacks("Delete agent");
    let browser = app.browser(&member).await;
    let tried = browser
        .post(&format!("/agents/{}/try", agent.id), &[])
        .await;
    tried.assert_status(403);

    suspends(&app.owner, false).await.expect(200);
    fresh.calls(&call("refund")).await.is("approved");
    suspends(&member, true).await.expect(200);
    suspends(&member, false).await.expect(200);
}
