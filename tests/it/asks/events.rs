//! The stream of events.

use std::collections::HashSet;

use askfirst::domain::base::time::DAY;
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Caller, TestApp, question, tool};

pub struct Stream {
    response: reqwest::Response,
    unread: String,
}

impl Stream {
    pub async fn open(caller: &Caller, last_seen: Option<&Value>) -> Self {
        let mut request = caller.request(Method::GET, "/v1/events");
        if let Some(event) = last_seen {
            request = request.header("Last-Event-ID", event["seq"].to_string());
        }
        let response = request.send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self {
            response,
            unread: String::new(),
        }
    }

    /// The next event's data; `None` once the stream has ended.
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            let Some((frame, rest)) = self.unread.split_once("\n\n") else {
                self.unread
                    .push_str(str::from_utf8(&self.response.chunk().await.unwrap()?).unwrap());
                continue;
            };
            let field = |name| frame.lines().find_map(|line| line.strip_prefix(name));
            let data = field("data: ").map(|data| serde_json::from_str::<Value>(data).unwrap());
            if let Some(data) = &data {
                assert_eq!(
                    (field("event: "), field("id: ")),
                    (data["type"].as_str(), Some(&*data["seq"].to_string()))
                );
            }
            self.unread = rest.to_owned();
            if data.is_some() {
                return data;
            }
        }
    }
}

#[tokio::test]
async fn the_stream_tells_each_asks_life_and_no_argument() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let mut stream = Stream::open(&app.owner, None).await;

    let call = tool("pay", json!({ "card": "marker-4242" }));
    let paid = agent.asks(&call).await;
    app.owner.approves(&paid).await;
    agent.calls(&call).await.is("approved");
    let server = agent
        .asks(&json!({ "kind": "mcp_server", "server": "files" }))
        .await;
    agent
        .delete(&format!("/v1/asks/{server}"))
        .await
        .expect(200);
    let asked = agent.asks(&question("Use marker-4242?")).await;
    app.advance(DAY).await;

    for (kind, ask) in [
        ("permission.required", &paid),
        ("ask.answered", &paid),
        ("ask.picked_up", &paid),
        ("mcp.approval_required", &server),
        ("ask.closed", &server),
        ("ask_user.required", &asked),
        ("ask.expired", &asked),
    ] {
        let event = stream.next().await.unwrap();
        assert_eq!(
            (&event["type"], &event["ask_id"]),
            (&json!(kind), &json!(ask))
        );
        assert!(!event.to_string().contains("marker"));
    }
}

#[tokio::test]
async fn a_stream_resumes_after_a_restart_with_nothing_missed() {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let mut stream = Stream::open(&agent, None).await;
    agent.asks(&question("First?")).await;
    let seen = stream.next().await.unwrap();

    app.restart().await;
    assert_eq!(stream.next().await, None);
    let missed = agent.asks(&question("Second?")).await;

    assert_eq!(
        Stream::open(&agent, Some(&seen))
            .await
            .next()
            .await
            .unwrap()["ask_id"],
        missed
    );
}

#[tokio::test]
async fn a_caller_sees_only_their_own_agents_and_nothing_once_their_key_is_replaced() {
    let app = TestApp::start().await;
    let member = app.member("member@example.org").await;
    let (hidden, own) = (
        app.agent("hidden").await,
        member.makes_agent(json!({ "name": "own" })).await,
    );
    let mut streams = [
        Stream::open(&member, None).await,
        Stream::open(&own, None).await,
    ];

    hidden.asks(&question("Hidden?")).await;
    let ask = own.asks(&question("Own?")).await;

    for stream in &mut streams {
        assert_eq!(stream.next().await.unwrap()["ask_id"], ask);
    }
    member.post(&own.path("/key"), json!({})).await.expect(200);
    member.declines(&ask).await;
    assert_eq!(streams[1].next().await, None);
}

#[tokio::test]
async fn no_event_is_skipped_when_replicas_commit_at_once() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    let mut agents = Vec::new();
    for n in 0..8 {
        agents.push(
            app.agent("bot")
                .await
                .via(if n % 2 == 0 { &app } else { &replica }),
        );
    }
    let mut stream = Stream::open(&replica.owner, None).await;

    let asking = agents.iter().map(async |agent| {
        let mut asks = Vec::new();
        for n in 0..30 {
            asks.push(agent.asks(&tool("t", json!({ "n": n }))).await);
        }
        asks
    });
    let mut unseen: HashSet<String> = join_all(asking).await.concat().into_iter().collect();

    while !unseen.is_empty() {
        assert!(unseen.remove(stream.next().await.unwrap()["ask_id"].as_str().unwrap()));
    }
}
