//! Frees what this process holds for agents that any replica has deleted.

use std::collections::HashSet;

use super::Agents;
use crate::domain::base::time::MINUTE;
use crate::service::Result;

impl Agents {
    /// Each replica has its own memory, so this is no job, which only one of them would run.
    pub(in crate::service) async fn keep_forgetting_deleted(&self) {
        loop {
            tokio::time::sleep(MINUTE).await;
            match self.forget_deleted().await {
                Ok(agents) => tracing::debug!(agents, "dropped the rules of deleted agents"),
                Err(error) => error.log(),
            }
        }
    }

    /// Gives how many had compiled rules.
    pub async fn forget_deleted(&self) -> Result<usize> {
        let live: HashSet<_> = self.store.live_agent_ids().await?.into_iter().collect();
        self.shares.keep_only(&live);
        Ok(self.compiled.keep_only(|agent| live.contains(&agent)))
    }
}
