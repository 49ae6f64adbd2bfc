//! What an answer changed besides its ask, kept so that Undo can put it back.

use super::{read_standing, standing_columns};
use crate::domain::base::id::{AgentId, ApprovalId, AskId};
use crate::domain::base::time::Timestamp;
use crate::domain::policy::standing::StandingAnswer;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

statements! {
    STANDING_FROM = "SELECT id, replaced_by FROM standing WHERE agent_id = $1 AND ask_id = $2";
    REPLACED_STANDING = concat!(
        "SELECT ",
        standing_columns!(),
        ", replaced_by FROM standing WHERE agent_id = $1 AND replaced_by IS NOT NULL"
    );
    ANSWERED_WITH = "SELECT id FROM asks WHERE agent_id = $1 AND due_at IS NOT NULL AND answered_with = $2";
    SET_STANDING_ASK = "UPDATE standing SET ask_id = $2 WHERE id = $1";
    SET_REPLACED = "UPDATE standing SET replaced_by = $2, replaced_at = $3 WHERE id = $1";
    DELETE_REPLACED_BY = "DELETE FROM standing WHERE agent_id = $1 AND replaced_by = (SELECT ask_id FROM standing WHERE id = $2)";
    DELETE_REPLACED_BEFORE = "DELETE FROM standing WHERE replaced_at < $1";
    SET_ANSWERED_WITH = "UPDATE asks SET answered_with = $2 WHERE id = $1";
    TAKE_PICKED_UP_WITH = "UPDATE asks SET answered_with = NULL WHERE agent_id = $1 AND settled_id IS NOT NULL AND settled_id > $2
        AND settled_id < (SELECT settled_id FROM asks WHERE id = $2) AND answered_with = $2 AND state = 'picked_up'";
    MARK_REOPENED = "UPDATE asks SET undone = 1, objection_at = $2, switched = NULL, answered_with = NULL
        WHERE id = $1";
    SET_SWITCHED = "UPDATE asks SET switched = $2 WHERE id = $1";
    MARK_UNDONE = "UPDATE asks SET undone = 1, objection_at = $2 WHERE id = $1 AND undone IS NULL
        RETURNING COALESCE(switched, '[]')";
}

impl Db {
    /// The standing answers that were given on the card of `ask`, each with the ask whose answer
    /// has since replaced it, if one has.
    pub(crate) async fn standing_from(
        &self,
        agent: AgentId,
        ask: AskId,
    ) -> Result<Vec<(ApprovalId, Option<AskId>)>> {
        self.all(STANDING_FROM, args![agent, ask], Row::take_two)
            .await
    }

    /// The standing answers that no longer hold because an answer replaced them, and that answer's ask.
    pub(crate) async fn replaced_standing(
        &self,
        agent: AgentId,
    ) -> Result<Vec<(StandingAnswer, AskId)>> {
        self.all(REPLACED_STANDING, args![agent], |row| {
            Ok((read_standing(row)?, row.take()?))
        })
        .await
    }

    /// The asks that were answered on the card of `ask`, and whose answers still wait.
    pub(crate) async fn answered_with(&self, agent: AgentId, ask: AskId) -> Result<Vec<AskId>> {
        self.all(ANSWERED_WITH, args![agent, ask], Row::take).await
    }
}

impl Tx {
    pub(crate) async fn set_standing_ask(&self, id: ApprovalId, ask: AskId) -> Result<()> {
        self.execute(SET_STANDING_ASK, args![id, ask]).await
    }

    /// Keeps a standing answer from holding while the answer to `by` does. With `None` it holds again.
    pub(crate) async fn set_replaced(
        &self,
        id: ApprovalId,
        by: Option<AskId>,
        now: Timestamp,
    ) -> Result<()> {
        self.execute(SET_REPLACED, args![id, by, by.map(|_| now)])
            .await
    }

    /// Forgets what the standing answer `id` replaced, so that no Undo brings it back.
    pub(crate) async fn delete_replaced_by(&self, agent: AgentId, id: ApprovalId) -> Result<()> {
        self.execute(DELETE_REPLACED_BY, args![agent, id]).await
    }

    pub(crate) async fn delete_replaced_before(&self, time: Timestamp) -> Result<()> {
        self.execute(DELETE_REPLACED_BEFORE, args![time]).await
    }

    pub(crate) async fn set_answered_with(&self, ask: AskId, card: AskId) -> Result<()> {
        self.execute(SET_ANSWERED_WITH, args![ask, card]).await
    }

    /// Counts the asks that were answered on the card of `ask` and have been picked up. Each is counted once.
    pub(crate) async fn take_picked_up_with(&self, agent: AgentId, ask: AskId) -> Result<u64> {
        self.count_changed(TAKE_PICKED_UP_WITH, args![agent, ask])
            .await
    }

    /// Notes that `ask` is open again because its answer was undone, and drops what was kept of that answer.
    pub(crate) async fn mark_reopened(&self, ask: AskId, now: Timestamp) -> Result<()> {
        self.execute(MARK_REOPENED, args![ask, now]).await
    }

    /// Keeps the switches that the answer to `ask` moved, as they were before.
    pub(crate) async fn set_switched(
        &self,
        ask: AskId,
        switches: &[(ApprovalId, bool)],
    ) -> Result<()> {
        self.execute(SET_SWITCHED, args![ask, json(&switches)?])
            .await
    }

    /// Notes that the answer to `ask` is undone, and gives the switches that it moved; `None` if it
    /// was undone before.
    pub(crate) async fn mark_undone(
        &self,
        ask: AskId,
        now: Timestamp,
    ) -> Result<Option<Vec<(ApprovalId, bool)>>> {
        self.one(MARK_UNDONE, args![ask, now], Row::take_json).await
    }
}
