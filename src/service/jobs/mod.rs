//! Work that no request asks for. All of it is a durable job, which one replica runs at a time.
//!
//! To add a kind, name it in [`JobKind`], give it an arm in `run_job`, and call `Tx::schedule` in
//! the transaction that makes it necessary. A job may run twice if its process dies.

mod runner;
mod tidy;

use std::time::Duration;

use super::{Error, Result, Service};
use crate::domain::base::job::{Job, JobKind, NextRun};
use crate::domain::base::time::MINUTE;

/// The kinds that come round by themselves, each as one job with no key.
const RECURRING: [JobKind; 2] = [JobKind::Retain, JobKind::Tidy];

const SCHEMA_WATCHED_EVERY: Duration = Duration::from_secs(1);

impl Service {
    /// Starts the background work, which stops on shutdown.
    pub fn start(&self) {
        self.spawn(|service| async move { service.store.follow_others().await });
        self.spawn(runner::run);
        self.spawn(Self::watch_schema);
        self.spawn(|service| async move { service.agents.keep_forgetting_deleted().await });
        self.spawn(|service| async move { service.agents.keep_saving_key_uses().await });
    }

    async fn watch_schema(self) {
        loop {
            tokio::time::sleep(SCHEMA_WATCHED_EVERY).await;
            if let Err(error) = self.store.inspect_schema().await {
                tracing::debug!(%error, "the schema is not known to be this program's");
            }
        }
    }

    /// Runs `work` until it ends or the server shuts down.
    fn spawn<F>(&self, work: impl FnOnce(Self) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let shutdown = self.shutdown.clone();
        self.tasks
            .spawn(shutdown.run_until_cancelled_owned(work(self.clone())));
    }

    /// After an error the job is run again, with backoff.
    async fn run_job(&self, job: &Job) -> Result<NextRun> {
        let bad_key = |_| Error::Internal(anyhow::anyhow!("a job's key is not an id"));
        let next_minute = NextRun::At(self.clock.now() + MINUTE);
        match job.kind {
            JobKind::Notify | JobKind::Callback | JobKind::Mail => {
                self.notices.send_deliveries(job).await
            }
            JobKind::Listen => self.notices.listen_to_chat(&job.key).await,
            JobKind::Expire => {
                let agent = job.key.parse().map_err(bad_key)?;
                self.asks
                    .end_due_asks_of(agent)
                    .await
                    .map(|()| NextRun::Never)
            }
            JobKind::Canvass => self.asks.remind(job.key.parse().map_err(bad_key)?).await,
            JobKind::Recount => self.asks.recount_all().await.map(|()| NextRun::Never),
            JobKind::Retain => self
                .record
                .remove_old_arguments()
                .await
                .map(|()| next_minute),
            JobKind::Backfill => self.record.finish_backfill().await.map(|()| NextRun::Never),
            JobKind::Seal => self.record.seal().await.map(|()| NextRun::Never),
            JobKind::Tidy => self.tidy().await.map(|()| next_minute),
        }
    }
}
