//! The record of decisions.

use std::collections::HashMap;

use crate::domain::accounts::person::Viewer;
use crate::domain::asks::ask::Ask;
use crate::domain::audit::decision::{Decision, Report, RunEnding, Subject, Unasked};
use crate::domain::audit::kept::searchable;
use crate::domain::audit::seal::Position;
use crate::domain::base::dates::Span;
use crate::domain::base::id::{AgentId, AskId, DecisionId};
use crate::domain::base::input::MAX_NAME;
use crate::domain::base::text::shorten;
use crate::domain::base::time::Timestamp;
use crate::domain::call::Call;
use crate::domain::policy::decided_by::{DecidedBy, Stage};
use crate::domain::policy::outcome::Status;
use crate::store::asks::ballots::voted_by;
use crate::store::engine::listing::{Order, PageSize, Wanted};
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, ToValue, Value, args, json};
use crate::store::{Db, Result, StoreError, Tx};

statements! {
    LATEST_CALLS = "SELECT id, size FROM decisions WHERE agent_id = $1 AND id >= $2 ORDER BY id DESC LIMIT $3";
    LATEST_ASKED = "SELECT id, size FROM decisions WHERE agent_id = $1 AND ask_id IS NOT NULL ORDER BY id DESC LIMIT $2";
    DECISION_HEAD = "SELECT status, outcome FROM decisions WHERE id = $1 AND agent_id = $2";
    COUNT_DECISIONS = "SELECT COUNT(*), COUNT(ask_id) FROM decisions WHERE agent_id = $1 AND id >= $2 AND id < $3";
    /// A decision with an ask takes its size and the start of its search text from that.
    pub(in crate::store) RECORD = "
        INSERT INTO decisions (id, agent_id, status, stage, tool, person, session, ref, outcome_status,
            outcome, end_user, agent_name, ask_id, size, search, call)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, (SELECT name FROM agents WHERE id = $2), $12,
            COALESCE($13, (SELECT size FROM asks WHERE id = $12)),
            COALESCE((SELECT search FROM asks WHERE id = $12), '') || $14, $15)";
    ADD_REPORT = "UPDATE decisions SET outcome_status = $3, outcome = $4, search = search || $5
        WHERE id = $1 AND agent_id = $2 AND status IN ('approved', 'no_opinion') AND outcome IS NULL";
    SET_REPORT = "UPDATE decisions SET outcome_status = $2, outcome = $3, search = search || $4 WHERE id = $1";
}

const NEWEST_FIRST: Order = Order {
    table: "decisions",
    column: "id",
    after: "id < ?",
    through: "id >= ?",
};

#[derive(Debug, Clone, Default)]
pub(crate) struct DecisionFilter {
    pub text: Option<String>,
    pub agent: Option<AgentId>,
    pub tool: Option<String>,
    pub status: Option<Status>,
    pub stage: Option<Stage>,
    pub outcome: Option<RunEnding>,
    pub person: Option<String>,
    pub user: Option<String>,
    pub session: Option<String>,
    pub reference: Option<String>,
    pub span: Span,
    /// The `next` of the page before.
    pub cursor: Option<DecisionId>,
    /// Set for a collector, which reads in the order of the seals.
    pub after: Option<Position>,
    pub limit: u32,
}

/// A name as the columns for filtering hold it.
fn folded(name: &str) -> String {
    searchable(&shorten(name, MAX_NAME))
}

/// One filter: its condition as an index can use it, as none can, and its value.
type Filter = (&'static str, &'static str, Option<Value>);

/// Adds `filters` in the form that no index can use.
fn and_unindexed(only: Conditions, filters: &[Filter]) -> Conditions {
    filters.iter().fold(only, |only, (_, unindexed, value)| {
        only.and_value(unindexed, value.clone())
    })
}

/// That the person `?` gave one of the yeses that a decision's ask took.
macro_rules! voted {
    () => {
        concat!(
            "id IN (SELECT decision_id FROM ask_voters JOIN asks ON asks.id = ask_voters.ask_id WHERE who = ",
            voted_by!(),
            " || ?)"
        )
    };
}

impl DecisionFilter {
    /// The decisions that were made in its span of time.
    fn made_in_span(&self) -> Conditions {
        Conditions::new("TRUE")
            .and("id >= ?", self.span.since.map(DecisionId::first_at))
            .and("id < ?", self.span.before.map(DecisionId::first_at))
    }

    /// The decisions that were made after its span of time, of calls that were asked in it.
    fn only_asked_in_span(&self) -> Option<Conditions> {
        let later = Some(DecisionId::first_at(self.span.before?));
        let mut only =
            Conditions::new("id IN (SELECT decision_id FROM asks WHERE decision_id IS NOT NULL")
                .and("created_at >= ?", self.span.since)
                .and("created_at < ?", self.span.before)
                .and("decision_id >= ?", later);
        only.sql.push(')');
        Some(only.and("id >= ?", later))
    }

    /// The filters that are set, the likeliest to find few rows first. `has_voted` is true of its person.
    fn filters(&self, has_voted: bool) -> Vec<Filter> {
        let (by_person, unindexed_by_person) = match has_voted {
            false => ("person = ?", "person || '' = ?"),
            true => (
                concat!("(person = ? OR ", voted!(), ")"),
                concat!("(person || '' = ? OR ", voted!(), ")"),
            ),
        };
        let name = |name: &Option<String>| name.as_deref().map(|it| folded(it).to_value());
        fn word(word: Option<impl ToValue>) -> Option<Value> {
            word.map(|it| it.to_value())
        }
        // The usual status has no index, since nearly any row has it.
        let status = self.status.filter(|it| *it != Status::Approved);
        let all = [
            ("ref = ?", "ref || '' = ?", name(&self.reference)),
            (
                "end_user = ?",
                "end_user || '' = ?",
                word(self.user.as_ref()),
            ),
            ("session = ?", "session || '' = ?", name(&self.session)),
            (
                "outcome_status = ?",
                "outcome_status || '' = ?",
                word(self.outcome),
            ),
            (
                "status = ? AND status <> 'approved'",
                "status || '' = ?",
                word(status),
            ),
            (by_person, unindexed_by_person, name(&self.person)),
            ("tool = ?", "tool || '' = ?", name(&self.tool)),
            ("agent_id = ?", "agent_id || '' = ?", word(self.agent)),
            ("stage = ?", "stage || '' = ?", word(self.stage)),
        ];
        all.into_iter()
            .filter(|(.., value)| value.is_some())
            .collect()
    }
}

/// A row that still lacks its ask.
struct Stored {
    id: DecisionId,
    agent: AgentId,
    agent_name: String,
    status: Status,
    ask: Option<AskId>,
    report: Option<Report>,
    unasked: Option<Box<Unasked>>,
}

fn read_stored(row: &mut Row) -> Result<Stored> {
    Ok(Stored {
        id: row.take()?,
        agent: row.take()?,
        agent_name: row.take()?,
        status: row.take()?,
        ask: row.take()?,
        report: row.take_json()?,
        unasked: row.take_json()?,
    })
}

impl Db {
    /// One page, newest first, and the cursor of the next.
    pub(crate) async fn decisions(
        &self,
        viewer: Viewer,
        filter: &DecisionFilter,
    ) -> Result<(Vec<Decision>, Option<DecisionId>)> {
        let (mut filters, in_span) = (self.filters_of(filter).await?, filter.made_in_span());
        // Neither database knows which index finds the fewest rows, so each is tried a short way,
        // and only the best is left usable.
        if filters.len() > 1 {
            let mut counts = Vec::new();
            for (indexed, _, value) in &filters {
                let only = in_span.clone().and_value(indexed, value.clone());
                counts.push(self.count_up_to_limit(only).await?);
            }
            let fewest = (0..counts.len()).min_by_key(|at| counts[*at]);
            filters.swap(0, fewest.unwrap_or(0));
        }
        let indexed = match filters.first() {
            Some((indexed, _, value)) => in_span.and_value(indexed, value.clone()),
            None if filter.text.is_some() || self.is_named(viewer).await? => in_span,
            None => in_span.seen_by(viewer),
        };
        let (best, rest) = filters.split_at(filters.len().min(1));
        let ended_later = filter.only_asked_in_span();
        let ended_later = ended_later.map(|only| and_unindexed(only, best));
        let narrow = |only: Conditions| {
            and_unindexed(only, rest)
                .and("status || '' = ?", filter.status)
                .seen_by_or_naming(viewer)
        };
        let wanted = Wanted {
            order: &NEWEST_FIRST,
            stretches: ended_later.into_iter().chain([indexed]).collect(),
            narrow: &narrow,
            keeps: None,
            text: filter.text.as_deref(),
            cursor: filter.cursor,
            limit: filter.limit,
        };
        let (ids, next) = self.page_of_ids(wanted, PageSize::ByBytes).await?;
        Ok((self.decisions_by_id(viewer, &ids).await?, next))
    }

    /// The sizes of those of `ids` that `filter` selects. It does not search their text.
    pub(crate) async fn sizes_among(
        &self,
        viewer: Viewer,
        filter: &DecisionFilter,
        ids: &[DecisionId],
    ) -> Result<HashMap<DecisionId, u32>> {
        let mut sizes = HashMap::new();
        if ids.is_empty() {
            return Ok(sizes);
        }
        let filters = self.filters_of(filter).await?;
        let stretches = [Some(filter.made_in_span()), filter.only_asked_in_span()];
        for only in stretches.into_iter().flatten() {
            let only = and_unindexed(only, &filters)
                .and_among("id", ids)
                .and("status || '' = ?", filter.status)
                .seen_by_or_naming(viewer);
            let sql = format!("SELECT id, size FROM decisions WHERE {}", only.sql);
            let read = |row: &mut Row| Ok((row.take::<DecisionId>()?, row.take::<u32>()?));
            sizes.extend(self.all(sql, only.args, read).await?);
        }
        Ok(sizes)
    }

    /// Few people vote, and the rest are found more quickly for not looking among the votes.
    async fn filters_of(&self, filter: &DecisionFilter) -> Result<Vec<Filter>> {
        let has_voted = match &filter.person {
            Some(email) => self.has_voted(&folded(email)).await?,
            None => false,
        };
        Ok(filter.filters(has_voted))
    }

    async fn count_up_to_limit(&self, only: Conditions) -> Result<i64> {
        let sql = format!(
            "SELECT COUNT(*) FROM (SELECT 1 FROM decisions WHERE {} LIMIT 20000) AS found",
            only.sql
        );
        let mut counts = self.all(sql, only.args, Row::take).await?;
        Ok(counts.pop().unwrap_or(0))
    }

    pub(crate) async fn decision(
        &self,
        viewer: Viewer,
        id: DecisionId,
    ) -> Result<Option<Decision>> {
        Ok(self.decisions_by_id(viewer, &[id]).await?.pop())
    }

    /// The ids and sizes of the agent's latest decisions, newest first.
    pub(crate) async fn latest_calls(
        &self,
        agent: AgentId,
        since: Timestamp,
        limit: u32,
    ) -> Result<Vec<(DecisionId, u32)>> {
        let args = args![agent, DecisionId::first_at(since), limit];
        self.all(LATEST_CALLS, args, Row::take_two).await
    }

    /// The ids and sizes of the agent's latest decisions that a person was asked about.
    pub(crate) async fn latest_asked(
        &self,
        agent: AgentId,
        limit: u32,
    ) -> Result<Vec<(DecisionId, u32)>> {
        self.all(LATEST_ASKED, args![agent, limit], Row::take_two)
            .await
    }

    /// Newest first.
    pub(crate) async fn decisions_by_id(
        &self,
        viewer: Viewer,
        ids: &[DecisionId],
    ) -> Result<Vec<Decision>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let only = Conditions::new("TRUE")
            .and_among("id", ids)
            .seen_by_or_naming(viewer);
        let sql = format!(
            "SELECT id, agent_id, agent_name, status, ask_id, outcome, call FROM decisions WHERE {} ORDER BY id DESC",
            only.sql
        );
        let rows = self.all(sql, only.args, read_stored).await?;
        let asks: Vec<_> = rows.iter().filter_map(|it| it.ask).collect();
        let mut asks = self.asks_by_id(&asks).await?;
        // A row whose ask has gone was removed between the two reads.
        let join = |row: Stored| {
            let subject = match row.unasked {
                Some(unasked) => Subject::Unasked(unasked),
                None => {
                    let at = asks.iter().position(|ask| Some(ask.id) == row.ask)?;
                    Subject::Asked(Box::new(asks.swap_remove(at)))
                }
            };
            Some(Decision {
                id: row.id,
                agent: row.agent,
                agent_name: row.agent_name,
                status: row.status,
                subject,
                report: row.report,
            })
        };
        Ok(rows.into_iter().filter_map(join).collect())
    }

    /// The status and outcome of one of the agent's decisions, without reading its call.
    pub(crate) async fn decision_head(
        &self,
        agent: AgentId,
        id: DecisionId,
    ) -> Result<Option<(Status, Option<Report>)>> {
        self.one(DECISION_HEAD, args![id, agent], |row| {
            Ok((row.take()?, row.take_json()?))
        })
        .await
    }

    /// How many calls the agent made from the id `from` up to `before`, and how many of them were asked.
    pub(crate) async fn count_decisions(
        &self,
        agent: AgentId,
        from: DecisionId,
        before: DecisionId,
    ) -> Result<(u32, u32)> {
        let counts = self.all(COUNT_DECISIONS, args![agent, from, before], Row::take_two);
        Ok(counts.await?.pop().unwrap_or_default())
    }
}

/// The parameters `$1` to `$11` of [`RECORD`].
fn head(
    id: DecisionId,
    agent: AgentId,
    status: Status,
    call: &Call,
    by: Option<&DecidedBy>,
    report: Option<&Report>,
) -> Result<Vec<Value>> {
    Ok(args![
        id,
        agent,
        status,
        by.map(|it| it.stage),
        call.tool().map(|it| folded(&it.tool)),
        by.and_then(|it| it.person.as_deref()).map(folded),
        call.session.as_deref().map(folded),
        call.reference.as_deref().map(folded),
        report.map(|it| it.status),
        report.map(json).transpose()?,
        call.user,
    ])
}

/// The parameters of [`RECORD`] for a call that nobody was asked about.
pub(in crate::store) fn unasked_row(
    id: DecisionId,
    agent: AgentId,
    status: Status,
    unasked: &Unasked,
    search: &str,
    report: Option<&Report>,
) -> Result<Vec<Value>> {
    let (by, call) = (unasked.decided_by.as_ref(), json(unasked)?);
    let mut row = head(id, agent, status, &unasked.kept.call, by, report)?;
    let size = u32::try_from(call.len()).unwrap_or(u32::MAX);
    row.extend(args![None::<AskId>, size, search, call]);
    Ok(row)
}

/// The parameters of [`RECORD`] for an ask that has ended, with text to search by that its row does not have yet.
pub(in crate::store) fn asked_row(
    ask: &Ask,
    report: Option<&Report>,
    search: &str,
) -> Result<Vec<Value>> {
    let (id, status) = ask
        .decision
        .zip(ask.final_status())
        .ok_or_else(|| StoreError::unexpected("an ask was recorded before it ended"))?;
    let by = ask.state.answer().map(|it| &it.decided_by);
    let mut row = head(id, ask.agent, status, &ask.call, by, report)?;
    row.extend(args![ask.id, None::<u32>, search, None::<String>]);
    Ok(row)
}

impl Tx {
    /// Records a call that was decided before there was a record.
    pub(crate) async fn record_earlier_call(
        &self,
        id: DecisionId,
        agent: AgentId,
        status: Status,
        unasked: &Unasked,
    ) -> Result<()> {
        let search = unasked.kept.search_text();
        let row = unasked_row(id, agent, status, unasked, &search, None)?;
        self.execute(RECORD, row).await?;
        self.queue_decision(id).await
    }

    /// Records an ask that ended before there was a record.
    pub(crate) async fn record_earlier_ask(&self, ask: &Ask) -> Result<()> {
        self.execute(RECORD, asked_row(ask, None, "")?).await?;
        match ask.decision {
            Some(id) => self.queue_decision(id).await,
            None => Ok(()),
        }
    }

    /// Keeps an agent's report on a call that it was let make; `false` if there is one already.
    pub(crate) async fn add_report(
        &self,
        agent: AgentId,
        id: DecisionId,
        report: &Report,
    ) -> Result<bool> {
        let args = args![
            id,
            agent,
            report.status,
            json(report)?,
            report.search_text()
        ];
        let is_added = self.count_changed(ADD_REPORT, args).await? == 1;
        if is_added {
            self.queue_outcome(id).await?;
        }
        Ok(is_added)
    }

    /// Keeps what askfirst itself knows of how a call went, in place of what stood for it.
    pub(crate) async fn set_report(&self, id: DecisionId, report: &Report) -> Result<()> {
        let args = args![id, report.status, json(report)?, report.search_text()];
        self.execute(SET_REPORT, args).await?;
        self.queue_outcome(id).await
    }
}
