//! A few recent calls of each tool. With no agent, they are any agent's.

use crate::domain::asks::ask::Ask;
use crate::domain::base::id::{AgentId, AskId, DecisionId};
use crate::store::engine::query::Conditions;
use crate::store::{Db, Result};

impl Db {
    /// Those that are open or whose answer waits, newest first.
    pub(crate) async fn sample_asks(&self, agent: Option<AgentId>) -> Result<Vec<Ask>> {
        let only = Conditions::new("due_at IS NOT NULL").and("agent_id = ?", agent);
        let sql = format!(
            "SELECT id FROM (
                SELECT id, ROW_NUMBER() OVER (PARTITION BY family ORDER BY id DESC) AS place
                FROM asks WHERE {} AND kind = 'tool' AND size < 65536
            ) AS ranked WHERE place <= 3 ORDER BY place, id DESC LIMIT 60",
            only.sql
        );
        let ids: Vec<AskId> = self.all(sql, only.args, |row| row.take()).await?;
        let mut asks = self.asks_by_id(&ids).await?;
        asks.sort_unstable_by_key(|it| std::cmp::Reverse(it.id));
        Ok(asks)
    }

    /// Those among the latest few thousand decisions.
    pub(crate) async fn sample_decisions(&self, agent: Option<AgentId>) -> Result<Vec<DecisionId>> {
        let only = Conditions::new("TRUE").and("agent_id = ?", agent);
        let sql = format!(
            "SELECT id FROM (
                SELECT id, ROW_NUMBER() OVER (PARTITION BY tool ORDER BY id DESC) AS place
                FROM (SELECT id, tool, size FROM decisions WHERE {} ORDER BY id DESC LIMIT 3000) AS latest
                WHERE tool IS NOT NULL AND size < 65536
            ) AS ranked WHERE place <= 3 ORDER BY place, id DESC LIMIT 90",
            only.sql
        );
        self.all(sql, only.args, |row| row.take()).await
    }
}
