//! What an agent may know of its own rules.

use super::Policies;
use crate::domain::accounts::agent::Agent;
use crate::service::Result;
use crate::wire::AgentRules;

impl Policies {
    pub(crate) async fn own_rules(&self, agent: &Agent) -> Result<AgentRules> {
        let policy = self.compiled.of(&self.store, agent).await?;
        let now = self.clock.now();
        Ok(AgentRules {
            agent_id: agent.id,
            agent_name: agent.name.clone(),
            deny: policy.denying_entries(now),
            escalate: policy.escalating_entries(now),
            packs: policy.packs().map(|pack| pack.to_string()).collect(),
        })
    }
}
