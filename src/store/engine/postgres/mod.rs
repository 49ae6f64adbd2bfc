//! PostgreSQL, which any number of replicas may share.
//!
//! No lock is shared by all writers, and nobody waits long for a lock while holding a connection
//! that others need. An agent's write takes three round trips: to lock and read, to write, and to commit.
//! On a busy replica, many agents' writes share those.

mod batch;
mod deferred;
mod lanes;
mod link;
mod log;
mod options;
mod pool;
mod script;
mod transaction;
#[cfg(unix)]
mod tunnel;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor};
use tokio::sync::{Notify, Semaphore, oneshot};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

pub(in crate::store) use self::batch::Part;
use self::lanes::Lanes;
use self::link::{CONNECT_TIMEOUT, is_lock_timeout, within};
use self::log::Log;
use self::pool::Pool;
pub(in crate::store) use self::transaction::Transaction;
use super::agent_write::AgentWrite;
use super::db::Backend;
use super::statement::{Output, Statement, on_its_own};
use crate::domain::base::id::AgentId;
use crate::store::{Result, StoreError, Tx, Wakeups};

/// With two for batches, one that numbers events and one that listens, a replica has 16 connections.
const POOL_SIZE: u32 = 12;
/// How many of them may wait for agents that stay locked.
const FOR_LOCKED_AGENTS: usize = 3;
/// How many of them may serve the writes that are not one agent's. Those can wait for any lock.
const FOR_OTHER_WRITES: usize = 6;

/// While one batch of writes waits for the database, the other is made ready.
const LANES: u32 = 2;
/// With fewer other writes than this under way, a write is quicker alone.
const BUSY: usize = 3;

/// How long a write waits for its agent's lock at first, and on each later try.
const FIRST_WAIT: Duration = Duration::from_millis(40);
const LATER_WAIT: Duration = Duration::from_millis(250);
/// How long it keeps trying. A frozen replica has lost its locks by then.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);

/// A commit must reach the disk whatever the server's default is, the locking relies on each
/// statement seeing what has been committed, and a frozen replica must not hold its locks for ever.
const SESSION_SETTINGS: &str = "
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '15s';
    SET client_min_messages = warning";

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
    pool: Arc<Pool>,
    for_batches: Arc<Pool>,
    lookups: Lanes<Statement, Output>,
    writes: Lanes<batch::Write, Result<()>>,
    log: Arc<Log>,
    locked_agents: Semaphore,
    other_writes: Semaphore,
    publisher: OnceLock<AbortOnDropHandle<()>>,
}

pub(in crate::store) async fn open(url: &str, wakeups: Arc<Wakeups>) -> Result<Arc<Postgres>> {
    let options = options::parse(url)?;
    let mut first = within(CONNECT_TIMEOUT, options.connect()).await?;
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
    let postgres = Postgres::new(options::parse(url)?, Arc::default());
    postgres.pool.take().await?;
    Ok(postgres)
}

impl Postgres {
    /// It connects when it is first used.
    fn new(options: PgConnectOptions, wakeups: Arc<Wakeups>) -> Arc<Self> {
        let pool = Pool::new(options.clone(), SESSION_SETTINGS.to_owned(), POOL_SIZE);
        let settings = format!("{SESSION_SETTINGS}; {}", batch::SETTINGS);
        let for_batches = Pool::new(options.clone(), settings, LANES);
        let log = Log::new(options.clone(), wakeups);
        Arc::new(Self {
            pool: pool.clone(),
            for_batches: for_batches.clone(),
            log: log.clone(),
            lookups: Lanes::start(1, move |it| batch::look_up(pool.clone(), it)),
            writes: Lanes::start(LANES, move |it| {
                batch::write(for_batches.clone(), log.clone(), it)
            }),
            locked_agents: Semaphore::new(FOR_LOCKED_AGENTS),
            other_writes: Semaphore::new(FOR_OTHER_WRITES),
            publisher: OnceLock::new(),
            options,
        })
    }

    pub fn read(&self, statement: Statement) -> BoxFuture<'static, Result<Output>> {
        let pool = self.pool.clone();
        on_its_own(async move { pool.run(&statement).await }).boxed()
    }

    /// The same for one small row, which a busy replica reads together with others.
    pub fn look_up(&self, statement: Statement) -> BoxFuture<'_, Result<Output>> {
        async move {
            let under_way = self.lookups.enter();
            if under_way.others() > 0
                && let Some(output) = self.lookups.ride(statement.clone()).await
            {
                return Ok(output);
            }
            self.read(statement).await
        }
        .boxed()
    }

    pub fn number_events(&self) -> BoxFuture<'static, Result<()>> {
        self.log.number()
    }

    /// `locking` takes the lock of `agent`, and reads it.
    pub async fn write_for<T, E, F>(
        &self,
        agent: AgentId,
        mut locking: Vec<Statement>,
        write: AgentWrite<impl FnOnce(Tx) -> F + Send + 'static>,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
        F: Future<Output = Result<T, E>>,
    {
        locking.extend(write.ahead.into_iter().filter(script::can_hold));
        let (opening, under_way) = (locking, self.writes.enter());
        if let Some(copy) = write.copy.filter(|_| under_way.others() >= BUSY) {
            let (give, mut given) = oneshot::channel();
            let work = Box::new(move |tx| {
                let result = copy(tx).now_or_never()?;
                let keep = result.is_ok();
                give.send(result).ok().map(|()| keep)
            });
            let shared = batch::Write {
                agent,
                opening: opening.clone(),
                work,
            };
            if let Some(committed) = self.writes.ride(shared).await {
                committed?;
                return given.try_recv().map_err(StoreError::unexpected)?;
            }
        }
        Box::pin(self.write(opening, write.work)).await
    }

    /// For one agent's write, `opening` takes its lock and then reads. For any other it is empty.
    pub async fn write<T, E, F>(
        &self,
        opening: Vec<Statement>,
        work: impl FnOnce(Tx) -> F,
    ) -> Result<T, E>
    where
        E: From<StoreError>,
        F: Future<Output = Result<T, E>>,
    {
        let _turn = match opening.is_empty() {
            true => Some(within(LOCK_PATIENCE, self.other_writes.acquire().map(Ok)).await),
            false => None,
        }
        .transpose()
        .map_err(StoreError::from)?;
        let transaction = Arc::new(self.begin(opening).await?);
        let tx = Tx::new(Backend::PostgresTx(transaction.clone()));
        match work(tx.clone()).await {
            Ok(value) => Ok(transaction.commit(tx.take_events()).await.map(|()| value)?),
            Err(error) => {
                transaction.roll_back().await;
                Err(error)
            }
        }
    }

    /// While the agent is locked elsewhere, it gives its connection back between tries.
    async fn begin(&self, opening: Vec<Statement>) -> Result<Transaction> {
        let (deadline, mut turn) = (Instant::now() + LOCK_PATIENCE, None);
        loop {
            let mut link = self.pool.take().await?;
            let wait = turn.as_ref().map_or(FIRST_WAIT, |_| LATER_WAIT);
            match link.begin(&opening, wait).await {
                Ok(outputs) => {
                    let read = opening.into_iter().zip(outputs).collect();
                    return Ok(Transaction::new(link, read, self.log.clone()));
                }
                Err(error) if link.had_gone_stale(&error) => {}
                Err(error) if is_lock_timeout(&error) && Instant::now() < deadline => {
                    drop((link, turn.take()));
                    turn = Some(self.locked_agents.acquire().await);
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Hears of other replicas' commits, and frees the locks of any that is frozen. It never returns.
    pub async fn follow_others(&self, poke: &Notify) {
        let watch = async {
            let statement = Statement::plain(END_FROZEN_SESSIONS);
            loop {
                tokio::time::sleep(WATCH_EVERY).await;
                self.pool.close_unused();
                self.for_batches.close_unused();
                match self.pool.run(&statement).await.map(|it| it.rows.len()) {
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
