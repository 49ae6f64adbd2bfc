//! The list of agents. It takes the same few queries however many there are.

use std::collections::HashMap;

use super::Agents;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::base::id::AgentId;
use crate::domain::base::search::Search;
use crate::domain::base::time::Timestamp;
use crate::service::Result;
use crate::wire::{AgentList, AgentView};

impl Agents {
    pub(crate) async fn list(&self, person: &Person, search: &Search) -> Result<AgentList> {
        let viewer = person.viewer();
        let people = self.store.people().await?.into_iter();
        let emails: HashMap<_, _> = people.map(|it| (it.id, it.email)).collect();
        let email_of = |owner| emails.get(&owner).map_or("", String::as_str);
        let mut agents = self.store.agents(viewer).await?;
        agents.retain(|it| search.finds(&[&it.name, email_of(it.owner)]));
        let next = search.keep_page(&mut agents, |it| it.id.to_string());
        let mut approvers = self.store.approvers_seen_by(viewer).await?;
        let mut origins = self.store.embed_origins_seen_by(viewer).await?;
        let (mut held_back, last_seen) = (self.held_back().await?, self.last_seen(viewer).await?);
        let views = agents.into_iter().map(|agent| {
            let (id, owner) = (agent.id, email_of(agent.owner).to_owned());
            AgentView {
                embed_origins: origins.remove(&id).unwrap_or_default(),
                held_back: held_back.remove(&id),
                last_seen_at: last_seen.get(&id).copied(),
                ..AgentView::new(agent, owner, approvers.remove(&id).unwrap_or_default())
            }
        });
        Ok(AgentList {
            agents: views.collect(),
            next,
        })
    }

    /// When each agent last used one of the keys that it has now.
    pub(super) async fn last_seen(&self, viewer: Viewer) -> Result<HashMap<AgentId, Timestamp>> {
        let unsaved = self.key_uses.unsaved().clone();
        let mut seen = HashMap::<AgentId, Timestamp>::new();
        for (key, agent, saved) in self.store.key_uses(viewer).await? {
            let latest = saved
                .max(unsaved.get(&key).copied())
                .max(seen.get(&agent).copied());
            seen.extend(latest.map(|at| (agent, at)));
        }
        Ok(seen)
    }
}
