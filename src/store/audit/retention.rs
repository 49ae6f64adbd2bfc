//! The only writes that change the past: those that remove old arguments and records.

use std::ops::RangeInclusive;

use crate::domain::asks::ask::Ask;
use crate::domain::audit::decision::{Decision, Subject};
use crate::domain::audit::event::{Detail, EventType};
use crate::domain::base::id::{AskId, DecisionId};
use crate::domain::base::time::Timestamp;
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

statements! {
    DECISIONS_BETWEEN = "SELECT id, size FROM decisions WHERE id > $1 AND id < $2 ORDER BY id LIMIT 200";
    EVENT_TIMES =
        "SELECT seq, at FROM events WHERE seq > $1 AND seq < $2 ORDER BY seq LIMIT 1000";
    ASK_SIZE = "SELECT size FROM asks WHERE id = $1";
    REWRITE_ENDED_ASK = "UPDATE asks SET grounds = $2, call = $3, answer = $4, size = length($2) + length($3)
        WHERE id = $1 AND due_at IS NULL";
    REWRITE_DECISION = "UPDATE decisions SET call = $2, search = $3, outcome = $4, size = length($3) WHERE id = $1";
    REWRITE_SEARCH_OF_ASK = "UPDATE asks SET search = $2 WHERE id = $1";
    DECISION_TO_LOCK = "SELECT id FROM decisions WHERE id = $1";
    DELETE_OLD_DECISIONS = "DELETE FROM decisions WHERE id <= $1 RETURNING ask_id";
    DELETE_EVENTS = "DELETE FROM events
        WHERE seq BETWEEN $1 AND $2 AND at < $3 AND type NOT IN ($4, $5, $6)";
    REWRITE_EVENT = "UPDATE events SET detail = $2 WHERE seq = $1";
    DELETE_NEGOTIATIONS_BEFORE = "DELETE FROM negotiations WHERE changed_at < $1";
}

impl Db {
    /// The first few decisions after `start` and before `end`, until they add up to `bytes`.
    pub(crate) async fn decisions_between(
        &self,
        start: DecisionId,
        end: DecisionId,
        bytes: u32,
    ) -> Result<Vec<DecisionId>> {
        let read = |row: &mut Row| Ok((row.take::<DecisionId>()?, row.take::<u32>()?));
        let (mut ids, mut taken) = (Vec::new(), 0_u32);
        for (id, size) in self.all(DECISIONS_BETWEEN, args![start, end], read).await? {
            if taken < bytes {
                ids.push(id);
                taken = taken.saturating_add(size);
            }
        }
        Ok(ids)
    }

    /// The numbers and times of the first few events after `start` and before `end`.
    pub(crate) async fn event_times(&self, start: i64, end: i64) -> Result<Vec<(i64, Timestamp)>> {
        self.all(EVENT_TIMES, args![start, end], Row::take_two)
            .await
    }

    /// About how many bytes the ask's call takes; 0 if there is no such ask.
    pub(crate) async fn ask_size(&self, id: AskId) -> Result<u32> {
        let size = self.cell(ASK_SIZE, args![id]);
        Ok(size.await?.unwrap_or(0))
    }
}

impl Tx {
    /// Keeps an outcome that is reported meanwhile from being written over.
    pub(crate) async fn lock_decision(&self, id: DecisionId) -> Result<()> {
        let locked = self.cell::<String>(self.locking(DECISION_TO_LOCK), args![id]);
        locked.await.map(drop)
    }

    pub(crate) async fn rewrite_ended_ask(&self, ask: &Ask) -> Result<()> {
        self.delete_brief(ask.id).await?;
        let answer = ask.state.answer().map(json).transpose()?;
        let args = args![ask.id, json(&ask.grounds)?, json(&ask.call)?, answer];
        self.execute(REWRITE_ENDED_ASK, args).await
    }

    pub(crate) async fn rewrite_decision(&self, decision: &Decision) -> Result<()> {
        let call = match &decision.subject {
            Subject::Asked(_) => None,
            Subject::Unasked(unasked) => Some(json(unasked)?),
        };
        let search = decision.bare_search_text();
        let outcome = decision.report.as_ref().map(json).transpose()?;
        self.execute(REWRITE_DECISION, args![decision.id, call, search, outcome])
            .await?;
        self.execute(REWRITE_SEARCH_OF_ASK, args![decision.ask(), search])
            .await
    }

    /// Deletes the oldest decisions from before `time` with their asks, until they add up to `bytes`.
    /// Says whether more may be left.
    pub(crate) async fn delete_decisions_before(
        &self,
        time: Timestamp,
        bytes: u32,
    ) -> Result<bool> {
        // Whoever else is deleting must not take the rows that this has chosen.
        self.lock_meta("removing decisions", "").await?;
        let start = DecisionId::first_at(Timestamp(0));
        let old = self.decisions_between(start, DecisionId::first_at(time), bytes);
        let last = old.await?.pop().unwrap_or(start);
        let read = Row::take::<Option<String>>;
        let deleted = self.all(DELETE_OLD_DECISIONS, args![last], read).await?;
        let asks = Vec::from_iter(deleted.iter().flatten());
        if !asks.is_empty() {
            let only = Conditions::new("TRUE").and_among("id", &asks);
            self.execute(format!("DELETE FROM asks WHERE {}", only.sql), only.args)
                .await?;
        }
        Ok(!deleted.is_empty())
    }

    /// Deletes those of `events` that are from before `time`. Changes of settings and sign-ins stay.
    pub(crate) async fn delete_events_before(
        &self,
        events: &RangeInclusive<i64>,
        time: Timestamp,
    ) -> Result<()> {
        let args = args![
            events.start(),
            events.end(),
            time,
            EventType::SettingChanged,
            EventType::SignedIn,
            EventType::SignInFailed
        ];
        self.execute(DELETE_EVENTS, args).await
    }

    pub(crate) async fn rewrite_event(&self, seq: i64, detail: &Detail) -> Result<()> {
        self.execute(REWRITE_EVENT, args![seq, json(detail)?]).await
    }

    /// Their rounds hold commands.
    pub(crate) async fn delete_negotiations_before(&self, time: Timestamp) -> Result<()> {
        self.execute(DELETE_NEGOTIATIONS_BEFORE, args![time]).await
    }
}
