//! What is particular to stdio, and to `/mcp`.

use serde_json::json;

use crate::mcp::doors::{Door, initialize, post, shake_hands, status};
use crate::mcp::pipes::{askfirst_mcp, call, cancellation, modern_meta, request, text_of};
use crate::support::{Caller, Response, TestApp, eventually};

const DEPLOY: &str = r#"{"tool":"deploy"}"#;

#[tokio::test]
async fn only_an_agents_key_opens_the_endpoint() {
    let app = TestApp::start().await;
    let stranger = Caller::new(&app.url, "afk_wrong");
    Response::of(post(&stranger, initialize()))
        .await
        .expect(401);
    Response::of(post(&app.owner, initialize()))
        .await
        .expect(403);
}

#[tokio::test]
async fn only_a_tools_arguments_may_be_large() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let large = json!({ "pad": vec![json!({ "": 0 }); 20_000] });
    let with = |field: &str| {
        let mut params = json!({ "name": "unknown", "arguments": {} });
        params[field] = large.clone();
        Response::of(post(&agent, request(1, "tools/call", params)))
    };
    let refused = with("_meta").await.expect(422);
    assert!(refused.text.contains("besides a tool's `arguments`"));
    with("arguments").await.expect(200);
}

#[tokio::test]
async fn any_replica_serves_any_request() {
    let app = TestApp::start().await;
    let (replica, agent) = (app.replica().await, app.agent("bot").await);
    let greeted = Response::of(post(&agent, initialize())).await.expect(200);
    assert!(!greeted.headers.contains_key("mcp-session-id"));

    let ask = Door::Http(agent.caller.clone())
        .asks("ask_approval", DEPLOY)
        .await;
    app.owner.approves_once(&ask).await;
    let mut other = Door::Http(agent.via(&replica).caller);
    assert_eq!(
        status(&other.calls("ask_approval", DEPLOY).await),
        "approved"
    );
}

#[tokio::test]
async fn the_endpoint_works_behind_a_proxy_under_a_path() {
    let public = "https://example.org/tools/approve";
    let app = TestApp::start_with(|config| config.public_url = public.parse().unwrap()).await;
    let agent = app.agent("bot").await;
    for base in [app.url.clone(), format!("{}/tools/approve", app.url)] {
        let arguments = json!({ "tool": "deploy", "args": { "via": base } });
        let request = post(
            &Caller::new(&base, &agent.key),
            call(1, "ask_approval", arguments),
        );
        let reply = Response::of(request.header("host", "example.org")).await;
        let link = reply.string("/result/structuredContent/ask/url");
        assert!(link.starts_with(&format!("{public}/pending/")), "{link}");
    }
}

#[tokio::test]
async fn a_body_over_the_limit_is_refused_and_one_under_it_is_not() {
    let app = TestApp::start_with(|config| config.limits.body_bytes = 2000).await;
    let agent = app.agent("bot").await;
    let quotes = |count| json!({ "tool": "write", "args": { "text": "\"".repeat(count) } });
    Door::Http(agent.caller.clone())
        .asks("ask_approval", quotes(900))
        .await;
    Response::of(post(&agent, call(1, "ask_approval", quotes(1000))))
        .await
        .expect(413);
}

#[tokio::test]
async fn a_client_that_hangs_up_picks_nothing_up() {
    let app = TestApp::start().await;
    let mut door = Door::Http(app.agent("bot").await.caller);
    let ask = door.asks("ask_approval", DEPLOY).await;
    tokio::select! {
        result = door.calls("ask_approval", DEPLOY) => panic!("not held: {result}"),
        () = app.until_held(&ask) => {}
    }
    until_let_go(&app, &ask).await;
    app.owner.approves_once(&ask).await;
    assert_eq!(
        status(&door.calls("ask_approval", DEPLOY).await),
        "approved"
    );
}

#[tokio::test]
async fn a_cancelled_call_picks_nothing_up() {
    let app = TestApp::start().await;
    let (_process, mut pipes) = shake_hands(&app.agent("bot").await).await;
    pipes.say(call(1, "ask_approval", DEPLOY)).await;
    let asked = pipes.hear().await;
    let ask = asked["result"]["structuredContent"]["ask"]["id"]
        .as_str()
        .unwrap();
    pipes.say(call(2, "ask_approval", DEPLOY)).await;
    app.until_held(ask).await;
    pipes.say(cancellation(2)).await;
    until_let_go(&app, ask).await;

    app.owner.approves_once(ask).await;
    pipes.say(call(3, "ask_approval", DEPLOY)).await;
    let reply = pipes.hear().await;
    assert_eq!(
        (&reply["id"], status(&reply["result"])),
        (&json!(3), "approved")
    );
}

#[tokio::test]
async fn stdio_needs_no_handshake_in_the_2026_protocol() {
    let app = TestApp::start().await;
    let (mut process, mut pipes) = askfirst_mcp(&app.agent("bot").await, &[]);
    let params =
        json!({ "name": "ask_approval", "arguments": { "command": "ls" }, "_meta": modern_meta() });
    pipes.say(request(1, "tools/call", params)).await;
    pipes.hang_up();
    let result = &pipes.hear().await["result"];
    assert_eq!(
        (&result["resultType"], status(result)),
        (&json!("complete"), "approved")
    );
    assert!(process.wait().await.unwrap().success());
}

#[tokio::test]
async fn while_askfirst_is_down_the_tools_are_listed_and_say_why_they_fail() {
    let mut app = TestApp::start().await;
    let [(mut stdio, _), _] = Door::both(&app).await;
    app.stop().await;
    assert_eq!(stdio.tools().await[0]["name"], "ask_approval");
    let result = stdio.calls("ask_approval", r#"{"command":"ls"}"#).await;
    assert_eq!(result["isError"], true);
    assert!(
        text_of(&result).contains("cannot reach the server"),
        "{result}"
    );
}

async fn until_let_go(app: &TestApp, ask: &str) {
    let is_free = async || !app.service.asks.is_awaited(ask.parse().unwrap());
    eventually("the request is dropped", is_free).await;
}
