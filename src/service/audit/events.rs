//! Reading the events log, by the page or as it grows.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::Stream;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::Record;
use crate::domain::audit::event::{EventType, Logged};
use crate::service::{EventFilter, Result};

/// A reader that has caught up rests this long, so that a busy log is read in batches.
const PACE: Duration = Duration::from_millis(20);

/// How many streams may read at once. The store has room for more reads than this.
pub(in crate::service) const STREAM_TURNS: usize = 2;

struct Follower<F> {
    record: Record,
    viewer: F,
    log: watch::Receiver<()>,
    /// Every event up to this one has been read.
    read: i64,
    unsent: VecDeque<Logged>,
}

impl Record {
    pub async fn events(&self, filter: &EventFilter) -> Result<Vec<Logged>> {
        Ok(self.store.events(filter).await?)
    }

    /// Every page of `filter`, oldest first, up to the latest event as of now.
    pub(crate) async fn events_so_far(
        &self,
        mut filter: EventFilter,
    ) -> Result<impl Stream<Item = Result<Vec<Logged>>> + use<>> {
        filter.before = Some(self.last_event().await? + 1);
        let next_page = |(record, mut filter): (Self, EventFilter)| async move {
            let page = record.events(&filter).await?;
            filter.after = page.last().map(|it| it.seq);
            Ok((!page.is_empty()).then_some((page, (record, filter))))
        };
        Ok(futures_util::stream::try_unfold(
            (self.clone(), filter),
            next_page,
        ))
    }

    /// Runs the reads of an open stream. Streams take turns among themselves, so that a page never
    /// queues behind a thousand of them. The turn is held by a task, which no client can stall.
    pub(crate) async fn in_stream_turn<T, F>(&self, reads: F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let turns = self.stream_turns.clone();
        let task = tokio::spawn(async move {
            let _turn = turns.acquire().await;
            reads.await
        });
        AbortOnDropHandle::new(task).await?
    }

    /// The number of the latest event.
    pub async fn last_event(&self) -> Result<i64> {
        Ok(self.store.last_event().await?)
    }

    /// The events of asks numbered above `after`, as they happen.
    ///
    /// `viewer` is asked before each read what may be seen, so a key or sign-in that has ended sees no more. The
    /// stream ends on shutdown or an error, and the client resumes from the last number it saw.
    pub(crate) fn follow_asks<F, V>(
        &self,
        after: i64,
        viewer: F,
    ) -> impl Stream<Item = Logged> + use<F, V>
    where
        F: Fn() -> V + Send + Sync,
        V: Future<Output = Result<EventFilter>> + Send,
    {
        let log = self.store.wakeups().on_log();
        let follower = Follower {
            record: self.clone(),
            viewer,
            log,
            read: after,
            unsent: VecDeque::new(),
        };
        futures_util::stream::unfold(follower, |mut follower| async move {
            let shutdown = follower.record.shutdown.clone();
            let event = shutdown.run_until_cancelled(follower.next()).await?;
            Some((
                event.inspect_err(crate::service::Error::log).ok()?,
                follower,
            ))
        })
    }
}

impl<F: Fn() -> V, V: Future<Output = Result<EventFilter>>> Follower<F> {
    async fn next(&mut self) -> Result<Logged> {
        loop {
            if let Some(event) = self.unsent.pop_front() {
                return Ok(event);
            }
            self.log.mark_unchanged();
            self.record.store.check_schema()?;
            let store = self.record.store.clone();
            let head = async move { Ok(store.end_of_log().await?) };
            let head = self.record.in_stream_turn(head).await?;
            if head <= self.read {
                let _ = self.log.changed().await;
                continue;
            }
            let filter = EventFilter {
                types: EventType::of_asks(),
                after: Some(self.read),
                before: Some(head + 1),
                ..(self.viewer)().await?
            };
            let full = filter.limit as usize;
            let record = self.record.clone();
            let page = self
                .record
                .in_stream_turn(async move { record.events(&filter).await });
            self.unsent = page.await?.into();
            let last_of_full_page = self.unsent.get(full - 1);
            self.read = last_of_full_page.map_or(head, |event| event.seq);
            if self.unsent.is_empty() {
                tokio::time::sleep(PACE).await;
            }
        }
    }
}
