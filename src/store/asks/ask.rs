//! Asks, one at a time.

use crate::domain::asks::answer::Answer;
use crate::domain::asks::answer::Reservation;
use crate::domain::asks::ask::{Ask, AskState, State};
use crate::domain::audit::decision::Report;
use crate::domain::audit::event::Event;
use crate::domain::audit::kept::answer_search_text;
use crate::domain::base::id::DecisionId;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::job::JobKind;
use crate::domain::base::time::Timestamp;
use crate::domain::call::Fingerprint;
use crate::domain::call::analysed::AnalysedCall;
use crate::store::engine::query::Conditions;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, StoreError, Tx};

macro_rules! ask_columns {
    () => {
        "id, agent_id, fingerprint, created_at, expires_at, state, answer, close_reason, ended_at,
         grounds, call, decision_id"
    };
}
pub(in crate::store) use ask_columns;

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
        self.one(
            concat!("SELECT ", ask_columns!(), " FROM asks WHERE id = $1"),
            args![id],
            read_ask,
        )
        .await
    }

    /// Whose the ask is and its stored state, without reading its call.
    pub async fn ask_head(&self, id: AskId) -> Result<Option<(AgentId, State)>> {
        let sql = "SELECT agent_id, state FROM asks WHERE id = $1";
        self.one_routinely(sql, args![id], |row| Ok((row.take()?, row.take()?)))
            .await
    }

    /// The call's ask that is open or has an answer waiting: one that its own session made, or else one
    /// that was made for any session, if the call is too.
    pub async fn live_ask(&self, agent: AgentId, analysed: &AnalysedCall) -> Result<Option<Ask>> {
        let sql = concat!(
            "SELECT ",
            ask_columns!(),
            " FROM asks WHERE agent_id = $1 AND family = $2 AND fingerprint IN ($3, $4) AND due_at IS NOT NULL
                AND (fingerprint IN ($3, $5) OR COALESCE(session, '') = COALESCE($6, ''))
              ORDER BY fingerprint DESC LIMIT 1"
        );
        let (call, own) = (&analysed.call, &analysed.fingerprint);
        let args = args![
            agent,
            call.family(),
            own.in_session(call.session.as_deref()),
            own.in_any_session(),
            own,
            call.session
        ];
        self.one(sql, args, read_ask).await
    }

    pub(crate) async fn open_asks_of_user(&self, agent: AgentId, user: &str) -> Result<u32> {
        let sql = "SELECT COUNT(*) FROM asks WHERE end_user = $1 AND agent_id = $2 AND settled_id IS NULL";
        Ok(self.cell(sql, args![user, agent]).await?.unwrap_or(0))
    }

    /// The agent's asks that are open or have an answer waiting, oldest first.
    pub async fn live_asks(
        &self,
        agent: AgentId,
        among: &AskSelector,
    ) -> Result<Vec<(AskId, State)>> {
        let only =
            among.narrow(Conditions::new("due_at IS NOT NULL").and("agent_id = ?", Some(agent)));
        let sql = format!("SELECT id, state FROM asks WHERE {}", only.sql);
        let mut asks = self
            .all(sql, only.args, |row| Ok((row.take()?, row.take()?)))
            .await?;
        asks.sort_unstable_by_key(|(id, _)| *id);
        Ok(asks)
    }

    /// Some of the asks that time has ended, and whose they are.
    pub async fn due_asks(&self, now: Timestamp) -> Result<Vec<(AgentId, AskId)>> {
        let sql = "SELECT agent_id, id FROM asks WHERE due_at <= $1 ORDER BY due_at LIMIT 256";
        self.all(sql, args![now], |row| Ok((row.take()?, row.take()?)))
            .await
    }

    /// The agents with an ask that time has ended, and with no job yet to write that down.
    pub(crate) async fn agents_with_due_asks(&self, now: Timestamp) -> Result<Vec<AgentId>> {
        // With a bare column, SQLite would read every live ask in the order of their agents.
        let sql = "SELECT DISTINCT agent_id || '' FROM asks WHERE due_at <= $1
            AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.kind = $2 AND key = agent_id)";
        self.all(sql, args![now, JobKind::Expire], Row::take).await
    }

    /// The agent's asks that time has ended.
    pub(crate) async fn due_asks_of(&self, agent: AgentId, now: Timestamp) -> Result<Vec<AskId>> {
        let sql = "SELECT id FROM asks WHERE agent_id = $1 AND due_at <= $2";
        self.all(sql, args![agent, now], Row::take).await
    }

    /// The latest answer after `since` by which a person declined or edited this call.
    pub async fn objection(
        &self,
        agent: AgentId,
        call: &Fingerprint,
        since: Timestamp,
    ) -> Result<Option<Answer>> {
        let found = self.reservation(agent, call, since).await?;
        Ok(found.and_then(Reservation::into_objection))
    }

    /// What a person last did after `since` to keep this call from passing unseen.
    pub(crate) async fn reservation(
        &self,
        agent: AgentId,
        call: &Fingerprint,
        since: Timestamp,
    ) -> Result<Option<Reservation>> {
        // `since` is no parameter, so that this can be read ahead, before the time is known.
        let sql = "SELECT objection_at, undone, answer FROM asks
            WHERE agent_id = $1 AND fingerprint >= $2 AND fingerprint < $3 AND objection_at IS NOT NULL
            ORDER BY objection_at DESC, id DESC LIMIT 1";
        let call = call.range();
        let read = |row: &mut Row| match (row.take::<Timestamp>()? > since, row.take()?) {
            (false, _) => Ok(None),
            (true, Some(true)) => Ok(Some(Reservation::Undone)),
            (true, _) => row.take_json().map(|it| Some(Reservation::Objection(it))),
        };
        let latest = self.one(sql, args![agent, call.start, call.end], read);
        Ok(latest.await?.flatten())
    }
}

impl Tx {
    pub async fn insert_ask(&self, ask: &Ask) -> Result<()> {
        self.open_ask(ask, "").await
    }

    /// Saves a new, open ask, with its event and the text that a search finds it by.
    pub(crate) async fn open_ask(&self, ask: &Ask, search: &str) -> Result<()> {
        let sql =
            "INSERT INTO asks (id, agent_id, family, fingerprint, kind, vendor, state, created_at,
                                     expires_at, due_at, size, grounds, call, search, end_user, session)
            VALUES ($1, $2, $3, $4, $5, $6, 'open', $7, $8, $8, $9, $10, $11, $12, $13, $14)";
        let (grounds, call) = (json(&ask.grounds)?, json(&ask.call)?);
        let size = u32::try_from(grounds.len() + call.len()).unwrap_or(u32::MAX);
        let args = args![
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
        self.defer(sql, args).await?;
        self.keep_brief(ask.id, &ask.call, size).await?;
        self.record(Event::of_ask(ask, ask.created_at));
        self.count_open_asks(ask.agent, 1).await
    }

    /// Moves `ask` to the state `to`, with its event and, if that ends it, its decision. It fails if
    /// the stored state is no longer the one that was read, so that of two racing moves only one can count.
    pub async fn move_ask(&self, ask: &mut Ask, to: AskState, now: Timestamp) -> Result<()> {
        let from = std::mem::replace(&mut ask.state, to).name();
        let (reason, ended_at) = match ask.state {
            AskState::PickedUp { at, .. } => (None, Some(at)),
            AskState::Closed { reason, at, .. } => (Some(reason), Some(at)),
            AskState::Open | AskState::Answered(_) | AskState::Expired => (None, None),
        };
        let status = ask.final_status();
        ask.decision = status.map(|_| DecisionId::at(now));
        let mut args = args![
            ask.id,
            from,
            ask.state.name(),
            reason,
            ended_at,
            ask.due_at(),
            ask.decision
        ];
        let opened = i64::from(ask.state.name() == State::Open) - i64::from(from == State::Open);
        let answer = ask.state.answer().filter(|_| opened != 0);
        let search = answer.map(answer_search_text).unwrap_or_default();
        // The record reads the ask's row, so it goes first, and both fit in one round trip.
        if let Some(status) = status {
            let report = Report::at_first(&ask.call, status, now);
            self.record_ask_adding(ask, report.as_ref(), &search)
                .await?;
        }
        let sql = if opened == 0 {
            "UPDATE asks SET state = $3, close_reason = $4, ended_at = $5, due_at = $6, decision_id = $7
             WHERE id = $1 AND state = $2"
        } else {
            // Only a new answer ends what an Undo began, or the agent could end it by cancelling.
            let objection_at = answer
                .filter(|it| it.is_objection())
                .map(|it| it.decided_at);
            args.extend(args![
                answer.map(json).transpose()?,
                objection_at,
                (opened < 0).then(AskId::generate),
                search
            ]);
            "UPDATE asks SET state = $3, close_reason = $4, ended_at = $5, due_at = $6, decision_id = $7,
                 answer = $8, settled_id = $10, search = COALESCE(search, '') || $11,
                 objection_at = CASE WHEN undone = 1 AND $3 <> 'answered' THEN objection_at ELSE $9 END,
                 undone = CASE WHEN $3 <> 'answered' THEN undone END
             WHERE id = $1 AND state = $2"
        };
        self.defer_one(sql, args).await?;
        self.record(Event::of_ask(ask, now));
        if opened != 0 {
            self.count_open_asks(ask.agent, opened).await?;
        }
        Ok(())
    }

    /// Gives an ask from before there was a record its search text, and its decision if it has one.
    pub(crate) async fn index_earlier_ask(&self, ask: &Ask, search: &str) -> Result<()> {
        let sql =
            "UPDATE asks SET search = $2, decision_id = COALESCE(decision_id, $3) WHERE id = $1";
        self.execute(sql, args![ask.id, search, ask.decision])
            .await
            .map(drop)
    }

    /// Forgets that a person declined or edited this call, or undid an answer to it.
    pub async fn clear_objections(&self, agent: AgentId, call: &Fingerprint) -> Result<()> {
        let sql = "UPDATE asks SET objection_at = NULL
                   WHERE agent_id = $1 AND fingerprint >= $2 AND fingerprint < $3
                     AND objection_at IS NOT NULL";
        let call = call.range();
        self.execute(sql, args![agent, call.start, call.end])
            .await
            .map(drop)
    }
}
