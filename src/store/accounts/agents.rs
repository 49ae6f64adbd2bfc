//! Agents, and who may answer them.

use super::people::read_person;
use crate::domain::accounts::agent::{Agent, Mode};
use crate::domain::accounts::agent_key::KeyInUse;
use crate::domain::accounts::person::{Person, Viewer};
use crate::domain::base::id::{AgentId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::store::engine::query::{Conditions, at_most};
use crate::store::engine::schema::check_known;
use crate::store::engine::statement::{lookup, statements};
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

/// Names the setting, which is there only while it holds.
const NO_BYPASS: &str = "bypass forbidden";

macro_rules! agent_columns {
    () => {
        "agents.id, agents.name, owner_id, deleted, mode, remember, policy_version, open_asks, agents.created_at,
         always_first, has_callback, suspended, suspended_by_admin, paused, keys_version, revision"
    };
}
pub(in crate::store) use agent_columns;

lookup! {
    AGENT_BY_KEY("hash") of "$1" =
    SELECT agent_columns!(), ", agent_keys.id, expires_at, last_used_at";
    FROM "agent_keys JOIN agents ON agents.id = agent_id WHERE key_hash = given.hash AND stopped = 0 AND role = 'ask'"
}

statements! {
    LIVE_AGENT = concat!(
        "SELECT ",
        agent_columns!(),
        " FROM agents WHERE id = $1 AND deleted = 0"
    );
    LIVE_AGENT_IDS = "SELECT id FROM agents WHERE deleted = 0";
    AGENTS_OF = concat!(
        "SELECT ",
        agent_columns!(),
        " FROM agents WHERE owner_id = $1 AND deleted = 0 ORDER BY id"
    );
    COUNT_AGENTS_OF = "SELECT COUNT(*) FROM agents WHERE owner_id = $1 AND deleted = 0";
    NAMES_OF_AGENTS_IN = "SELECT name FROM agents WHERE mode = $1 AND deleted = 0";
    APPROVERS = "SELECT id, email, admin, auditor, suspended_at FROM approvers JOIN people ON id = person_id
        WHERE agent_id = $1 ORDER BY email";
    LOCK_AGENT = concat!(
        "UPDATE agents SET revision = revision + 1 WHERE id = $1 AND deleted = 0 RETURNING ",
        agent_columns!(),
        ", (SELECT MAX(version) FROM _sqlx_migrations)"
    );
    LOCK_AGENTS_OF = "SELECT id FROM agents
        WHERE deleted = 0 AND owner_id = COALESCE($1, owner_id) ORDER BY id";
    INSERT_AGENT = "INSERT INTO agents (id, name, owner_id, deleted, mode, remember, policy_version, open_asks,
            created_at, always_first, has_callback, suspended, suspended_by_admin, paused, keys_version)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)";
    UPDATE_AGENT = "UPDATE agents SET name = $2, deleted = $3, mode = $4, remember = $5, policy_version = $6,
            always_first = $7, owner_id = $8
        WHERE id = $1";
    SET_APPROVERS = "DELETE FROM approvers WHERE agent_id = $1";
    ADD_APPROVER = "INSERT INTO approvers (person_id, agent_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    COUNT_OPEN_ASKS = "UPDATE agents SET open_asks = open_asks + $2 WHERE id = $1";
}

pub(in crate::store) fn read_agent(row: &mut Row) -> Result<Agent> {
    Ok(Agent {
        id: row.take()?,
        name: row.take()?,
        owner: row.take()?,
        deleted: row.take()?,
        mode: row.take()?,
        remember: row.take()?,
        policy_version: row.take()?,
        open_asks: row.take()?,
        created_at: row.take()?,
        always_first: row.take()?,
        has_callback: row.take()?,
        suspended: row.take()?,
        suspended_by_admin: row.take()?,
        paused: row.take()?,
        keys_version: row.take()?,
        revision: row.take()?,
        key: None,
    })
}

/// A query for `what` over the agents that `only` keeps, which calls the id `agent_id`.
fn over_agents(what: &str, only: &Conditions) -> String {
    format!(
        "SELECT {what} FROM (SELECT *, id AS agent_id FROM agents) AS agents WHERE {}",
        only.sql
    )
}

impl Db {
    /// The agent that has this key, even an expired one, and when the key was last used.
    pub(crate) async fn agent_by_key(
        &self,
        key_hash: &str,
    ) -> Result<Option<(Agent, Option<Timestamp>)>> {
        self.look_up(AGENT_BY_KEY, args![key_hash], |row| {
            let mut agent = read_agent(row)?;
            agent.key = Some(KeyInUse {
                id: row.take()?,
                expires_at: row.take()?,
            });
            Ok((agent, row.take()?))
        })
        .await
    }

    /// The agent, unless it is deleted.
    pub(crate) async fn live_agent(&self, id: AgentId) -> Result<Option<Agent>> {
        self.one(LIVE_AGENT, args![id], read_agent).await
    }

    /// The agent, even a deleted one, if `viewer` may see it.
    pub async fn agent(&self, viewer: Viewer, id: AgentId) -> Result<Option<Agent>> {
        let only = Conditions::new("TRUE")
            .and("id = ?", Some(id))
            .seen_by(viewer);
        self.one(over_agents(agent_columns!(), &only), only.args, read_agent)
            .await
    }

    pub(crate) async fn live_agent_ids(&self) -> Result<Vec<AgentId>> {
        self.all(LIVE_AGENT_IDS, args![], Row::take).await
    }

    /// Oldest first, which is also the order to lock them in.
    pub async fn agents(&self, viewer: Viewer) -> Result<Vec<Agent>> {
        let only = Conditions::new("deleted = 0").seen_by(viewer);
        self.all(
            over_agents(agent_columns!(), &only) + " ORDER BY id",
            only.args,
            read_agent,
        )
        .await
    }

    /// Those that `viewer` may see, or those of one `owner`, oldest first. Each comes with its owner's
    /// address, and has each of `words` in that or in its name.
    pub(crate) async fn agents_after(
        &self,
        viewer: Viewer,
        owner: Option<PersonId>,
        words: &[&str],
        after: Option<AgentId>,
        most: Option<usize>,
    ) -> Result<Vec<(Agent, String)>> {
        let only = Conditions::new("deleted = 0")
            .and("owner_id = ?", owner)
            .and("id > ?", after)
            .seen_by(viewer);
        let has_word = "(replace(LOWER(name), ?, '') <> LOWER(name)
            OR owner_id IN (SELECT id FROM people WHERE replace(email, ?, '') <> email))";
        let only = (words.iter()).fold(only, |only, word| only.and(has_word, Some(word)));
        let what = concat!(
            agent_columns!(),
            ", COALESCE((SELECT email FROM people WHERE people.id = owner_id), '')"
        );
        let sql = format!("{} ORDER BY id {}", over_agents(what, &only), at_most(most));
        self.all(sql, only.args, |row| Ok((read_agent(row)?, row.take()?)))
            .await
    }

    pub(crate) async fn count_agents_of(&self, owner: PersonId) -> Result<u32> {
        Ok(self.cell(COUNT_AGENTS_OF, args![owner]).await?.unwrap_or(0))
    }

    pub(crate) async fn names_of_agents_in(&self, mode: Mode) -> Result<Vec<String>> {
        self.all(NAMES_OF_AGENTS_IN, args![mode], Row::take).await
    }

    /// In the order to lock them in.
    pub(crate) async fn agents_of(&self, owner: PersonId) -> Result<Vec<Agent>> {
        self.all(AGENTS_OF, args![owner], read_agent).await
    }

    /// How many open asks `viewer` may see.
    pub(crate) async fn open_count(&self, viewer: Viewer) -> Result<u32> {
        let only = Conditions::new("open_asks > 0").seen_by(viewer);
        let sql = over_agents("CAST(COALESCE(SUM(open_asks), 0) AS BIGINT)", &only);
        let of_own_agents: u32 = self.cell(sql, only.args).await?.unwrap_or(0);
        Ok(of_own_agents + self.open_count_by_name(viewer).await?)
    }

    pub(crate) async fn forbids_bypass(&self) -> Result<bool> {
        Ok(self.meta(NO_BYPASS).await?.is_some())
    }

    pub(crate) async fn approvers(&self, agent: AgentId) -> Result<Vec<Person>> {
        self.all(APPROVERS, args![agent], read_person).await
    }
}

impl Tx {
    /// Locks the agent's row until the transaction ends, and reads it. A deleted agent is absent.
    ///
    /// It fails on a newer schema, so that nothing is decided by rules that this program cannot read.
    pub(crate) async fn lock_agent(&self, id: AgentId) -> Result<Option<Agent>> {
        self.one(LOCK_AGENT, args![id], |row| {
            let agent = read_agent(row)?;
            check_known(row.take()?).map(|()| agent)
        })
        .await
    }

    /// Locks every agent of `owner`, or of everyone, in the order of their ids.
    pub(crate) async fn lock_agents_of(&self, owner: Option<PersonId>) -> Result<()> {
        self.lock_together(self.locking(LOCK_AGENTS_OF), args![owner])
            .await
    }

    pub(crate) async fn insert_agent(&self, it: &Agent) -> Result<()> {
        let args = args![
            it.id,
            it.name,
            it.owner,
            it.deleted,
            it.mode,
            it.remember,
            it.policy_version,
            it.open_asks,
            it.created_at,
            it.always_first,
            it.has_callback,
            it.suspended,
            it.suspended_by_admin,
            it.paused,
            it.keys_version
        ];
        self.execute(INSERT_AGENT, args).await
    }

    /// Saves all that can change, except the count of open asks, which saving an ask keeps.
    pub(crate) async fn update_agent(&self, it: &Agent) -> Result<()> {
        self.execute(
            UPDATE_AGENT,
            args![
                it.id,
                it.name,
                it.deleted,
                it.mode,
                it.remember,
                it.policy_version,
                it.always_first,
                it.owner
            ],
        )
        .await
    }

    pub(crate) async fn set_forbids_bypass(&self, forbidden: bool) -> Result<()> {
        match forbidden {
            true => self.set_meta(NO_BYPASS, "").await,
            false => self.delete_meta(NO_BYPASS).await,
        }
    }

    pub(crate) async fn set_approvers(&self, agent: AgentId, people: &[PersonId]) -> Result<()> {
        self.execute(SET_APPROVERS, args![agent]).await?;
        for person in people {
            self.add_approver(agent, *person).await?;
        }
        Ok(())
    }

    pub(crate) async fn add_approver(&self, agent: AgentId, person: PersonId) -> Result<()> {
        self.execute(ADD_APPROVER, args![person, agent]).await
    }

    pub(in crate::store) async fn count_open_asks(
        &self,
        agent: AgentId,
        change: i64,
    ) -> Result<()> {
        self.execute(COUNT_OPEN_ASKS, args![agent, change]).await
    }
}
