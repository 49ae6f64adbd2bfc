//! Seals what has been committed, in the order of the events log. No call waits for it.

use super::Record;
use super::chain::{Chain, HEAD};
use crate::domain::accounts::person::Person;
use crate::domain::audit::seal::{Head, Item, Link, Topic};
use crate::domain::base::job::{Job, JobKind};
use crate::domain::base::time::Timestamp;
use crate::service::{Result, access};
use crate::store::{AT_ONCE, Queued, SEALED_AT_ONCE, Tx};

/// A request seals this many batches at most, and leaves the rest of a backlog to the job.
const BATCHES_FOR_A_REQUEST: usize = 5;

impl Record {
    /// The head, unchecked. Whoever adds to the chain checks it.
    pub(super) async fn head(&self) -> Result<Option<Head>> {
        let token = self.store.meta(HEAD).await?;
        Ok(token.as_deref().and_then(Head::claimed_by))
    }

    async fn is_behind(&self, head: Option<&Head>) -> Result<bool> {
        let end = self.store.end_of_log().await?;
        Ok(head.is_none_or(|it| it.event < end) || self.store.has_queued().await?)
    }

    /// It writes nothing unless there is something to seal.
    pub(in crate::service) async fn schedule_sealing(&self) -> Result<()> {
        if self.is_behind(self.head().await?.as_ref()).await? {
            self.store.check_room().await?;
            let schedule = |tx: Tx| async move {
                tx.hold_briefly().await?;
                tx.schedule(&Job::new(JobKind::Seal, ""), AT_ONCE).await
            };
            self.store.write(schedule).await?;
        }
        Ok(())
    }

    /// `None` while what an earlier release stored is still being sealed.
    pub(crate) async fn sealed_up_to(&self) -> Result<Option<Timestamp>> {
        let (now, head) = (self.clock.now(), self.head().await?);
        Ok(match self.is_behind(head.as_ref()).await? {
            true => head.map(|it| it.sealed_up_to).filter(|it| it.0 > 0),
            false => Some(now),
        })
    }

    pub(crate) async fn checkpoint(&self, person: &Person) -> Result<String> {
        access::check_overseer(person)?;
        self.seal_for_a_request().await?;
        Ok(self.store.meta(HEAD).await?.unwrap_or_default())
    }

    pub(super) async fn seal_for_a_request(&self) -> Result<()> {
        self.seal_batches(BATCHES_FOR_A_REQUEST).await
    }

    /// Seals all that was committed before this call.
    pub async fn seal(&self) -> Result<()> {
        self.seal_batches(usize::MAX).await
    }

    async fn seal_batches(&self, most: usize) -> Result<()> {
        let now = self.clock.now();
        let end = self.store.last_event().await?;
        for _ in 0..most {
            if !Box::pin(self.seal_batch(end, now)).await? {
                break;
            }
        }
        Ok(())
    }

    /// Says whether there may be more. The log ended at `end` just after `now`.
    ///
    /// The rows are read with no lock. Retention adds to the chain whenever it changes one, so they
    /// still hold if the head is the same.
    async fn seal_batch(&self, end: i64, now: Timestamp) -> Result<bool> {
        let token = self.store.meta(HEAD).await?.unwrap_or_default();
        let head = Head::claimed_by(&token);
        let queued = self.store.queued(&Queued::default()).await?;
        if queued.is_empty() && head.as_ref().is_some_and(|it| it.event >= end) {
            return Ok(false);
        }
        self.store.check_room().await?;
        let mut head = head.unwrap_or(Head::before_any_seal(end));
        let mut items = Vec::from_iter(queued.iter().filter_map(Queued::item));
        let mut has_more = queued.len() == SEALED_AT_ONCE;
        // A collector gets the decisions from before the chain began ahead of the new ones.
        if !has_more || items.iter().all(|it| it.topic != Topic::Decision) {
            let logged = self.store.logged(head.event, end).await?;
            items.extend(logged.iter().filter_map(|it| it.item));
            let last = logged.last().filter(|_| logged.len() == SEALED_AT_ONCE);
            head.event = last.map_or(end.max(head.event), |it| it.seq);
            if !has_more {
                head.sealed_up_to = last.map_or(now, |it| it.at.min(now));
            }
            has_more |= last.is_some();
        }
        let (links, keys) = (self.links_for(items).await?, self.config.keys.clone());
        let add = move |tx: Tx| async move {
            let mut chain = Chain::lock(&tx, &keys, now).await?;
            if chain.token != token {
                return Ok(true);
            }
            chain.head.event = head.event;
            chain.add(&links, head.sealed_up_to).await?;
            tx.unqueue(&queued).await?;
            Ok(has_more)
        };
        self.store.write(add).await
    }

    /// A request to a vendor is recorded with the outcome `unknown`, which is sealed with it.
    async fn links_for(&self, mut items: Vec<Item>) -> Result<Vec<Link>> {
        let wanted = items.len();
        items.extend(Item::outcomes_of(&items));
        let links = self.store.links_of(&items).await?.into_iter().enumerate();
        let kept =
            links.filter_map(|(at, link)| link.filter(|it| at < wanted || it.is_provisional));
        Ok(kept.collect())
    }
}
