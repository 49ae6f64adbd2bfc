//! Agents' callbacks, and the messages to them.

use crate::domain::base::id::{AgentId, AskId, DeliveryId, PersonId};
use crate::domain::base::job::{Job, JobKind};
use crate::domain::base::time::Timestamp;
use crate::domain::connections::connection::vault::Sealed;
use crate::domain::notify::callback::{Callback, CallbackDelivery};
use crate::store::engine::value::{Row, args};
use crate::store::{AT_ONCE, Db, Result, Tx};

macro_rules! select_deliveries {
    ($rest:literal) => {
        concat!(
            "SELECT id, agent_id, ask_id, type, summary, created_at, due_at, give_up_at, attempts,
                    attempted_at, error FROM callback_deliveries ",
            $rest
        )
    };
}

fn read_callback(row: &mut Row) -> Result<Callback> {
    Ok(Callback {
        agent: row.take()?,
        address: row.take()?,
        endpoint: Sealed(row.take()?),
        created_at: row.take()?,
    })
}

fn read_delivery(row: &mut Row) -> Result<CallbackDelivery> {
    Ok(CallbackDelivery {
        id: row.take()?,
        agent: row.take()?,
        ask: row.take()?,
        kind: row.take()?,
        summary: row.take()?,
        created_at: row.take()?,
        due_at: row.take()?,
        give_up_at: row.take()?,
        attempts: row.take()?,
        attempted_at: row.take()?,
        error: row.take()?,
    })
}

impl Db {
    pub(crate) async fn callback(&self, agent: AgentId) -> Result<Option<Callback>> {
        let sql =
            "SELECT agent_id, address, endpoint, created_at FROM callbacks WHERE agent_id = $1";
        self.one(sql, args![agent], read_callback).await
    }

    pub(crate) async fn all_callbacks(&self) -> Result<Vec<Callback>> {
        let sql = "SELECT agent_id, address, endpoint, created_at FROM callbacks";
        self.all(sql, args![], read_callback).await
    }

    pub(crate) async fn callbacks_set_by(&self, person: PersonId) -> Result<Vec<Callback>> {
        let sql = "SELECT agent_id, address, endpoint, created_at FROM callbacks WHERE set_by = $1
            ORDER BY agent_id";
        self.all(sql, args![person], read_callback).await
    }

    /// Newest first.
    pub(crate) async fn latest_deliveries(&self, agent: AgentId) -> Result<Vec<CallbackDelivery>> {
        let sql = select_deliveries!("WHERE agent_id = $1 ORDER BY id DESC LIMIT 20");
        self.all(sql, args![agent], read_delivery).await
    }

    pub(crate) async fn has_delivery(&self, agent: AgentId, id: DeliveryId) -> Result<bool> {
        let sql = "SELECT id FROM callback_deliveries WHERE agent_id = $1 AND id = $2";
        let found: Option<DeliveryId> = self.cell(sql, args![agent, id]).await?;
        Ok(found.is_some())
    }

    /// The first `most` that are still to be sent, soonest first. New ones lead, so that those
    /// which a receiver keeps refusing hold up no other.
    pub(crate) async fn pending_deliveries(
        &self,
        agent: AgentId,
        most: u32,
    ) -> Result<Vec<CallbackDelivery>> {
        let sql = select_deliveries!(
            "WHERE agent_id = $1 AND due_at IS NOT NULL ORDER BY due_at, id LIMIT $2"
        );
        self.all(sql, args![agent, most], read_delivery).await
    }
}

impl Tx {
    /// Sets or replaces the agent's callback. What was waiting out a failure is due at once.
    pub(crate) async fn save_callback(&self, it: &Callback, by: PersonId) -> Result<()> {
        let sql = "INSERT INTO callbacks (agent_id, address, endpoint, created_at, set_by) VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT (agent_id) DO UPDATE SET address = $2, endpoint = $3, created_at = $4, set_by = $5";
        self.execute(
            sql,
            args![it.agent, it.address, it.endpoint.0, it.created_at, by],
        )
        .await?;
        self.flag_callback(it.agent, true).await?;
        let sql =
            "UPDATE callback_deliveries SET due_at = $2 WHERE agent_id = $1 AND due_at IS NOT NULL";
        self.execute(sql, args![it.agent, AT_ONCE]).await?;
        self.hasten(&Job::new(JobKind::Callback, it.agent)).await
    }

    /// Does nothing if the callback has been set again since `it` was read.
    pub(crate) async fn reseal_callback(&self, it: &Callback, endpoint: &Sealed) -> Result<()> {
        let sql = "UPDATE callbacks SET endpoint = $3 WHERE agent_id = $1 AND endpoint = $2";
        self.execute(sql, args![it.agent, it.endpoint.0, endpoint.0])
            .await
            .map(drop)
    }

    /// Its messages go with it.
    pub(crate) async fn delete_callback(&self, agent: AgentId) -> Result<()> {
        self.execute("DELETE FROM callbacks WHERE agent_id = $1", args![agent])
            .await?;
        self.flag_callback(agent, false).await
    }

    async fn flag_callback(&self, agent: AgentId, is_set: bool) -> Result<()> {
        let sql = "UPDATE agents SET has_callback = $2 WHERE id = $1";
        self.execute(sql, args![agent, is_set]).await.map(drop)
    }

    /// Saves a new message, which is due at once by any replica's clock.
    pub(crate) async fn queue_delivery(&self, it: &CallbackDelivery) -> Result<()> {
        let sql =
            "INSERT INTO callback_deliveries (id, agent_id, ask_id, type, summary, created_at,
                                                    due_at, give_up_at, attempts)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0)";
        let args = args![
            it.id,
            it.agent,
            it.ask,
            it.kind,
            it.summary,
            it.created_at,
            AT_ONCE,
            it.give_up_at
        ];
        self.execute(sql, args).await?;
        self.schedule(&Job::new(JobKind::Callback, it.agent), AT_ONCE)
            .await
    }

    /// Drops the messages about `ask` that have not arrived.
    pub(crate) async fn delete_unsent_deliveries(&self, agent: AgentId, ask: AskId) -> Result<()> {
        let sql = "DELETE FROM callback_deliveries WHERE agent_id = $1 AND ask_id = $2 AND due_at IS NOT NULL";
        self.execute(sql, args![agent, ask]).await.map(drop)
    }

    /// Makes a message due at once, whatever became of it. `false` if the agent has no such one.
    pub(crate) async fn requeue_delivery(
        &self,
        agent: AgentId,
        id: DeliveryId,
        give_up_at: Timestamp,
    ) -> Result<bool> {
        let sql = "UPDATE callback_deliveries SET due_at = $3, give_up_at = $4
                   WHERE agent_id = $1 AND id = $2";
        let found = self
            .execute(sql, args![agent, id, AT_ONCE, give_up_at])
            .await?;
        self.hasten(&Job::new(JobKind::Callback, agent)).await?;
        Ok(found == 1)
    }

    /// Writes down an attempt, with its `error` if it failed, and when the next one is due.
    pub(crate) async fn note_delivery_attempt(
        &self,
        id: DeliveryId,
        at: Timestamp,
        error: Option<&str>,
        next: Option<Timestamp>,
    ) -> Result<()> {
        let sql = "UPDATE callback_deliveries
                   SET attempts = attempts + 1, attempted_at = $2, error = $3, due_at = $4 WHERE id = $1";
        self.execute(sql, args![id, at, error, next])
            .await
            .map(drop)
    }

    /// Drops some of the settled messages whose time was up by `time`, and says whether more may be left.
    pub(crate) async fn delete_deliveries_before(&self, time: Timestamp) -> Result<bool> {
        let sql = "DELETE FROM callback_deliveries WHERE due_at IS NULL AND id IN
            (SELECT id FROM callback_deliveries WHERE give_up_at <= $1 AND due_at IS NULL LIMIT 1000)";
        Ok(self.execute(sql, args![time]).await? == 1000)
    }

    /// Drops the callbacks of deleted agents, once they have nothing left to send.
    pub(crate) async fn delete_callbacks_of_deleted_agents(&self) -> Result<()> {
        let sql = "DELETE FROM callbacks
            WHERE agent_id IN (SELECT id FROM agents WHERE deleted = 1)
              AND NOT EXISTS (SELECT 1 FROM callback_deliveries AS delivery
                              WHERE delivery.agent_id = callbacks.agent_id AND due_at IS NOT NULL)";
        self.execute(sql, args![]).await.map(drop)
    }
}
