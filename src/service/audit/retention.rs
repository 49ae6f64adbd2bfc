//! Removes old arguments, and old records.
//!
//! The record is walked by time, which its ids hold, and the place is kept in `meta`. So a pass
//! reads only what has come of age since the last, and a row that a wrong clock dated holds up no other.
//! Each transaction that changes the record also says so in its chain of seals.

use super::chain::Chain;
use super::{Record, backfill, masking};
use crate::domain::accounts::person::Viewer;
use crate::domain::audit::decision::{Decision, Subject};
use crate::domain::audit::seal::{Item, Link, Topic};
use crate::domain::base::id::DecisionId;
use crate::domain::base::keys::Keyring;
use crate::domain::base::time::{CLOCK_SLACK, Timestamp};
use crate::service::{EventFilter, Result, aap};
use crate::store::{StoreError, Tx};

/// Name how far the record and the events log have been walked.
const DECISIONS_PLACE: &str = "arguments removed before";
const EVENTS_PLACE: &str = "commands removed through";
const DELETED_EVENTS_PLACE: &str = "events removed through";
/// A transaction ends early once it has rewritten this many bytes, to let other writers in.
const BATCH_BYTES: u32 = 1 << 20;

impl Record {
    /// Removes the arguments of whatever ended longer ago than `keep_arguments`, and the whole of
    /// whatever ended longer ago than `keep_records`, where those are set.
    pub async fn remove_old_arguments(&self) -> Result<()> {
        // Until then the record lacks old rows, which the walk would pass by, or has them rewritten.
        for unfinished in [backfill::PLACE, masking::PLACE] {
            if self.store.meta(unfinished).await?.is_some() {
                return Ok(());
            }
        }
        let now = self.clock.now();
        let kept_for = [self.config.keep_arguments, self.config.keep_records];
        let Some(cutoff) = kept_for.into_iter().flatten().min().map(|it| now - it) else {
            return Ok(());
        };
        self.seal().await?;
        if let Some(cutoff) = self.config.keep_records.map(|it| now - it) {
            let batch = |keys| move |tx| delete_decisions(tx, keys, cutoff, now);
            while self.store.write(batch(self.config.keys.clone())).await? {}
            self.delete_old_events(cutoff, now).await?;
            let versions =
                move |tx: Tx| async move { tx.delete_rule_versions_before(cutoff).await };
            self.store.write(versions).await?;
        }
        let batch = |keys| move |tx| clear_decisions(tx, keys, cutoff, now);
        while self.store.write(batch(self.config.keys.clone())).await? {}
        while self.store.has_salt_before(cutoff).await? {
            let keys = self.config.keys.clone();
            self.store
                .write(move |tx| remove_salts(tx, keys, cutoff, now))
                .await?;
        }
        while self
            .store
            .write(move |tx| clear_events(tx, cutoff, now))
            .await?
        {}
        self.remove_aap_arguments(cutoff).await?;
        let idle = move |tx: Tx| async move { tx.delete_negotiations_before(cutoff).await };
        Ok(self.store.write(idle).await?)
    }

    /// Removes the arguments of the requests that ended before `cutoff`.
    async fn remove_aap_arguments(&self, cutoff: Timestamp) -> Result<()> {
        for (agent, id) in self.store.whole_aap_requests_before(cutoff).await? {
            let request = self.store.aap_request(agent, id).await?;
            let Some(request) = request.filter(|it| it.ended_at() < cutoff) else {
                continue;
            };
            let digest = aap::digest_of(&self.config.keys, &request.submitted);
            let remove = move |tx: Tx| async move {
                // Under the lock, so that a report which arrives now is not lost.
                tx.lock_agent(agent).await?;
                match tx.aap_request(agent, id).await? {
                    Some(request) => {
                        tx.rewrite_aap_request(&request.without_arguments(), &digest)
                            .await
                    }
                    None => Ok(()),
                }
            };
            self.store.write(remove).await?;
        }
        Ok(())
    }

    async fn delete_old_events(&self, cutoff: Timestamp, now: Timestamp) -> Result<()> {
        // Sealing goes by the events. The latest always stays, or SQLite would use its number again.
        let latest = self.head().await?.map_or(0, |it| it.event);
        let stored = self.store.meta(DELETED_EVENTS_PLACE).await?;
        let mut place: i64 = stored.and_then(|it| it.parse().ok()).unwrap_or(0);
        let mut is_all_old = true;
        loop {
            let mut events = self.store.event_times(place, latest).await?;
            let recent = cutoff..now + CLOCK_SLACK;
            if let Some(first) = events.iter().position(|(_, at)| recent.contains(at)) {
                events.truncate(first);
            }
            let Some(&(end, _)) = events.last() else {
                return Ok(());
            };
            // The stored place never passes an event from the future, whose turn is still to come.
            is_all_old &= events.iter().all(|(_, at)| *at < cutoff);
            let delete = move |tx: Tx| async move {
                if is_all_old {
                    // Another pass may have gone further meanwhile.
                    let reached = tx.lock_meta(DELETED_EVENTS_PLACE, "0").await?;
                    let end = end.max(reached.parse().unwrap_or(0));
                    tx.set_meta(DELETED_EVENTS_PLACE, &end.to_string()).await?;
                }
                tx.delete_events_before(&(place + 1..=end), cutoff).await
            };
            self.store.write(delete).await?;
            place = end;
        }
    }
}

/// Does one batch, and says whether there may be more.
async fn delete_decisions(
    tx: Tx,
    keys: Keyring,
    cutoff: Timestamp,
    now: Timestamp,
) -> Result<bool> {
    let found_some = tx.delete_decisions_before(cutoff, BATCH_BYTES).await?;
    if found_some {
        let mut chain = Chain::lock(&tx, &keys, now).await?;
        chain.mark(Topic::RecordsCut, cutoff).await?;
    }
    Ok(found_some)
}

async fn remove_salts(tx: Tx, keys: Keyring, cutoff: Timestamp, now: Timestamp) -> Result<()> {
    let mut chain = Chain::lock(&tx, &keys, now).await?;
    tx.remove_salts_before(cutoff).await?;
    chain.mark(Topic::SaltsCut, cutoff).await
}

/// Does one batch, and says whether there may be more.
async fn clear_decisions(tx: Tx, keys: Keyring, cutoff: Timestamp, now: Timestamp) -> Result<bool> {
    let end = DecisionId::first_at(cutoff);
    let stored = tx.lock_meta(DECISIONS_PLACE, "").await?.parse().ok();
    // A place beyond the cutoff was reached by a clock that has since gone back.
    let start = stored
        .unwrap_or(DecisionId::first_at(Timestamp(0)))
        .min(end);
    let (mut place, mut cleared) = (start, Vec::new());
    for id in tx.decisions_between(start, end, BATCH_BYTES).await? {
        place = id;
        tx.lock_decision(id).await?;
        match tx.decision(Viewer::Admin, id).await {
            Ok(Some(decision)) => {
                clear_decision(&tx, decision).await?;
                cleared.extend([Topic::Decision, Topic::Outcome].map(|it| Item::of(it, id)));
            }
            Ok(None) => {}
            Err(StoreError::Unexpected(_)) => {
                tracing::warn!(decision = %id, "a record cannot be read, so it keeps its arguments")
            }
            Err(error) => return Err(error.into()),
        }
    }
    if !cleared.is_empty() {
        let links = tx.links_of(&cleared).await?.into_iter().flatten();
        let links = Vec::from_iter(links.map(|it| Link {
            is_cleared: true,
            ..it
        }));
        let mut chain = Chain::lock(&tx, &keys, now).await?;
        chain.add(&links, chain.head.sealed_up_to).await?;
    }
    tx.set_meta(DECISIONS_PLACE, &place.to_string()).await?;
    Ok(place > start)
}

async fn clear_decision(tx: &Tx, decision: Decision) -> Result<()> {
    let decision = decision.without_arguments();
    if let Subject::Asked(ask) = &decision.subject {
        tx.rewrite_ended_ask(ask).await?;
    }
    Ok(tx.rewrite_decision(&decision).await?)
}

/// Removes the starts of commands from one batch of events, and says whether there may be more.
async fn clear_events(tx: Tx, cutoff: Timestamp, now: Timestamp) -> Result<bool> {
    let start = tx.lock_meta(EVENTS_PLACE, "0").await?.parse().unwrap_or(0);
    let filter = EventFilter {
        after: Some(start),
        ..EventFilter::new(Viewer::Admin)
    };
    let mut place = start;
    for mut logged in tx.events(&filter).await? {
        // One from the future has no age that can be told. The record still has its command.
        if (cutoff..now + CLOCK_SLACK).contains(&logged.event.at) {
            break;
        }
        place = logged.seq;
        if logged.event.detail.command.take().is_some() {
            tx.rewrite_event(logged.seq, &logged.event.detail).await?;
        }
    }
    tx.set_meta(EVENTS_PLACE, &place.to_string()).await?;
    Ok(place > start)
}
