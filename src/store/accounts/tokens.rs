//! Personal tokens. Only their hashes are kept.

use super::people::read_person;
use crate::domain::accounts::person::{Person, PersonalToken};
use crate::domain::base::id::{PersonId, TokenId};
use crate::store::engine::statement::{lookup, statements};
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

macro_rules! columns {
    () => {
        "people.id, email, admin, auditor, suspended_at, token.id, name, token.created_at, scope, expires_at, made_by"
    };
}

lookup! {
    TOKEN_BY_HASH("hash") of "$1" =
    SELECT columns!();
    FROM "personal_tokens AS token JOIN people ON people.id = person_id WHERE token_hash = given.hash
        AND NOT EXISTS (SELECT 1 FROM meta WHERE meta.name = 'paused by a restore')"
}

statements! {
    TOKEN = concat!(
        "SELECT ",
        columns!(),
        " FROM personal_tokens AS token JOIN people ON people.id = person_id WHERE token.id = $1"
    );
    TOKENS = "SELECT id, name, created_at, scope, expires_at, made_by FROM personal_tokens
        WHERE person_id = $1 ORDER BY id";
    INSERT_TOKEN = "INSERT INTO personal_tokens (id, person_id, name, token_hash, created_at, scope,
                                     expires_at, made_by)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
    DELETE_TOKEN = "DELETE FROM personal_tokens WHERE id = $1 AND person_id = $2";
}

fn read_token(row: &mut Row) -> Result<PersonalToken> {
    Ok(PersonalToken {
        id: row.take()?,
        name: row.take()?,
        created_at: row.take()?,
        scope: row.take()?,
        expires_at: row.take()?,
        made_by: row.take()?,
    })
}

fn read_with_person(row: &mut Row) -> Result<(Person, PersonalToken)> {
    Ok((read_person(row)?, read_token(row)?))
}

impl Db {
    /// The token and its person, whether or not it still works. None is found while a restore is unchecked.
    pub(crate) async fn token_by_hash(
        &self,
        token_hash: &str,
    ) -> Result<Option<(Person, PersonalToken)>> {
        self.look_up(TOKEN_BY_HASH, args![token_hash], read_with_person)
            .await
    }

    pub(crate) async fn token(&self, id: TokenId) -> Result<Option<(Person, PersonalToken)>> {
        self.one(TOKEN, args![id], read_with_person).await
    }

    /// Oldest first, with those that have expired.
    pub async fn tokens(&self, person: PersonId) -> Result<Vec<PersonalToken>> {
        self.all(TOKENS, args![person], read_token).await
    }
}

impl Tx {
    pub(crate) async fn insert_token(
        &self,
        person: PersonId,
        token: &PersonalToken,
        token_hash: &str,
    ) -> Result<()> {
        let args = args![
            token.id,
            person,
            token.name,
            token_hash,
            token.created_at,
            token.scope,
            token.expires_at,
            token.made_by
        ];
        self.execute(INSERT_TOKEN, args).await
    }

    /// The tokens that it made go with it. `false` if the person has no such token.
    pub(crate) async fn delete_token(&self, person: PersonId, token: TokenId) -> Result<bool> {
        Ok(self
            .count_changed(DELETE_TOKEN, args![token, person])
            .await?
            > 0)
    }
}
