//! Agents that are suspended, or refused for going beyond their share.

use crate::domain::accounts::agent::Agent;
use crate::domain::base::id::AgentId;
use crate::domain::base::time::Timestamp;
use crate::store::engine::statement::statements;
use crate::store::engine::value::args;
use crate::store::{Db, Result, Tx};

statements! {
    HELD_BACK_SINCE = "SELECT agent_id, at, reason FROM held_back WHERE at > $1";
    SET_HELD_BACK = "INSERT INTO held_back (agent_id, at, reason) VALUES ($1, $2, $3)
        ON CONFLICT (agent_id) DO UPDATE SET at = $2, reason = $3";
    SAVE_SUSPENSION = "UPDATE agents SET suspended = $2, suspended_by_admin = $3 WHERE id = $1";
}

impl Db {
    /// Each agent, when it was last refused, and what it was told.
    pub(crate) async fn held_back_since(
        &self,
        since: Timestamp,
    ) -> Result<Vec<(AgentId, Timestamp, String)>> {
        self.all(HELD_BACK_SINCE, args![since], |row| {
            Ok((row.take()?, row.take()?, row.take()?))
        })
        .await
    }
}

impl Tx {
    pub(crate) async fn set_held_back(
        &self,
        agent: AgentId,
        at: Timestamp,
        reason: &str,
    ) -> Result<()> {
        self.execute(SET_HELD_BACK, args![agent, at, reason]).await
    }

    pub(crate) async fn save_suspension(&self, agent: &Agent) -> Result<()> {
        let args = args![agent.id, agent.suspended, agent.suspended_by_admin];
        self.execute(SAVE_SUSPENSION, args).await
    }
}
