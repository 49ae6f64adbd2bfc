//! The one thread that writes. It runs each waiting closure in a savepoint and commits them
//! together, so that many callers share one sync to disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};

use futures_util::FutureExt;
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::reserve::Reserve;
use crate::domain::audit::event::Event;
use crate::store::engine::db::Backend;
use crate::store::{Result, StoreError, Tx, Wakeups};

/// The most closures in one commit, which bounds how long the first of them waits.
const MAX_BATCH: usize = 256;

/// A caller's closure, and the way back to the caller.
trait Job: Send {
    fn caller_has_gone(&self) -> bool;
    /// Runs the closure, and says whether to keep what it wrote.
    fn run(&mut self, tx: Tx) -> bool;
    /// Replies, now that the fate of the commit is known.
    fn finish(self: Box<Self>, commit: Result<()>);
}

struct Closure<W, T, E> {
    work: Option<W>,
    result: Option<Result<T, E>>,
    reply: oneshot::Sender<Result<T, E>>,
}

impl<W, F, T, E> Job for Closure<W, T, E>
where
    W: FnOnce(Tx) -> F + Send,
    F: Future<Output = Result<T, E>>,
    T: Send,
    E: From<StoreError> + Send,
{
    fn caller_has_gone(&self) -> bool {
        self.reply.is_closed()
    }

    fn run(&mut self, tx: Tx) -> bool {
        // On this thread no query ever waits, so one poll runs the closure to its end.
        let poll = AssertUnwindSafe(|| self.work.take()?(tx).now_or_never());
        self.result = catch_unwind(poll).ok().flatten();
        matches!(self.result, Some(Ok(_)))
    }

    fn finish(self: Box<Self>, commit: Result<()>) {
        let unfinished =
            || StoreError::unexpected("a write panicked, or awaited more than its queries");
        let Self { result, reply, .. } = *self;
        let result = commit.and_then(|()| result.ok_or_else(unfinished));
        let _ = reply.send(result.unwrap_or_else(|error| Err(error.into())));
    }
}

#[derive(Clone)]
pub struct Writer {
    jobs: mpsc::Sender<Box<dyn Job>>,
    session: Arc<Session>,
}

struct Session {
    connection: Arc<Mutex<Connection>>,
    /// Held for the length of a transaction.
    turn: Mutex<()>,
    reserve: Reserve,
    wakeups: Arc<Wakeups>,
}

impl Writer {
    pub(super) fn start(
        connection: Connection,
        reserve: Reserve,
        wakeups: Arc<Wakeups>,
    ) -> Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let connection = Arc::new(Mutex::new(connection));
        let session = Arc::new(Session {
            connection,
            turn: Mutex::default(),
            reserve,
            wakeups,
        });
        let writer = Self {
            jobs,
            session: session.clone(),
        };
        std::thread::Builder::new()
            .name("sqlite-writer".to_owned())
            .spawn(move || session.serve(&queue))
            .map_err(StoreError::unavailable)?;
        Ok(writer)
    }

    pub async fn write<T, E, F>(&self, work: impl FnOnce(Tx) -> F + Send + 'static) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
        F: Future<Output = Result<T, E>> + Send + 'static,
    {
        let stopped = || StoreError::unavailable("the writer has stopped");
        let (reply, result) = oneshot::channel();
        let job = Closure {
            work: Some(work),
            result: None,
            reply,
        };
        self.jobs.send(Box::new(job)).map_err(|_| stopped())?;
        result.await.map_err(|_| stopped())?
    }

    /// Fails while the disk has room only for what people write.
    pub(crate) async fn check_room(&self) -> Result<()> {
        if !self.session.reserve.is_spent() {
            return Ok(());
        }
        let session = self.session.clone();
        let tried = tokio::task::spawn_blocking(move || {
            let _turn = session.turn.lock();
            match session.reserve.win_back() {
                true => Ok(session
                    .connection
                    .lock()
                    .execute_batch(super::WRITER_SETTINGS)?),
                false => Err(StoreError::unavailable(
                    "the disk is full, and what is left is kept for people",
                )),
            }
        });
        tried.await.map_err(StoreError::unexpected)?
    }

    /// Moves the write-ahead log into the database file, so that the one file is whole.
    pub(crate) async fn checkpoint(&self) {
        let session = self.session.clone();
        let done = tokio::task::spawn_blocking(move || {
            let _turn = session.turn.lock();
            session.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        });
        if let Ok(Err(error)) = done.await {
            tracing::warn!(%error, "the write-ahead log stays beside the database");
        }
    }
}

impl Session {
    fn serve(&self, queue: &mpsc::Receiver<Box<dyn Job>>) {
        while let Ok(first) = queue.recv() {
            let _turn = self.turn.lock();
            // Later arrivals wait for the next commit, so that one group of callers is being
            // replied to while another is being written.
            let mut batch = vec![first];
            batch.extend(queue.try_iter().take(MAX_BATCH - 1));
            // This fails while another process is writing, which is no sign of a full disk.
            let begun = self.execute("BEGIN IMMEDIATE");
            let committed = begun.clone().and_then(|()| self.commit(&mut batch));
            if committed.is_err() {
                // SQLite may have rolled back already, and then this fails harmlessly.
                let _ = self.execute("ROLLBACK");
            }
            if let (Ok(()), Err(StoreError::Unavailable(_))) = (begun, &committed) {
                self.reserve.spend();
                // Copying the log into the database would use up the room that was just made.
                let _ = self.execute("PRAGMA wal_autocheckpoint = 0");
            }
            if let Ok(events) = &committed {
                self.wakeups.committed(events);
            }
            for job in batch {
                job.finish(committed.as_ref().map(drop).map_err(StoreError::clone));
            }
        }
    }

    /// Runs `batch` in the transaction that has been begun.
    fn commit(&self, batch: &mut [Box<dyn Job>]) -> Result<Vec<Event>> {
        let begin = || Tx::new(Backend::SqliteWriter(self.connection.clone()));
        let mut events = Vec::new();
        for job in batch.iter_mut().filter(|job| !job.caller_has_gone()) {
            let tx = begin();
            self.execute("SAVEPOINT job")?;
            let keep = job.run(tx.clone());
            if self.connection.lock().is_autocommit() {
                return Err(StoreError::unavailable("the disk is full, or failed"));
            } else if keep {
                events.append(&mut tx.take_events());
            } else {
                self.execute("ROLLBACK TO job")?;
            }
            self.execute("RELEASE job")?;
        }
        let logged = begin().append_events(&events).now_or_never();
        logged.unwrap_or_else(|| Err(StoreError::unexpected("a query waited")))?;
        self.execute("COMMIT")?;
        Ok(events)
    }

    fn execute(&self, sql: &str) -> Result<()> {
        super::statements::run(&self.connection.lock(), sql, &[]).map(drop)
    }
}
