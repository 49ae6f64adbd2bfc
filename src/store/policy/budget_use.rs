//! What all of an agent's budgets have spent, for showing.

use super::spending::read_amount;
use crate::domain::base::id::{AgentId, DecisionId};
use crate::domain::base::time::Timestamp;
use crate::domain::policy::spending::Usage;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result};

statements! {
    SPENT_BY_ACCOUNT = "SELECT span.account, opening.calls_before, closing.calls, opening.sum_before, closing.sum_after
        FROM (SELECT account, MIN(at) AS first_at, MAX(at) AS last_at, MIN(calls) AS fewest, MAX(calls) AS most
              FROM spending WHERE agent_id = $1 AND at > $2 GROUP BY account) AS span
        JOIN spending AS opening ON opening.agent_id = $1 AND opening.account = span.account
            AND opening.at = span.first_at AND opening.calls = span.fewest
        JOIN spending AS closing ON closing.agent_id = $1 AND closing.account = span.account
            AND closing.at = span.last_at AND closing.calls = span.most";
    LATEST_USERS = "SELECT end_user FROM decisions
        WHERE agent_id = $1 AND id >= $2 AND end_user IS NOT NULL AND status = 'approved'
        GROUP BY end_user ORDER BY MAX(id) DESC LIMIT $3";
}

impl Db {
    /// Each account that the agent has taken from after the time `start`, and how much.
    pub(crate) async fn spent_by_account(
        &self,
        agent: AgentId,
        start: Timestamp,
    ) -> Result<Vec<(String, Usage)>> {
        let read = |row: &mut Row| {
            let (account, first, last): (String, i64, i64) =
                (row.take()?, row.take()?, row.take()?);
            let (before, after) = (read_amount(row)?, read_amount(row)?);
            let usage = Usage {
                calls: last.abs_diff(first),
                sum: after.saturating_sub(before),
            };
            Ok((account, usage))
        };
        self.all(SPENT_BY_ACCOUNT, args![agent, start], read).await
    }

    /// The users for whom the agent has most lately had a call approved, since `start`.
    pub(crate) async fn latest_users(
        &self,
        agent: AgentId,
        start: Timestamp,
        limit: u32,
    ) -> Result<Vec<String>> {
        let args = args![agent, DecisionId::first_at(start), limit];
        self.all(LATEST_USERS, args, |row| row.take()).await
    }
}
