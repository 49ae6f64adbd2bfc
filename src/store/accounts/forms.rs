//! The forms that a person has sent, and those that are kept for them.

use crate::domain::base::id::PersonId;
use crate::domain::base::time::Timestamp;
use crate::domain::connections::connection::vault::Sealed;
use crate::store::engine::statement::statements;
use crate::store::engine::value::args;
use crate::store::{Db, Result, Tx};

statements! {
    SENT_FORM = "SELECT sent_at, result FROM sent_forms WHERE token_hash = $1";
    KEPT_FORM = "SELECT fields FROM kept_forms WHERE token_hash = $1 AND kept_at > $2";
    INSERT_SENT_FORM = "INSERT INTO sent_forms (token_hash, person_id, sent_at) VALUES ($1, $2, $3)
        ON CONFLICT DO NOTHING";
    FINISH_SENT_FORM = "UPDATE sent_forms SET result = $2 WHERE token_hash = $1";
    DELETE_SENT_FORM = "DELETE FROM sent_forms WHERE token_hash = $1";
    KEEP_NEWEST_FORMS = "DELETE FROM kept_forms WHERE person_id = $1 AND token_hash NOT IN
        (SELECT token_hash FROM kept_forms WHERE person_id = $1
         ORDER BY kept_at DESC LIMIT $2)";
    INSERT_KEPT_FORM = "INSERT INTO kept_forms (token_hash, person_id, kept_at, fields)
        VALUES ($1, $2, $3, $4)";
    DELETE_OLD_SENT_FORMS = "DELETE FROM sent_forms WHERE sent_at <= $1";
    DELETE_OLD_KEPT_FORMS = "DELETE FROM kept_forms WHERE kept_at <= $1";
}

impl Db {
    /// When the form was sent, and its result if it has one yet.
    pub(crate) async fn sent_form(
        &self,
        token_hash: &str,
    ) -> Result<Option<(Timestamp, Option<Sealed>)>> {
        self.one(SENT_FORM, args![token_hash], |row| {
            Ok((row.take()?, row.take::<Option<String>>()?.map(Sealed)))
        })
        .await
    }

    pub(crate) async fn kept_form(
        &self,
        token_hash: &str,
        since: Timestamp,
    ) -> Result<Option<Sealed>> {
        Ok(self
            .cell(KEPT_FORM, args![token_hash, since])
            .await?
            .map(Sealed))
    }
}

impl Tx {
    /// `false` if it has been sent before.
    pub(crate) async fn insert_sent_form(
        &self,
        token_hash: &str,
        person: PersonId,
        now: Timestamp,
    ) -> Result<bool> {
        Ok(self
            .count_changed(INSERT_SENT_FORM, args![token_hash, person, now])
            .await?
            == 1)
    }

    pub(crate) async fn finish_sent_form(&self, token_hash: &str, result: &Sealed) -> Result<()> {
        self.execute(FINISH_SENT_FORM, args![token_hash, result.0])
            .await
    }

    pub(crate) async fn delete_sent_form(&self, token_hash: &str) -> Result<()> {
        self.execute(DELETE_SENT_FORM, args![token_hash]).await
    }

    /// Also drops all but the person's `others` newest.
    pub(crate) async fn insert_kept_form(
        &self,
        token_hash: &str,
        person: PersonId,
        fields: &Sealed,
        now: Timestamp,
        others: u32,
    ) -> Result<()> {
        self.execute(KEEP_NEWEST_FORMS, args![person, others])
            .await?;
        self.execute(INSERT_KEPT_FORM, args![token_hash, person, now, fields.0])
            .await
    }

    pub(crate) async fn delete_old_forms(
        &self,
        sent_until: Timestamp,
        kept_until: Timestamp,
    ) -> Result<()> {
        self.execute(DELETE_OLD_SENT_FORMS, args![sent_until])
            .await?;
        self.execute(DELETE_OLD_KEPT_FORMS, args![kept_until]).await
    }
}
