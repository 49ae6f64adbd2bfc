//! Applies many agents' changes with one statement, which is its own transaction.
//!
//! It waits for no lock and spans no round trip, so a replica that freezes holds nothing. A member
//! whose agent is locked, or has changed since it was read, is left out, and fails alone.

use std::collections::HashSet;
use std::sync::Arc;

use super::gather::Work;
use super::link::{Link, has_state};
use super::log::{self, Log};
use crate::domain::audit::event::Event;
use crate::domain::base::id::AgentId;
use crate::store::engine::value::{Row, Value};
use crate::store::{Result, StoreError};

/// The writes that a batch can make, in the order of their parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::store) enum Write {
    OpenAsk,
    KeepBrief,
    Record,
    AnswerAsk,
    EndAsk,
    SaveReplay,
}

/// How many values a row of each has.
const WIDTHS: [(Write, usize); 6] = [
    (Write::OpenAsk, 14),
    (Write::KeepBrief, 2),
    (Write::Record, 15),
    (Write::AnswerAsk, 11),
    (Write::EndAsk, 7),
    (Write::SaveReplay, 10),
];

/// The parts of a batch's statement. Each does for many rows what the statement of its [`Write`] does
/// for one, and its first array says whose each row is. None checks an ask's old state, since the agent's
/// revision vouches for that.
macro_rules! part {
    (lock) => {
        "WITH unchanged AS (
        SELECT agents.id, given.opened
        FROM unnest($1, $2::bigint[], $3::bigint[]) AS given (id, revision, opened)
        JOIN agents ON agents.id = given.id AND agents.revision = given.revision
        FOR NO KEY UPDATE OF agents SKIP LOCKED),
    held AS (
        UPDATE agents SET revision = revision + 1, open_asks = open_asks + opened
        FROM unchanged WHERE agents.id = unchanged.id RETURNING agents.id, agents.name),
    "
    };
    (open_ask) => {
        "open_ask AS (
        INSERT INTO asks (id, agent_id, family, fingerprint, kind, vendor, state, created_at, expires_at,
            due_at, size, grounds, call, search, end_user, session)
        SELECT id, agent_id, family, fingerprint, kind, vendor, 'open', created_at, expires_at,
            expires_at, size, grounds, call, search, end_user, session
        FROM unnest($4, $5, $6, $7, $8, $9, $10, $11::bigint[], $12::bigint[], $13::bigint[], $14, $15, $16, $17, $18)
            AS given (member, id, agent_id, family, fingerprint, kind, vendor, created_at, expires_at,
                size, grounds, call, search, end_user, session)
        WHERE member IN (SELECT id FROM held)),
    keep_brief AS (
        INSERT INTO ask_briefs (ask_id, brief)
        SELECT ask_id, brief FROM unnest($19, $20, $21) AS given (member, ask_id, brief)
        WHERE member IN (SELECT id FROM held)),
    "
    };
    (record) => {
        "record AS (
        INSERT INTO decisions (id, agent_id, status, stage, tool, person, session, ref, outcome_status,
            outcome, end_user, agent_name, ask_id, size, search, call)
        SELECT given.id, given.agent_id, status, stage, tool, person, given.session, ref, outcome_status,
            outcome, given.end_user, held.name, ask_id, COALESCE(given.size, asks.size),
            COALESCE(asks.search, '') || given.search, given.call
        FROM unnest($22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32, $33, $34, $35::bigint[], $36, $37)
            AS given (member, id, agent_id, status, stage, tool, person, session, ref, outcome_status,
                outcome, end_user, ask_id, size, search, call)
        JOIN held ON held.id = member LEFT JOIN asks ON asks.id = ask_id),
    "
    };
    (answer_ask) => {
        "answer_ask AS (
        UPDATE asks SET state = new_state, close_reason = reason, ended_at = ended, due_at = due,
            decision_id = decision, answer = new_answer, settled_id = settled,
            search = COALESCE(search, '') || more_search,
            objection_at = CASE WHEN undone = 1 AND new_state <> 'answered' THEN objection_at ELSE objected END,
            undone = CASE WHEN new_state <> 'answered' THEN undone END
        FROM unnest($38, $39, $40, $41, $42, $43::bigint[], $44::bigint[], $45, $46, $47::bigint[], $48, $49)
            AS given (member, ask, old_state, new_state, reason, ended, due, decision, new_answer,
                objected, settled, more_search)
        WHERE id = ask AND member IN (SELECT id FROM held)),
    "
    };
    (end_ask) => {
        "end_ask AS (
        UPDATE asks SET state = new_state, close_reason = reason, ended_at = ended, due_at = due,
            decision_id = decision
        FROM unnest($50, $51, $52, $53, $54, $55::bigint[], $56::bigint[], $57)
            AS given (member, ask, old_state, new_state, reason, ended, due, decision)
        WHERE id = ask AND member IN (SELECT id FROM held)),
    "
    };
    (save_replay) => {
        "save_replay AS (
        INSERT INTO replays (agent_id, key_hash, family, fingerprint, vendor, expires_at, outcome,
            decision_id, run, end_user)
        SELECT agent_id, key_hash, family, fingerprint, vendor, expires_at, outcome, decision_id, run, end_user
        FROM unnest($58, $59, $60, $61, $62, $63, $64::bigint[], $65, $66, $67, $68)
            AS given (member, agent_id, key_hash, family, fingerprint, vendor, expires_at, outcome,
                decision_id, run, end_user)
        WHERE member IN (SELECT id FROM held)
        ON CONFLICT (agent_id, key_hash) DO UPDATE
        SET family = excluded.family, fingerprint = excluded.fingerprint, vendor = excluded.vendor,
            expires_at = excluded.expires_at, outcome = excluded.outcome, result = NULL,
            decision_id = excluded.decision_id, run = excluded.run, end_user = excluded.end_user),
    "
    };
    (log) => {
        "log AS (
        INSERT INTO unnumbered_events (writer, type, at, agent_id, ask_id, detail, person_id, agent_name)
        SELECT txid_current(), type, at, agent_id, ask_id, detail, person_id, held.name
        FROM unnest($69, $70::bigint[], $71, $72, $73, $74) WITH ORDINALITY
            AS given (type, at, agent_id, ask_id, detail, person_id, place)
        JOIN held ON held.id = agent_id ORDER BY place)
    SELECT id FROM held
    "
    };
}

/// It gives the agents whose changes it applied.
macro_rules! apply {
    ($($part:ident),+) => {
        concat!(part!(lock), $(part!($part),)+ part!(log))
    };
}

/// PostgreSQL pays for each part, even one with no rows. So a batch of asks alone, of answers or of
/// endings has a shorter statement, with the same parameters.
const SHORTER: [(&[Write], &str); 3] = [
    (
        &[Write::OpenAsk, Write::KeepBrief, Write::SaveReplay],
        apply!(open_ask, save_replay),
    ),
    (&[Write::AnswerAsk], apply!(answer_ask)),
    (
        &[Write::Record, Write::EndAsk, Write::SaveReplay],
        apply!(record, end_ask, save_replay),
    ),
];
const APPLY: &str = apply!(open_ask, record, answer_ask, end_ask, save_replay);

/// One decision's changes.
pub(in crate::store) struct Member {
    pub agent: AgentId,
    pub revision: i64,
    pub opened: i64,
    pub writes: Vec<(Write, Vec<Value>)>,
    pub events: Vec<Event>,
}

pub(in crate::store) struct Batches(pub(super) Arc<Log>);

impl Work for Batches {
    type Member = Member;
    /// `true` once the changes are on disk, and `false` if none of them was made. After an error, either may be so.
    type Reply = bool;
    const MOST_MEMBERS: usize = 64;

    async fn serve(&self, link: &mut Link, mut members: Vec<Member>) -> Result<Vec<bool>> {
        // Two members of one agent would both find its revision unchanged, so only the first is sent.
        let agents: Vec<_> = members.iter().map(|it| it.agent).collect();
        let mut seen = HashSet::new();
        members.retain(|it| seen.insert(it.agent));
        let mut applied = send(link, &mut members).await?;
        for member in members.iter().filter(|it| applied.contains(&it.agent)) {
            self.0.committed(&member.events);
        }
        Ok(agents.iter().map(|it| applied.remove(it)).collect())
    }
}

/// Gives the agents whose changes were applied.
async fn send(link: &mut Link, members: &mut [Member]) -> Result<HashSet<AgentId>> {
    let writes = || members.iter().flat_map(|it| &it.writes);
    let covers = |(sorts, _): &&(&[Write], _)| writes().all(|(it, _)| sorts.contains(it));
    let sql = SHORTER.iter().find(covers).map_or(APPLY, |(_, sql)| sql);
    match link.run_on_arrays(sql, arrays_of(members)?).await {
        Ok(mut output) => output.rows.iter_mut().map(Row::take).collect(),
        // Bad data, a broken constraint, a deadlock or a limit. It may be one member's, so each starts
        // again, and after three tries has a transaction of its own.
        Err(error) if has_state(&error, &["22", "23", "40", "54"]) => Ok(HashSet::new()),
        Err(error) => Err(error.into()),
    }
}

/// The parameters of [`APPLY`]. It takes the members' rows.
fn arrays_of(members: &mut [Member]) -> Result<Vec<Vec<Option<String>>>> {
    let each = |text: fn(&Member) -> String| members.iter().map(|it| Some(text(it))).collect();
    let mut arrays: Vec<Vec<_>> = vec![
        each(|it| it.agent.to_string()),
        each(|it| it.revision.to_string()),
        each(|it| it.opened.to_string()),
    ];
    for (sort, width) in WIDTHS {
        let mut columns = vec![Vec::new(); width + 1];
        for member in members.iter_mut() {
            for (_, row) in member.writes.extract_if(.., |(write, _)| *write == sort) {
                if row.len() != width {
                    return Err(StoreError::unexpected("a row does not fit the batch"));
                }
                columns[0].push(Some(member.agent.to_string()));
                for (column, value) in columns[1..].iter_mut().zip(row) {
                    column.push(value.into_text());
                }
            }
        }
        arrays.extend(columns);
    }
    arrays.extend(log::columns(members.iter().flat_map(|it| &it.events))?);
    Ok(arrays)
}
