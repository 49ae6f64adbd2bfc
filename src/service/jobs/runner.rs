//! Finds the jobs that are due, and runs each in a task of its own, under a lease.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::RECURRING;
use crate::domain::base::id::LeaseId;
use crate::domain::base::job::{Job, JobKind, NextRun, backoff};
use crate::service::{Error, Result, Service};
use crate::store::{AT_ONCE, Tx};

/// The rest after each pass, so that a busy log is read in batches.
const PACE: Duration = Duration::from_millis(50);
/// How often a quiet server looks for jobs that have come due.
const TICK: Duration = Duration::from_secs(1);
/// How long after its holder has died a job can be taken over.
const LEASE: Duration = Duration::from_secs(15);
const EXTEND_EVERY: Duration = Duration::from_secs(5);
/// How long a job in progress may hold up shutdown.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// It never returns. Nothing here writes unless there is work to do.
pub(super) async fn run(service: Service) {
    let mut log = service.store.wakeups().on_log();
    let (mut last_fed, mut running) = (0, HashMap::new());
    let (mut has_begun, mut next_tick) = (false, Instant::now());
    let logged = |result: Result<()>| result.inspect_err(Error::log).is_ok();
    loop {
        log.mark_unchanged();
        if Instant::now() >= next_tick {
            next_tick = Instant::now() + TICK;
            has_begun = has_begun || logged(schedule_recurring(&service).await);
            logged(service.asks.schedule_expiry().await);
            logged(service.agents.save_refusals().await);
            logged(service.record.schedule_sealing().await);
        }
        logged(service.notices.feed_queue(&mut last_fed).await);
        logged(start_due(&service, &mut running).await);
        let rest = sleep(PACE).then(|()| timeout(TICK, log.changed()));
        tokio::select! {
            _ = rest => {}
            () = service.alarm.for_runner() => {}
        }
    }
}

async fn schedule_recurring(service: &Service) -> Result<()> {
    let schedule = |tx: Tx| async move {
        tx.hold_briefly().await?;
        for kind in RECURRING {
            tx.schedule(&Job::new(kind, ""), AT_ONCE).await?;
        }
        Ok(())
    };
    service.notices.schedule_listening().await?;
    service.store.write(schedule).await
}

/// `running` holds a token for each job in this process, which is cancelled when the job ends.
async fn start_due(service: &Service, running: &mut HashMap<Job, CancellationToken>) -> Result<()> {
    running.retain(|_, ended| !ended.is_cancelled());
    for job in service.store.due_jobs(service.clock.now()).await? {
        running.entry(job).or_insert_with_key(|job| {
            let run = Run {
                service: service.clone(),
                job: job.clone(),
                lease: LeaseId::generate(),
            };
            let ended = CancellationToken::new();
            let (under_way, alarm) = (ended.clone().drop_guard(), service.alarm.clone());
            let is_urgent = matches!(job.kind, JobKind::Callback | JobKind::Notify);
            service.tasks.spawn(run.complete().map(move |result| {
                drop(under_way);
                match result {
                    // It may have been asked for again just as it was ending.
                    Ok(()) if is_urgent => alarm.wake_runner(),
                    Ok(()) => {}
                    Err(error) => error.log(),
                }
            }));
            ended
        });
    }
    Ok(())
}

/// One run of one job.
#[derive(Clone)]
struct Run {
    service: Service,
    job: Job,
    lease: LeaseId,
}

impl Run {
    async fn complete(self) -> Result<()> {
        let Self {
            service,
            job,
            lease,
        } = self.clone();
        service.store.check_room().await?;
        let now = service.clock.now();
        let take = move |tx: Tx| async move { tx.lease_job(&job, lease, now, now + LEASE).await };
        let Some(failures) = service.store.write(take).await? else {
            return Ok(());
        };
        let out_of_time = service
            .shutdown
            .cancelled()
            .then(|()| sleep(SHUTDOWN_GRACE));
        let ended = tokio::select! {
            ended = service.run_job(&self.job) => ended,
            () = out_of_time => Ok(NextRun::At(AT_ONCE)),
            () = self.keep_lease() => return Ok(()),
        };
        let now = service.clock.now();
        let (next, failures) = match ended {
            Ok(next) => (next, 0),
            Err(error) => {
                let failures = failures.saturating_add(1);
                tracing::warn!(kind = %self.job.kind, key = self.job.key, failures, "a job failed");
                error.log();
                (NextRun::NotBefore(now + backoff(failures)), failures)
            }
        };
        let finish = move |tx: Tx| async move {
            Ok(tx.finish_job(&self.job, lease, next, failures, now).await?)
        };
        service.store.write(finish).await
    }

    /// Returns only if another replica has taken the job over.
    async fn keep_lease(&self) {
        loop {
            sleep(EXTEND_EVERY).await;
            let (job, lease, now) = (self.job.clone(), self.lease, self.service.clock.now());
            let extend =
                move |tx: Tx| async move { tx.extend_lease(&job, lease, now, now + LEASE).await };
            if let Ok(false) = self.service.store.write(extend).await {
                return;
            }
        }
    }
}
