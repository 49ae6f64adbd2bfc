//! The scripted agent's side of the real API, told aloud as it goes.

use anyhow::ensure;
use reqwest::Method;

use crate::client::{Client, Deadline, Progress};
use crate::domain::base::json::Json;
use crate::domain::base::text::visible;
use crate::domain::policy::outcome::Status;
use crate::wire::{AskRequest, AskView, Reply, RunRequest};

/// How long a run is held, in seconds: less than the client waits for a reply.
const HOLD: f64 = 25.0;

pub struct DemoAgent(pub Client);

fn announce(ask: &AskView) {
    println!("? The agent asks to {}:\n    {}", ask.summary, ask.url);
}

fn report(ask: &str, reply: &Reply) {
    println!(
        "> Asked to {ask}, the agent is told: {}",
        visible(&reply.message)
    );
}

impl DemoAgent {
    /// Waits for the answer, however long it takes.
    pub async fn ask(&self, call: AskRequest) -> anyhow::Result<Status> {
        let mut summary = None;
        let tell = |progress: Progress<'_>| {
            if let Progress::Asked(ask) = progress {
                announce(ask);
                summary = Some(ask.summary.clone());
            }
        };
        let reply = self.0.decide(call, Deadline::never(), tell).await?;
        report(summary.as_deref().unwrap_or("go on"), &reply);
        Ok(reply.status)
    }

    /// Asks for a step that the story cannot go on without.
    pub(crate) async fn need(&self, call: AskRequest) -> anyhow::Result<()> {
        let status = self.ask(call).await?;
        ensure!(status == Status::Approved, "the answer was {status}");
        Ok(())
    }

    /// Runs a tool of the toolbox, waiting for a person if one is asked.
    pub async fn run(&self, tool: &str, args: &Json) -> anyhow::Result<Reply> {
        let path = format!("/v1/tools/{tool}/run");
        let mut request = RunRequest {
            args: Some(args.clone()),
            wait: Some(0.0),
            ..RunRequest::default()
        };
        loop {
            let reply: Reply = self.0.call(Method::POST, &path, &request).await?;
            let Some(ask) = reply
                .ask
                .as_ref()
                .filter(|_| reply.status == Status::AwaitingApproval)
            else {
                report(&format!("run {tool}"), &reply);
                return Ok(reply);
            };
            if request.ask_id.replace(ask.id).is_none() {
                announce(ask);
            }
            request.wait = Some(HOLD);
        }
    }
}
