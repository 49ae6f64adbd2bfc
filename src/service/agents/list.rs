//! The list of agents. It takes the same few queries however many there are.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::Agents;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::base::id::AgentId;
use crate::domain::base::search::Search;
use crate::domain::base::time::Timestamp;
use crate::service::Result;
use crate::wire::{AgentList, AgentView};

impl Agents {
    pub(crate) async fn list(&self, person: &Person, search: &Search) -> Result<AgentList> {
        let (viewer, after) = (person.viewer(), search.after(|it| it.parse().ok())?);
        let words = search.plain_words();
        let agents = (self.store).agents_after(viewer, None, &words, after, search.items_needed());
        let mut agents = agents.await?;
        agents.retain(|(agent, owner)| search.finds(&[&agent.name, owner]));
        let next = search.keep_page(&mut agents, |it| it.0.id.to_string());
        let (Some(first), Some(last)) = (agents.first(), agents.last()) else {
            let agents = Vec::new();
            return Ok(AgentList { agents, next });
        };
        let ids = first.0.id..=last.0.id;
        let mut approvers = self.store.approvers_seen_by(viewer, &ids).await?;
        let mut origins = self.store.embed_origins_seen_by(viewer, &ids).await?;
        let mut held_back = self.held_back().await?;
        let last_seen = self.last_seen(viewer, &ids).await?;
        let views = agents.into_iter().map(|(agent, owner)| {
            let id = agent.id;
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

    /// When each of these agents last used one of the keys that it has now.
    pub(super) async fn last_seen(
        &self,
        viewer: Viewer,
        agents: &RangeInclusive<AgentId>,
    ) -> Result<HashMap<AgentId, Timestamp>> {
        let unsaved = self.key_uses.unsaved().clone();
        let mut seen = HashMap::<AgentId, Timestamp>::new();
        for (key, agent, saved) in self.store.key_uses(viewer, agents).await? {
            let latest = saved
                .max(unsaved.get(&key).copied())
                .max(seen.get(&agent).copied());
            seen.extend(latest.map(|at| (agent, at)));
        }
        Ok(seen)
    }
}
