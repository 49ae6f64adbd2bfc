use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

use crate::aap::adapter::{REQUESTS, keyed};
use crate::support::{TestAgent, TestApp, eventually, tool};

const TIMEOUT: Duration = Duration::from_secs(1);

/// A server that soon gives up on a client, and that has room for one large body.
async fn impatient() -> (TestApp, TestAgent) {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    app.restart_with(|it| {
        (it.limits.client_timeout, it.limits.buffered_bytes) = (TIMEOUT, 300_000)
    })
    .await;
    (app, agent)
}

/// Connects with little room to receive, and sends `bytes`.
pub async fn send(app: &TestApp, bytes: &str) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    let address = app.url.trim_start_matches("http://").parse().unwrap();
    let mut stream = socket.connect(address).await.unwrap();
    stream.write_all(bytes.as_bytes()).await.unwrap();
    stream
}

fn head(route: &str, agent: &TestAgent, more: &str) -> String {
    format!(
        "{route} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {}\r\n{more}\r\n",
        agent.key
    )
}

/// All that the server says before it hangs up, which it must.
async fn last_words(mut stream: TcpStream) -> String {
    let mut words = String::new();
    let read = tokio::time::timeout(Duration::from_secs(25), stream.read_to_string(&mut words));
    read.await.expect("the server hangs up").unwrap();
    words
}

async fn drip_until_cut_off(mut stream: TcpStream) {
    eventually("the server hangs up", async || {
        stream.write_all(b" ").await.is_err()
    })
    .await;
}

fn large(order: u32) -> Value {
    tool(
        "upload",
        json!({ "order": order, "data": "x".repeat(200_000) }),
    )
}

#[tokio::test]
async fn a_client_that_sends_nothing_or_never_ends_its_headers_is_cut_off() {
    let (app, _) = impatient().await;
    let silent = send(&app, "").await;
    drip_until_cut_off(send(&app, "GET /healthz HTTP/1.1\r\nX-Slow:").await).await;
    assert_eq!(last_words(silent).await, "");
}

#[tokio::test]
async fn a_body_that_stalls_or_drips_is_refused() {
    let (app, agent) = impatient().await;
    let start = head("POST /v1/asks", &agent, "Content-Length: 60000\r\n") + "{";
    let stalled = send(&app, &start).await;
    drip_until_cut_off(send(&app, &start).await).await;
    let refusal = last_words(stalled).await;
    assert!(
        refusal.starts_with("HTTP/1.1 408") && refusal.contains("--max-client-seconds"),
        "{refusal}"
    );
}

#[tokio::test]
async fn a_client_that_never_reads_is_cut_off() {
    let (app, agent) = impatient().await;
    let ask = agent.asks(&large(1)).await;
    // Far more than the kernel will hold for it.
    let requests = head(&format!("GET /v1/asks/{ask}"), &agent, "").repeat(200);
    drip_until_cut_off(send(&app, &requests).await).await;
}

#[tokio::test]
async fn a_held_request_outlasts_the_time_out_and_keeps_its_room_until_it_ends() {
    let (app, agent) = impatient().await;
    let ask = agent.asks(&large(1)).await;
    let held = agent.waits_for(&large(1));
    app.until_held(&ask).await;

    let refusal = agent.calls(&large(2)).await.expect(429);
    assert!(
        refusal.text.contains("--max-buffered-bytes")
            && refusal.headers.contains_key("retry-after")
    );
    agent.asks(&tool("small", json!({}))).await;

    app.owner.approves_once(&ask).await;
    held.await.unwrap().is("approved");
    agent.asks(&large(2)).await;
}

#[tokio::test]
async fn a_body_of_unknown_length_is_read_up_to_the_limit() {
    let app = TestApp::start_with(|it| it.limits.body_bytes = 250_000).await;
    let agent = app.agent("bot").await;
    let start = head(
        "POST /v1/asks",
        &agent,
        "Transfer-Encoding: chunked\r\nConnection: close\r\n",
    );
    let mut call = large(1);
    call["wait"] = 0.into();
    for (padding, status) in [(0, "HTTP/1.1 200"), (60_000, "HTTP/1.1 413")] {
        let body = call.to_string() + &" ".repeat(padding);
        let request = format!("{start}{:x}\r\n{body}\r\n0\r\n\r\n", body.len());
        let reply = last_words(send(&app, &request).await).await;
        assert!(reply.starts_with(status), "{reply}");
    }
}

/// Sends `request` again and again on one connection, and reads no reply, until `is_refused`.
async fn leave_unread(
    app: &TestApp,
    request: &str,
    is_refused: impl AsyncFnMut() -> bool,
) -> TcpStream {
    // Far more than the kernel will hold for it.
    let stream = send(app, &request.repeat(100)).await;
    eventually("the share is spent", is_refused).await;
    stream
}

#[tokio::test]
async fn unread_replies_use_up_only_their_own_clients_share() {
    let app = TestApp::start_with(|it| it.limits.agent_buffered_bytes = 300_000).await;
    let agent = app.agent("bot").await;
    let ask = format!("/v1/asks/{}", agent.asks(&large(1)).await);
    let body = json!({ "tool": "upload", "arguments": large(2)["args"], "timeout": "1h" });
    let made = keyed(&agent, Method::POST, REQUESTS, "k", &body).await;
    let request = format!("{REQUESTS}/{}", made.expect(201).string("/id"));

    for path in [&ask, &request] {
        let get = head(&format!("GET {path}"), &agent, "");
        let unread = leave_unread(&app, &get, async || agent.get(&ask).await.code == 429).await;

        let refusal = agent.get(&format!("{request}?wait=1s")).await.expect(429);
        assert!(refusal.text.contains("--max-agent-buffered-bytes"));
        assert!(refusal["error"]["request_id"].is_string());
        app.owner.get(&ask).await.expect(200);
        agent.asks(&large(3)).await;

        drop(unread);
        eventually("the share is free", async || {
            agent.get(&ask).await.code == 200
        })
        .await;
    }
}

#[tokio::test]
async fn an_unread_export_counts_against_its_persons_share() {
    let app = TestApp::start_with(|it| it.limits.agent_buffered_bytes = 300_000).await;
    let (agent, kim) = (
        app.bypassing_agent("bot").await,
        app.admin("kim@example.org").await,
    );
    for order in 0..20 {
        let args = json!({ "order": order, "data": "some words ".repeat(1000) });
        agent.calls(&tool("upload", args)).await.is("approved");
    }
    let export = "/v1/decisions.jsonl";
    let get = format!(
        "GET {export} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {}\r\n\r\n",
        kim.key
    );

    let _unread = leave_unread(&app, &get, async || kim.get(export).await.code == 429).await;

    kim.get("/v1/me").await.expect(200);
    assert_eq!(app.owner.get(export).await.text.lines().count(), 20);
}
