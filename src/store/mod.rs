//! All SQL, each query written once for SQLite and PostgreSQL.
//!
//! Reads are methods of [`Db`]. Writes are methods of [`Tx`], which only [`Store::write`] hands out.
//! Both `Store` and `Tx` dereference to a `Db`.

mod aap;
mod accounts;
mod asks;
mod audit;
mod call;
mod changes;
mod connections;
mod engine;
mod jobs;
mod notify;
mod policy;

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use futures_util::future::BoxFuture;

pub use self::aap::SavedReply;
pub(crate) use self::accounts::devices::Pairing;
pub(crate) use self::accounts::passkeys::StoredChallenge;
pub(crate) use self::accounts::sessions::SignIn;
pub use self::asks::ask::AskSelector;
pub use self::asks::lists::{AskFilter, Listing, Page};
pub(crate) use self::asks::rows::{AskRow, Thread};
pub(crate) use self::audit::agent_names::{AgentName, WhichAgents};
pub(crate) use self::audit::decisions::DecisionFilter;
pub use self::audit::events::EventFilter;
pub(crate) use self::audit::passed::Passed;
pub(crate) use self::audit::seals::{Queued, SEALED_AT_ONCE};
pub(crate) use self::audit::seen::Seen;
pub use self::call::ratings::Rating;
pub use self::call::replays::Replay;
pub(crate) use self::call::snapshot::{AnswerRows, CallRows};
pub(crate) use self::changes::Applied;
pub use self::connections::connection::ConnectionRow;
pub use self::engine::backup;
use self::engine::coalesced::Coalesced;
use self::engine::db::Backend;
pub use self::engine::db::{Db, Tx};
pub use self::engine::error::StoreError;
pub(crate) use self::engine::inspect::{Defect, Inspection, Tables, inspect, snapshot};
pub use self::engine::sqlite::WRITER_SETTINGS as SQLITE_SETTINGS;
pub use self::engine::statement::Named;
pub use self::engine::wakeups::{Subscription, Wakeups};
use self::engine::{postgres, sqlite};
pub(crate) use self::jobs::AT_ONCE;
pub use self::policy::RulesOwner;
pub(crate) use self::policy::versions::Save;
use crate::domain::base::id::AgentId;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Every statement whose text is fixed.
pub fn named_statements() -> impl Iterator<Item = &'static Named> {
    inventory::iter::<Named>.into_iter()
}

/// Where the data is.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// A URL, which may hold a password.
    Postgres(String),
}

#[derive(Clone)]
pub struct Store {
    db: Db,
    writer: Writer,
    wakeups: Arc<Wakeups>,
    probes: Arc<Coalesced>,
    schema_is_newer: Arc<AtomicBool>,
}

#[derive(Clone)]
enum Writer {
    Sqlite(sqlite::Writer),
    Postgres(Arc<postgres::Postgres>),
}

impl Store {
    /// Opens the database and brings its schema up to date.
    pub async fn open(location: &Location) -> Result<Self> {
        let wakeups = Arc::<Wakeups>::default();
        let (backend, writer) = match location {
            Location::Sqlite(path) => {
                let (readers, writer) = sqlite::open(path, wakeups.clone()).await?;
                (Backend::SqliteReaders(readers), Writer::Sqlite(writer))
            }
            Location::Postgres(url) => {
                let pool = postgres::open(url, wakeups.clone()).await?;
                (Backend::PostgresPool(pool.clone()), Writer::Postgres(pool))
            }
        };
        Ok(Self {
            db: Db(backend),
            writer,
            wakeups,
            probes: Arc::default(),
            schema_is_newer: Arc::default(),
        })
    }

    /// Runs `work` in a transaction. `Ok` means that it is on disk; after `Err` from `work`,
    /// nothing has changed. `work` must await nothing but its [`Tx`].
    pub fn write<'a, T, E, F>(
        &'a self,
        work: impl FnOnce(Tx) -> F + Send + 'static,
    ) -> BoxFuture<'a, Result<T, E>>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
        F: Future<Output = Result<T, E>> + Send + 'static,
    {
        self.write_for(None, work)
    }

    /// Like [`write`](Self::write). If `work` starts by locking `agent`, it holds no connection for
    /// long while that is locked elsewhere.
    pub(crate) fn write_for<'a, T, E, F>(
        &'a self,
        agent: Option<AgentId>,
        work: impl FnOnce(Tx) -> F + Send + 'static,
    ) -> BoxFuture<'a, Result<T, E>>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
        F: Future<Output = Result<T, E>> + Send + 'static,
    {
        // With one type for all work, the code that runs it is compiled once for each type of result.
        type Work<T, E> = Box<dyn FnOnce(Tx) -> BoxFuture<'static, Result<T, E>> + Send>;
        let work: Work<T, E> = Box::new(move |tx| Box::pin(work(tx)));
        match &self.writer {
            Writer::Sqlite(writer) => Box::pin(writer.write(work)),
            Writer::Postgres(postgres) => Box::pin(postgres.write(agent, |transaction| async {
                let tx = Tx::new(Backend::PostgresTx(transaction));
                Ok((work(tx.clone()).await?, tx.take_events()))
            })),
        }
    }

    /// How many of one agent's writes it is any use to have under way at once. SQLite commits them
    /// together. On PostgreSQL each would only make the one beside it stale.
    pub(crate) fn writes_per_agent(&self) -> usize {
        match self.writer {
            Writer::Sqlite(_) => 32,
            Writer::Postgres(_) => 1,
        }
    }

    /// Call it before a write that no person is waiting for. It fails while the disk is full.
    pub(crate) async fn check_room(&self) -> Result<()> {
        match &self.writer {
            Writer::Sqlite(writer) => writer.check_room().await,
            Writer::Postgres(_) => Ok(()),
        }
    }

    pub(crate) fn wakeups(&self) -> &Arc<Wakeups> {
        &self.wakeups
    }

    /// Wakes this process's waiters for what other processes commit. It never returns.
    pub(crate) async fn follow_others(&self) {
        let poke = tokio::sync::Notify::new();
        let listen = async {
            if let Writer::Postgres(postgres) = &self.writer {
                postgres.follow_others(&poke).await;
            }
        };
        tokio::join!(listen, self.wakeups.follow(&self.db, &poke));
    }

    /// Finishes the writes in progress and lets go of the database.
    pub async fn close(&self) {
        match &self.writer {
            Writer::Sqlite(writer) => writer.checkpoint().await,
            Writer::Postgres(postgres) => postgres.close().await,
        }
    }
}

impl Deref for Store {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.db
    }
}
