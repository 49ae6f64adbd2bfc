//! A scripted agent's side of the real API, told aloud as it goes.

use std::cell::Cell;
use std::time::Duration;

use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::time::sleep;

use crate::client::{self, Client};
use crate::domain::accounts::person::Person;
use crate::domain::asks::ask::State;
use crate::domain::base::id::AgentId;
use crate::domain::base::keys::Secret;
use crate::domain::base::text::visible;
use crate::domain::policy::outcome::Status;
use crate::service::{Caller, Service};
use crate::wire::{AskRequest, AskView, NewAgent, Reply};

/// How long a request is held, in seconds: less than the client waits for a reply.
pub(super) const HOLD: f64 = 25.0;
/// How often an agent looks whether what it waits for has come about.
pub(super) const LOOK_EVERY: Duration = Duration::from_millis(500);
/// How long an agent leaves an answer, so that there is time to try Undo.
pub(super) const TIME_TO_UNDO: Duration = Duration::from_secs(10);

pub(super) struct DemoAgent {
    pub id: AgentId,
    pub name: &'static str,
    pub key: Secret,
    client: Client,
    service: Service,
    /// It has said that it is gone, which each of its asks finds out.
    has_stopped: Cell<bool>,
}

pub(super) fn open_ask(reply: &Reply) -> Option<&AskView> {
    let is_open = reply.status == Status::AwaitingApproval;
    reply.ask.as_deref().filter(|_| is_open)
}

impl DemoAgent {
    pub async fn make(
        service: &Service,
        url: &str,
        owner: &Person,
        name: &'static str,
    ) -> anyhow::Result<Self> {
        let new = NewAgent {
            name: name.into(),
            ..NewAgent::default()
        };
        let made = service.agents.create_agent(owner, new).await?;
        let key = made.key.unwrap_or_default();
        Ok(Self {
            id: made.id,
            client: Client::new(url, &key)?,
            service: service.clone(),
            has_stopped: Cell::new(false),
            name,
            key,
        })
    }

    pub fn announce(&self, ask: &AskView) {
        println!("? {} asks to {}:\n    {}", self.name, ask.summary, ask.url);
    }

    pub fn report(&self, wish: &str, reply: &Reply) {
        let said = visible(&reply.message);
        println!("> {} asked to {wish}, and is told: {said}", self.name);
    }

    /// Sends a request, and again for as long as the server is paused or the agent is suspended.
    pub async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> Result<T, client::Error> {
        loop {
            let mut request = self.client.request(method.clone(), path);
            if let Some(body) = body {
                request = request.json(body);
            }
            match self.client.send(request).await {
                Err(client::Error::Refused(it))
                    if matches!(it.status, 429 | 503) || it.detail.contains("is suspended") =>
                {
                    sleep(LOOK_EVERY * 2).await
                }
                reply => return reply,
            }
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, client::Error> {
        self.send(Method::GET, path, None::<&()>).await
    }

    /// Makes an ask, and does not wait for its answer.
    pub async fn open(&self, call: &AskRequest) -> Result<Reply, client::Error> {
        let at_once = AskRequest {
            wait: Some(0.0),
            ..call.clone()
        };
        self.send(Method::POST, "/v1/asks", Some(&at_once)).await
    }

    /// Waits until `ask` has ended, or has an answer that was not undone in time, and takes that.
    pub async fn hear(&self, ask: &AskView) -> Result<Reply, client::Error> {
        let path = format!("/v1/asks/{}", ask.id);
        loop {
            let seen: AskView = self.get(&format!("{path}?wait={HOLD}")).await?;
            match seen.state {
                State::Open => continue,
                State::Answered => sleep(TIME_TO_UNDO).await,
                _ => {}
            }
            let (pickup, body) = (format!("{path}/pickup"), json!({}));
            let reply = self.send(Method::POST, &pickup, Some(&body)).await?;
            if open_ask(&reply).is_none() {
                self.report(&ask.summary, &reply);
                return Ok(reply);
            }
        }
    }

    /// Changes whenever its rules or standing answers do. `None` while its key does not work.
    pub async fn policy_version(&self) -> Option<i64> {
        match self.service.agents.authenticate(&self.key.0).await {
            Ok((Caller::Agent(agent), _)) => Some(agent.policy_version),
            _ => None,
        }
    }

    /// Says why the agent cannot go on, and whether that is for good.
    pub fn tell_of(&self, error: &anyhow::Error) -> bool {
        let is_gone =
            matches!(error.downcast_ref(), Some(client::Error::Refused(it)) if it.status == 401);
        match is_gone {
            true if self.has_stopped.replace(true) => {}
            true => println!(
                "> {} has been deleted or has lost its key, so it stops.",
                self.name
            ),
            false => println!("> {} cannot go on: {error:#}.", self.name),
        }
        is_gone
    }
}
