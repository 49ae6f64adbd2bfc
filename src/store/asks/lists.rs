//! Pages of asks.

use std::collections::HashSet;

use super::ask::{ask_columns, read_ask};
use crate::domain::accounts::pass::Pass;
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::ask::{Ask, State};
use crate::domain::base::dates::Span;
use crate::domain::base::id::{AgentId, AskId};
use crate::domain::base::time::Timestamp;
use crate::domain::call::Kind;
use crate::store::engine::listing::{Order, PageSize, Wanted};
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result};

statements! {
    ANY_DUE_ASK = "SELECT id FROM asks WHERE due_at <= $1 ORDER BY due_at LIMIT 1";
    OLDEST_OPEN_ASK = "SELECT created_at FROM asks WHERE settled_id IS NULL ORDER BY id LIMIT 1";
}

/// The most ids that one statement names.
const MOST_NAMED: usize = 500;

const NEWEST_FIRST: Order = Order {
    table: "asks",
    column: "id",
    after: "id < ?",
    through: "id >= ?",
};
const LATEST_SETTLED_FIRST: Order = Order {
    table: "asks",
    column: "settled_id",
    after: "settled_id < (SELECT settled_id FROM asks WHERE id = ?)",
    through: "settled_id >= (SELECT settled_id FROM asks WHERE id = ?)",
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// Open asks, newest first.
    Open,
    /// Asks that are no longer open, or those in one such state, the latest to settle first.
    History(Option<State>),
    /// Every ask, newest first.
    All,
}

#[derive(Debug, Clone)]
pub struct AskFilter {
    pub listing: Listing,
    pub agent: Option<AgentId>,
    pub kind: Option<Kind>,
    pub user: Option<String>,
    pub session: Option<String>,
    /// The last ask of the page before.
    pub cursor: Option<AskId>,
    pub limit: u32,
    /// What was typed into a search.
    pub text: Option<String>,
    /// When the ask was made.
    pub span: Span,
    /// Asks to leave out.
    pub except: HashSet<AskId>,
    /// Keeps only these asks.
    pub among: Option<HashSet<AskId>>,
    /// Keeps only the asks that this pass reaches.
    pub pass: Option<Pass>,
}

#[derive(Debug, Clone)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor of the next page, if there is one.
    pub next: Option<AskId>,
}

impl AskFilter {
    /// The first page.
    pub fn new(listing: Listing) -> Self {
        Self {
            listing,
            agent: None,
            kind: None,
            user: None,
            session: None,
            cursor: None,
            limit: 50,
            text: None,
            span: Span::default(),
            except: HashSet::new(),
            among: None,
            pass: None,
        }
    }
}

impl Db {
    pub async fn asks(
        &self,
        viewer: Viewer,
        filter: &AskFilter,
        now: Timestamp,
    ) -> Result<Page<Ask>> {
        let (ids, next) = self.ask_ids(viewer, filter, now, PageSize::ByBytes).await?;
        let mut items = self.asks_by_id(&ids).await?;
        items.sort_by_key(|ask| ids.iter().position(|id| *id == ask.id));
        Ok(Page { items, next })
    }

    /// A page of ids alone. It is full, however large the calls are.
    pub(crate) async fn ids_of_asks(
        &self,
        viewer: Viewer,
        filter: &AskFilter,
        now: Timestamp,
    ) -> Result<Page<AskId>> {
        let (items, next) = self.ask_ids(viewer, filter, now, PageSize::ByRows).await?;
        Ok(Page { items, next })
    }

    async fn ask_ids(
        &self,
        viewer: Viewer,
        filter: &AskFilter,
        now: Timestamp,
        size: PageSize,
    ) -> Result<(Vec<AskId>, Option<AskId>)> {
        let (listed, order, state) = match filter.listing {
            Listing::Open => (
                Conditions::new("settled_id IS NULL").and("expires_at > ?", Some(now)),
                &NEWEST_FIRST,
                None,
            ),
            // Few answers are waiting, so they are sought among the live asks and not among all past ones.
            Listing::History(Some(State::Answered)) => (
                Conditions::new(
                    "id IN (SELECT id FROM asks WHERE due_at IS NOT NULL AND state = 'answered')",
                ),
                &LATEST_SETTLED_FIRST,
                None,
            ),
            Listing::History(state) => (
                Conditions::new("settled_id IS NOT NULL"),
                &LATEST_SETTLED_FIRST,
                state,
            ),
            Listing::All => (Conditions::new("TRUE"), &NEWEST_FIRST, None),
        };
        let listed = listed.asks_seen_by(viewer, self.is_named(viewer).await?);
        let pass = filter.pass.as_ref();
        let listed = listed
            .and(
                "end_user = ? AND EXISTS (SELECT 1 FROM ask_voters WHERE ask_id = asks.id AND who = 'user')",
                pass.map(|it| &it.user),
            )
            .and("id = ?", pass.and_then(|it| it.ask));
        let among = filter.among.as_ref();
        let listed = match among.filter(|it| it.len() <= MOST_NAMED) {
            Some(ids) if ids.is_empty() => return Ok((Vec::new(), None)),
            Some(ids) => listed.and_among("id", &Vec::from_iter(ids)),
            None => listed,
        };
        let keeps =
            |id: &AskId| !filter.except.contains(id) && among.is_none_or(|it| it.contains(id));
        let narrow = |only: Conditions| {
            only.and("state = ?", state)
                .and("kind = ?", filter.kind)
                .and("created_at >= ?", filter.span.since)
                .and("created_at < ?", filter.span.before)
        };
        let wanted = Wanted {
            order,
            stretches: vec![
                listed
                    .and("agent_id = ?", filter.agent)
                    .and("end_user = ?", filter.user.as_ref())
                    .and("session = ?", filter.session.as_ref()),
            ],
            narrow: &narrow,
            keeps: match filter.except.is_empty() && among.is_none() {
                true => None,
                false => Some(&keeps),
            },
            text: filter.text.as_deref(),
            cursor: filter.cursor,
            limit: filter.limit,
        };
        self.page_of_ids(wanted, size).await
    }

    /// How many of the asks that `viewer` may see are stored as open, although their time is up.
    pub(crate) async fn overdue_count(&self, viewer: Viewer, now: Timestamp) -> Result<u32> {
        // There is seldom any, and that is quick to see.
        if (self.cell::<AskId>(ANY_DUE_ASK, args![now]).await?).is_none() {
            return Ok(0);
        }
        let only = Conditions::new("state = 'open'")
            .and("due_at <= ?", Some(now))
            .asks_seen_by(viewer, true);
        self.count_asks(only).await
    }

    pub(super) async fn count_asks(&self, only: Conditions) -> Result<u32> {
        let sql = format!("SELECT COUNT(*) FROM asks WHERE {}", only.sql);
        let mut counts = self.all(sql, only.args, Row::take).await?;
        Ok(counts.pop().unwrap_or(0))
    }

    /// When the oldest open ask was made.
    pub(crate) async fn oldest_open_ask(&self) -> Result<Option<Timestamp>> {
        self.cell(OLDEST_OPEN_ASK, Vec::new()).await
    }

    pub(in crate::store) async fn asks_by_id(&self, ids: &[AskId]) -> Result<Vec<Ask>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let only = Conditions::new("TRUE").and_among("id", ids);
        let sql = format!("SELECT {} FROM asks WHERE {}", ask_columns!(), only.sql);
        self.all(sql, only.args, read_ask).await
    }
}
