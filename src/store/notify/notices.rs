//! Finds which channels are to hear of an ask, and queues that. A notice's id is that of its ask.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::domain::base::id::{AskId, ChannelId};
use crate::domain::base::job::{Job, JobKind};
use crate::domain::base::time::Timestamp;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{AT_ONCE, Db, Result, StoreError, Tx};

/// Names the number of the last event that the queue has been fed.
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
           AND NOT EXISTS (SELECT 1 FROM deliveries AS posted WHERE posted.kind = 'chat_update'
                           AND posted.ask_id = events.ask_id AND posted.recipient || '' = channels.id)
           AND (people.admin = 1
                OR people.id = (SELECT owner_id FROM agents WHERE agents.id = events.agent_id)
                OR EXISTS (SELECT 1 FROM approvers
                           WHERE person_id = people.id AND agent_id = events.agent_id))"
    };
}

/// The messages in chat about the asks of the events `$1` to `$2`.
macro_rules! touched {
    () => {
        "WHERE kind = 'chat_update'
           AND ask_id IN (SELECT events.ask_id FROM events WHERE seq BETWEEN $1 AND $2)"
    };
}

/// Goes on with the channel, the ask twice and the time.
macro_rules! insert_notices {
    () => {
        "INSERT INTO deliveries (kind, content, due_at, attempts, changes, recipient, id, ask_id, created_at)
         SELECT 'notice', 'null', 1, 0, 0, "
    };
}

statements! {
    OUTBOX_CURSOR = "SELECT MIN(after_seq) FROM channels";
    HAS_NEWS = concat!("SELECT events.seq ", news!(), " LIMIT 1");
    TOUCHES_CHAT =
        concat!("SELECT changes FROM deliveries ", touched!(), " LIMIT 1");
    BACKLOG = "SELECT COUNT(*), MIN(asks.created_at) FROM deliveries
        JOIN channels ON channels.id = recipient JOIN asks ON asks.id = deliveries.ask_id
        WHERE deliveries.kind = 'notice' AND deliveries.due_at IS NOT NULL AND state = 'open'";
    QUEUE_NEWS = concat!(
        insert_notices!(),
        "channels.id, events.ask_id, events.ask_id, events.at ",
        news!(),
        " ON CONFLICT DO NOTHING RETURNING recipient"
    );
    QUEUE_FOR_PERSON = concat!(
        insert_notices!(),
        "channels.id, $1, $1, $3 FROM channels JOIN people ON people.id = person_id
        WHERE email = $2 AND after_seq IS NOT NULL AND group_name IS NULL
        ON CONFLICT DO NOTHING RETURNING recipient"
    );
    QUEUE_FOR_GROUP = concat!(
        insert_notices!(),
        "id, $1, $1, $3 FROM channels WHERE group_name = $2 AND after_seq IS NOT NULL
        ON CONFLICT DO NOTHING RETURNING recipient"
    );
    TOUCH_CHAT = concat!(
        "UPDATE deliveries SET changes = changes + 1, due_at = COALESCE(due_at, $3),
            attempts = CASE WHEN error IS NULL THEN 0 ELSE attempts END ",
        touched!(),
        " RETURNING recipient"
    );
    DELETE_STALE_NOTICES = "DELETE FROM deliveries
        WHERE recipient = $1 AND kind = 'notice' AND due_at IS NOT NULL AND NOT EXISTS
            (SELECT 1 FROM asks WHERE asks.id = deliveries.ask_id AND state = 'open')";
}

fn read_cursor(text: &str) -> Result<i64> {
    text.parse()
        .map_err(|_| StoreError::unexpected("the outbox's cursor is not a number"))
}

impl Db {
    /// The event after which there may be news to queue; `None` if no channel listens.
    pub(crate) async fn outbox_cursor(&self) -> Result<Option<i64>> {
        let earliest = self.cell::<Option<i64>>(OUTBOX_CURSOR, args![]);
        let Some(earliest) = earliest.await?.flatten() else {
            return Ok(None);
        };
        let fed = self.meta(CURSOR).await?;
        Ok(Some(
            earliest.max(read_cursor(fed.as_deref().unwrap_or("0"))?),
        ))
    }

    /// Whether any channel is to hear of any of these events.
    pub(crate) async fn has_news(&self, events: &RangeInclusive<i64>) -> Result<bool> {
        let found = self.all(
            HAS_NEWS,
            args![events.start(), events.end()],
            Row::take::<i64>,
        );
        Ok(!found.await?.is_empty())
    }

    pub(crate) async fn touches_chat_messages(&self, events: &RangeInclusive<i64>) -> Result<bool> {
        let found = self.all(
            TOUCHES_CHAT,
            args![events.start(), events.end()],
            Row::take::<i64>,
        );
        Ok(!found.await?.is_empty())
    }

    /// How many notifications of open asks are unsent, and when the oldest of those asks was made.
    pub(crate) async fn outbox_backlog(&self) -> Result<(u32, Option<Timestamp>)> {
        let rows = self.all(BACKLOG, args![], Row::take_two);
        Ok(rows.await?.pop().unwrap_or_default())
    }
}

impl Tx {
    /// Queues the news in those of `events` that no replica has queued yet.
    pub(crate) async fn queue_news(&self, events: &RangeInclusive<i64>) -> Result<()> {
        self.hold_briefly().await?;
        let fed = read_cursor(&self.lock_meta(CURSOR, "0").await?)?;
        let args = args![(fed + 1).max(*events.start()), events.end()];
        self.wake_channels(self.all(QUEUE_NEWS, args, Row::take).await?)
            .await?;
        self.set_meta(CURSOR, &fed.max(*events.end()).to_string())
            .await
    }

    /// Queues the news of `ask` for each channel of the person with this address, unless it is tied to a group.
    pub(crate) async fn queue_for(&self, ask: AskId, email: &str, now: Timestamp) -> Result<()> {
        let channels = self.all(QUEUE_FOR_PERSON, args![ask, email, now], Row::take);
        self.wake_channels(channels.await?).await
    }

    /// Queues the news of `ask` for each channel that is tied to `group`.
    pub(crate) async fn queue_for_group(
        &self,
        ask: AskId,
        group: &str,
        now: Timestamp,
    ) -> Result<()> {
        let channels = self.all(QUEUE_FOR_GROUP, args![ask, group, now], Row::take);
        self.wake_channels(channels.await?).await
    }

    /// Makes due the messages in chat about the asks of `events`.
    pub(crate) async fn touch_chat_messages(&self, events: &RangeInclusive<i64>) -> Result<()> {
        let args = args![events.start(), events.end(), AT_ONCE];
        self.wake_channels(self.all(TOUCH_CHAT, args, Row::take).await?)
            .await
    }

    /// Gives each of `channels` a job.
    async fn wake_channels(&self, channels: Vec<ChannelId>) -> Result<()> {
        for channel in BTreeSet::from_iter(channels) {
            self.schedule(&Job::new(JobKind::Notify, channel), AT_ONCE)
                .await?;
        }
        Ok(())
    }

    /// Drops a channel's notices of asks that are no longer open.
    pub(crate) async fn delete_stale_notices(&self, channel: &str) -> Result<()> {
        self.execute(DELETE_STALE_NOTICES, args![channel]).await
    }
}
