//! Asks, one at a time.

use crate::domain::asks::ask::{Ask, AskState, State};
use crate::domain::audit::kept::answer_search_text;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::job::JobKind;
use crate::domain::base::time::Timestamp;
use crate::domain::call::Fingerprint;
use crate::store::engine::postgres::batch::Write;
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, Value, args, json};
use crate::store::{Db, Result, StoreError, Tx};

macro_rules! ask_columns {
    () => {
        "asks.id, asks.agent_id, asks.fingerprint, asks.created_at, asks.expires_at, asks.state, asks.answer,
         asks.close_reason, asks.ended_at, asks.grounds, asks.call, asks.decision_id"
    };
}
pub(in crate::store) use ask_columns;

statements! {
    ASK = concat!("SELECT ", ask_columns!(), " FROM asks WHERE id = $1");
    ASK_HEAD = "SELECT agent_id, state FROM asks WHERE id = $1";
    OPEN_ASKS_OF_USER = "SELECT COUNT(*) FROM asks WHERE end_user = $1 AND agent_id = $2 AND settled_id IS NULL";
    AGENTS_WITH_DUE_ASKS = "SELECT DISTINCT agent_id || '' FROM asks WHERE due_at <= $1
        AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.kind = $2 AND key = agent_id)";
    OPEN_ASKS_OF = "SELECT id, size FROM asks WHERE agent_id = $1 AND settled_id IS NULL ORDER BY id";
    DUE_ASKS_OF = "SELECT id, size FROM asks WHERE agent_id = $1 AND due_at <= $2";
    pub(in crate::store) OPEN_ASK = "
        INSERT INTO asks (id, agent_id, family, fingerprint, kind, vendor, state, created_at, expires_at,
            due_at, size, grounds, call, search, end_user, session)
        VALUES ($1, $2, $3, $4, $5, $6, 'open', $7, $8, $8, $9, $10, $11, $12, $13, $14)";
    /// For an ask that stops being open, or opens again. Only a new answer ends what an Undo began, or
    /// the agent could end it by cancelling.
    pub(in crate::store) ANSWER_ASK = "
        UPDATE asks SET state = $3, close_reason = $4, ended_at = $5, due_at = $6, decision_id = $7,
            answer = $8, settled_id = $10, search = COALESCE(search, '') || $11,
            objection_at = CASE WHEN undone = 1 AND $3 <> 'answered' THEN objection_at ELSE $9 END,
            undone = CASE WHEN $3 <> 'answered' THEN undone END
        WHERE id = $1 AND state = $2";
    /// For an ask whose answer is picked up or closed.
    pub(in crate::store) END_ASK = "
        UPDATE asks SET state = $3, close_reason = $4, ended_at = $5, due_at = $6, decision_id = $7
        WHERE id = $1 AND state = $2";
    INDEX_EARLIER_ASK = "UPDATE asks SET search = $2, decision_id = COALESCE(decision_id, $3) WHERE id = $1";
    CLEAR_OBJECTIONS = "UPDATE asks SET objection_at = NULL
        WHERE agent_id = $1 AND fingerprint >= $2 AND fingerprint < $3
          AND objection_at IS NOT NULL";
}

/// Which of an agent's calls are meant.
#[derive(Debug, Clone)]
pub enum AskSelector {
    All,
    /// Those of one tool, command, server or connection.
    Family(String),
    /// Those of a family that are made for this user, or for none.
    FamilyOfUser(String, Option<String>),
    Vendor(String),
}

impl AskSelector {
    pub(in crate::store) fn narrow(&self, only: Conditions) -> Conditions {
        match self {
            Self::All => only,
            Self::Family(family) => only.and("family = ?", Some(family)),
            // No user is blank.
            Self::FamilyOfUser(family, user) => only.and("family = ?", Some(family)).and(
                "COALESCE(end_user, '') = ?",
                Some(user.clone().unwrap_or_default()),
            ),
            Self::Vendor(vendor) => only.and("vendor = ?", Some(vendor)),
        }
    }
}

pub(in crate::store) fn read_ask(row: &mut Row) -> Result<Ask> {
    Ok(Ask {
        id: row.take()?,
        agent: row.take()?,
        fingerprint: row.take()?,
        created_at: row.take()?,
        expires_at: row.take()?,
        state: match (row.take()?, row.take_json()?, row.take()?, row.take()?) {
            (State::Open, None, None, None) => AskState::Open,
            (State::Answered, Some(answer), None, None) => AskState::Answered(answer),
            (State::PickedUp, Some(answer), None, Some(at)) => AskState::PickedUp { answer, at },
            (State::Expired, None, None, None) => AskState::Expired,
            (State::Closed, answer, Some(reason), Some(at)) => {
                AskState::Closed { reason, answer, at }
            }
            _ => return Err(StoreError::unexpected("an ask is in an impossible state")),
        },
        grounds: row.take_json()?,
        call: row.take_json()?,
        decision: row.take()?,
    })
}

impl Db {
    pub async fn ask(&self, id: AskId) -> Result<Option<Ask>> {
        self.one(ASK, args![id], read_ask).await
    }

    /// Whose the ask is and its stored state, without reading its call.
    pub(crate) async fn ask_head(&self, id: AskId) -> Result<Option<(AgentId, State)>> {
        self.one(ASK_HEAD, args![id], Row::take_two).await
    }

    pub(crate) async fn open_asks_of_user(&self, agent: AgentId, user: &str) -> Result<u32> {
        Ok(self
            .cell(OPEN_ASKS_OF_USER, args![user, agent])
            .await?
            .unwrap_or(0))
    }

    /// The agent's asks that are open or have an answer waiting, oldest first.
    pub(crate) async fn live_asks(
        &self,
        agent: AgentId,
        among: &AskSelector,
    ) -> Result<Vec<(AskId, State)>> {
        let only =
            among.narrow(Conditions::new("due_at IS NOT NULL").and("agent_id = ?", Some(agent)));
        let sql = format!("SELECT id, state FROM asks WHERE {}", only.sql);
        let mut asks = self.all(sql, only.args, Row::take_two).await?;
        asks.sort_unstable_by_key(|(id, _)| *id);
        Ok(asks)
    }

    /// The agent's open asks with their sizes, oldest first.
    pub(crate) async fn open_asks_of(&self, agent: AgentId) -> Result<Vec<(AskId, u32)>> {
        self.all(OPEN_ASKS_OF, args![agent], Row::take_two).await
    }

    /// The agents with an ask that time has ended, and with no job yet to write that down.
    pub(crate) async fn agents_with_due_asks(&self, now: Timestamp) -> Result<Vec<AgentId>> {
        // With a bare column, SQLite would read every live ask in the order of their agents.
        self.all(AGENTS_WITH_DUE_ASKS, args![now, JobKind::Expire], Row::take)
            .await
    }

    /// The agent's asks that time has ended, with their sizes.
    pub(crate) async fn due_asks_of(
        &self,
        agent: AgentId,
        now: Timestamp,
    ) -> Result<Vec<(AskId, u32)>> {
        self.all(DUE_ASKS_OF, args![agent, now], Row::take_two)
            .await
    }
}

/// The parameters of [`OPEN_ASK`], and the ask's size.
pub(in crate::store) fn new_row(ask: &Ask, search: &str) -> Result<(Vec<Value>, u32)> {
    let (grounds, call) = (json(&ask.grounds)?, json(&ask.call)?);
    let size = u32::try_from(grounds.len() + call.len()).unwrap_or(u32::MAX);
    let row = args![
        ask.id,
        ask.agent,
        ask.call.family(),
        ask.fingerprint,
        ask.call.kind(),
        ask.call.vendor(),
        ask.created_at,
        ask.expires_at,
        size,
        grounds,
        call,
        search,
        ask.call.user,
        ask.call.session,
    ];
    Ok((row, size))
}

/// The write for an ask that was in the state `from`, its parameters, and what it adds to the ask's search text.
pub(in crate::store) fn moved_row(ask: &Ask, from: State) -> Result<(Write, Vec<Value>, String)> {
    let (reason, ended_at) = match ask.state {
        AskState::PickedUp { at, .. } => (None, Some(at)),
        AskState::Closed { reason, at, .. } => (Some(reason), Some(at)),
        AskState::Open | AskState::Answered(_) | AskState::Expired => (None, None),
    };
    let to = ask.state.name();
    let mut row = args![
        ask.id,
        from,
        to,
        reason,
        ended_at,
        ask.due_at(),
        ask.decision
    ];
    if (from == State::Open) == (to == State::Open) {
        return Ok((Write::EndAsk, row, String::new()));
    }
    let answer = ask.state.answer();
    let search = answer.map(answer_search_text).unwrap_or_default();
    row.extend(args![
        answer.map(json).transpose()?,
        answer
            .filter(|it| it.is_objection())
            .map(|it| it.decided_at),
        (from == State::Open).then(AskId::generate),
        search
    ]);
    Ok((Write::AnswerAsk, row, search))
}

impl Tx {
    /// Gives an ask from before there was a record its search text, and its decision if it has one.
    pub(crate) async fn index_earlier_ask(&self, ask: &Ask, search: &str) -> Result<()> {
        self.execute(INDEX_EARLIER_ASK, args![ask.id, search, ask.decision])
            .await
    }

    /// Forgets that a person declined or edited this call, or undid an answer to it.
    pub(crate) async fn clear_objections(&self, agent: AgentId, call: &Fingerprint) -> Result<()> {
        let call = call.range();
        self.execute(CLEAR_OBJECTIONS, args![agent, call.start, call.end])
            .await
    }
}
