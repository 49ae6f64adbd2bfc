//! The notifications that are still to be sent.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::domain::base::id::{AskId, ChannelId};
use crate::domain::base::job::{Job, JobKind};
use crate::domain::base::time::Timestamp;
use crate::store::engine::value::{Row, args};
use crate::store::{AT_ONCE, Db, Result, StoreError, Tx};

/// Names the number of the last event that the outbox has been fed.
const CURSOR: &str = "outbox cursor";

/// Pairs each ask that the events `$1` to `$2` opened, if it is still open, with each channel of
/// a person who may answer it. An open ask has no event but the one that opened it, unless it
/// takes votes, and then its own job tells its voters. One that opens again gets no second message in
/// chat, where the first gets its buttons back.
///
/// The ask is looked up in a subquery: given a join, SQLite reads every ask there has ever been.
macro_rules! news {
    () => {
        "FROM events
         JOIN channels ON channels.after_seq < events.seq AND channels.group_name IS NULL
         JOIN people ON people.id = channels.person_id
         WHERE events.seq BETWEEN $1 AND $2
           AND (SELECT state FROM asks WHERE asks.id = events.ask_id) = 'open'
           AND NOT EXISTS (SELECT 1 FROM ask_voters WHERE ask_voters.ask_id = events.ask_id)
           AND NOT EXISTS (SELECT 1 FROM chat_messages
                           WHERE chat_messages.ask_id = events.ask_id AND channel_id = channels.id)
           AND (people.admin = 1
                OR people.id = (SELECT owner_id FROM agents WHERE agents.id = events.agent_id)
                OR EXISTS (SELECT 1 FROM approvers
                           WHERE person_id = people.id AND agent_id = events.agent_id))"
    };
}

/// A notification whose turn has come.
#[derive(Debug, Clone, Copy)]
pub struct Queued {
    pub ask: AskId,
    /// How often sending it has failed.
    pub attempts: u32,
}

fn read_cursor(text: &str) -> Result<i64> {
    text.parse()
        .map_err(|_| StoreError::unexpected("the outbox's cursor is not a number"))
}

impl Db {
    /// The event after which there may be news to queue; `None` if no channel listens.
    pub async fn outbox_cursor(&self) -> Result<Option<i64>> {
        let earliest = self.cell::<Option<i64>>("SELECT MIN(after_seq) FROM channels", args![]);
        let Some(earliest) = earliest.await?.flatten() else {
            return Ok(None);
        };
        let fed = self.meta(CURSOR).await?;
        Ok(Some(
            earliest.max(read_cursor(fed.as_deref().unwrap_or("0"))?),
        ))
    }

    /// Whether any channel is to hear of any of these events.
    pub async fn has_news(&self, events: &RangeInclusive<i64>) -> Result<bool> {
        let sql = concat!("SELECT events.seq ", news!(), " LIMIT 1");
        let found = self.all(sql, args![events.start(), events.end()], Row::take::<i64>);
        Ok(!found.await?.is_empty())
    }

    /// New asks go first, so that a message which a receiver keeps refusing holds up no other.
    pub async fn next_queued(&self, channel: ChannelId, now: Timestamp) -> Result<Option<Queued>> {
        let sql = "SELECT ask_id, attempts FROM outbox WHERE channel_id = $1 AND due_at <= $2
                   ORDER BY attempts, ask_id LIMIT 1";
        self.one(sql, args![channel, now], |row| {
            Ok(Queued {
                ask: row.take()?,
                attempts: row.take()?,
            })
        })
        .await
    }

    /// When the channel next has something to send.
    pub(crate) async fn next_due(&self, channel: ChannelId) -> Result<Option<Timestamp>> {
        let sql = "SELECT MIN(due_at) FROM outbox WHERE channel_id = $1";
        Ok(self.cell(sql, args![channel]).await?.flatten())
    }

    /// How many notifications of open asks are unsent, and when the oldest of those asks was made.
    pub async fn outbox_backlog(&self) -> Result<(u32, Option<Timestamp>)> {
        let sql = "SELECT COUNT(*), MIN(created_at) FROM outbox
                   JOIN asks ON asks.id = ask_id WHERE state = 'open'";
        let rows = self.all(sql, args![], |row| Ok((row.take()?, row.take()?)));
        Ok(rows.await?.pop().unwrap_or_default())
    }
}

impl Tx {
    /// Queues the news in those of `events` that no replica has queued yet.
    pub async fn queue_news(&self, events: &RangeInclusive<i64>) -> Result<()> {
        self.hold_briefly().await?;
        let fed = read_cursor(&self.lock_meta(CURSOR, "0").await?)?;
        let sql = concat!(
            "INSERT INTO outbox (channel_id, ask_id, attempts, due_at)
             SELECT channels.id, events.ask_id, 0, 0 ",
            news!(),
            " ON CONFLICT DO NOTHING RETURNING channel_id"
        );
        let args = args![(fed + 1).max(*events.start()), events.end()];
        self.wake_channels(self.all(sql, args, Row::take).await?)
            .await?;
        self.set_meta(CURSOR, &fed.max(*events.end()).to_string())
            .await
    }

    /// Queues the news of `ask` for each channel of the person with this address, unless it is tied to a group.
    pub(crate) async fn queue_for(&self, ask: AskId, email: &str) -> Result<()> {
        let sql = "INSERT INTO outbox (channel_id, ask_id, attempts, due_at)
            SELECT channels.id, $1, 0, 0 FROM channels JOIN people ON people.id = person_id
            WHERE email = $2 AND after_seq IS NOT NULL AND group_name IS NULL
            ON CONFLICT DO NOTHING RETURNING channel_id";
        self.wake_channels(self.all(sql, args![ask, email], Row::take).await?)
            .await
    }

    /// Queues the news of `ask` for each channel that is tied to `group`.
    pub(crate) async fn queue_for_group(&self, ask: AskId, group: &str) -> Result<()> {
        let sql = "INSERT INTO outbox (channel_id, ask_id, attempts, due_at)
            SELECT id, $1, 0, 0 FROM channels WHERE group_name = $2 AND after_seq IS NOT NULL
            ON CONFLICT DO NOTHING RETURNING channel_id";
        self.wake_channels(self.all(sql, args![ask, group], Row::take).await?)
            .await
    }

    /// Gives each of `channels` a job.
    pub(super) async fn wake_channels(&self, channels: Vec<ChannelId>) -> Result<()> {
        for channel in BTreeSet::from_iter(channels) {
            self.schedule(&Job::new(JobKind::Notify, channel), AT_ONCE)
                .await?;
        }
        Ok(())
    }

    /// Makes all that a channel has queued due at once.
    pub async fn hasten_channel(&self, channel: ChannelId) -> Result<()> {
        self.hasten(&Job::new(JobKind::Notify, channel)).await?;
        let sql = "UPDATE outbox SET due_at = 0 WHERE channel_id = $1";
        self.execute(sql, args![channel]).await.map(drop)
    }

    pub async fn postpone_queued(
        &self,
        channel: ChannelId,
        ask: AskId,
        until: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE outbox SET attempts = attempts + 1, due_at = $3
                   WHERE channel_id = $1 AND ask_id = $2";
        self.execute(sql, args![channel, ask, until])
            .await
            .map(drop)
    }

    pub async fn delete_queued(&self, channel: ChannelId, ask: AskId) -> Result<()> {
        let sql = "DELETE FROM outbox WHERE channel_id = $1 AND ask_id = $2";
        self.execute(sql, args![channel, ask]).await.map(drop)
    }

    /// Drops all that a channel has queued about asks that are no longer open.
    pub async fn delete_stale_queued(&self, channel: ChannelId) -> Result<()> {
        let sql = "DELETE FROM outbox WHERE channel_id = $1 AND NOT EXISTS
                   (SELECT 1 FROM asks WHERE asks.id = outbox.ask_id AND state = 'open')";
        self.execute(sql, args![channel]).await.map(drop)
    }
}
