//! PostgreSQL, which any number of replicas may share.
//!
//! No lock is shared by all writers, and nobody waits long for a lock while holding a connection
//! that others need.
//!
//! A frozen replica keeps its connections, and so its locks. PostgreSQL ends its idle transactions
//! after 15 seconds, or after two if they are background work, and a job's lease runs out as soon.
//! The other replicas end the sessions that no time-out reaches, and number its events.

pub(in crate::store) mod batch;
mod gather;
mod link;
mod log;
mod lookups;
mod options;
mod transaction;
#[cfg(unix)]
mod tunnel;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor, PgPool};
use tokio::sync::{Notify, Semaphore};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use self::batch::{Batches, Member};
use self::gather::Gatherer;
use self::link::{CONNECT_TIMEOUT, Link, is_lock_timeout, within};
use self::log::Log;
use self::lookups::Lookups;
pub(in crate::store) use self::transaction::Transaction;
use super::statement::{Lookup, Output, Statement, check_text, on_its_own};
use super::value::{Row, Value, args};
use crate::domain::audit::event::Event;
use crate::domain::base::id::AgentId;
use crate::store::{Result, StoreError, Wakeups};

/// With four for look-ups and batches, one that numbers events and one that listens, a replica has
/// 16 connections.
const POOL_SIZE: u32 = 10;
/// How many of them may wait for agents that stay locked.
const FOR_LOCKED_AGENTS: usize = 3;
/// How many of them may serve the writes that are not one agent's. Those can wait for any lock.
const FOR_OTHER_WRITES: usize = 5;

/// Look-ups and batches find every row by its key, so one plan serves each, whatever its arrays hold.
const ONE_PLAN: &str = "SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off";

/// A write waits 40 ms for its agent's lock at first, and 250 ms on each later try.
const FIRST_TRY: &str = "BEGIN; SET LOCAL lock_timeout = 40";
const LATER_TRY: &str = "BEGIN; SET LOCAL lock_timeout = 250";
const AWAIT_AGENT: &str = "SELECT 1 FROM agents WHERE id = $1 FOR NO KEY UPDATE";
/// How long it keeps trying. A frozen replica has lost its locks by then.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);

/// A session is not idle while PostgreSQL is stuck sending it a large reply or notifications, so no
/// time-out ends it. The other replicas do.
const END_FROZEN_SESSIONS: &str = "
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user
      AND application_name = current_setting('application_name')
      AND wait_event IN ('ClientRead', 'ClientWrite') AND xact_start IS NOT NULL
      AND GREATEST(state_change, xact_start) < now() - interval '15 seconds'";
const WATCH_EVERY: Duration = Duration::from_secs(2);

pub(in crate::store) struct Postgres {
    options: PgConnectOptions,
    pool: PgPool,
    for_batches: PgPool,
    lookups: Gatherer<Lookups>,
    batches: Gatherer<Batches>,
    log: Arc<Log>,
    locked_agents: Semaphore,
    other_writes: Semaphore,
    publisher: OnceLock<AbortOnDropHandle<()>>,
}

pub(in crate::store) async fn open(url: &str, wakeups: Arc<Wakeups>) -> Result<Arc<Postgres>> {
    let options = options::parse(url)?;
    let mut first = within(CONNECT_TIMEOUT, options.connect()).await?;
    log::check_notifications(&options, &mut first).await?;
    first.execute("SET client_min_messages = warning").await?;
    sqlx::migrate!("migrations/postgres")
        .run_direct(None, &mut first, false)
        .await?;
    first.close().await?;
    let postgres = Postgres::new(options, wakeups);
    let publishing = postgres.log.clone().publish(postgres.pool.clone());
    let start = || AbortOnDropHandle::new(tokio::spawn(publishing));
    postgres.publisher.get_or_init(start);
    Ok(postgres)
}

/// With no migration run, and nothing done in the background.
pub(in crate::store) async fn open_as_it_is(url: &str) -> Result<Arc<Postgres>> {
    let options = options::parse(url)?;
    let mut first = within(CONNECT_TIMEOUT, options.connect()).await?;
    log::check_notifications(&options, &mut first).await?;
    first.close().await?;
    Ok(Postgres::new(options, Arc::default()))
}

impl Postgres {
    fn new(options: PgConnectOptions, wakeups: Arc<Wakeups>) -> Arc<Self> {
        let for_batches = link::pool(&options, 2 * gather::CONNECTIONS, ONE_PLAN);
        let log = Log::new(&options, wakeups);
        Arc::new(Self {
            pool: link::pool(&options, POOL_SIZE, ""),
            lookups: Gatherer::start(&for_batches, Lookups),
            batches: Gatherer::start(&for_batches, Batches(log.clone())),
            for_batches,
            log,
            locked_agents: Semaphore::new(FOR_LOCKED_AGENTS),
            other_writes: Semaphore::new(FOR_OTHER_WRITES),
            publisher: OnceLock::new(),
            options,
        })
    }

    pub fn read(&self, statement: Statement) -> BoxFuture<'static, Result<Output>> {
        let pool = self.pool.clone();
        on_its_own(async move { Ok(Link::take(&pool).await?.run(&statement).await?) }).boxed()
    }

    pub async fn look_up(&self, lookup: Lookup, args: Vec<Value>) -> Result<Option<Row>> {
        check_text(&args)?;
        self.lookups.send((lookup, args)).await
    }

    /// Queues the changes for `serve` in `batch.rs`, and says whether they were made.
    pub async fn apply(&self, member: Member) -> Result<bool> {
        for (_, row) in &member.writes {
            check_text(row)?;
        }
        self.batches.send(member).await
    }

    pub(crate) fn number_events(&self) -> BoxFuture<'static, Result<()>> {
        self.log.number()
    }

    pub(crate) async fn snapshot(&self) -> Result<Transaction> {
        let mut link = Link::take(&self.pool).await?;
        link.begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            .await?;
        Ok(Transaction::new(link, self.log.clone()))
    }

    /// If the write is one `agent`'s, `work` starts once that agent's lock is won. It gives the events to log.
    pub async fn write<T, E, F>(
        &self,
        agent: Option<AgentId>,
        work: impl FnOnce(Arc<Transaction>) -> F,
    ) -> Result<T, E>
    where
        E: From<StoreError>,
        F: Future<Output = Result<(T, Vec<Event>), E>>,
    {
        let _turn = match agent {
            None => Some(within(LOCK_PATIENCE, self.other_writes.acquire().map(Ok)).await),
            Some(_) => None,
        }
        .transpose()
        .map_err(StoreError::from)?;
        let link = self.begin(agent).await.map_err(StoreError::from)?;
        let transaction = Arc::new(Transaction::new(link, self.log.clone()));
        match work(transaction.clone()).await {
            Ok((value, events)) => Ok(transaction.commit(events).await.map(|()| value)?),
            Err(error) => {
                transaction.roll_back().await;
                Err(error)
            }
        }
    }

    /// While the agent is locked elsewhere, it gives its connection back between tries.
    fn begin(&self, agent: Option<AgentId>) -> BoxFuture<'_, sqlx::Result<Link>> {
        Box::pin(async move {
            let Some(agent) = agent else {
                let mut link = Link::take(&self.pool).await?;
                return link.begin("BEGIN").await.map(|()| link);
            };
            let lock = Statement {
                sql: AWAIT_AGENT.into(),
                args: args![agent],
            };
            let (deadline, mut turn) = (Instant::now() + LOCK_PATIENCE, None);
            loop {
                let mut link = Link::take(&self.pool).await?;
                link.begin(if turn.is_none() { FIRST_TRY } else { LATER_TRY })
                    .await?;
                match link.run(&lock).await {
                    Ok(_) => {
                        link.run_script("SET LOCAL lock_timeout TO DEFAULT").await?;
                        return Ok(link);
                    }
                    Err(error) if is_lock_timeout(&error) && Instant::now() < deadline => {
                        link.end("ROLLBACK").await?;
                        drop(turn.take());
                        turn = Some(self.locked_agents.acquire().await);
                    }
                    Err(error) => return Err(error),
                }
            }
        })
    }

    /// Hears of other replicas' commits, and frees the locks of any that is frozen. It never returns.
    pub(crate) async fn follow_others(&self, poke: &Notify) {
        let watch = async {
            loop {
                tokio::time::sleep(WATCH_EVERY).await;
                let ended = self.read(Statement::plain(END_FROZEN_SESSIONS)).await;
                match ended.map(|it| it.rows.len()) {
                    Ok(0) => {}
                    Ok(sessions) => tracing::warn!(sessions, "ended a frozen replica's sessions"),
                    Err(error) => tracing::debug!(%error, "cannot look for frozen replicas"),
                }
            }
        };
        tokio::join!(self.log.listen(&self.options, poke), watch);
    }

    pub async fn close(&self) {
        self.publisher.get().inspect(|task| task.abort());
        self.for_batches.close().await;
        self.pool.close().await;
        self.log.close().await;
    }
}
