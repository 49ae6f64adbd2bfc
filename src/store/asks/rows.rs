//! Open asks as the inbox lists them, at a cost that does not grow with their calls.

use crate::domain::asks::ask::Ask;
use crate::domain::asks::brief::Brief;
use crate::domain::audit::kept::search_word;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::time::Timestamp;
use crate::domain::call::Call;
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, Value, args, json};
use crate::store::{Db, Result, StoreError, Tx};

statements! {
    OBJECTIONS_BEFORE = "SELECT id FROM (SELECT id, settled_id, objection_at, size FROM asks
            WHERE agent_id = $1 AND settled_id < $2 ORDER BY settled_id DESC LIMIT 50) AS latest
        WHERE objection_at IS NOT NULL AND size <= $3 ORDER BY settled_id DESC LIMIT 5";
    pub(in crate::store) KEEP_BRIEF =
        "INSERT INTO ask_briefs (ask_id, brief) VALUES ($1, $2)";
    ADD_TO_LIVE_SEARCHES = "UPDATE asks SET search = search || $2 WHERE agent_id = $1 AND due_at IS NOT NULL";
    DELETE_BRIEF = "DELETE FROM ask_briefs WHERE ask_id = $1";
}

/// A smaller ask has no stored brief. Reading its call costs less than writing one would.
const BRIEFED_FROM: u32 = 1024;

#[derive(Debug, Clone)]
pub(crate) struct AskRow {
    pub id: AskId,
    pub agent: AgentId,
    pub agent_name: String,
    pub is_agent_suspended: bool,
    pub created_at: Timestamp,
    /// About how many bytes the ask takes.
    pub size: u32,
    pub brief: Brief,
}

/// The agent, the conversation and the user that an ask belongs to.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Thread {
    pub agent: AgentId,
    pub session: Option<String>,
    pub user: Option<String>,
}

fn read_row(row: &mut Row) -> Result<AskRow> {
    Ok(AskRow {
        id: row.take()?,
        agent: row.take()?,
        agent_name: row.take()?,
        is_agent_suspended: row.take()?,
        created_at: row.take()?,
        size: row.take()?,
        brief: match (row.take_json()?, row.take_json::<Option<Call>>()?) {
            (Some(brief), _) => brief,
            (None, Some(call)) => Brief::of(&call),
            (None, None) => return Err(StoreError::unexpected("an ask has no call")),
        },
    })
}

impl Db {
    /// Newest first.
    pub(crate) async fn ask_rows(&self, ids: &[AskId]) -> Result<Vec<AskRow>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let only = Conditions::new("TRUE").and_among("asks.id", ids);
        let sql = format!(
            "SELECT asks.id, agent_id, name, suspended, asks.created_at, size, brief, CASE WHEN brief IS NULL THEN call END
             FROM asks JOIN agents ON agents.id = agent_id LEFT JOIN ask_briefs ON ask_id = asks.id
             WHERE {} ORDER BY asks.id DESC",
            only.sql
        );
        self.all(sql, only.args, read_row).await
    }

    /// The open asks of these agents.
    pub(crate) async fn open_threads(&self, agents: &[AgentId]) -> Result<Vec<(AskId, Thread)>> {
        if agents.is_empty() {
            return Ok(Vec::new());
        }
        let only = Conditions::new("settled_id IS NULL").and_among("agent_id", agents);
        let sql = format!(
            "SELECT id, agent_id, session, end_user FROM asks WHERE {}",
            only.sql
        );
        let read = |row: &mut Row| {
            let id = row.take()?;
            let thread = Thread {
                agent: row.take()?,
                session: row.take()?,
                user: row.take()?,
            };
            Ok((id, thread))
        };
        self.all(sql, only.args, read).await
    }

    /// Of the agent's last few answers before the ask `before` was made, those that declined or
    /// edited a call of at most `size` bytes. The latest first.
    pub(crate) async fn objections_before(
        &self,
        agent: AgentId,
        before: AskId,
        size: u32,
    ) -> Result<Vec<AskId>> {
        self.all(OBJECTIONS_BEFORE, args![agent, before, size], Row::take)
            .await
    }
}

/// The parameters of [`KEEP_BRIEF`], if a new ask of `size` bytes is large enough to need one.
pub(in crate::store) fn brief_row(ask: &Ask, size: u32) -> Result<Option<Vec<Value>>> {
    let brief = (size >= BRIEFED_FROM).then(|| json(&Brief::of(&ask.call)));
    Ok(brief.transpose()?.map(|brief| args![ask.id, brief]))
}

impl Tx {
    /// Lets a search for the agent's new name find the asks that are now listed under it.
    pub(crate) async fn index_new_name(&self, agent: AgentId, name: &str) -> Result<()> {
        let args = args![agent, search_word(name)];
        self.execute(ADD_TO_LIVE_SEARCHES, args).await
    }

    pub(in crate::store) async fn delete_brief(&self, ask: AskId) -> Result<()> {
        self.execute(DELETE_BRIEF, args![ask]).await
    }
}
