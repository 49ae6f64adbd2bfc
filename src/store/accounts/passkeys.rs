//! Passkeys, and the challenges that browsers have yet to sign.

use crate::domain::accounts::passkey::Passkey;
use crate::domain::base::id::{PasskeyId, PersonId};
use crate::domain::base::time::Timestamp;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

macro_rules! select_passkeys {
    () => {
        "SELECT id, person_id, host, name, credential, added_at, used_at, signs_in FROM passkeys WHERE "
    };
}

statements! {
    PASSKEYS_OF = concat!(select_passkeys!(), "person_id = $1 ORDER BY id");
    PASSKEY_BY_CREDENTIAL = concat!(select_passkeys!(), "credential_id = $1");
    INSERT_PASSKEY = "INSERT INTO passkeys (id, person_id, host, name, credential_id, credential, added_at, signs_in)
        VALUES ($1, $2, $3, $4, $5, $6, $7, 1) ON CONFLICT DO NOTHING";
    NOTE_PASSKEY_USED = "UPDATE passkeys SET credential = $2, used_at = $3, signs_in = 1 WHERE id = $1";
    STOP_PASSKEYS_SIGNING_IN = "UPDATE passkeys SET signs_in = 0 WHERE person_id = $1";
    DELETE_PASSKEY = "DELETE FROM passkeys WHERE id = $1";
    DELETE_LAPSED_CHALLENGES = "DELETE FROM passkey_challenges WHERE ticket_hash IN
        (SELECT ticket_hash FROM passkey_challenges WHERE expires_at <= $1 LIMIT 1000)";
    INSERT_CHALLENGE = "INSERT INTO passkey_challenges (ticket_hash, subject, state, expires_at) VALUES ($1, $2, $3, $4)";
    TAKE_CHALLENGE = "DELETE FROM passkey_challenges WHERE ticket_hash = $1 RETURNING subject, state, expires_at";
}

#[derive(Clone)]
pub(crate) struct StoredChallenge {
    pub subject: String,
    /// What the library needs to check the reply, as JSON.
    pub state: String,
    pub expires_at: Timestamp,
}

fn read_passkey(row: &mut Row) -> Result<Passkey> {
    Ok(Passkey {
        id: row.take()?,
        person: row.take()?,
        host: row.take()?,
        name: row.take()?,
        credential: row.take_json()?,
        added_at: row.take()?,
        used_at: row.take()?,
        signs_in: row.take()?,
    })
}

impl Db {
    /// For every host, oldest first.
    pub(crate) async fn passkeys_of(&self, person: PersonId) -> Result<Vec<Passkey>> {
        self.all(PASSKEYS_OF, args![person], read_passkey).await
    }

    pub(crate) async fn passkey_by_credential(&self, id: &[u8]) -> Result<Option<Passkey>> {
        self.one(PASSKEY_BY_CREDENTIAL, args![hex::encode(id)], read_passkey)
            .await
    }
}

impl Tx {
    /// `false` if anyone has added this credential already.
    pub(crate) async fn insert_passkey(&self, it: &Passkey) -> Result<bool> {
        let args = args![
            it.id,
            it.person,
            it.host,
            it.name,
            hex::encode(it.credential.cred_id()),
            json(&it.credential)?,
            it.added_at
        ];
        Ok(self.count_changed(INSERT_PASSKEY, args).await? == 1)
    }

    /// Saves its counter, and lets it sign in. `false` if it has been removed.
    pub(crate) async fn note_passkey_used(&self, it: &Passkey, now: Timestamp) -> Result<bool> {
        let args = args![it.id, json(&it.credential)?, now];
        Ok(self.count_changed(NOTE_PASSKEY_USED, args).await? == 1)
    }

    pub(super) async fn stop_passkeys_signing_in(&self, person: PersonId) -> Result<()> {
        self.execute(STOP_PASSKEYS_SIGNING_IN, args![person]).await
    }

    pub(crate) async fn delete_passkey(&self, id: PasskeyId) -> Result<()> {
        self.execute(DELETE_PASSKEY, args![id]).await
    }

    pub(crate) async fn insert_challenge(
        &self,
        ticket_hash: &str,
        it: &StoredChallenge,
        now: Timestamp,
    ) -> Result<()> {
        self.execute(DELETE_LAPSED_CHALLENGES, args![now]).await?;
        let args = args![ticket_hash, it.subject, it.state, it.expires_at];
        self.execute(INSERT_CHALLENGE, args).await
    }

    pub(crate) async fn take_challenge(
        &self,
        ticket_hash: &str,
    ) -> Result<Option<StoredChallenge>> {
        self.one(TAKE_CHALLENGE, args![ticket_hash], |row| {
            Ok(StoredChallenge {
                subject: row.take()?,
                state: row.take()?,
                expires_at: row.take()?,
            })
        })
        .await
    }
}
