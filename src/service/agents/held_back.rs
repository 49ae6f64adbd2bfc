//! Which agents are being refused for going beyond their share, for the console of every replica.

use std::collections::HashMap;
use std::time::Duration;

use super::Agents;
use crate::domain::base::id::AgentId;
use crate::domain::base::time::MINUTE;
use crate::service::Result;
use crate::wire::HeldBack;

/// How long after its last refusal an agent is shown as held back.
const SHOWN_FOR: Duration = MINUTE.saturating_mul(5);

impl Agents {
    /// It is not narrowed to any person's agents.
    pub(crate) async fn held_back(&self) -> Result<HashMap<AgentId, HeldBack>> {
        let rows = self
            .store
            .held_back_since(self.clock.now() - SHOWN_FOR)
            .await?
            .into_iter();
        Ok(rows
            .map(|(agent, at, reason)| (agent, HeldBack { at, reason }))
            .collect())
    }

    /// Refusing writes nothing itself, so that a flood of refusals costs one write a second.
    pub(in crate::service) async fn save_refusals(&self) -> Result<()> {
        for (agent, HeldBack { at, reason }) in self.shares.take_refusals() {
            self.store.check_room().await?;
            self.store
                .write(move |tx| async move { tx.set_held_back(agent, at, &reason).await })
                .await?;
        }
        Ok(())
    }
}
