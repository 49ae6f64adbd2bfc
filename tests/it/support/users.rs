//! Agents and people, as they use the JSON API.

use std::ops::{Deref, Index};

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::TestApp;

pub fn tool(name: &str, args: Value) -> Value {
    json!({ "kind": "tool", "tool": name, "args": args })
}

pub fn shell(command: &str) -> Value {
    json!({ "kind": "shell", "command": command })
}

pub fn question(text: &str) -> Value {
    json!({ "kind": "question", "question": text })
}

/// A reply. Indexing it indexes its JSON.
#[derive(Debug, Clone)]
pub struct Response {
    pub code: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Response {
    pub async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (code, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap();
        Self {
            code,
            headers,
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        }
    }

    #[track_caller]
    pub fn expect(self, code: u16) -> Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    /// Asserts a decision with this status.
    #[track_caller]
    pub fn is(self, status: &str) -> Self {
        assert_eq!(self["status"], status, "{}", self.text);
        self.expect(200)
    }

    /// Asserts the stage that decided.
    #[track_caller]
    pub fn by(self, stage: &str) -> Self {
        assert_eq!(self["decided_by"]["stage"], stage, "{}", self.text);
        self
    }

    /// Asserts a 422 problem that names `field`.
    #[track_caller]
    pub fn refuses(self, field: &str) -> Self {
        assert_eq!(self["field"], field, "{}", self.text);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        self.expect(422)
    }

    /// The id of the ask that it waits on.
    #[track_caller]
    pub fn ask_id(&self) -> String {
        self.string("/ask/id")
    }

    #[track_caller]
    pub fn link(&self) -> String {
        self.string("/ask/url")
    }

    #[track_caller]
    pub fn string(&self, pointer: &str) -> String {
        match self.json.pointer(pointer) {
            Some(Value::String(text)) => text.clone(),
            _ => panic!("no text at {pointer} in {}", self.text),
        }
    }
}

impl Index<&str> for Response {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.json[key]
    }
}

/// The holder of a bearer key.
#[derive(Debug, Clone)]
pub struct Caller {
    pub url: String,
    pub key: String,
    http: reqwest::Client,
}

impl Caller {
    pub fn new(url: &str, key: &str) -> Self {
        // With no idle connections, a restarted server is reached at the first try.
        let http = askfirst::http_client::builder()
            .no_proxy()
            .pool_max_idle_per_host(0)
            .tls_certs_only([]);
        Self {
            url: url.to_owned(),
            key: key.to_owned(),
            http: http.build().unwrap(),
        }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}{path}", self.url))
            .bearer_auth(&self.key)
    }

    pub async fn get(&self, path: &str) -> Response {
        Response::of(self.request(Method::GET, path)).await
    }

    pub async fn delete(&self, path: &str) -> Response {
        Response::of(self.request(Method::DELETE, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Response {
        Response::of(self.request(Method::POST, path).json(&body)).await
    }

    /// Posts `body` exactly as it is written.
    pub async fn post_text(&self, path: &str, body: impl Into<String>) -> Response {
        Response::of(self.request(Method::POST, path).body(body.into())).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Response {
        Response::of(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Response {
        Response::of(self.request(Method::PATCH, path).json(&body)).await
    }
}

#[derive(Debug, Clone)]
pub struct TestAgent {
    pub id: String,
    pub caller: Caller,
}

impl TestAgent {
    /// The same agent, calling another server.
    pub fn via(&self, app: &TestApp) -> Self {
        Self {
            id: self.id.clone(),
            caller: Caller::new(&app.url, &self.key),
        }
    }

    /// Such as `/v1/agents/…/rules` for `"/rules"`.
    pub fn path(&self, rest: &str) -> String {
        format!("/v1/agents/{}{rest}", self.id)
    }

    /// Sends the call, with `wait: 0` unless it has a `wait` of its own.
    pub async fn calls(&self, call: &Value) -> Response {
        self.calls_with(call, json!({})).await
    }

    /// Sends the call with more fields.
    pub async fn calls_with(&self, call: &Value, more: Value) -> Response {
        Response::of(self.call_request(call, more)).await
    }

    pub fn call_request(&self, call: &Value, more: Value) -> RequestBuilder {
        let mut body = json!({ "wait": 0 });
        for (field, value) in [call, &more]
            .into_iter()
            .flat_map(|it| it.as_object().unwrap())
        {
            body[field] = value.clone();
        }
        self.request(Method::POST, "/v1/asks").json(&body)
    }

    /// Sends a call that must wait for a person, and gives the ask's id.
    pub async fn asks(&self, call: &Value) -> String {
        self.calls(call).await.is("awaiting_approval").ask_id()
    }

    /// Sends the call in the background, to be held. See [`TestApp::until_held`].
    pub fn waits_for(&self, call: &Value) -> JoinHandle<Response> {
        tokio::spawn(Response::of(
            self.call_request(call, json!({ "wait": 120 })),
        ))
    }
}

#[derive(Debug, Clone)]
pub struct TestPerson {
    pub email: String,
    pub caller: Caller,
}

impl TestPerson {
    /// The same person, calling another server.
    pub fn via(&self, app: &TestApp) -> Self {
        Self {
            email: self.email.clone(),
            caller: Caller::new(&app.url, &self.key),
        }
    }

    pub async fn makes_agent(&self, fields: Value) -> TestAgent {
        let made = self.post("/v1/agents", fields).await.expect(201);
        TestAgent {
            id: made.string("/id"),
            caller: Caller::new(&self.url, &made.string("/key")),
        }
    }

    pub async fn answers(&self, ask: &str, answer: Value) -> Response {
        self.post(&format!("/v1/asks/{ask}/answer"), answer).await
    }

    /// Presses the default approve button.
    pub async fn approves(&self, ask: &str) -> Response {
        self.answers(ask, json!({ "decision": "approve" }))
            .await
            .expect(200)
    }

    pub async fn approves_always(&self, ask: &str) -> Response {
        self.answers(ask, json!({ "decision": "approve", "scope": "always" }))
            .await
            .expect(200)
    }

    pub async fn declines_always(&self, ask: &str) -> Response {
        self.answers(ask, json!({ "decision": "decline", "scope": "always" }))
            .await
            .expect(200)
    }

    pub async fn approves_once(&self, ask: &str) -> Response {
        self.answers(ask, json!({ "decision": "approve", "scope": "once" }))
            .await
            .expect(200)
    }

    /// Presses the default decline button.
    pub async fn declines(&self, ask: &str) -> Response {
        self.answers(ask, json!({ "decision": "decline" }))
            .await
            .expect(200)
    }

    pub async fn state_of(&self, ask: &str) -> String {
        self.get(&format!("/v1/asks/{ask}"))
            .await
            .expect(200)
            .string("/state")
    }

    pub async fn open_asks(&self) -> Vec<Value> {
        self.get("/v1/asks?state=open").await.expect(200)["asks"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub async fn approvals_of(&self, agent: &TestAgent) -> Vec<Value> {
        self.get(&agent.path("/approvals")).await.expect(200)["approvals"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub async fn sets_rules(&self, agent: &TestAgent, rules: Value) {
        self.put(&agent.path("/rules"), rules).await.expect(200);
    }
}

impl Deref for TestAgent {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}

impl Deref for TestPerson {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}
