//! The events log on PostgreSQL, where commits happen side by side.
//!
//! A number taken before a commit could appear after a higher one, and a reader would pass it by. So
//! a transaction leaves its events in `unnumbered_events`, and any replica then moves them to the log.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use sqlx::postgres::{PgConnectOptions, PgListener};
use sqlx::{Executor, PgConnection, PgPool};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::LOCK_PATIENCE;
use super::link::{self, CONNECT_TIMEOUT, Link, has_state};
use crate::domain::audit::event::{Event, EventType};
use crate::domain::base::id::AskId;
use crate::store::engine::coalesced::Coalesced;
use crate::store::engine::statement::Statement;
use crate::store::engine::value::{args, json};
use crate::store::engine::wakeups::SLOW_SWEEP;
use crate::store::{Result, StoreError, Wakeups};

const CHANNEL: &str = "askfirst";
/// In a notification, the word for "the log has grown". Every other word is the id of an ask.
const LOG_GREW: &str = "log";
/// A notification holds 8,000 bytes. Those who wait on further asks hear of them through the log.
const MOST_ASKS: usize = 200;

/// The rests after numbering and after naming asks, so that a busy replica does each in batches.
const NUMBERING_PACE: Duration = Duration::from_millis(40);
const NOTIFYING_PACE: Duration = Duration::from_millis(5);
const RETRY_AFTER: Duration = Duration::from_millis(2);

/// Takes the [`columns`] of a transaction's events.
pub(super) const INSERT: &str = "
    INSERT INTO unnumbered_events (writer, type, at, agent_id, ask_id, detail, person_id, agent_name)
    SELECT txid_current(), given.*, (SELECT name FROM agents WHERE agents.id = given.agent)
    FROM unnest($1, $2::bigint[], $3, $4, $5, $6) AS given (kind, at, agent, ask, detail, about)";

/// Gives whether it won the lock, and how many events it moved.
///
/// The lock lasts until the commit, so numbers appear in order. It is all one statement, so a replica
/// that freezes cannot be left holding it. Writers before the session's `horizon` had ended when it
/// last ran, which spares it the rows that it deleted earlier.
const NUMBER: &str = "
    WITH turn AS (SELECT pg_try_advisory_xact_lock(1634954086) AS won),
    moved AS (
        DELETE FROM unnumbered_events WHERE (SELECT won FROM turn)
            AND writer >= (SELECT CAST(current_setting('askfirst.horizon') AS BIGINT))
        RETURNING *),
    numbered AS (
        INSERT INTO events (type, at, agent_id, ask_id, detail, person_id, agent_name)
        SELECT type, at, agent_id, ask_id, detail, person_id, agent_name FROM moved ORDER BY id)
    SELECT won, count, CASE WHEN won THEN
        set_config('askfirst.horizon', CAST(txid_snapshot_xmin(txid_current_snapshot()) AS TEXT), false) END
    FROM turn, (SELECT COUNT(*) FROM moved) AS counted";
const NUMBERING_SETTINGS: &str = "SET askfirst.horizon = 0; SET enable_seqscan = off";

pub(super) struct Log {
    /// Its own connection, so that a transaction can wait for numbering when the pool is all in use.
    numberer: PgPool,
    numbering: Coalesced,
    wakeups: Arc<Wakeups>,
    has_unnumbered: Notify,
    news: Mutex<News>,
    has_news: Notify,
}

/// What the other replicas have yet to be told.
#[derive(Default)]
struct News {
    asks: Vec<AskId>,
    log_grew: bool,
}

/// An array for each of the fields that are stored of `events`.
pub(super) fn columns<'a>(
    events: impl IntoIterator<Item = &'a Event>,
) -> Result<Vec<Vec<Option<String>>>> {
    let mut columns = vec![Vec::new(); 6];
    for it in events {
        let row = args![
            it.kind,
            it.at,
            it.agent,
            it.ask,
            json(&it.detail)?,
            it.about
        ];
        for (column, value) in columns.iter_mut().zip(row) {
            column.push(value.into_text());
        }
    }
    Ok(columns)
}

/// Refuses a pooler that lends a session for one transaction at a time. Through such a one, no
/// notification arrives, and one client would run the statements that another had prepared.
pub(super) async fn check_notifications(
    options: &PgConnectOptions,
    sender: &mut PgConnection,
) -> Result<()> {
    let own = link::pool(options, 1, "");
    let mut listener = PgListener::connect_with(&own).await?;
    match listener.listen("askfirst_check").await {
        // A standby cannot listen. That it takes no writes is told elsewhere.
        Err(error) if has_state(&error, &["25006"]) => return Ok(()),
        listening => listening?,
    }
    sender.execute("NOTIFY askfirst_check").await?;
    let lost = |_| {
        StoreError::unavailable(
            "a test notification did not arrive, as happens behind a pooler in transaction mode. \
             For PgBouncer, set pool_mode = session",
        )
    };
    timeout(CONNECT_TIMEOUT, listener.recv())
        .await
        .map_err(lost)??;
    Ok(())
}

impl Log {
    pub fn new(options: &PgConnectOptions, wakeups: Arc<Wakeups>) -> Arc<Self> {
        Arc::new(Self {
            numberer: link::pool(options, 1, NUMBERING_SETTINGS),
            numbering: Coalesced::default(),
            wakeups,
            has_unnumbered: Notify::new(),
            news: Mutex::default(),
            has_news: Notify::new(),
        })
    }

    pub(crate) fn committed(&self, events: &[Event]) {
        if events.is_empty() {
            return;
        }
        self.wakeups.committed_unnumbered(events);
        self.has_unnumbered.notify_one();
        // A request is held only while its ask is open.
        let may_end_a_wait =
            |it: &&Event| !it.kind.opens_ask() && it.kind != EventType::AskPickedUp;
        for ask in events.iter().filter(may_end_a_wait).filter_map(|it| it.ask) {
            let mut news = self.news.lock();
            if news.asks.len() < MOST_ASKS {
                news.asks.push(ask);
                self.has_news.notify_one();
            }
        }
    }

    /// Returns once every event that was committed before this call is in the log.
    pub fn number(self: &Arc<Self>) -> BoxFuture<'static, Result<()>> {
        let log = self.clone();
        // Others wait for the same run, so it must not depend on this caller.
        let task = tokio::spawn(async move { log.numbering.run(log.move_events()).await });
        async { task.await.map_err(StoreError::unavailable)? }.boxed()
    }

    async fn move_events(&self) -> Result<()> {
        let deadline = Instant::now() + LOCK_PATIENCE;
        while Instant::now() < deadline {
            let mut link = Link::take(&self.numberer).await?;
            let mut rows = link.run(&Statement::plain(NUMBER)).await?.rows;
            if let Some(row) = rows.first_mut()
                && row.take::<bool>()?
            {
                if row.take::<i64>()? > 0 {
                    self.wakeups.log_grew();
                    self.news.lock().log_grew = true;
                    self.has_news.notify_one();
                }
                return Ok(());
            }
            sleep(RETRY_AFTER).await;
        }
        Err(StoreError::unavailable("the events log stayed locked"))
    }

    /// Numbers and announces what this replica commits. It never returns.
    pub async fn publish(self: Arc<Self>, pool: PgPool) {
        let number = async {
            loop {
                // Now and then besides, for the events of a replica that died or froze after its commit.
                let _ = timeout(SLOW_SWEEP, self.has_unnumbered.notified()).await;
                if let Err(error) = self.number().await {
                    tracing::debug!(%error, "cannot number events");
                }
                sleep(NUMBERING_PACE).await;
            }
        };
        let announce = async {
            loop {
                self.has_news.notified().await;
                let News { asks, log_grew } = std::mem::take(&mut *self.news.lock());
                let mut words: Vec<_> = asks.iter().map(AskId::to_string).collect();
                words.extend(log_grew.then(|| LOG_GREW.to_owned()));
                let notify = Statement {
                    sql: "SELECT pg_notify($1, $2)".into(),
                    args: args![CHANNEL, words.join(" ")],
                };
                let sent = async { Link::take(&pool).await?.run(&notify).await };
                if !words.is_empty()
                    && let Err(error) = sent.await
                {
                    tracing::debug!(%error, "cannot notify other replicas");
                }
                if !asks.is_empty() {
                    sleep(NOTIFYING_PACE).await;
                }
            }
        };
        tokio::join!(number, announce);
    }

    /// Wakes those who wait on the asks that any replica names. Pokes `poke` when the log has grown,
    /// and after each reconnection. It never returns.
    pub(crate) async fn listen(&self, options: &PgConnectOptions, poke: &Notify) {
        let own = link::pool(options, 1, "");
        loop {
            let session = async {
                let mut listener = PgListener::connect_with(&own).await?;
                listener.listen(CHANNEL).await?;
                poke.notify_one();
                loop {
                    let heard = listener.try_recv().await?;
                    let words = heard.as_ref().map_or(LOG_GREW, |it| it.payload());
                    self.wakeups
                        .asks_changed(words.split(' ').flat_map(str::parse));
                    if words.ends_with(LOG_GREW) {
                        poke.notify_one();
                    }
                }
            };
            let Err::<Infallible, sqlx::Error>(error) = session.await;
            tracing::warn!(%error, "not listening for other replicas; trying again");
            sleep(Duration::from_secs(1)).await;
        }
    }

    pub async fn close(&self) {
        self.numberer.close().await;
    }
}
