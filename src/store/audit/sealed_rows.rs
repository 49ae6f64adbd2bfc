//! Reads the rows that seals cover, exactly as they are stored.

use std::collections::{BTreeSet, HashMap};

use crate::domain::audit::digests::{Cell, StoredDecision, link_of_setting};
use crate::domain::audit::seal::{Item, Link, Topic};
use crate::domain::base::id::DecisionId;
use crate::domain::base::time::Timestamp;
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result};

const READ_AT_ONCE: usize = 200;

/// The columns are digested in this order, so they never change.
macro_rules! stored_decisions {
    () => {
        "SELECT d.id, d.outcome_status, d.outcome, d.call, a.call, a.answer, a.grounds, d.size, a.size,
            d.agent_id, d.agent_name, d.ask_id, d.status, d.stage, d.tool, d.person, d.session, d.ref, d.end_user,
            a.agent_id, a.decision_id, a.family, a.fingerprint, a.kind, a.vendor, a.state, a.close_reason,
            a.created_at, a.expires_at, a.ended_at, a.due_at, a.end_user, a.session
        FROM decisions AS d LEFT JOIN asks AS a ON a.id = d.ask_id WHERE "
    };
}

statements! {
    STORED_DECISION = concat!(stored_decisions!(), "d.id = $1");
    STORED_SETTING = "SELECT at, type, agent_id, agent_name, ask_id, person_id, detail FROM events WHERE seq = $1";
    DECISIONS_AFTER = "SELECT id, CASE WHEN outcome IS NULL AND outcome_status IS NULL THEN 0 ELSE 1 END
        FROM decisions WHERE id > $1 ORDER BY id LIMIT 5000";
    SETTINGS_AFTER = "SELECT seq, at FROM events WHERE type = 'setting.changed' AND seq > $1 ORDER BY seq LIMIT 1000";
    ASKS_AFTER = "SELECT id, created_at, CASE WHEN decision_id IS NULL
            OR id = (SELECT ask_id FROM decisions WHERE decisions.id = asks.decision_id) THEN 1 ELSE 0 END
        FROM asks WHERE id > $1 ORDER BY id LIMIT 5000";
}

/// The links of a decision and of its outcome.
fn read_links(row: &mut Row) -> Result<(DecisionId, (Link, Option<Link>))> {
    let stored = StoredDecision {
        id: row.take()?,
        outcome_status: row.take()?,
        outcome: row.take()?,
        unasked: row.take()?,
        call: row.take()?,
        answer: row.take()?,
        grounds: row.take()?,
        sizes: [row.take_as_text(), row.take_as_text()],
        fixed: row.rest_as_text(),
    };
    Ok((stored.id, (stored.link(), stored.link_of_outcome())))
}

impl Db {
    /// For each item, the link that its row would get now, unsalted; `None` if it is not there.
    pub(crate) async fn links_of(&self, items: &[Item]) -> Result<Vec<Option<Link>>> {
        let is_of_call = |it: &&Item| it.topic != Topic::Setting;
        let ids = BTreeSet::from_iter(items.iter().filter(is_of_call).map(|it| it.decision()));
        let mut found = HashMap::new();
        for ids in Vec::from_iter(ids).chunks(READ_AT_ONCE) {
            self.read_decisions(ids, &mut found).await?;
        }
        let mut links = Vec::with_capacity(items.len());
        for item in items {
            links.push(match item.topic {
                Topic::Setting => self.link_of_setting(item.seq()).await?,
                Topic::Outcome => found.get(&item.decision()).and_then(|it| it.1),
                _ => found.get(&item.decision()).map(|it| it.0),
            });
        }
        Ok(links)
    }

    /// Large calls are read one at a time, so that the memory for this is bounded.
    async fn read_decisions(
        &self,
        ids: &[DecisionId],
        found: &mut HashMap<DecisionId, (Link, Option<Link>)>,
    ) -> Result<()> {
        let small = Conditions::new("d.size <= 32768").and_among("d.id", ids);
        let sql = format!("{}{}", stored_decisions!(), small.sql);
        let rows = self.all(sql, small.args, read_links).await?;
        let has_all = rows.len() == ids.len();
        found.extend(rows);
        if !has_all {
            let large = Conditions::new("size > 32768").and_among("id", ids);
            let sql = format!("SELECT id FROM decisions WHERE {}", large.sql);
            for id in self.all(sql, large.args, Row::take::<String>).await? {
                found.extend(self.all(STORED_DECISION, args![id], read_links).await?);
            }
        }
        Ok(())
    }

    async fn link_of_setting(&self, seq: i64) -> Result<Option<Link>> {
        self.one(STORED_SETTING, args![seq], |row| {
            let item = Item::setting(seq, row.take()?);
            let cells: Vec<Cell> = row.rest_as_text();
            Ok(link_of_setting(item, &cells))
        })
        .await
    }

    /// The next ids of decisions, as they are stored, and whether each has an outcome.
    pub(crate) async fn decisions_after(&self, id: &str) -> Result<Vec<(String, bool)>> {
        let read = |row: &mut Row| Ok((row.take()?, row.take()?));
        self.all(DECISIONS_AFTER, args![id], read).await
    }

    pub(crate) async fn settings_after(&self, seq: i64) -> Result<Vec<Item>> {
        let read = |row: &mut Row| Ok(Item::setting(row.take()?, row.take()?));
        self.all(SETTINGS_AFTER, args![seq], read).await
    }

    /// The next asks, each with its time and whether the decision that it may name is its own.
    pub(crate) async fn asks_after(&self, id: &str) -> Result<Vec<(String, Timestamp, bool)>> {
        let read = |row: &mut Row| Ok((row.take()?, row.take()?, row.take()?));
        self.all(ASKS_AFTER, args![id], read).await
    }
}
