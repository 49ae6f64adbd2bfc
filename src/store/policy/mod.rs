//! Rules, standing answers and halts. Whoever changes them gives the agent a new policy version.

mod budget_use;
mod samples;
mod spending;
mod undo;
pub(super) mod versions;

use super::engine::value::{Row, args, json};
use super::{Db, Result, Tx};
use crate::domain::base::id::{AgentId, ApprovalId};
use crate::domain::base::time::Timestamp;
use crate::domain::policy::Halt;
use crate::domain::policy::rules::RuleLists;
use crate::domain::policy::standing::StandingAnswer;

/// Whom a set of rules is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RulesOwner {
    All,
    Agent(AgentId),
}

impl RulesOwner {
    fn key(self) -> String {
        match self {
            Self::All => "all".to_owned(),
            Self::Agent(agent) => agent.to_string(),
        }
    }
}

macro_rules! standing_columns {
    () => {
        "id, agent_id, effect, entry, session, ask_every_time, trust_read_only, note, vendor,
         decided_by, decided_at, expires_at"
    };
}

use standing_columns;

fn read_standing(row: &mut Row) -> Result<StandingAnswer> {
    Ok(StandingAnswer {
        id: row.take()?,
        agent: row.take()?,
        effect: row.take()?,
        entry: row.take_json()?,
        session: row.take()?,
        ask_every_time: row.take()?,
        trust_read_only: row.take()?,
        note: row.take()?,
        vendor: row.take()?,
        decided_by: row.take()?,
        decided_at: row.take()?,
        expires_at: row.take()?,
    })
}

impl Db {
    /// The version of the owner's rules; 0 if none were ever set.
    pub async fn rules_version(&self, owner: RulesOwner) -> Result<i64> {
        Ok(self
            .cell(
                "SELECT version FROM rules WHERE owner = $1",
                args![owner.key()],
            )
            .await?
            .unwrap_or(0))
    }

    /// The owner's rules, with their version.
    pub async fn rules(&self, owner: RulesOwner) -> Result<(i64, RuleLists)> {
        let sql = "SELECT version, lists FROM rules WHERE owner = $1";
        Ok(self
            .one(sql, args![owner.key()], |row| {
                Ok((row.take()?, row.take_json()?))
            })
            .await?
            .unwrap_or_default())
    }

    /// Newest first.
    pub async fn standing(&self, agent: AgentId) -> Result<Vec<StandingAnswer>> {
        let sql = concat!(
            "SELECT ",
            standing_columns!(),
            " FROM standing WHERE agent_id = $1 AND replaced_by IS NULL ORDER BY id DESC"
        );
        self.all(sql, args![agent], read_standing).await
    }

    pub async fn halts(&self, agent: AgentId) -> Result<Vec<Halt>> {
        let sql = "SELECT NULLIF(session, ''), verdict, halted_at FROM halts WHERE agent_id = $1 ORDER BY halted_at";
        self.all(sql, args![agent], |row| {
            Ok(Halt {
                session: row.take()?,
                verdict: row.take_json()?,
                halted_at: row.take()?,
            })
        })
        .await
    }
}

impl Tx {
    /// Keeps an agent from being made while the rules for all agents change, and so missing them.
    pub async fn lock_rules_for_all(&self) -> Result<()> {
        let sql = "UPDATE rules SET version = version WHERE owner = $1";
        self.execute(sql, args![RulesOwner::All.key()])
            .await
            .map(drop)
    }

    pub async fn set_rules(
        &self,
        owner: RulesOwner,
        version: i64,
        lists: &RuleLists,
    ) -> Result<()> {
        let sql = "INSERT INTO rules (owner, version, lists) VALUES ($1, $2, $3)
                   ON CONFLICT (owner) DO UPDATE SET version = excluded.version, lists = excluded.lists";
        self.execute(sql, args![owner.key(), version, json(lists)?])
            .await
            .map(drop)
    }

    pub async fn insert_standing(&self, it: &StandingAnswer) -> Result<()> {
        let sql = concat!(
            "INSERT INTO standing (",
            standing_columns!(),
            ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
        );
        let args = args![
            it.id,
            it.agent,
            it.effect,
            json(&it.entry)?,
            it.session,
            it.ask_every_time,
            it.trust_read_only,
            it.note,
            it.vendor,
            it.decided_by,
            it.decided_at,
            it.expires_at,
        ];
        self.execute(sql, args).await.map(drop)
    }

    pub async fn set_ask_every_time(&self, id: ApprovalId, on: bool) -> Result<()> {
        self.execute(
            "UPDATE standing SET ask_every_time = $2 WHERE id = $1",
            args![id, on],
        )
        .await
        .map(drop)
    }

    pub async fn delete_standing(&self, id: ApprovalId) -> Result<()> {
        self.execute("DELETE FROM standing WHERE id = $1", args![id])
            .await
            .map(drop)
    }

    /// Drops some of the standing answers whose time is up, and says whether more may be left. They
    /// decide nothing, so no policy changes.
    pub async fn delete_lapsed_standing(&self, now: Timestamp) -> Result<bool> {
        const DELETE_LAPSED_STANDING: &str = "DELETE FROM standing
            WHERE id IN (SELECT id FROM standing WHERE expires_at <= $1 LIMIT 1000)";
        Ok(self.execute(DELETE_LAPSED_STANDING, args![now]).await? == 1000)
    }

    pub async fn insert_halt(&self, agent: AgentId, halt: &Halt) -> Result<()> {
        let sql = "INSERT INTO halts (agent_id, session, verdict, halted_at)
                   VALUES ($1, COALESCE($2, ''), $3, $4) ON CONFLICT DO NOTHING";
        self.execute(
            sql,
            args![agent, halt.session, json(&halt.verdict)?, halt.halted_at],
        )
        .await
        .map(drop)
    }

    pub async fn delete_halts(&self, agent: AgentId) -> Result<u64> {
        self.execute("DELETE FROM halts WHERE agent_id = $1", args![agent])
            .await
    }
}
