//! The delivery queue. What is new is due at once by any replica's clock, and so goes before
//! whatever a receiver keeps refusing.

use crate::domain::base::id::{AgentId, AskId, DeliveryId};
use crate::domain::base::job::{Job, JobKind};
use crate::domain::base::time::Timestamp;
use crate::domain::notify::callback::CallbackDelivery;
use crate::domain::notify::delivery::Delivery;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{AT_ONCE, Db, Result, Tx};

statements! {
    PENDING_DELIVERIES = "SELECT recipient, id, kind, ask_id, content, created_at,
            due_at, give_up_at, attempts, attempted_at, error, changes
        FROM deliveries WHERE recipient = $1 AND due_at IS NOT NULL ORDER BY due_at, id LIMIT $2";
    LATEST_DELIVERIES = "SELECT recipient, id, kind, ask_id, content, created_at,
            due_at, give_up_at, attempts, attempted_at, error, changes
        FROM deliveries WHERE recipient = $1 ORDER BY id DESC LIMIT 20";
    FAILED_DELIVERIES = "SELECT recipient, id, kind, ask_id, content, created_at,
            due_at, give_up_at, attempts, attempted_at, error, changes
        FROM deliveries WHERE recipient = $1 AND error IS NOT NULL ORDER BY id DESC LIMIT 20";
    FAILED_COUNT = "SELECT COUNT(*) FROM deliveries WHERE recipient = $1 AND error IS NOT NULL";
    HAS_DELIVERY = "SELECT id FROM deliveries WHERE recipient = $1 AND id = $2";
    INSERT_DELIVERY = "INSERT INTO deliveries
            (recipient, id, kind, ask_id, content, created_at, due_at, give_up_at, attempts, changes)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0, 0) ON CONFLICT DO NOTHING";
    NOTE_ATTEMPT = "UPDATE deliveries
        SET attempts = attempts + 1, content = $3, attempted_at = $4, error = $5,
            due_at = COALESCE($6, CASE WHEN changes <> $7 THEN due_at END)
        WHERE recipient = $1 AND id = $2";
    HASTEN_DELIVERIES =
        "UPDATE deliveries SET due_at = $2 WHERE recipient = $1 AND due_at IS NOT NULL";
    REQUEUE_DELIVERY =
        "UPDATE deliveries SET due_at = $3, give_up_at = $4 WHERE recipient = $1 AND id = $2";
    DELETE_DELIVERY = "DELETE FROM deliveries WHERE recipient = $1 AND id = $2";
    DELETE_UNSENT =
        "DELETE FROM deliveries WHERE recipient = $1 AND ask_id = $2 AND due_at IS NOT NULL";
    DELETE_ALL = "DELETE FROM deliveries WHERE recipient = $1";
    DELETE_OLD = "DELETE FROM deliveries WHERE due_at IS NULL AND (recipient, id) IN
        (SELECT recipient, id FROM deliveries WHERE give_up_at <= $1 AND due_at IS NULL LIMIT 1000)";
}

fn read_delivery(row: &mut Row) -> Result<Delivery> {
    Ok(Delivery {
        recipient: row.take()?,
        id: row.take()?,
        kind: row.take()?,
        ask: row.take()?,
        content: row.take_json()?,
        created_at: row.take()?,
        due_at: row.take()?,
        give_up_at: row.take()?,
        attempts: row.take()?,
        attempted_at: row.take()?,
        error: row.take()?,
        changes: row.take()?,
    })
}

impl Db {
    /// The first `most` that are still to be sent, soonest first.
    pub(crate) async fn pending_deliveries(&self, to: &str, most: u32) -> Result<Vec<Delivery>> {
        self.all(PENDING_DELIVERIES, args![to, most], read_delivery)
            .await
    }

    /// Newest first.
    pub(crate) async fn latest_deliveries(&self, agent: AgentId) -> Result<Vec<Delivery>> {
        self.all(LATEST_DELIVERIES, args![agent], read_delivery)
            .await
    }

    /// The newest of those whose latest attempt failed, and how many there are in all.
    pub(crate) async fn failed_deliveries(&self, agent: AgentId) -> Result<(Vec<Delivery>, u32)> {
        let newest = self
            .all(FAILED_DELIVERIES, args![agent], read_delivery)
            .await?;
        Ok((
            newest,
            self.cell(FAILED_COUNT, args![agent]).await?.unwrap_or(0),
        ))
    }

    pub(crate) async fn has_delivery(&self, agent: AgentId, id: DeliveryId) -> Result<bool> {
        let found: Option<DeliveryId> = self.cell(HAS_DELIVERY, args![agent, id]).await?;
        Ok(found.is_some())
    }
}

impl Tx {
    /// Saves a new delivery, and gives its recipient a job.
    pub(crate) async fn enqueue(&self, it: &Delivery) -> Result<()> {
        let args = args![
            it.recipient,
            it.id,
            it.kind,
            it.ask,
            json(&it.content)?,
            it.created_at,
            AT_ONCE,
            it.give_up_at
        ];
        self.execute(INSERT_DELIVERY, args).await?;
        self.schedule(&it.job(), AT_ONCE).await
    }

    pub(crate) async fn queue_delivery(&self, callback: &CallbackDelivery) -> Result<()> {
        self.enqueue(&callback.to_queued()).await
    }

    /// Counts an attempt, and saves what it changed. A delivery whose ask has changed since `it`
    /// was read stays due.
    pub(crate) async fn note_delivery_attempt(&self, it: &Delivery) -> Result<()> {
        let args = args![
            it.recipient,
            it.id,
            json(&it.content)?,
            it.attempted_at,
            it.error,
            it.due_at,
            it.changes
        ];
        self.execute(NOTE_ATTEMPT, args).await
    }

    /// Makes all that `job` has still to send due at once, even if it is resting after a failure.
    pub(crate) async fn hasten_deliveries(&self, job: &Job) -> Result<()> {
        self.execute(HASTEN_DELIVERIES, args![job.key, AT_ONCE])
            .await?;
        self.hasten(job).await
    }

    /// Makes a callback due at once, whatever became of it. `false` if the agent has no such one.
    pub(crate) async fn requeue_delivery(
        &self,
        agent: AgentId,
        id: DeliveryId,
        give_up_at: Timestamp,
    ) -> Result<bool> {
        let args = args![agent, id, AT_ONCE, give_up_at];
        let found = self.count_changed(REQUEUE_DELIVERY, args).await?;
        self.hasten(&Job::new(JobKind::Callback, agent)).await?;
        Ok(found == 1)
    }

    pub(crate) async fn delete_delivery(&self, it: &Delivery) -> Result<()> {
        self.execute(DELETE_DELIVERY, args![it.recipient, it.id])
            .await
    }

    /// Drops the callbacks about `ask` that have not arrived.
    pub(crate) async fn delete_unsent_deliveries(&self, agent: AgentId, ask: AskId) -> Result<()> {
        self.execute(DELETE_UNSENT, args![agent, ask]).await
    }

    pub(super) async fn delete_deliveries_to(&self, recipient: &str) -> Result<()> {
        self.execute(DELETE_ALL, args![recipient]).await
    }

    /// Drops some of those with nothing to send whose time was up by `time`, and says whether more may be left.
    pub(crate) async fn delete_deliveries_before(&self, time: Timestamp) -> Result<bool> {
        Ok(self.count_changed(DELETE_OLD, args![time]).await? == 1000)
    }
}
