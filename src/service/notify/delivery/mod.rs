//! The job that sends what is queued for one recipient. Each kind of delivery has a file that makes
//! one attempt, and the order, the retries and the rests are decided here.
//!
//! A delivery stays due until its arrival is written down. If the process dies in between, it is
//! sent again, under the same id.

mod callback;
mod chat;
mod link_mail;
mod notice;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::{Attempt, note_attempt};
use crate::domain::base::id::{AskId, ChannelId};
use crate::domain::base::job::{Job, JobKind, NextRun};
use crate::domain::base::time::Timestamp;
use crate::domain::notify::delivery::{Delivery, DeliveryKind};
use crate::outbound::notify::Undelivered;
use crate::service::notify::Notices;
use crate::service::{Error, Result};
use crate::store::Tx;

/// The most requests that an agent's receiver has to hand at once, and so can leave hanging. Other
/// recipients get one at a time, so that their messages keep their order.
const CALLBACKS_AT_A_TIME: u32 = 32;
/// How long those others rest after a failure, unless they ask for longer.
const REST: Duration = Duration::from_secs(1);
/// How often to look for more while requests are under way.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// What came of trying a delivery. The default is that there was nothing left to say.
#[derive(Default)]
struct Outcome {
    /// How it went, if that says something about the recipient.
    attempt: Option<Attempt>,
    /// The content to keep it with once it has arrived. Without any, it leaves the queue.
    kept: Option<Value>,
}

impl From<Attempt> for Outcome {
    fn from(attempt: Attempt) -> Self {
        Self {
            attempt: Some(attempt),
            kept: None,
        }
    }
}

impl Notices {
    pub(in crate::service) async fn send_deliveries(&self, job: &Job) -> Result<NextRun> {
        let at_a_time = match job.kind {
            JobKind::Callback => CALLBACKS_AT_A_TIME,
            _ => 1,
        };
        if job.kind == JobKind::Notify {
            let channel = job.key.clone();
            let drop_stale = move |tx: Tx| async move { tx.delete_stale_notices(&channel).await };
            self.store.write(drop_stale).await?;
        }
        let (mut alarm, reading) = (self.alarm.listen(&job.key), Arc::new(Mutex::new(())));
        let (mut sending, mut under_way) = (JoinSet::new(), HashSet::new());
        loop {
            let pending = self.store.pending_deliveries(&job.key, at_a_time).await?;
            let (soonest, now) = (pending.first().and_then(|it| it.due_at), self.clock.now());
            for delivery in pending {
                if delivery.due_at.is_some_and(|due| due <= now)
                    && under_way.len() < at_a_time as usize
                    && !self.shutdown.is_cancelled()
                    && under_way.insert(delivery.id.clone())
                {
                    sending.spawn(self.clone().deliver(delivery, reading.clone()));
                }
            }
            if sending.is_empty() {
                return Ok(soonest.map_or(NextRun::Never, NextRun::At));
            }
            let first = tokio::select! {
                ended = sending.join_next() => ended,
                () = alarm.rung() => None,
                () = sleep(LOOK_EVERY) => None,
            };
            for ended in first
                .into_iter()
                .chain(std::iter::from_fn(|| sending.try_join_next()))
            {
                let (id, rest_until) = ended??;
                under_way.remove(&id);
                if let Some(end) = rest_until.filter(|_| at_a_time == 1) {
                    return Ok(NextRun::NotBefore(end));
                }
            }
        }
    }

    /// Makes one attempt, and writes down how it went. Gives the delivery's id, and after a failure
    /// the end of its recipient's rest.
    async fn deliver(
        self,
        delivery: Delivery,
        reading: Arc<Mutex<()>>,
    ) -> Result<(String, Option<Timestamp>)> {
        let tried = match delivery.kind {
            DeliveryKind::Notice => notice::send(&self, &delivery).await,
            DeliveryKind::ChatUpdate => chat::update(&self, &delivery).await,
            DeliveryKind::LinkMail => link_mail::send(&self, &delivery).await,
            DeliveryKind::Callback => callback::send(&self, &delivery, &reading).await,
        };
        let outcome = match tried {
            // It waits like one that was refused, so the others go ahead.
            Err(error @ Error::Internal(_)) => {
                error.log();
                Outcome::from(Err(Undelivered::because("askfirst could not read the ask")))
            }
            tried => tried?,
        };
        let (id, now) = (delivery.id.clone(), self.clock.now());
        let mut rest_until = None;
        if let Some(Err(failure)) = &outcome.attempt {
            let (kind, to) = (delivery.kind, &delivery.recipient);
            tracing::warn!(%kind, to, error = failure.error, "a notification failed");
            rest_until = Some(now + failure.retry_after.unwrap_or_default().max(REST));
        }
        let save = move |tx: Tx| save_outcome(tx, delivery, outcome, now);
        self.store.write(save).await?;
        Ok((id, rest_until))
    }
}

async fn save_outcome(tx: Tx, mut it: Delivery, outcome: Outcome, now: Timestamp) -> Result<()> {
    let failure = outcome.attempt.clone().and_then(|attempt| attempt.err());
    let is_kept = failure.is_some() || outcome.kept.is_some();
    let to_retry = failure.as_ref().filter(|failure| !failure.is_gone);
    it.due_at = to_retry.and_then(|failure| it.retry_at(now, failure.retry_after));
    (it.attempted_at, it.error) = (Some(now), failure.map(|failure| failure.error));
    if let Some(content) = outcome.kept {
        it.content = content;
    }
    // Whoever changes a channel and its deliveries locks the channel first.
    if it.job().kind == JobKind::Notify
        && let Some(attempt) = &outcome.attempt
    {
        note_attempt(&tx, channel_and_ask(&it)?.0, attempt, now).await?;
    }
    match is_kept {
        true => tx.note_delivery_attempt(&it).await?,
        false => tx.delete_delivery(&it).await?,
    }
    if it.kind == DeliveryKind::LinkMail {
        link_mail::update_outage(&tx, &it, now).await?;
    }
    Ok(())
}

fn channel_and_ask(delivery: &Delivery) -> Result<(ChannelId, AskId)> {
    let both = delivery.recipient.parse().ok().zip(delivery.ask);
    both.context("a delivery has no channel or no ask")
        .map_err(Error::Internal)
}
