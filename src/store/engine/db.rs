//! The one query wrapper over both databases.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use super::postgres::{Part, Postgres, Transaction};
use super::sqlite::statements as sqlite;
use super::statement::{Cost, Output, Rows, Sql, Statement, lock};
use super::value::{FromValue, Row, Value};
use futures_util::future::BoxFuture;

use crate::domain::audit::event::Event;
use crate::store::{Result, StoreError};
use futures_util::FutureExt;

/// Something to read from: the store, or a transaction in it.
#[derive(Clone)]
pub struct Db(pub(in crate::store) Backend);

#[derive(Clone)]
pub(in crate::store) enum Backend {
    SqliteReaders(Arc<sqlite::Readers>),
    SqliteWriter(Arc<Mutex<rusqlite::Connection>>),
    PostgresPool(Arc<Postgres>),
    PostgresTx(Arc<Transaction>),
    PostgresPart(Arc<Mutex<Part>>),
    /// Notes each read for a transaction to begin with, and finds no rows.
    PostgresAhead(Arc<Mutex<Vec<Statement>>>),
}

/// The statements that `reads` makes, each of which finds nothing.
pub(in crate::store) fn noted(reads: impl AsyncFnOnce(&Tx) -> Result<()>) -> Vec<Statement> {
    let noted = Arc::default();
    let _ = reads(&Tx::new(Backend::PostgresAhead(Arc::clone(&noted)))).now_or_never();
    std::mem::take(&mut lock(&noted))
}

/// A write that needs more than its batch can give never goes on. It is dropped, and run again alone.
async fn within_batch<T>(given: Option<T>) -> Result<T> {
    match given {
        Some(given) => Ok(given),
        None => std::future::pending().await,
    }
}

impl Db {
    fn run<'a>(&'a self, sql: Sql, args: Vec<Value>, cost: Cost) -> BoxFuture<'a, Result<Output>> {
        Box::pin(async move {
            let it = Statement::checked(sql, args)?;
            match &self.0 {
                Backend::SqliteReaders(readers) => match cost {
                    Cost::Lookup | Cost::Routine => readers.look_up(&it),
                    Cost::Scan => readers.scan(it).await,
                },
                Backend::SqliteWriter(connection) => {
                    sqlite::run(&lock(connection), &it.sql, &it.args)
                }
                Backend::PostgresPool(postgres) => match cost {
                    Cost::Routine => postgres.look_up(it).await,
                    Cost::Lookup | Cost::Scan => postgres.read(it).await,
                },
                Backend::PostgresPart(part) => {
                    let read = lock(part).read(&it);
                    within_batch(read).await
                }
                Backend::PostgresTx(transaction) => transaction.run(it).await,
                Backend::PostgresAhead(noted) => {
                    lock(noted).push(it);
                    Ok(Output::default())
                }
            }
        })
    }

    /// Returns once every event that has been committed is in the log. On SQLite it always is.
    pub(in crate::store) async fn number_events(&self) -> Result<()> {
        match &self.0 {
            Backend::PostgresPool(postgres) => postgres.number_events().await,
            Backend::PostgresTx(transaction) => transaction.number_events().await,
            Backend::PostgresPart(_) => within_batch(None).await,
            Backend::SqliteReaders(_) | Backend::SqliteWriter(_) | Backend::PostgresAhead(_) => {
                Ok(())
            }
        }
    }

    /// The row that a lookup by key finds.
    pub(in crate::store) async fn one<T>(
        &self,
        sql: impl Into<Sql>,
        args: Vec<Value>,
        read: impl FnOnce(&mut Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut output = self.run(sql.into(), args, Cost::Lookup).await?;
        output.rows.first_mut().map(read).transpose()
    }

    /// The same, for a [routine](Cost::Routine) lookup.
    pub(in crate::store) async fn one_routinely<T>(
        &self,
        sql: impl Into<Sql>,
        args: Vec<Value>,
        read: impl FnOnce(&mut Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut output = self.run(sql.into(), args, Cost::Routine).await?;
        output.rows.first_mut().map(read).transpose()
    }

    /// The one cell that a lookup by key finds.
    pub(in crate::store) async fn cell<T: FromValue>(
        &self,
        sql: impl Into<Sql>,
        args: Vec<Value>,
    ) -> Result<Option<T>> {
        self.one(sql, args, Row::take).await
    }

    pub(in crate::store) async fn all<T>(
        &self,
        sql: impl Into<Sql>,
        args: Vec<Value>,
        read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut output = self.run(sql.into(), args, Cost::Scan).await?;
        output.rows.iter_mut().map(read).collect()
    }
}

/// A write transaction.
#[derive(Clone)]
pub struct Tx {
    db: Db,
    log: Arc<Mutex<Log>>,
}

#[derive(Default)]
struct Log {
    events: Vec<Event>,
    actor: Option<String>,
}

impl Tx {
    pub(in crate::store) fn new(backend: Backend) -> Self {
        Self {
            db: Db(backend),
            log: Arc::default(),
        }
    }

    /// Runs a statement, and gives the number of rows that it changed.
    pub(in crate::store) async fn execute(
        &self,
        sql: impl Into<Sql>,
        args: Vec<Value>,
    ) -> Result<u64> {
        Ok(self.run(sql.into(), args, Cost::Lookup).await?.changed)
    }

    /// Runs a write whose result nobody reads. On PostgreSQL it waits for the transaction's next
    /// statement, and goes with others like it. It may touch only the locked agent's rows, and must not
    /// rename the agent.
    pub(in crate::store) async fn defer(
        &self,
        sql: impl Into<Sql>,
        args: Vec<Value>,
    ) -> Result<()> {
        self.defer_changing(sql.into(), args, Rows::Any).await
    }

    /// The same, and the transaction fails unless it changes exactly one row.
    pub(in crate::store) async fn defer_one(
        &self,
        sql: impl Into<Sql>,
        args: Vec<Value>,
    ) -> Result<()> {
        self.defer_changing(sql.into(), args, Rows::One).await
    }

    fn defer_changing<'a>(
        &'a self,
        sql: Sql,
        args: Vec<Value>,
        rows: Rows,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            if let Backend::PostgresTx(transaction) = &self.db.0 {
                return transaction
                    .defer(Statement::checked(sql, args)?, rows)
                    .await;
            }
            if let Backend::PostgresPart(part) = &self.db.0 {
                let taken = lock(part).defer(Statement::checked(sql, args)?, rows);
                return within_batch(taken).await;
            }
            match (self.execute(sql, args).await?, rows) {
                (1, _) | (_, Rows::Any) => Ok(()),
                (_, Rows::One) => Err(StoreError::changed_meanwhile()),
            }
        })
    }

    /// Runs a [`locking`](Self::locking) statement for many rows, without keeping the others locked
    /// while one of them is not to be had.
    pub(in crate::store) async fn lock_together(&self, sql: Sql, args: Vec<Value>) -> Result<()> {
        match &self.db.0 {
            Backend::PostgresTx(it) => it.lock_together(Statement::checked(sql, args)?).await,
            Backend::PostgresPart(_) => within_batch(None).await,
            _ => Ok(()),
        }
    }

    /// For background work on rows that every replica needs: if this replica freezes, the
    /// transaction is ended after two seconds.
    pub(crate) async fn hold_briefly(&self) -> Result<()> {
        if let Backend::PostgresTx(_) = self.db.0 {
            let sql = "SELECT set_config('idle_in_transaction_session_timeout', '2s', true)";
            self.execute(sql, Vec::new()).await?;
        }
        Ok(())
    }

    /// `select`, made to lock its rows until the transaction ends. SQLite's writer locks them all.
    pub(in crate::store) fn locking(&self, select: &'static str) -> Sql {
        match self.db.0 {
            Backend::SqliteReaders(_) | Backend::SqliteWriter(_) => select.into(),
            Backend::PostgresPool(_)
            | Backend::PostgresTx(_)
            | Backend::PostgresPart(_)
            | Backend::PostgresAhead(_) => format!("{select} FOR NO KEY UPDATE").into(),
        }
    }

    /// Adds `event` to the log as the transaction ends, and wakes those who wait once it commits.
    pub fn record(&self, mut event: Event) {
        let mut log = lock(&self.log);
        event.attribute(log.actor.as_deref());
        log.events.push(event);
    }

    /// Names `actor` on the events that are recorded from here on.
    pub(crate) fn act_as(&self, actor: &str) {
        lock(&self.log).actor = Some(actor.to_owned());
    }

    pub(in crate::store) fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut lock(&self.log).events)
    }
}

impl Deref for Tx {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.db
    }
}
