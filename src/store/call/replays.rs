//! What each `Idempotency-Key` is bound to, and the final reply that it got.

use crate::domain::base::id::AgentId;
use crate::domain::base::keys::digest;
use crate::domain::base::time::Timestamp;
use crate::domain::call::{Call, Fingerprint};
use crate::domain::policy::outcome::{Outcome, Status};
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, Value, args, json};
use crate::store::{AskSelector, Db, Result, Tx};

statements! {
    REPLAY = "SELECT expires_at, fingerprint, outcome, decision_id, run FROM replays
        WHERE agent_id = $1 AND key_hash = $2";
    pub(in crate::store) SAVE_REPLAY = "
        INSERT INTO replays (agent_id, key_hash, family, fingerprint, vendor, expires_at, outcome, decision_id, run, end_user)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (agent_id, key_hash) DO UPDATE
        SET family = excluded.family, fingerprint = excluded.fingerprint, vendor = excluded.vendor,
            expires_at = excluded.expires_at, outcome = excluded.outcome, result = NULL,
            decision_id = excluded.decision_id, run = excluded.run, end_user = excluded.end_user";
    DELETE_LAPSED_REPLAYS = "DELETE FROM replays WHERE expires_at <= $1 AND (agent_id, key_hash) IN
        (SELECT agent_id, key_hash FROM replays WHERE expires_at <= $1 LIMIT 1000)";
}

#[derive(Debug, Clone)]
pub struct Replay {
    pub fingerprint: Fingerprint,
    /// Absent while the call still waits.
    pub outcome: Option<Outcome>,
    /// If askfirst was let send a toolbox request: a digest of its tool and arguments. Repeating such
    /// a reply lets nothing go, so it is never taken back.
    pub run: Option<String>,
}

impl Replay {
    /// Names a run, alike as it was asked for and as askfirst completed it.
    pub(crate) fn run_of(call: &Call) -> String {
        let tool = call
            .tool()
            .map(|it| format!("{} {}", it.tool, it.args.canonical()));
        let user = call.user.as_ref().map(|it| format!("\n{it}"));
        digest(&(tool.unwrap_or_default() + &user.unwrap_or_default()))
    }
}

/// Reads `expires_at`, `fingerprint`, `outcome`, `decision_id` and `run`, which may all be NULL.
pub(super) fn read_replay(row: &mut Row, now: Timestamp) -> Result<Option<Replay>> {
    let (expires_at, fingerprint): (Option<Timestamp>, Option<Fingerprint>) =
        (row.take()?, row.take()?);
    let (outcome, decision, run): (Option<Outcome>, _, _) =
        (row.take_json()?, row.take()?, row.take()?);
    let live = fingerprint.filter(|_| expires_at.is_some_and(|end| now < end));
    Ok(live.map(|fingerprint| Replay {
        fingerprint,
        outcome: outcome.map(|it| it.recorded_as(decision)),
        run,
    }))
}

impl Db {
    pub async fn replay(
        &self,
        agent: AgentId,
        key: &str,
        now: Timestamp,
    ) -> Result<Option<Replay>> {
        let kept = self.one(REPLAY, args![agent, digest(key)], |row| {
            read_replay(row, now)
        });
        Ok(kept.await?.flatten())
    }
}

/// The parameters of [`SAVE_REPLAY`].
pub(in crate::store) fn row(
    agent: AgentId,
    key: &str,
    call: &Call,
    fingerprint: &Fingerprint,
    outcome: Option<&Outcome>,
    until: Timestamp,
) -> Result<Vec<Value>> {
    let is_sent =
        call.vendor_request().is_some() && outcome.is_some_and(|it| it.status == Status::Approved);
    Ok(args![
        agent,
        digest(key),
        call.family(),
        fingerprint,
        call.vendor(),
        until,
        outcome.map(json).transpose()?,
        outcome.and_then(|it| it.decision),
        is_sent.then(|| Replay::run_of(call)),
        call.user
    ])
}

impl Tx {
    /// Makes the agent's finished calls `among` these replay `instead` from now on.
    pub(crate) async fn void_replays(
        &self,
        agent: AgentId,
        among: &AskSelector,
        instead: &Outcome,
    ) -> Result<()> {
        let mut only = Conditions::new("outcome IS NOT NULL AND run IS NULL");
        only.args = args![json(instead)?];
        let only = among.narrow(only.and("agent_id = ?", Some(agent)));
        self.execute(
            format!("UPDATE replays SET outcome = $1 WHERE {}", only.sql),
            only.args,
        )
        .await
    }

    /// Drops some of the replays whose time is up, and says whether more may be left.
    pub(crate) async fn delete_lapsed_replays(&self, now: Timestamp) -> Result<bool> {
        Ok(self
            .count_changed(DELETE_LAPSED_REPLAYS, args![now])
            .await?
            == 1000)
    }
}
