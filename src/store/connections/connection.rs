//! Connections, and the sign-ins at vendors that lead to them.

use crate::domain::base::id::{AskId, ConnectionId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::domain::connections::connection::vault::Sealed;
use crate::domain::connections::connection::{Connection, Spec};
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

/// What never changes about a connection.
pub struct ConnectionRow<'a> {
    pub id: ConnectionId,
    pub owner: PersonId,
    pub spec: &'a Spec,
    pub made_by: Option<AskId>,
}

macro_rules! select {
    () => {
        "SELECT id, owner_id, (SELECT email FROM people WHERE people.id = owner_id), spec,
                credential, generation, renewing_until, made_by_ask, entered_by, entered_at,
                refused_at, created_at, worked_at, failed_at, failure
         FROM connections WHERE "
    };
}

statements! {
    CONNECTION = concat!(select!(), "id = $1");
    CONNECTION_TO = concat!(select!(), "owner_id = $1 AND vendor = $2");
    INSERT_CONNECTION = "INSERT INTO connections (id, owner_id, vendor, spec, made_by_ask, credential,
                                 generation, entered_by, entered_at, created_at)
        VALUES ($1, $2, $3, $4, $5, $6, 1, $7, $8, $8) ON CONFLICT DO NOTHING";
    SET_SPEC = "UPDATE connections SET spec = $2 WHERE id = $1";
    SET_CREDENTIAL = "UPDATE connections
        SET credential = $2, entered_by = $3, entered_at = $4,
            generation = generation + 1, renewing_until = NULL, refused_at = NULL,
            worked_at = NULL, failed_at = NULL, failure = NULL
        WHERE id = $1";
    RESEAL_CREDENTIAL = "UPDATE connections SET credential = $3 WHERE id = $1 AND generation = $2";
    MOVE_CONNECTION = "UPDATE connections SET owner_id = $3, credential = $4, generation = generation + 1
        WHERE id = $1 AND generation = $2 AND COALESCE(renewing_until, 0) <= $5";
    LEASE_RENEWAL = "UPDATE connections SET renewing_until = $4
        WHERE id = $1 AND generation = $2 AND COALESCE(renewing_until, 0) <= $3";
    FINISH_RENEWAL = "UPDATE connections
        SET credential = $3, generation = generation + 1, renewing_until = NULL
        WHERE id = $1 AND generation = $2";
    ABANDON_RENEWAL = "UPDATE connections SET renewing_until = NULL WHERE id = $1 AND generation = $2";
    SET_REFUSED = "UPDATE connections SET refused_at = $3 WHERE id = $1 AND generation = $2";
    SET_FAILURE = "UPDATE connections SET failed_at = $2, failure = $3
        WHERE id = $1 AND entered_at <= $2 AND worked_at IS NULL";
    SET_WORKING = "UPDATE connections
        SET refused_at = NULL, worked_at = COALESCE(worked_at, $3), failed_at = NULL, failure = NULL
        WHERE id = $1 AND generation = $2";
    DELETE_CONNECTION = "DELETE FROM connections WHERE id = $1";
    INSERT_VENDOR_SIGN_IN = "INSERT INTO vendor_sign_ins (state_hash, person_id, expires_at, sign_in)
        VALUES ($1, $2, $3, $4)";
    TAKE_VENDOR_SIGN_IN = "DELETE FROM vendor_sign_ins
        WHERE state_hash = $1 AND person_id = $2 AND expires_at > $3 RETURNING sign_in";
    DELETE_LAPSED_VENDOR_SIGN_INS = "DELETE FROM vendor_sign_ins WHERE expires_at <= $1";
}

fn read_connection(row: &mut Row) -> Result<Connection> {
    Ok(Connection {
        id: row.take()?,
        owner: row.take()?,
        owner_email: row.take()?,
        spec: row.take_json()?,
        credential: Sealed(row.take()?),
        generation: row.take()?,
        renewing_until: row.take()?,
        made_by: row.take()?,
        entered_by: row.take()?,
        entered_at: row.take()?,
        refused_at: row.take()?,
        created_at: row.take()?,
        worked_at: row.take()?,
        failure: Option::zip(row.take()?, row.take()?),
    })
}

impl Db {
    pub async fn connection(&self, id: ConnectionId) -> Result<Option<Connection>> {
        self.one(CONNECTION, args![id], read_connection).await
    }

    pub(crate) async fn connection_to(
        &self,
        owner: PersonId,
        vendor: &str,
    ) -> Result<Option<Connection>> {
        self.one(CONNECTION_TO, args![owner, vendor], read_connection)
            .await
    }

    /// One owner's, or everyone's, by vendor.
    pub async fn connections(&self, owner: Option<PersonId>) -> Result<Vec<Connection>> {
        let only = Conditions::new("TRUE").and("owner_id = ?", owner);
        let sql = format!("{}{} ORDER BY vendor, id", select!(), only.sql);
        self.all(sql, only.args, read_connection).await
    }
}

impl Tx {
    /// Does nothing if the owner already has a connection to the vendor.
    pub(crate) async fn insert_connection(
        &self,
        it: ConnectionRow<'_>,
        credential: &Sealed,
        by: &str,
        now: Timestamp,
    ) -> Result<()> {
        let args = args![
            it.id,
            it.owner,
            it.spec.vendor,
            json(it.spec)?,
            it.made_by,
            credential.0,
            by,
            now
        ];
        self.execute(INSERT_CONNECTION, args).await
    }

    /// `spec` must lead where the stored one does, since the credential is bound to that.
    pub(crate) async fn set_spec(&self, id: ConnectionId, spec: &Spec) -> Result<()> {
        self.execute(SET_SPEC, args![id, json(spec)?]).await
    }

    /// Stores what a person entered. A renewal of the old tokens that is under way comes to nothing.
    pub(crate) async fn set_credential(
        &self,
        id: ConnectionId,
        credential: &Sealed,
        by: &str,
        now: Timestamp,
    ) -> Result<()> {
        self.execute(SET_CREDENTIAL, args![id, credential.0, by, now])
            .await
    }

    /// Stores the same credential under another key, unless it has changed since it was read.
    pub(crate) async fn reseal_credential(
        &self,
        read: &Connection,
        resealed: &Sealed,
    ) -> Result<()> {
        self.execute(
            RESEAL_CREDENTIAL,
            args![read.id, read.generation, resealed.0],
        )
        .await
    }

    /// Gives the connection to `owner`, with its credential sealed for them. `false` if the
    /// credential has changed since it was read, or is being renewed.
    pub(crate) async fn move_connection(
        &self,
        read: &Connection,
        owner: PersonId,
        resealed: &Sealed,
        now: Timestamp,
    ) -> Result<bool> {
        let args = args![read.id, read.generation, owner, resealed.0, now];
        Ok(self.count_changed(MOVE_CONNECTION, args).await? == 1)
    }

    /// Wins the sole right to renew the tokens that were read; `false` if another has, or did.
    pub(crate) async fn lease_renewal(
        &self,
        read: &Connection,
        now: Timestamp,
        until: Timestamp,
    ) -> Result<bool> {
        let args = args![read.id, read.generation, now, until];
        Ok(self.count_changed(LEASE_RENEWAL, args).await? == 1)
    }

    /// Ends the lease with new tokens, unless the credential has changed since it was read.
    pub(crate) async fn finish_renewal(&self, read: &Connection, renewed: &Sealed) -> Result<()> {
        self.execute(FINISH_RENEWAL, args![read.id, read.generation, renewed.0])
            .await
    }

    pub(crate) async fn abandon_renewal(&self, read: &Connection) -> Result<()> {
        self.execute(ABANDON_RENEWAL, args![read.id, read.generation])
            .await
    }

    /// Notes that the vendor refuses the credential that was read; `false` if it has changed.
    pub(crate) async fn set_refused(&self, read: &Connection, at: Timestamp) -> Result<bool> {
        let args = args![read.id, read.generation, at];
        Ok(self.count_changed(SET_REFUSED, args).await? == 1)
    }

    /// Notes that the vendor accepts the credential that was read, unless it has changed.
    pub(crate) async fn set_working(&self, read: &Connection, at: Timestamp) -> Result<()> {
        self.execute(SET_WORKING, args![read.id, read.generation, at])
            .await
    }

    /// Notes why a request that began `at` that time failed, unless one has worked or the
    /// credential is newer.
    pub(crate) async fn set_failure(
        &self,
        id: ConnectionId,
        at: Timestamp,
        why: &str,
    ) -> Result<()> {
        self.execute(SET_FAILURE, args![id, at, why]).await
    }

    pub(crate) async fn delete_connection(&self, id: ConnectionId) -> Result<bool> {
        Ok(self.count_changed(DELETE_CONNECTION, args![id]).await? == 1)
    }

    pub(crate) async fn insert_vendor_sign_in(
        &self,
        state_hash: &str,
        person: PersonId,
        sign_in: &Sealed,
        until: Timestamp,
    ) -> Result<()> {
        self.execute(
            INSERT_VENDOR_SIGN_IN,
            args![state_hash, person, until, sign_in.0],
        )
        .await
    }

    /// Gives a sign-in once, and only to the person who began it.
    pub(crate) async fn take_vendor_sign_in(
        &self,
        state_hash: &str,
        person: PersonId,
        now: Timestamp,
    ) -> Result<Option<Sealed>> {
        Ok(self
            .cell(TAKE_VENDOR_SIGN_IN, args![state_hash, person, now])
            .await?
            .map(Sealed))
    }

    pub(crate) async fn delete_lapsed_vendor_sign_ins(&self, now: Timestamp) -> Result<()> {
        self.execute(DELETE_LAPSED_VENDOR_SIGN_INS, args![now])
            .await
    }
}
