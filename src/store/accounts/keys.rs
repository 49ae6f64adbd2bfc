//! Agents' keys. Only their digests are kept.

use crate::domain::accounts::agent_key::AgentKey;
use crate::domain::base::id::{AgentId, KeyId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

macro_rules! select_keys {
    () => {
        "SELECT agent_keys.id, agent_id, name, role, email, agent_keys.created_at, expires_at, last_used_at
         FROM agent_keys LEFT JOIN people ON people.id = made_by WHERE "
    };
}

statements! {
    KEYS_OF = concat!(select_keys!(), "agent_id = $1 ORDER BY agent_keys.id");
    KEYS_MADE_BY = concat!(select_keys!(), "made_by = $1 ORDER BY agent_keys.id");
    HAS_KEY = "SELECT id FROM agent_keys WHERE id = $1 AND stopped = 0";
    INSERT_KEY = "INSERT INTO agent_keys (id, agent_id, key_hash, name, role, made_by, created_at, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
    DELETE_KEY = "DELETE FROM agent_keys WHERE id = $1";
    RAISE_KEYS_VERSION = "UPDATE agents SET keys_version = keys_version + 1 WHERE id = $1";
    SET_KEY_USED = "UPDATE agent_keys SET last_used_at = $2
        WHERE id = $1 AND (last_used_at IS NULL OR last_used_at < $2)";
}

fn read_key(row: &mut Row) -> Result<AgentKey> {
    Ok(AgentKey {
        id: row.take()?,
        agent_id: row.take()?,
        name: row.take()?,
        role: row.take()?,
        made_by: row.take()?,
        created_at: row.take()?,
        expires_at: row.take()?,
        last_used_at: row.take()?,
    })
}

impl Db {
    /// Oldest first, with those that have expired.
    pub(crate) async fn keys_of(&self, agent: AgentId) -> Result<Vec<AgentKey>> {
        self.all(KEYS_OF, args![agent], read_key).await
    }

    /// For any agent, oldest first, with those that have expired.
    pub(crate) async fn keys_made_by(&self, person: PersonId) -> Result<Vec<AgentKey>> {
        self.all(KEYS_MADE_BY, args![person], read_key).await
    }

    /// Whether nobody has ended or stopped the key. It may have expired.
    pub(crate) async fn has_key(&self, id: KeyId) -> Result<bool> {
        Ok(self.cell::<KeyId>(HAS_KEY, args![id]).await?.is_some())
    }
}

impl Tx {
    pub(crate) async fn insert_key(
        &self,
        key: &AgentKey,
        maker: PersonId,
        key_hash: &str,
    ) -> Result<()> {
        let args = args![
            key.id,
            key.agent_id,
            key_hash,
            key.name,
            key.role,
            maker,
            key.created_at,
            key.expires_at
        ];
        self.execute(INSERT_KEY, args).await
    }

    /// The caller holds the agent's lock.
    pub(crate) async fn delete_key(&self, key: &AgentKey) -> Result<()> {
        self.execute(DELETE_KEY, args![key.id]).await?;
        self.raise_keys_version(key.agent_id).await
    }

    /// Makes the agent's requests in progress look their keys up again.
    pub(crate) async fn raise_keys_version(&self, agent: AgentId) -> Result<()> {
        self.execute(RAISE_KEYS_VERSION, args![agent]).await
    }

    pub(crate) async fn set_key_used(&self, id: KeyId, at: Timestamp) -> Result<()> {
        self.execute(SET_KEY_USED, args![id, at]).await
    }
}
