//! Reads and replaces rules on the server, with a person's token.

use anyhow::bail;
use reqwest::Method;
use reqwest::header::{ETAG, HeaderValue, IF_MATCH};
use serde::Deserialize;

use crate::client::{Client, Error};
use crate::domain::base::id::AgentId;
use crate::domain::base::input::trim;
use crate::domain::policy::packs::Pack;
use crate::domain::policy::rules::RuleLists;

/// The rules of one agent, or those for all.
pub struct RulesOf {
    client: Client,
    path: String,
}

#[derive(Debug, Deserialize)]
pub struct Warning {
    pub position: String,
    pub message: String,
}

impl RulesOf {
    pub fn agent(client: Client, agent: AgentId) -> Self {
        let path = format!("/v1/agents/{agent}/rules");
        Self { client, path }
    }

    pub(crate) fn all_agents(client: Client) -> Self {
        let path = "/v1/rules".to_owned();
        Self { client, path }
    }

    /// `name` may be an id. A name counts in any letter case, if only one agent has it.
    pub(crate) async fn agent_called(client: Client, name: &str) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Listed {
            agents: Vec<Agent>,
        }
        #[derive(Deserialize)]
        struct Agent {
            id: AgentId,
            name: String,
        }
        let name = trim(name);
        if let Ok(id) = name.parse() {
            return Ok(Self::agent(client, id));
        }
        let Listed { mut agents } = client
            .send(client.request(Method::GET, "/v1/agents"))
            .await?;
        agents.retain(|agent| agent.name.to_lowercase() == name.to_lowercase());
        let ids: Vec<_> = agents.iter().map(|agent| agent.id.to_string()).collect();
        match agents.as_slice() {
            [agent] => Ok(Self::agent(client, agent.id)),
            [] => bail!("you have no agent called {name}"),
            _ => bail!(
                "several agents are called {name}; give one's id: {}",
                ids.join(", ")
            ),
        }
    }

    /// The rules, and the version to give when replacing them.
    pub async fn get(&self) -> Result<(RuleLists, Option<HeaderValue>), Error> {
        let request = self.client.request(Method::GET, &self.path);
        let (lists, mut headers) = self.client.exchange(request).await?;
        Ok((lists, headers.remove(ETAG)))
    }

    /// Fails if someone has changed the rules since `version`.
    pub async fn put(
        &self,
        lists: &RuleLists,
        version: Option<HeaderValue>,
    ) -> Result<Vec<Warning>, Error> {
        #[derive(Deserialize)]
        struct Saved {
            #[serde(default)]
            warnings: Vec<Warning>,
        }
        let mut request = self.client.request(Method::PUT, &self.path).json(lists);
        if let Some(version) = version {
            request = request.header(IF_MATCH, version);
        }
        Ok(self.client.send::<Saved>(request).await?.warnings)
    }

    /// Keeps all else as it is.
    pub(crate) async fn add_packs(&self, packs: &[Pack]) -> Result<(), Error> {
        let (mut lists, version) = self.get().await?;
        let on = lists.packs.get_or_insert_default();
        for pack in packs {
            if !on.contains(pack) {
                on.push(*pack);
            }
        }
        self.put(&lists, version).await.map(drop)
    }
}
