//! A server that keeps what it is sent, and replies as the test tells it to.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::header::{LOCATION, RETRY_AFTER};
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::support::{Response, TestApp, TestPerson, eventually};

/// Stands for the secret part of a channel's URL.
pub const PATH: &str = "/marker0path0that0is0secret";

/// A server that may send to loopback.
pub async fn start_app() -> TestApp {
    TestApp::start_with(|it| it.private_hosts = vec!["127.0.0.1".parse().unwrap()]).await
}

/// Returns once `count` notifications of open asks are unsent.
pub async fn until_waiting(app: &TestApp, count: u32) {
    eventually("the outbox has that many", async || {
        app.service.notices.outbox_lag().await.unwrap().waiting == count
    })
    .await;
}

#[derive(Debug, Clone)]
pub struct Message {
    pub path: String,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

#[derive(Clone)]
pub struct Receiver {
    pub origin: String,
    messages: Arc<Mutex<Vec<Message>>>,
    /// While this is `None`, requests are held.
    reply: watch::Sender<Option<(StatusCode, HeaderMap)>>,
}

/// A channel, as its owner sees it.
pub struct TestChannel {
    pub made: Response,
    pub path: String,
    owner: TestPerson,
}

impl Receiver {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let receiver = Self {
            origin: format!("http://{}", listener.local_addr().unwrap()),
            messages: Arc::default(),
            reply: watch::Sender::new(Some((StatusCode::OK, HeaderMap::new()))),
        };
        let router = Router::new().fallback(receive).with_state(receiver.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        receiver
    }

    /// A receiver, and a webhook of `owner` that sends to it.
    pub async fn for_webhook(owner: &TestPerson) -> (Self, TestChannel) {
        Self::for_channel(owner, json!({ "type": "webhook" })).await
    }

    pub async fn for_channel(owner: &TestPerson, mut fields: Value) -> (Self, TestChannel) {
        let receiver = Self::start().await;
        fields["url"] = format!("{}{PATH}", receiver.origin).into();
        let made = owner.post("/v1/channels", fields).await.expect(201);
        let channel = TestChannel {
            path: format!("/v1/channels/{}", made.string("/id")),
            owner: owner.clone(),
            made,
        };
        (receiver, channel)
    }

    pub fn replies(&self, status: u16) {
        self.replies_with(status, HeaderMap::new());
    }

    pub fn asks_for_a_rest(&self, seconds: u64) {
        self.replies_with(429, HeaderMap::from_iter([(RETRY_AFTER, seconds.into())]));
    }

    pub fn redirects_to(&self, other: &Self) {
        self.replies_with(
            307,
            HeaderMap::from_iter([(LOCATION, other.origin.parse().unwrap())]),
        );
    }

    fn replies_with(&self, status: u16, headers: HeaderMap) {
        self.reply
            .send_replace(Some((status.try_into().unwrap(), headers)));
    }

    /// Holds every request until it is told what to reply.
    pub fn hangs(&self) {
        self.reply.send_replace(None);
    }

    pub fn messages(&self) -> Vec<Message> {
        self.messages.lock().unwrap().clone()
    }

    /// Waits for the message that is `nth` to arrive, counting from 1.
    pub async fn message(&self, nth: usize) -> Message {
        eventually("a message arrives", async || self.messages().len() >= nth).await;
        self.messages().swap_remove(nth - 1)
    }

    /// The ids of the asks that webhooks told of, once `last` is among them.
    pub async fn asks_through(&self, last: &str) -> Vec<String> {
        let asks = || -> Vec<String> {
            let id = |it: &Message| Some(it.json["data"]["id"].as_str()?.to_owned());
            self.messages().iter().filter_map(id).collect()
        };
        eventually("the ask is announced", async || {
            asks().iter().any(|it| it == last)
        })
        .await;
        asks()
    }
}

async fn receive(
    State(receiver): State<Receiver>,
    uri: Uri,
    headers: HeaderMap,
    text: String,
) -> (StatusCode, HeaderMap, String) {
    let mut reply = receiver.reply.subscribe();
    let at_arrival = reply.borrow().clone();
    receiver.messages.lock().unwrap().push(Message {
        path: uri.to_string(),
        json: serde_json::from_str(&text).unwrap(),
        headers,
        text,
    });
    let (status, headers) = match at_arrival {
        Some(reply) => reply,
        None => reply
            .wait_for(Option::is_some)
            .await
            .unwrap()
            .clone()
            .unwrap(),
    };
    // Some servers quote the request in their errors.
    (status, headers, uri.to_string())
}

impl TestChannel {
    pub async fn read(&self) -> Response {
        self.owner.get(&self.path).await.expect(200)
    }

    pub async fn test(&self) -> Response {
        self.owner
            .post(&format!("{}/test", self.path), json!({}))
            .await
            .expect(200)
    }

    /// Waits for the channel to show an error, and gives it.
    pub async fn error(&self) -> String {
        eventually("an error shows", async || {
            self.read().await["last_error"].is_string()
        })
        .await;
        self.read().await.string("/last_error")
    }
}
