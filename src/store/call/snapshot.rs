//! What deciding a call, or an answer, nearly always needs, each in one statement.

use super::replays::{Replay, read_replay};
use crate::domain::accounts::agent::Agent;
use crate::domain::accounts::person::Person;
use crate::domain::asks::answer::Reservation;
use crate::domain::asks::ask::{Ask, OBJECTION_LASTS};
use crate::domain::base::id::{AgentId, AskId, PersonId};
use crate::domain::base::keys::digest;
use crate::domain::base::time::Timestamp;
use crate::domain::call::analysed::AnalysedCall;
use crate::store::accounts::agents::{agent_columns, read_agent};
use crate::store::accounts::people::read_person;
use crate::store::asks::ask::{ask_columns, read_ask};
use crate::store::engine::schema::check_known;
use crate::store::engine::statement::lookup;
use crate::store::engine::value::args;
use crate::store::{Db, Result};

lookup! {
    CALL_ROWS("agent, key_hash, lowest, above, family, in_session, in_any, own, session")
        of "$1, $2, $3, $4, $5, $6, $7, $8, $9" =
    SELECT agent_columns!(), ", (SELECT MAX(version) FROM _sqlx_migrations),
        replay.expires_at, replay.fingerprint, replay.outcome, replay.decision_id, replay.run,
        objected.objection_at, objected.undone, objected.answer, ", ask_columns!();
    FROM "agents
        LEFT JOIN replays AS replay ON replay.agent_id = given.agent AND replay.key_hash = given.key_hash
        LEFT JOIN asks AS objected ON objected.id = (SELECT id FROM asks
            WHERE agent_id = given.agent AND fingerprint >= given.lowest AND fingerprint < given.above
                AND objection_at IS NOT NULL
            ORDER BY objection_at DESC, id DESC LIMIT 1)
        LEFT JOIN asks ON asks.id = COALESCE(
            (SELECT id FROM asks WHERE agent_id = given.agent AND family = given.family
                AND fingerprint = given.in_session AND due_at IS NOT NULL),
            (SELECT id FROM asks WHERE agent_id = given.agent AND family = given.family
                AND fingerprint = given.in_any AND due_at IS NOT NULL
                AND (fingerprint = given.own OR COALESCE(session, '') = COALESCE(given.session, ''))))
        WHERE agents.id = given.agent AND agents.deleted = 0"
}

lookup! {
    ANSWER_ROWS("ask, person, most_bytes") of "$1, $2, $3" =
    SELECT agent_columns!(), ", (SELECT MAX(version) FROM _sqlx_migrations),
        people.id, people.email, people.admin, people.auditor, people.suspended_at,
        EXISTS (SELECT 1 FROM approvers WHERE person_id = given.person AND agent_id = agents.id),
        EXISTS (SELECT 1 FROM negotiations WHERE agent_id = agents.id), ", ask_columns!();
    FROM "asks JOIN agents ON agents.id = asks.agent_id JOIN people ON people.id = given.person
        WHERE asks.id = given.ask AND asks.size <= CAST(given.most_bytes AS BIGINT) AND agents.deleted = 0"
}

pub(crate) struct CallRows {
    pub agent: Agent,
    /// What the call's `Idempotency-Key` is bound to.
    pub replay: Option<Replay>,
    /// What a person did within the last day to keep the call from passing unseen.
    pub reservation: Option<Reservation>,
    /// The call's ask that is open or has an answer waiting: one that its own session made, or else
    /// one that was made for any session, if the call is too.
    pub live: Option<Ask>,
}

pub(crate) struct AnswerRows {
    pub agent: Agent,
    /// Who answers, as they are now.
    pub person: Person,
    pub is_approver: bool,
    /// Whether any session of the agent has rounds with the rater.
    pub has_negotiations: bool,
    pub ask: Ask,
}

impl Db {
    /// `None` if the agent is deleted.
    pub(crate) async fn call_rows(
        &self,
        agent: AgentId,
        analysed: &AnalysedCall,
        key: Option<&str>,
        now: Timestamp,
    ) -> Result<Option<CallRows>> {
        let (call, own) = (&analysed.call, &analysed.fingerprint);
        let range = own.range();
        let args = args![
            agent,
            key.map(digest),
            range.start,
            range.end,
            call.family(),
            own.in_session(call.session.as_deref()),
            own.in_any_session(),
            own,
            call.session
        ];
        self.look_up(CALL_ROWS, args, |row| {
            let agent = read_agent(row)?;
            check_known(row.take()?)?;
            let replay = read_replay(row, now)?;
            let (at, undone, answer): (Option<Timestamp>, _, Option<_>) =
                (row.take()?, row.take()?, row.take_json()?);
            let reservation = match undone {
                _ if at.is_none_or(|at| at <= now - OBJECTION_LASTS) => None,
                Some(true) => Some(Reservation::Undone),
                _ => answer.map(Reservation::Objection),
            };
            let has_ask = !row.is_at_null();
            Ok(CallRows {
                agent,
                replay,
                reservation,
                live: has_ask.then(|| read_ask(row)).transpose()?,
            })
        })
        .await
    }

    /// `None` if the ask, its agent or the person is gone, or if the ask takes more than `most_bytes`.
    pub(crate) async fn answer_rows(
        &self,
        ask: AskId,
        person: PersonId,
        most_bytes: u32,
    ) -> Result<Option<AnswerRows>> {
        self.look_up(ANSWER_ROWS, args![ask, person, most_bytes], |row| {
            let agent = read_agent(row)?;
            check_known(row.take()?)?;
            Ok(AnswerRows {
                agent,
                person: read_person(row)?,
                is_approver: row.take()?,
                has_negotiations: row.take()?,
                ask: read_ask(row)?,
            })
        })
        .await
    }
}
