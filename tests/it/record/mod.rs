//! The record: every decided call, how it went, and who changed what.

mod calls;
mod changes;
mod finding;
mod keeping;
mod outcomes;
mod seals;
mod secrets;

use serde_json::{Value, json};

use crate::support::{Response, TestApp, tool};

fn refund(order: u64, cents: u64) -> Value {
    tool("refund", json!({ "order": order, "cents": cents }))
}

impl TestApp {
    /// The first page of the record, as the owner sees it.
    pub async fn decisions(&self, query: &str) -> Vec<Value> {
        let page = self
            .owner
            .get(&format!("/v1/decisions?{query}"))
            .await
            .expect(200);
        page["decisions"].as_array().unwrap().clone()
    }

    /// The decision that `reply` names.
    pub async fn decision_of(&self, reply: &Response) -> Response {
        let path = format!("/v1/decisions/{}", reply.string("/decision_id"));
        self.owner.get(&path).await.expect(200)
    }

    pub async fn bypassing_agent(&self, name: &str) -> crate::support::TestAgent {
        self.owner
            .makes_agent(json!({ "name": name, "mode": "bypass" }))
            .await
    }
}
