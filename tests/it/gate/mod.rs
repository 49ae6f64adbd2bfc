//! The gate: shell commands, rules, the floor, the rater and negotiation.
//!
//! No command in these tests is ever run.

mod allowing;
mod analysis;
mod budgets;
mod commands;
mod grants;
mod labelled;
mod lists;
mod mcp_servers;
mod negotiation;
mod offers;
mod packs;
mod properties;
mod rater_client;
mod rating;
mod recipients;
mod replay;
mod restoring;
mod rules;
mod saving;
mod spending;
mod stopping;
mod wrapping;

use serde_json::{Value, json};

use crate::support::{Response, TestAgent, TestApp, shell, tool};

const MODES: [&str; 4] = ["manual", "assisted", "auto", "bypass"];

const ASKS: &str = "awaiting_approval";
const PROJECT: &str = "/home/dev/app";

fn entry(kind: &str, matcher: &str, pattern: &str) -> Value {
    json!({ "type": kind, "matcher": matcher, "pattern": pattern })
}

/// `object` with one more field.
fn with(mut object: Value, field: &str, value: impl Into<Value>) -> Value {
    object[field] = value.into();
    object
}

/// A command that starts at the top of `project`.
fn shell_in(project: &str, command: &str) -> Value {
    with(with(shell(command), "cwd", project), "project", project)
}

fn in_project(command: &str) -> Value {
    shell_in(PROJECT, command)
}

/// A call of a file tool, as a hook sends it.
fn on_file(name: &str, file: &str) -> Value {
    let call = tool(name, json!({ "file_path": file }));
    with(with(call, "files", json!([file])), "project", PROJECT)
}

impl TestApp {
    async fn agent_in(&self, mode: &str) -> TestAgent {
        self.owner
            .makes_agent(json!({ "name": mode, "mode": mode }))
            .await
    }

    async fn agent_with(&self, rules: Value) -> TestAgent {
        let agent = self.agent("worker").await;
        self.owner.sets_rules(&agent, rules).await;
        agent
    }

    async fn explains(&self, agent: &TestAgent, call: &Value) -> Response {
        self.owner
            .post(&agent.path("/explain"), call.clone())
            .await
            .expect(200)
    }
}

impl TestAgent {
    /// Asserts the status that each call gets.
    async fn gets(&self, status: &str, calls: impl IntoIterator<Item = Value>) {
        for call in calls {
            let reply = self.calls(&call).await;
            assert_eq!(reply["status"], status, "{call} got {}", reply.text);
        }
    }

    /// Sends a call that must wait for a person, and gives its ask.
    async fn opens(&self, call: &Value) -> Value {
        self.calls(call).await.is("awaiting_approval")["ask"].clone()
    }
}
