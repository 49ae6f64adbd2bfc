//! Every route, tried by those who may not use it.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Caller, Response, TestApp, tool};

/// Every operation under `/v1/` that the OpenAPI document lists.
async fn operations(app: &TestApp) -> Vec<(Method, String)> {
    let document = app.owner.get("/openapi.json").await.expect(200);
    let paths = document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, _)| path.starts_with("/v1/"));
    let all: Vec<_> = paths
        .flat_map(|(path, item)| {
            item.as_object()
                .unwrap()
                .keys()
                .map(|method| (method.to_uppercase().parse().unwrap(), path.clone()))
        })
        .collect();
    assert!(all.len() > 20, "{all:?}");
    all
}

fn body_for(path: &str) -> Value {
    match path.rsplit('/').next().unwrap() {
        "answer" => json!({ "decision": "approve" }),
        "explain" => tool("t", json!({})),
        "restore" => json!({ "version": 1 }),
        "keys" => json!({ "name": "laptop" }),
        "callback" => json!({ "url": "https://agent.example.org/answers" }),
        "{approval}" => json!({ "ask_every_time": true }),
        _ => json!({}),
    }
}

#[tokio::test]
async fn no_route_works_without_a_valid_key() {
    let app = TestApp::start().await;
    for key in ["", "afk_0000", "afp_0000"] {
        let nobody = Caller::new(&app.url, key);
        for (method, path) in operations(&app).await {
            let refusal =
                Response::of(nobody.request(method.clone(), &path).json(&json!({}))).await;
            assert_eq!(refusal.code, 401, "{method} {path}");
            assert_eq!(refusal.headers["content-type"], "application/problem+json");
        }
    }
}

#[tokio::test]
async fn what_belongs_to_an_agent_is_hidden_from_other_people_and_agents() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let approval = app
        .owner
        .approves_always(&agent.asks(&tool("a", json!({}))).await)
        .await
        .string("/answer/approval");
    let ask = agent.asks(&tool("b", json!({}))).await;
    let (stranger, other_agent) = (
        app.member("stranger@example.org").await,
        app.agent("other").await,
    );

    for (method, pattern) in operations(&app).await {
        let id = match pattern.split("/{id}").next().unwrap() {
            _ if !pattern.contains("{id}") => continue,
            "/v1/asks" => &ask,
            "/v1/agents" => &agent.id,
            _ => continue,
        };
        let path = pattern.replace("{id}", id).replace("{approval}", &approval);
        let code = async |caller: &Caller| {
            Response::of(
                caller
                    .request(method.clone(), &path)
                    .json(&body_for(&pattern)),
            )
            .await
            .code
        };

        let is_for_agents = pattern == "/v1/asks/{id}/pickup";
        let refusal = if is_for_agents { 403 } else { 404 };
        assert_eq!(code(&stranger).await, refusal, "{method} {pattern}");
        if is_for_agents || pattern == "/v1/asks/{id}" {
            assert_eq!(code(&other_agent).await, 404, "{method} {pattern}");
        } else {
            assert_eq!(
                (code(&other_agent).await, code(&agent).await),
                (403, 403),
                "{method} {pattern}"
            );
        }
    }

    assert_eq!(app.owner.state_of(&ask).await, "open");
    assert_eq!(
        app.owner.approvals_of(&agent).await[0]["ask_every_time"],
        false
    );
    assert!(stranger.open_asks().await.is_empty());
    assert_eq!(
        stranger.get(&format!("/v1/asks?agent={}", agent.id)).await["asks"],
        json!([])
    );
    assert_eq!(stranger.get("/v1/agents").await["agents"], json!([]));
}

#[tokio::test]
async fn a_key_works_only_on_its_own_sort_of_route() {
    let app = TestApp::start().await;
    let (agent, member) = (
        app.agent("bot").await,
        app.member("member@example.org").await,
    );

    for path in [
        "/v1/asks",
        "/v1/agents",
        "/v1/rules",
        "/v1/tokens",
        "/v1/people",
        "/v1/me",
    ] {
        agent.get(path).await.expect(403);
    }
    agent
        .post("/v1/agents", json!({ "name": "helper" }))
        .await
        .expect(403);
    agent
        .post("/v1/tokens", json!({ "name": "mine" }))
        .await
        .expect(403);
    agent.put("/v1/rules", json!({})).await.expect(403);
    app.owner
        .post("/v1/asks", tool("t", json!({})))
        .await
        .expect(403);
    member.put("/v1/rules", json!({})).await.expect(403);
    member.get("/v1/people").await.expect(403);
}

#[tokio::test]
async fn an_approver_answers_but_does_not_manage_and_can_be_removed() {
    let app = TestApp::start().await;
    let approver = app.member("approver@example.org").await;
    let agent = app
        .owner
        .makes_agent(json!({ "name": "bot", "approvers": [" Approver@Example.org "] }))
        .await;
    approver
        .approves(&agent.asks(&tool("a", json!({}))).await)
        .await;

    approver
        .patch(&agent.path(""), json!({ "mode": "bypass" }))
        .await
        .expect(403);
    approver
        .put(&agent.path("/rules"), json!({}))
        .await
        .expect(403);
    approver
        .post(&agent.path("/key"), json!({}))
        .await
        .expect(403);
    approver.delete(&agent.path("")).await.expect(403);

    let ask = agent.asks(&tool("b", json!({}))).await;
    app.owner
        .patch(&agent.path(""), json!({ "approvers": [] }))
        .await
        .expect(200);
    approver
        .answers(&ask, json!({ "decision": "approve" }))
        .await
        .expect(404);
}

#[tokio::test]
async fn a_revoked_token_stops_working() {
    let app = TestApp::start().await;
    let made = app
        .owner
        .post("/v1/tokens", json!({ "name": "laptop" }))
        .await
        .expect(201);
    let (holder, path) = (
        Caller::new(&app.url, &made.string("/token")),
        format!("/v1/tokens/{}", made.string("/id")),
    );
    assert!(
        !holder
            .get("/v1/tokens")
            .await
            .expect(200)
            .text
            .contains(&holder.key)
    );

    app.member("member@example.org")
        .await
        .delete(&path)
        .await
        .expect(404);
    app.owner.delete(&path).await.expect(204);

    holder.get("/v1/me").await.expect(401);
}
