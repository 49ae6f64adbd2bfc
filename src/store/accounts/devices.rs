//! Sign-ins as the devices that Settings lists, and the QR codes that add one.

use crate::domain::accounts::device::{Device, UNKNOWN_DEVICE};
use crate::domain::base::id::{ChannelId, PersonId};
use crate::domain::base::time::{DAY, Timestamp};
use crate::store::engine::statement::statements;
use crate::store::engine::value::args;
use crate::store::{Db, Result, Tx};

statements! {
    DEVICES = "SELECT token_hash, device, network_address, arrived_at, expires_at, after_seq
        FROM sessions LEFT JOIN channels ON session_hash = token_hash
        WHERE sessions.person_id = $1 AND (expires_at > $2 OR channels.id IS NOT NULL)
        ORDER BY COALESCE(arrived_at, 0) DESC, token_hash";
    NAME_DEVICE = "UPDATE sessions SET device = $2, network_address = $3, arrived_at = $4 WHERE token_hash = $1";
    MOVE_PUSHES = "UPDATE channels SET session_hash = $2 WHERE session_hash = $1
        AND person_id = (SELECT person_id FROM sessions WHERE token_hash = $2)";
    TIE_CHANNEL = "UPDATE channels SET session_hash = $2, address = $3 WHERE id = $1";
    END_PUSHES = "DELETE FROM channels WHERE session_hash = $1";
    PAIRING = "SELECT session_hash, expires_at, used FROM pairings WHERE code_hash = $1";
    DELETE_OLD_PAIRINGS = "DELETE FROM pairings WHERE expires_at <= $1 OR (session_hash = $2 AND used = 0)";
    INSERT_PAIRING = "INSERT INTO pairings (code_hash, session_hash, expires_at, used) VALUES ($1, $2, $3, 0)";
    USE_PAIRING = "UPDATE pairings SET used = 1 WHERE code_hash = $1";
    COPY_SESSION = "INSERT INTO sessions (token_hash, person_id, expires_at, fixed, proved_at)
        SELECT $2, person_id, expires_at, fixed, proved_at FROM sessions WHERE token_hash = $1";
}

pub(crate) struct Pairing {
    /// The sign-in that showed it.
    pub session_hash: String,
    pub expires_at: Timestamp,
    pub used: bool,
}

impl Db {
    /// The latest to be signed in first.
    pub(crate) async fn devices(&self, person: PersonId, now: Timestamp) -> Result<Vec<Device>> {
        self.all(DEVICES, args![person, now], |row| {
            Ok(Device {
                id: row.take()?,
                name: (row.take::<Option<String>>()?).unwrap_or_else(|| UNKNOWN_DEVICE.to_owned()),
                arrival: Option::zip(row.take()?, row.take()?),
                has_lapsed: row.take::<Timestamp>()? <= now,
                gets_pushes: row.take::<Option<i64>>()?.is_some(),
            })
        })
        .await
    }

    pub(crate) async fn pairing(&self, code_hash: &str) -> Result<Option<Pairing>> {
        self.one(PAIRING, args![code_hash], |row| {
            Ok(Pairing {
                session_hash: row.take()?,
                expires_at: row.take()?,
                used: row.take()?,
            })
        })
        .await
    }
}

impl Tx {
    pub(crate) async fn name_device(
        &self,
        session_hash: &str,
        name: &str,
        address: &str,
        now: Timestamp,
    ) -> Result<()> {
        let args = args![session_hash, name, address, now];
        self.execute(NAME_DEVICE, args).await
    }

    /// It moves nothing if the two sign-ins are different people's.
    pub(crate) async fn move_pushes(&self, from_session: &str, to_session: &str) -> Result<()> {
        let args = args![from_session, to_session];
        self.execute(MOVE_PUSHES, args).await
    }

    /// The channel takes the device's name, and goes when the device is signed out.
    pub(crate) async fn tie_channel(&self, id: ChannelId, device: &Device) -> Result<()> {
        let args = args![id, device.id, device.name];
        self.execute(TIE_CHANNEL, args).await
    }

    pub(crate) async fn end_pushes_to(&self, device: &Device) -> Result<()> {
        self.execute(END_PUSHES, args![device.id]).await
    }

    /// It replaces any unused code of the same sign-in.
    pub(crate) async fn insert_pairing(
        &self,
        code_hash: &str,
        session_hash: &str,
        until: Timestamp,
    ) -> Result<()> {
        self.execute(DELETE_OLD_PAIRINGS, args![until - DAY, session_hash])
            .await?;
        let args = args![code_hash, session_hash, until];
        self.execute(INSERT_PAIRING, args).await
    }

    /// Opens a sign-in with the age and the end of the one that showed the code. `false` if that has gone.
    pub(crate) async fn use_pairing(
        &self,
        code_hash: &str,
        pairing: &Pairing,
        new_session_hash: &str,
    ) -> Result<bool> {
        self.execute(USE_PAIRING, args![code_hash]).await?;
        let args = args![pairing.session_hash, new_session_hash];
        Ok(self.count_changed(COPY_SESSION, args).await? == 1)
    }
}
