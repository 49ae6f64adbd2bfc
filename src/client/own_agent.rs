//! The routes by which a hook learns of its own agent, and tells of the desk.

use std::time::Duration;

use reqwest::header::IF_NONE_MATCH;
use reqwest::{Method, StatusCode};

use super::{Client, Error, GRACE};
use crate::domain::asks::answer::Choice;
use crate::domain::base::id::DecisionId;
use crate::domain::base::json::Json;
use crate::wire::{AgentRules, AgentStatus, AskRequest, DeskAnswer, DeskAnswerRecord};

const RULES: &str = "/v1/agent/rules";
/// A person is watching when a key is tried.
const TIME_TO_TRY_A_KEY: Duration = Duration::from_secs(10);

impl Client {
    /// Tries the key, and gives what the server says of its agent.
    pub(crate) async fn introduce(&self) -> Result<AgentRules, Error> {
        let request = self.request(Method::GET, RULES).timeout(TIME_TO_TRY_A_KEY);
        self.send(request).await
    }

    pub(crate) async fn own_status(&self) -> Result<AgentStatus, Error> {
        let request = self.request(Method::GET, "/v1/agent/status");
        self.send(request.timeout(TIME_TO_TRY_A_KEY)).await
    }

    /// The agent's rules as JSON, unless they are still the very text that is `known`.
    pub(super) async fn own_rules(
        &self,
        known: Option<&str>,
        patience: Duration,
    ) -> Result<Option<Json>, Error> {
        let mut request = self.request(Method::GET, RULES).timeout(patience);
        if let Some(known) = known {
            request = request.header(IF_NONE_MATCH, AgentRules::etag(known));
        }
        match self.send(request).await {
            Err(Error::Unreadable {
                status: StatusCode::NOT_MODIFIED,
                ..
            }) => Ok(None),
            reply => reply.map(Some),
        }
    }

    /// Says that the harness's own prompt about `calls` got the answer `decision`. Gives the last
    /// of the records that this makes.
    pub(super) async fn answered_at_the_desk(
        &self,
        calls: Vec<AskRequest>,
        decision: Choice,
    ) -> Result<Option<DecisionId>, Error> {
        let mut last = None;
        for call in calls {
            let request = self.request(Method::POST, "/v1/agent/desk-answers");
            let request = request.json(&DeskAnswer { call, decision }).timeout(GRACE);
            last = Some(self.send::<DeskAnswerRecord>(request).await?.decision_id);
        }
        Ok(last)
    }
}
