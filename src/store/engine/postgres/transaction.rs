//! A write transaction on PostgreSQL.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::LOCK_PATIENCE;
use super::link::{Link, is_lock_timeout};
use super::log::{self, Log};
use crate::domain::audit::event::Event;
use crate::store::engine::statement::{Output, Statement};
use crate::store::{Result, StoreError};

/// The rest between two tries at locking many rows, in which their other users get on.
const REST: Duration = Duration::from_millis(300);

pub(in crate::store) struct Transaction {
    /// Each step takes this out, and puts it back only if it succeeds. So once a step has failed or
    /// been abandoned, nothing can be committed.
    link: Mutex<Option<Link>>,
    log: Arc<Log>,
}

impl Transaction {
    pub(super) fn new(link: Link, log: Arc<Log>) -> Self {
        Self {
            link: Mutex::new(Some(link)),
            log,
        }
    }

    pub fn run(&self, statement: Statement) -> BoxFuture<'_, Result<Output>> {
        Box::pin(async move {
            let mut slot = self.link.lock().await;
            let mut link = slot.take().ok_or_else(ended)?;
            let output = link.run(&statement).await?;
            *slot = Some(link);
            Ok(output)
        })
    }

    /// Runs a statement that locks many rows. It does not hold some for long while it waits for another.
    pub(crate) fn lock_together(&self, select: Statement) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let mut slot = self.link.lock().await;
            let mut link = slot.take().ok_or_else(ended)?;
            let deadline = Instant::now() + LOCK_PATIENCE;
            link.run_script("SET LOCAL lock_timeout = 100; SAVEPOINT together")
                .await?;
            while let Err(error) = link.run(&select).await {
                if !is_lock_timeout(&error) || Instant::now() > deadline {
                    return Err(error.into());
                }
                link.run_script("ROLLBACK TO together").await?;
                tokio::time::sleep(REST).await;
            }
            link.run_script("RELEASE together; SET LOCAL lock_timeout TO DEFAULT")
                .await?;
            *slot = Some(link);
            Ok(())
        })
    }

    pub(crate) fn number_events(&self) -> BoxFuture<'static, Result<()>> {
        self.log.number()
    }

    pub(super) fn commit(&self, events: Vec<Event>) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let mut link = self.link.lock().await.take().ok_or_else(ended)?;
            if !events.is_empty() {
                link.run_on_arrays(log::INSERT, log::columns(&events)?)
                    .await?;
            }
            // In a task, so that a commit wakes those who wait for it even if its caller has gone.
            let log = self.log.clone();
            let committing = tokio::spawn(async move {
                link.end("COMMIT").await?;
                log.committed(&events);
                Ok(())
            });
            committing.await.map_err(StoreError::unavailable)?
        })
    }

    pub(super) fn roll_back(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            if let Some(link) = self.link.lock().await.take() {
                // If this fails the connection is closed, which has the same effect.
                let _ = link.end("ROLLBACK").await;
            }
        })
    }
}

fn ended() -> StoreError {
    StoreError::unexpected("a transaction was used after it ended")
}
