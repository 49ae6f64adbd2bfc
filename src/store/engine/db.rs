//! The one query wrapper over both databases.

use std::ops::Deref;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::postgres::{Postgres, Transaction};
use super::sqlite::statements as sqlite;
use super::statement::{Cost, Lookup, Named, Output, Runnable, Sql, Statement};
use super::value::{FromValue, Row, Value};
use crate::domain::audit::event::Event;
use crate::store::Result;

/// Something to read from: the store, or a transaction in it.
#[derive(Clone)]
pub struct Db(pub(in crate::store) Backend);

#[derive(Clone)]
pub(in crate::store) enum Backend {
    SqliteReaders(Arc<sqlite::Readers>),
    SqliteWriter(Arc<Mutex<rusqlite::Connection>>),
    PostgresPool(Arc<Postgres>),
    PostgresTx(Arc<Transaction>),
}

impl Db {
    /// The future is boxed, like others that many await, since the compiler checks a plain one again in each caller.
    fn run(&self, sql: Sql, args: Vec<Value>, cost: Cost) -> BoxFuture<'_, Result<Output>> {
        Box::pin(async move {
            let it = Statement::checked(sql, args)?;
            match (&self.0, cost) {
                (Backend::SqliteReaders(readers), Cost::Lookup) => readers.look_up(&it),
                (Backend::SqliteReaders(readers), Cost::Scan) => readers.scan(it).await,
                (Backend::SqliteWriter(connection), _) => {
                    sqlite::run(&connection.lock(), &it.sql, &it.args)
                }
                (Backend::PostgresPool(postgres), _) => postgres.read(it).await,
                (Backend::PostgresTx(transaction), _) => transaction.run(it).await,
            }
        })
    }

    /// Returns once every event that has been committed is in the log. On SQLite it always is.
    pub(in crate::store) async fn number_events(&self) -> Result<()> {
        match &self.0 {
            Backend::PostgresPool(postgres) => postgres.number_events().await,
            Backend::PostgresTx(transaction) => transaction.number_events().await,
            Backend::SqliteReaders(_) | Backend::SqliteWriter(_) => Ok(()),
        }
    }

    /// The row that a lookup by key finds.
    pub(in crate::store) async fn one<T>(
        &self,
        sql: impl Runnable,
        args: Vec<Value>,
        read: impl FnOnce(&mut Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut output = self.run(sql.sql(), args, Cost::Lookup).await?;
        output.rows.first_mut().map(read).transpose()
    }

    /// The row that `lookup` finds, which on PostgreSQL is read together with other requests' rows.
    pub(in crate::store) async fn look_up<T>(
        &self,
        lookup: Lookup,
        args: Vec<Value>,
        read: impl FnOnce(&mut Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut row = match &self.0 {
            Backend::PostgresPool(postgres) => postgres.look_up(lookup, args).await?,
            _ => self
                .run(lookup.one.sql(), args, Cost::Lookup)
                .await?
                .rows
                .pop(),
        };
        row.as_mut().map(read).transpose()
    }

    /// The one cell that a lookup by key finds.
    pub(in crate::store) async fn cell<T: FromValue>(
        &self,
        sql: impl Runnable,
        args: Vec<Value>,
    ) -> Result<Option<T>> {
        self.one(sql, args, Row::take).await
    }

    pub(in crate::store) async fn all<T>(
        &self,
        sql: impl Runnable,
        args: Vec<Value>,
        read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut output = self.run(sql.sql(), args, Cost::Scan).await?;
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

    pub(in crate::store) async fn execute(
        &self,
        sql: impl Runnable,
        args: Vec<Value>,
    ) -> Result<()> {
        self.count_changed(sql, args).await.map(drop)
    }

    /// Runs a statement, and gives the number of rows that it changed.
    pub(in crate::store) async fn count_changed(
        &self,
        sql: impl Runnable,
        args: Vec<Value>,
    ) -> Result<u64> {
        Ok(self.run(sql.sql(), args, Cost::Lookup).await?.changed)
    }

    /// Runs a [`locking`](Self::locking) statement for many rows, without keeping the others locked
    /// while one of them is not to be had.
    pub(in crate::store) async fn lock_together(&self, sql: Sql, args: Vec<Value>) -> Result<()> {
        match &self.db.0 {
            Backend::PostgresTx(it) => it.lock_together(Statement::checked(sql, args)?).await,
            _ => Ok(()),
        }
    }

    /// For background work on rows that every replica needs: if this replica freezes, the
    /// transaction is ended after two seconds.
    pub(crate) async fn hold_briefly(&self) -> Result<()> {
        if let Backend::PostgresTx(_) = self.db.0 {
            let sql = "SELECT set_config('idle_in_transaction_session_timeout', '2s', true)";
            self.execute(Sql::from(sql), Vec::new()).await?;
        }
        Ok(())
    }

    /// `select`, made to lock its rows until the transaction ends. SQLite's writer locks them all.
    pub(in crate::store) fn locking(&self, select: Named) -> Sql {
        match self.db.0 {
            Backend::SqliteReaders(_) | Backend::SqliteWriter(_) => select.sql(),
            Backend::PostgresPool(_) | Backend::PostgresTx(_) => {
                format!("{} FOR NO KEY UPDATE", select.sql).into()
            }
        }
    }

    /// Adds `event` to the log as the transaction ends, and wakes those who wait once it commits.
    pub fn record(&self, mut event: Event) {
        let mut log = self.log.lock();
        event.attribute(log.actor.as_deref());
        log.events.push(event);
    }

    /// Names `actor` on the events that are recorded from here on.
    pub(crate) fn act_as(&self, actor: &str) {
        self.log.lock().actor = Some(actor.to_owned());
    }

    pub(in crate::store) fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut self.log.lock().events)
    }
}

impl Deref for Tx {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.db
    }
}
