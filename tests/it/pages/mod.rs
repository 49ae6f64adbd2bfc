//! The pages, used as a browser without JavaScript uses them.

mod access;
mod agents;
mod answering;
mod cards;
mod confirming;
mod console;
mod editing;
mod forms;
mod history;
mod inbox;
mod kept;
mod links;
mod people;
mod places;
mod rated;
mod reach;
mod reading;
mod repeats;
mod rules;
mod rules_as_meant;
mod sign_in;
mod stopped;
mod truth;

use serde_json::{Value, json};

use crate::support::{Browser, Page, TestAgent, TestApp, tool};

/// A server with one agent, and its owner signed in.
struct Scene {
    app: TestApp,
    agent: TestAgent,
    browser: Browser,
}

impl Scene {
    async fn new() -> Self {
        Self::on(TestApp::start().await).await
    }

    async fn on(app: TestApp) -> Self {
        let (agent, browser) = (
            app.agent("billing-bot").await,
            app.browser(&app.owner).await,
        );
        Self {
            app,
            agent,
            browser,
        }
    }

    /// The agent asks, and the owner opens the link.
    async fn card(&self, call: &Value) -> Page {
        let page = self
            .browser
            .open(&self.agent.calls(call).await.link())
            .await;
        page.assert_status(200);
        page
    }

    async fn rules_page(&self) -> Page {
        let path = format!("/agents/{}/rules", self.agent.id);
        self.browser.open(&path).await
    }

    async fn agent_settings(&self) -> Page {
        let path = format!("/agents/{}/settings", self.agent.id);
        self.browser.open(&path).await
    }

    async fn agent_page(&self) -> Page {
        self.browser
            .open(&format!("/agents/{}", self.agent.id))
            .await
    }
}

fn refund(amount: u32) -> Value {
    tool("refund", json!({ "amount": amount }))
}

/// `call` with more fields.
fn with(mut call: Value, more: Value) -> Value {
    call.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    call
}
