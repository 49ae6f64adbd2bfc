//! Durable jobs, and the leases of those who run them.

use super::engine::value::{Row, args};
use super::{Db, Result, Tx};
use crate::domain::base::id::LeaseId;
use crate::domain::base::job::{Job, NextRun};
use crate::domain::base::time::{CLOCK_SLACK, Timestamp};
use crate::store::engine::statement::statements;

/// A due time that has passed by any clock.
pub(crate) const AT_ONCE: Timestamp = Timestamp(1);
/// A due time that also ends a rest.
const HASTENED: Timestamp = Timestamp(0);

/// The jobs that may start at the time `$1`; `$2` is that time with the slack. One whose lease has
/// run out is among them, since its holder has died, and so is one that was timed by a wrong clock.
macro_rules! may_start {
    () => {
        "(busy_until <= $1 AND (due_at <= $1 OR lease IS NOT NULL) OR touched_at > $2)"
    };
}

statements! {
    DUE_JOBS = concat!(
        "SELECT kind, key FROM jobs WHERE ",
        may_start!(),
        " ORDER BY due_at LIMIT 1000"
    );
    SCHEDULE = "INSERT INTO jobs (kind, key, due_at, busy_until, failures, touched_at)
        VALUES ($1, $2, $3, 0, 0, 0) ON CONFLICT (kind, key) DO UPDATE SET due_at = $3
        WHERE jobs.due_at IS NULL OR jobs.due_at > $3";
    HASTEN = "UPDATE jobs SET busy_until = 0 WHERE kind = $1 AND key = $2 AND lease IS NULL";
    LEASE_JOB = concat!(
        "UPDATE jobs SET lease = $5, busy_until = $6, due_at = NULL, touched_at = $1
        WHERE kind = $3 AND key = $4 AND ",
        may_start!(),
        " RETURNING failures"
    );
    EXTEND_LEASE = "UPDATE jobs SET busy_until = $5, touched_at = $4 WHERE kind = $1 AND key = $2 AND lease = $3";
    GIVE_UP_LEASE = "UPDATE jobs SET lease = NULL, failures = $6, touched_at = $7,
            busy_until = CASE WHEN due_at = $8 THEN 0 ELSE $5 END,
            due_at = CASE WHEN due_at IS NULL OR due_at > $4 THEN $4 ELSE due_at END
        WHERE kind = $1 AND key = $2 AND lease = $3";
    DELETE_UNWANTED_JOB = "DELETE FROM jobs WHERE kind = $1 AND key = $2 AND due_at IS NULL AND lease IS NULL";
}

impl Db {
    pub(crate) async fn due_jobs(&self, now: Timestamp) -> Result<Vec<Job>> {
        let read = |row: &mut Row| {
            Ok(Job {
                kind: row.take()?,
                key: row.take()?,
            })
        };
        self.all(DUE_JOBS, args![now, now + CLOCK_SLACK], read)
            .await
    }
}

impl Tx {
    /// Asks for `job` to run at `due`, unless it is already wanted sooner. If it is running, it
    /// runs again afterwards.
    pub(crate) async fn schedule(&self, job: &Job, due: Timestamp) -> Result<()> {
        self.execute(SCHEDULE, args![job.kind, job.key, due]).await
    }

    /// Makes `job` run now, even if it is resting after a failure.
    pub(crate) async fn hasten(&self, job: &Job) -> Result<()> {
        self.schedule(job, HASTENED).await?;
        self.execute(HASTEN, args![job.kind, job.key]).await
    }

    /// Wins the sole right to run `job`, and gives its failures so far; `None` if it is not to be had.
    pub(crate) async fn lease_job(
        &self,
        job: &Job,
        lease: LeaseId,
        now: Timestamp,
        until: Timestamp,
    ) -> Result<Option<u32>> {
        self.hold_briefly().await?;
        self.cell(
            LEASE_JOB,
            args![now, now + CLOCK_SLACK, job.kind, job.key, lease, until],
        )
        .await
    }

    /// `false` if another has taken the job over.
    pub(crate) async fn extend_lease(
        &self,
        job: &Job,
        lease: LeaseId,
        now: Timestamp,
        until: Timestamp,
    ) -> Result<bool> {
        self.hold_briefly().await?;
        Ok(self
            .count_changed(EXTEND_LEASE, args![job.kind, job.key, lease, now, until])
            .await?
            == 1)
    }

    /// Gives the lease up. A job that nobody wants again is removed.
    pub(crate) async fn finish_job(
        &self,
        job: &Job,
        lease: LeaseId,
        next: NextRun,
        failures: u32,
        now: Timestamp,
    ) -> Result<()> {
        self.hold_briefly().await?;
        let (due, rest) = match next {
            NextRun::Never => (None, Timestamp(0)),
            NextRun::At(due) => (Some(due), Timestamp(0)),
            NextRun::NotBefore(due) => (Some(due), due),
        };
        self.execute(
            GIVE_UP_LEASE,
            args![job.kind, job.key, lease, due, rest, failures, now, HASTENED],
        )
        .await?;
        self.execute(DELETE_UNWANTED_JOB, args![job.kind, job.key])
            .await
    }
}
