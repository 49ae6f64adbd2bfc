//! Agents' callbacks.

use crate::domain::base::id::{AgentId, PersonId};
use crate::domain::base::job::{Job, JobKind};
use crate::domain::connections::connection::vault::Sealed;
use crate::domain::notify::callback::Callback;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

statements! {
    CALLBACK = "SELECT agent_id, address, endpoint, created_at FROM callbacks WHERE agent_id = $1";
    ALL_CALLBACKS = "SELECT agent_id, address, endpoint, created_at FROM callbacks";
    CALLBACKS_SET_BY = "SELECT agent_id, address, endpoint, created_at FROM callbacks WHERE set_by = $1
        ORDER BY agent_id";
    SAVE_CALLBACK = "INSERT INTO callbacks (agent_id, address, endpoint, created_at, set_by) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (agent_id) DO UPDATE SET address = $2, endpoint = $3, created_at = $4, set_by = $5";
    RESEAL_CALLBACK = "UPDATE callbacks SET endpoint = $3 WHERE agent_id = $1 AND endpoint = $2";
    DELETE_CALLBACK = "DELETE FROM callbacks WHERE agent_id = $1";
    FLAG_CALLBACK = "UPDATE agents SET has_callback = $2 WHERE id = $1";
    DELETE_UNUSED_CALLBACKS = "DELETE FROM callbacks
        WHERE agent_id IN (SELECT id FROM agents WHERE deleted = 1)
          AND NOT EXISTS (SELECT 1 FROM deliveries
                          WHERE recipient = callbacks.agent_id AND due_at IS NOT NULL)";
}

fn read_callback(row: &mut Row) -> Result<Callback> {
    Ok(Callback {
        agent: row.take()?,
        address: row.take()?,
        endpoint: Sealed(row.take()?),
        created_at: row.take()?,
    })
}

impl Db {
    pub(crate) async fn callback(&self, agent: AgentId) -> Result<Option<Callback>> {
        self.one(CALLBACK, args![agent], read_callback).await
    }

    pub(crate) async fn all_callbacks(&self) -> Result<Vec<Callback>> {
        self.all(ALL_CALLBACKS, args![], read_callback).await
    }

    pub(crate) async fn callbacks_set_by(&self, person: PersonId) -> Result<Vec<Callback>> {
        self.all(CALLBACKS_SET_BY, args![person], read_callback)
            .await
    }
}

impl Tx {
    /// Sets or replaces the agent's callback. What was waiting out a failure is due at once.
    pub(crate) async fn save_callback(&self, it: &Callback, by: PersonId) -> Result<()> {
        self.execute(
            SAVE_CALLBACK,
            args![it.agent, it.address, it.endpoint.0, it.created_at, by],
        )
        .await?;
        self.flag_callback(it.agent, true).await?;
        self.hasten_deliveries(&Job::new(JobKind::Callback, it.agent))
            .await
    }

    /// Does nothing if the callback has been set again since `it` was read.
    pub(crate) async fn reseal_callback(&self, it: &Callback, endpoint: &Sealed) -> Result<()> {
        self.execute(RESEAL_CALLBACK, args![it.agent, it.endpoint.0, endpoint.0])
            .await
    }

    /// Its messages go with it.
    pub(crate) async fn delete_callback(&self, agent: AgentId) -> Result<()> {
        self.execute(DELETE_CALLBACK, args![agent]).await?;
        self.delete_deliveries_to(&agent.to_string()).await?;
        self.flag_callback(agent, false).await
    }

    async fn flag_callback(&self, agent: AgentId, is_set: bool) -> Result<()> {
        self.execute(FLAG_CALLBACK, args![agent, is_set]).await
    }

    /// Drops the callbacks of deleted agents, once they have nothing left to send.
    pub(crate) async fn delete_callbacks_of_deleted_agents(&self) -> Result<()> {
        self.execute(DELETE_UNUSED_CALLBACKS, args![]).await
    }
}
