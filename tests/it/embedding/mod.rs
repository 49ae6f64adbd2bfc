//! askfirst inside someone's product: passes, the user's card, and receipts.

mod cards;
mod forms;
mod passes;
mod receipts;
mod rules;
mod ways;

use serde_json::{Value, json};

use crate::support::{Browser, Caller, Page, Response, TestAgent, TestApp, TestPerson};

const ANN: &str = "acme:ann";
const BOB: &str = "globex:bob";

/// A customer confirms each refund, and finance approves those of $500 or more too.
struct Shop {
    app: TestApp,
    agent: TestAgent,
    /// The application's backend, with a key that vouches.
    backend: Caller,
    backend_key_id: String,
    /// She is in finance.
    kim: TestPerson,
}

/// Someone with a pass.
struct Customer {
    api: Caller,
    url: String,
}

impl Shop {
    async fn new() -> Self {
        Self::on(TestApp::start().await).await
    }

    async fn on(app: TestApp) -> Self {
        let (agent, kim) = (
            app.agent("support").await,
            app.member("kim@example.org").await,
        );
        let finance = json!({ "name": "finance", "members": [kim.email] });
        app.owner.post("/v1/groups", finance).await.expect(201);
        app.owner.sets_rules(&agent, refund_rules()).await;
        let vouching = json!({ "name": "backend", "role": "vouch" });
        let key = app.owner.post(&agent.path("/keys"), vouching).await;
        Self {
            backend: Caller::new(&app.url, &key.string("/key")),
            backend_key_id: key.string("/id"),
            app,
            agent,
            kim,
        }
    }

    async fn pass(&self, wanted: Value) -> Customer {
        let pass = self.backend.post("/v1/user-passes", wanted).await;
        Customer {
            api: Caller::new(&self.app.url, &pass.string("/token")),
            url: pass.string("/url"),
        }
    }

    async fn customer(&self, user: &str) -> Customer {
        self.pass(json!({ "user": user })).await
    }
}

impl Customer {
    async fn answers(&self, ask: &str, answer: Value) -> Response {
        (self.api.post(&format!("/v1/asks/{ask}/answer"), answer)).await
    }

    async fn says_yes(&self, ask: &str) -> Response {
        self.answers(ask, json!({ "decision": "approve" })).await
    }

    async fn reads(&self, ask: &str) -> Response {
        self.api.get(&format!("/v1/asks/{ask}")).await
    }

    async fn listed(&self) -> Vec<String> {
        let list = self.api.get("/v1/asks").await.expect(200);
        let asks = list["asks"].as_array().unwrap().iter();
        asks.map(|it| it["id"].as_str().unwrap().into()).collect()
    }

    /// The pass's page, or what lies at `rest` beneath it, in a browser that has never been here.
    async fn opens(&self, rest: &str) -> Page {
        let address = format!("{}{rest}", self.url);
        Browser::new(&self.api.url).open(&address).await
    }
}

fn refund_rules() -> Value {
    json!({ "escalate": [
        { "name": "Rule-of-customers", "type": "tool", "matcher": "exact", "pattern": "refund",
          "approval": { "by": ["user"] } },
        { "name": "Rule-of-finance", "type": "tool", "matcher": "exact", "pattern": "refund",
          "when": [{ "arg": "/cents", "op": "gte", "value": 50000 }], "approval": { "by": ["finance"] } },
    ]})
}

fn refund(user: &str, cents: u32) -> Value {
    json!({
        "kind": "tool", "tool": "refund", "args": { "cents": cents }, "user": user, "editable": true,
        "title": "Refund order 1042", "audience": "payments", "ref": "Ticket-for-staff",
        "context": [{ "label": "Fraud score", "value": "Context-for-staff" }],
        "metadata": { "note": "Metadata-for-staff" }, "session": "Session-for-staff",
        "justification": "Reason-for-staff",
    })
}

#[track_caller]
fn assert_nothing_of_staff(text: &str) {
    for hidden in [
        "-for-staff",
        "Rule-of",
        "@example.org",
        "finance",
        "/pending",
    ] {
        assert!(!text.contains(hidden), "{hidden} is in {text}");
    }
}
