//! Notification channels.

use crate::domain::base::id::{ChannelId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::domain::connections::connection::vault::Sealed;
use crate::domain::notify::channel::{Channel, Failure};
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

macro_rules! select_channels {
    ($rest:literal) => {
        concat!(
            "SELECT id, person_id, type, address, endpoint, include_args, created_at, after_seq,
                    delivered_at, failed_at, error, group_name FROM channels ",
            $rest
        )
    };
}

statements! {
    CHANNEL = select_channels!("WHERE id = $1");
    CHANNELS_OF = select_channels!("WHERE person_id = $1 ORDER BY id");
    ALL_CHANNELS = select_channels!("ORDER BY id");
    INSERT_CHANNEL = "INSERT INTO channels (id, person_id, type, address, endpoint, include_args,
                              created_at, after_seq, group_name)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)";
    SET_CHANNEL_ENDPOINT = "UPDATE channels SET endpoint = $2 WHERE id = $1";
    DELETE_CHANNEL = "DELETE FROM channels WHERE id = $1";
    CHANNEL_WORKED = "UPDATE channels SET delivered_at = $2, failed_at = NULL, error = NULL,
        after_seq = COALESCE(after_seq, $3) WHERE id = $1";
    CHANNEL_FAILED = "UPDATE channels SET failed_at = $2, error = $3 WHERE id = $1";
    DISABLE_CHANNEL = "UPDATE channels SET after_seq = NULL WHERE id = $1";
    DELETE_NOTICES =
        "DELETE FROM deliveries WHERE recipient = $1 AND kind = 'notice'";
}

fn read_channel(row: &mut Row) -> Result<Channel> {
    Ok(Channel {
        id: row.take()?,
        person: row.take()?,
        kind: row.take()?,
        address: row.take()?,
        endpoint: Sealed(row.take()?),
        include_args: row.take()?,
        created_at: row.take()?,
        disabled: row.take::<Option<i64>>()?.is_none(),
        delivered_at: row.take()?,
        failure: Option::zip(row.take()?, row.take()?).map(|(at, error)| Failure { at, error }),
        group: row.take()?,
    })
}

impl Db {
    pub async fn channel(&self, id: ChannelId) -> Result<Option<Channel>> {
        self.one(CHANNEL, args![id], read_channel).await
    }

    /// Oldest first.
    pub(crate) async fn channels_of(&self, person: PersonId) -> Result<Vec<Channel>> {
        self.all(CHANNELS_OF, args![person], read_channel).await
    }

    pub(crate) async fn all_channels(&self) -> Result<Vec<Channel>> {
        self.all(ALL_CHANNELS, args![], read_channel).await
    }
}

impl Tx {
    /// Saves a channel that hears of the events from now on.
    pub(crate) async fn insert_channel(&self, it: &Channel) -> Result<()> {
        let head = self.last_event().await?;
        let args = args![
            it.id,
            it.person,
            it.kind,
            it.address,
            it.endpoint.0,
            it.include_args,
            it.created_at,
            head,
            it.group
        ];
        self.execute(INSERT_CHANNEL, args).await
    }

    pub(crate) async fn set_channel_endpoint(
        &self,
        id: ChannelId,
        endpoint: &Sealed,
    ) -> Result<()> {
        self.execute(SET_CHANNEL_ENDPOINT, args![id, endpoint.0])
            .await
    }

    pub(crate) async fn delete_channel(&self, id: ChannelId) -> Result<()> {
        self.execute(DELETE_CHANNEL, args![id]).await?;
        self.delete_deliveries_to(&id.to_string()).await
    }

    /// Notes that a message arrived. A disabled channel hears of events again from now on.
    pub(crate) async fn channel_worked(&self, id: ChannelId, at: Timestamp) -> Result<()> {
        let head = self.last_event().await?;
        self.execute(CHANNEL_WORKED, args![id, at, head]).await
    }

    pub(crate) async fn channel_failed(&self, id: ChannelId, failure: &Failure) -> Result<()> {
        self.execute(CHANNEL_FAILED, args![id, failure.at, failure.error])
            .await
    }

    /// Stops the channel hearing of events, and drops what it had still to send.
    pub(crate) async fn disable_channel(&self, id: ChannelId) -> Result<()> {
        self.execute(DISABLE_CHANNEL, args![id]).await?;
        self.execute(DELETE_NOTICES, args![id]).await
    }
}
