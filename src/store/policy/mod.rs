//! Rules, standing answers and halts. Whoever changes them gives the agent a new policy version.

mod budget_use;
mod samples;
mod spending;
mod undo;
pub(super) mod versions;

use super::engine::query::Conditions;
use super::engine::value::{Row, args, json};
use super::{Db, Result, Tx};
use crate::domain::base::id::{AgentId, ApprovalId};
use crate::domain::base::time::Timestamp;
use crate::domain::policy::Halt;
use crate::domain::policy::rules::{Entry, RuleLists};
use crate::domain::policy::standing::StandingAnswer;
use crate::store::engine::statement::statements;

/// Whom a set of rules is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RulesOwner {
    All,
    Agent(AgentId),
}

impl RulesOwner {
    pub(crate) fn agent(self) -> Option<AgentId> {
        match self {
            Self::All => None,
            Self::Agent(agent) => Some(agent),
        }
    }

    pub(crate) fn key(self) -> String {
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

statements! {
    RULES_VERSION = "SELECT version FROM rules WHERE owner = $1";
    RULES = "SELECT version, lists FROM rules WHERE owner = $1";
    STANDING = concat!(
        "SELECT ",
        standing_columns!(),
        " FROM standing WHERE agent_id = $1 AND replaced_by IS NULL ORDER BY id DESC"
    );
    STANDING_GIVEN_BY = concat!(
        "SELECT (SELECT name FROM agents WHERE agents.id = agent_id), ",
        standing_columns!(),
        " FROM standing WHERE decided_by = $1 AND replaced_by IS NULL ORDER BY id DESC"
    );
    RULES_THAT_NAME_VOTERS = r#"SELECT NULLIF(owner, 'all'), lists FROM rules WHERE lists LIKE '%"approval"%'
        AND NOT EXISTS (SELECT 1 FROM agents WHERE id = owner AND deleted = 1) ORDER BY owner"#;
    HALTS = "SELECT NULLIF(session, ''), verdict, halted_at FROM halts WHERE agent_id = $1 ORDER BY halted_at";
    LOCK_RULES_FOR_ALL = "UPDATE rules SET version = version WHERE owner = $1";
    SET_RULES = "INSERT INTO rules (owner, version, lists) VALUES ($1, $2, $3)
        ON CONFLICT (owner) DO UPDATE SET version = excluded.version, lists = excluded.lists";
    INSERT_STANDING = concat!(
        "INSERT INTO standing (",
        standing_columns!(),
        ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
    );
    SET_ASK_EVERY_TIME = "UPDATE standing SET ask_every_time = $2 WHERE id = $1";
    DELETE_STANDING = "DELETE FROM standing WHERE id = $1";
    DELETE_LAPSED_STANDING = "DELETE FROM standing
        WHERE id IN (SELECT id FROM standing WHERE expires_at <= $1 LIMIT 1000)";
    INSERT_HALT = "INSERT INTO halts (agent_id, session, verdict, halted_at)
        VALUES ($1, COALESCE($2, ''), $3, $4) ON CONFLICT DO NOTHING";
    DELETE_HALTS = "DELETE FROM halts WHERE agent_id = $1";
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
    pub(crate) async fn rules_version(&self, owner: RulesOwner) -> Result<i64> {
        Ok(self
            .cell(RULES_VERSION, args![owner.key()])
            .await?
            .unwrap_or(0))
    }

    /// The owner's rules, with their version.
    pub async fn rules(&self, owner: RulesOwner) -> Result<(i64, RuleLists)> {
        Ok(self
            .one(RULES, args![owner.key()], |row| {
                Ok((row.take()?, row.take_json()?))
            })
            .await?
            .unwrap_or_default())
    }

    /// Newest first.
    pub(crate) async fn standing(&self, agent: AgentId) -> Result<Vec<StandingAnswer>> {
        self.all(STANDING, args![agent], read_standing).await
    }

    /// Newest first, each with its agent's name.
    pub(crate) async fn standing_given_by(
        &self,
        email: &str,
    ) -> Result<Vec<(String, StandingAnswer)>> {
        let read = |row: &mut Row| Ok((row.take()?, read_standing(row)?));
        self.all(STANDING_GIVEN_BY, args![email], read).await
    }

    /// The standing yeses of the agents that the owner's rules bind.
    pub(crate) async fn standing_yeses(&self, owner: RulesOwner) -> Result<Vec<StandingAnswer>> {
        let only = Conditions::new("effect = 'allow' AND replaced_by IS NULL")
            .and("agent_id = ?", owner.agent());
        let sql = format!(
            concat!(
                "SELECT ",
                standing_columns!(),
                " FROM standing WHERE {} ORDER BY agent_id, id DESC"
            ),
            only.sql
        );
        self.all(sql, only.args, read_standing).await
    }

    /// The rules that may say who must approve, each with its agent unless they are for all.
    pub(crate) async fn rules_that_name_voters(
        &self,
    ) -> Result<Vec<(Option<AgentId>, Vec<Entry>)>> {
        /// The other two lists name nobody, and may be long.
        #[derive(serde::Deserialize)]
        struct AlwaysAsk {
            #[serde(default)]
            escalate: Vec<Entry>,
        }
        let read = |row: &mut Row| Ok((row.take()?, row.take_json::<AlwaysAsk>()?.escalate));
        self.all(RULES_THAT_NAME_VOTERS, args![], read).await
    }

    pub(crate) async fn halts(&self, agent: AgentId) -> Result<Vec<Halt>> {
        self.all(HALTS, args![agent], |row| {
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
    pub(crate) async fn lock_rules_for_all(&self) -> Result<()> {
        self.execute(LOCK_RULES_FOR_ALL, args![RulesOwner::All.key()])
            .await
    }

    pub(crate) async fn set_rules(
        &self,
        owner: RulesOwner,
        version: i64,
        lists: &RuleLists,
    ) -> Result<()> {
        self.execute(SET_RULES, args![owner.key(), version, json(lists)?])
            .await
    }

    pub(crate) async fn insert_standing(&self, it: &StandingAnswer) -> Result<()> {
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
        self.execute(INSERT_STANDING, args).await
    }

    pub(crate) async fn set_ask_every_time(&self, id: ApprovalId, on: bool) -> Result<()> {
        self.execute(SET_ASK_EVERY_TIME, args![id, on]).await
    }

    pub(crate) async fn delete_standing(&self, id: ApprovalId) -> Result<()> {
        self.execute(DELETE_STANDING, args![id]).await
    }

    /// Drops some of the standing answers whose time is up, and says whether more may be left. They
    /// decide nothing, so no policy changes.
    pub(crate) async fn delete_lapsed_standing(&self, now: Timestamp) -> Result<bool> {
        Ok(self
            .count_changed(DELETE_LAPSED_STANDING, args![now])
            .await?
            == 1000)
    }

    pub(crate) async fn insert_halt(&self, agent: AgentId, halt: &Halt) -> Result<()> {
        self.execute(
            INSERT_HALT,
            args![agent, halt.session, json(&halt.verdict)?, halt.halted_at],
        )
        .await
    }

    pub(crate) async fn delete_halts(&self, agent: AgentId) -> Result<u64> {
        self.count_changed(DELETE_HALTS, args![agent]).await
    }
}
