//! What agents have taken from their budgets.

use crate::domain::base::id::AgentId;
use crate::domain::base::json::amount::Amount;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::spending::{Spend, Usage};
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, StoreError, Tx};

statements! {
    SPENT = "SELECT at, calls_before, sum_before FROM spending
        WHERE agent_id = $1 AND account = $2 AND at > $3 ORDER BY at, calls LIMIT 1";
    LATEST_TOTALS = "SELECT at, calls, sum_after FROM spending
        WHERE agent_id = $1 AND account = $2 ORDER BY at DESC, calls DESC LIMIT 1";
    SPEND = "INSERT INTO spending (agent_id, account, at, calls_before, calls, sum_before, sum_after)
        VALUES ($1, $2, $3, $4, $5, $6, $7)";
    DELETE_OLD_SPENDING = "DELETE FROM spending WHERE at < $1";
    PULL_BACK_SPENDING = "UPDATE spending SET at = $1 WHERE at > $1";
}

/// An account's running totals at one moment.
#[derive(Default)]
struct Totals {
    at: Option<Timestamp>,
    calls: i64,
    sum: Amount,
}

pub(super) fn read_amount(row: &mut Row) -> Result<Amount> {
    let text: String = row.take()?;
    text.parse()
        .map_err(|_| StoreError::unexpected("a total is not an amount"))
}

fn read_totals(row: &mut Row) -> Result<Totals> {
    let (at, calls, sum) = (row.take()?, row.take()?, read_amount(row)?);
    Ok(Totals { at, calls, sum })
}

impl Db {
    /// What the agent has taken from `account` after the time `start`.
    pub(crate) async fn spent(
        &self,
        agent: AgentId,
        account: &str,
        start: Timestamp,
    ) -> Result<Usage> {
        let Some(first) = self
            .one(SPENT, args![agent, account, start], read_totals)
            .await?
        else {
            return Ok(Usage::default());
        };
        let last = self.latest_totals(agent, account).await?;
        Ok(Usage {
            calls: last.calls.abs_diff(first.calls),
            sum: last.sum.saturating_sub(first.sum),
        })
    }

    async fn latest_totals(&self, agent: AgentId, account: &str) -> Result<Totals> {
        let totals = self.one(LATEST_TOTALS, args![agent, account], read_totals);
        Ok(totals.await?.unwrap_or_default())
    }
}

impl Tx {
    /// The caller holds the agent's lock, and has seen under it that there is room.
    pub(crate) async fn spend(&self, agent: AgentId, spend: &Spend, now: Timestamp) -> Result<()> {
        let before = self.latest_totals(agent, &spend.account).await?;
        let calls = before.calls.checked_add_unsigned(spend.usage.calls);
        let (calls, sum) = calls
            .zip(before.sum.checked_add(spend.usage.sum))
            .ok_or_else(|| StoreError::unexpected("a budget's total is too large"))?;
        let args = args![
            agent,
            spend.account,
            before.at.map_or(now, |at| at.max(now)),
            before.calls,
            calls,
            before.sum.to_string(),
            sum.to_string(),
        ];
        self.execute(SPEND, args).await
    }

    /// Drops what was spent before `start`. What a wrong clock dated after `end` counts as spent then.
    pub(crate) async fn keep_spending_between(
        &self,
        start: Timestamp,
        end: Timestamp,
    ) -> Result<()> {
        self.execute(DELETE_OLD_SPENDING, args![start]).await?;
        self.execute(PULL_BACK_SPENDING, args![end]).await
    }
}
