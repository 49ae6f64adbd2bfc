//! A request that is held while a person is asked behaves as any other does.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::{TestAgent, TestApp, eventually, question, shell, tool};

/// A call that waits for up to `wait` seconds.
fn request(agent: &TestAgent, version: &str, headers: &str, wait: f64) -> String {
    let body = json!({ "kind": "tool", "tool": "refund", "args": {}, "wait": wait }).to_string();
    let (key, length) = (&agent.key, body.len());
    format!(
        "POST /v1/asks HTTP/{version}\r\nHost: test\r\nAuthorization: Bearer {key}\r\n{headers}\
         Content-Length: {length}\r\n\r\n{body}"
    )
}

async fn send(app: &TestApp, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(app.url.trim_start_matches("http://"))
        .await
        .unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

async fn all_replies(mut stream: TcpStream) -> String {
    let mut replies = String::new();
    stream.read_to_string(&mut replies).await.unwrap();
    replies
}

/// Returns once every request that is now being held has been for a while.
async fn outwait(app: &TestApp) {
    let other = app.agent("other").await;
    let call = tool("slow", json!({}));
    other
        .calls_with(&call, json!({ "wait": 0.3 }))
        .await
        .is("awaiting_approval");
}

#[tokio::test]
async fn its_reply_keeps_its_version_and_its_place_among_requests_sent_ahead() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let held = |version, headers| request(&agent, version, headers, 0.3);
    let health = "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n";
    let ahead = [
        health,
        &held("1.1", ""),
        health,
        &held("1.1", "Connection: Close\r\n"),
    ]
    .concat();
    let (ahead, old) = (send(&app, &ahead).await, send(&app, &held("1.0", "")).await);

    let replies = all_replies(ahead).await;
    let is_calls = |reply: &str| reply.contains("awaiting_approval");
    let order: Vec<_> = replies
        .split("HTTP/1.1 200 OK")
        .skip(1)
        .map(is_calls)
        .collect();
    assert_eq!(order, [false, true, false, true], "{replies}");
    assert_eq!(replies.matches("connection: close").count(), 1, "{replies}");
    let reply = all_replies(old).await;
    assert!(
        reply.starts_with("HTTP/1.0 200 OK") && is_calls(&reply),
        "{reply}"
    );
}

#[tokio::test]
async fn a_body_that_comes_late_is_still_read() {
    let app = TestApp::start().await;
    let whole = request(&app.agent("bot").await, "1.1", "Connection: close\r\n", 0.0);
    let (start, end) = whole.split_at(whole.len() - 5);
    let mut stream = send(&app, start).await;
    outwait(&app).await;
    stream.write_all(end.as_bytes()).await.unwrap();
    assert!(all_replies(stream).await.contains("awaiting_approval"));
}

#[tokio::test]
async fn a_client_that_hangs_up_picks_nothing_up_and_a_shutdown_replies_to_the_others() {
    let mut app = TestApp::start().await;
    let (leaving, staying) = (app.agent("leaving").await, app.agent("staying").await);
    let call = tool("refund", json!({}));
    let (left, stayed) = (leaving.asks(&call).await, staying.asks(&call).await);
    let gone = send(&app, &request(&leaving, "1.1", "", 300.0)).await;
    let kept = send(&app, &request(&staying, "1.1", "", 300.0)).await;
    app.until_held(&left).await;
    app.until_held(&stayed).await;
    outwait(&app).await;

    drop(gone);
    let is_dropped = async || !app.service.asks.is_awaited(left.parse().unwrap());
    eventually("the request is dropped", is_dropped).await;
    app.owner.approves_once(&left).await;
    assert_eq!(app.owner.state_of(&left).await, "answered");

    app.stop().await;
    let reply = all_replies(kept).await;
    assert!(reply.contains("awaiting_approval"), "{reply}");
}

#[tokio::test]
async fn its_reply_says_all_that_an_instant_one_does() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let when = json!([{ "arg": "/cents", "op": "gte", "value": 50.25 }]);
    let approval = json!({ "by": [app.owner.email], "quorum": 1 });
    let entry = json!({ "name": "Large", "type": "tool", "matcher": "exact", "pattern": "refund", "when": when, "approval": approval });
    app.owner
        .sets_rules(&agent, json!({ "escalate": [entry] }))
        .await;
    let mut edited = tool("send", json!({ "to": "kim" }));
    (edited["editable"], edited["metadata"]) = (true.into(), json!({ "job": 7 }));
    let edit = json!({ "decision": "approve", "scope": "once", "args": { "to": "lee" } });
    app.owner
        .answers(&agent.asks(&edited).await, edit)
        .await
        .expect(200);
    agent.calls(&edited).await.is("approved");

    let mut command = shell("cargo test -p x && rm notes.txt");
    (command["cwd"], command["project"]) = ("/srv/app".into(), "/srv/app".into());
    for call in [
        tool("refund", json!({ "cents": 700 })),
        edited,
        command,
        question("Which?"),
    ] {
        agent.asks(&call).await;
        let instant = agent.calls(&call).await.is("awaiting_approval");
        let held = agent.calls_with(&call, json!({ "wait": 0.001 })).await;
        assert_eq!(held.text, instant.text);
    }
}
