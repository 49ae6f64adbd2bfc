//! What an agent may know of itself, for `askfirst status`.

use super::Asks;
use super::show::Reader;
use crate::domain::accounts::agent::Agent;
use crate::service::{Caller, Result};
use crate::store::{AskFilter, Listing};
use crate::wire::{AgentStatus, WaitingAsk};

impl Asks {
    pub(crate) async fn status_of(&self, agent: Agent) -> Result<AgentStatus> {
        let reader = Reader::of_caller(&Caller::Agent(agent.clone()), None);
        let mut filter = AskFilter::new(Listing::Open);
        filter.limit = 20;
        let open = self.asks(reader, &filter).await?.items;
        let waiting = open.into_iter().map(|it| WaitingAsk {
            id: it.ask.id,
            summary: it.ask.call.headline(),
            session_title: it.ask.call.session_title,
            created_at: it.ask.created_at,
            url: it.url,
        });
        let owner = self.store.person(agent.owner).await?;
        Ok(AgentStatus {
            agent_id: agent.id,
            agent_name: agent.name,
            owner: owner.map(|it| it.email).unwrap_or_default(),
            public_url: self.config.public_url.absolute(""),
            paused: agent.paused,
            open_asks: self.store.open_count(reader.viewer).await?,
            waiting: waiting.collect(),
        })
    }
}
