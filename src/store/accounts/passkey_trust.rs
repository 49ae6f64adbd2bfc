//! What decides whether a person's passkeys count for the rules that ask for one.

use std::collections::HashSet;

use crate::domain::base::id::PersonId;
use crate::domain::base::time::Timestamp;
use crate::domain::policy::rules::RuleLists;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, RulesOwner, Tx};

statements! {
    FIRST_PASSKEY_AT = "SELECT first_passkey_at FROM people WHERE id = $1";
    SET_FIRST_PASSKEY_AT = "UPDATE people SET first_passkey_at = $2 WHERE id = $1";
    PASSKEY_HOLDERS = "SELECT DISTINCT email FROM passkeys JOIN people ON people.id = person_id WHERE host = $1";
    PASSKEY_RULES_SINCE = "SELECT MIN(passkey_since) FROM rules WHERE owner = 'all' OR owner = COALESCE($1, owner)";
    RULES_WITH_PASSKEYS = "SELECT lists FROM rules WHERE passkey_since IS NOT NULL";
    SET_PASSKEY_RULES_SINCE = "UPDATE rules SET passkey_since = CASE WHEN $2 = 1 THEN COALESCE(passkey_since, $3) END
        WHERE owner = $1";
    ADMINS_HAVE_PASSKEYS = "SELECT name FROM meta WHERE name = 'admins have passkeys'";
    NOTE_ADMINS_PASSKEYS = "INSERT INTO meta (name, value) SELECT 'admins have passkeys', ''
        WHERE EXISTS (SELECT 1 FROM passkeys JOIN people ON people.id = person_id WHERE admin = 1)
        ON CONFLICT DO NOTHING";
    FORGET_ADMINS_PASSKEYS = "DELETE FROM meta WHERE name = 'admins have passkeys'";
}

impl Db {
    /// When they added their first passkey, unless an admin has confirmed it.
    pub(crate) async fn first_passkey_at(&self, person: PersonId) -> Result<Option<Timestamp>> {
        Ok(self.cell(FIRST_PASSKEY_AT, args![person]).await?.flatten())
    }

    /// The addresses of those who have a passkey for `host`.
    pub(crate) async fn passkey_holders(&self, host: &str) -> Result<HashSet<String>> {
        let holders = self.all(PASSKEY_HOLDERS, args![host], Row::take).await?;
        Ok(holders.into_iter().collect())
    }

    /// Since when the rules of `owner` or of all agents have asked for a passkey. With no owner, any rules.
    pub(crate) async fn passkey_rules_since(
        &self,
        owner: Option<RulesOwner>,
    ) -> Result<Option<Timestamp>> {
        let owner = owner.map(|it| it.key());
        Ok(self
            .cell(PASSKEY_RULES_SINCE, args![owner])
            .await?
            .flatten())
    }

    /// Each set of rules in which one asks for a passkey.
    pub(crate) async fn rules_with_passkeys(&self) -> Result<Vec<RuleLists>> {
        self.all(RULES_WITH_PASSKEYS, args![], Row::take_json).await
    }

    /// It stays true when they are demoted or removed, which a stolen token could do.
    pub(crate) async fn an_admin_has_had_a_passkey(&self) -> Result<bool> {
        let noted = self.cell::<String>(ADMINS_HAVE_PASSKEYS, args![]);
        Ok(noted.await?.is_some())
    }
}

impl Tx {
    pub(crate) async fn set_first_passkey_at(
        &self,
        person: PersonId,
        at: Option<Timestamp>,
    ) -> Result<()> {
        self.execute(SET_FIRST_PASSKEY_AT, args![person, at]).await
    }

    pub(crate) async fn note_passkey_rules(
        &self,
        owner: RulesOwner,
        has_any: bool,
        now: Timestamp,
    ) -> Result<()> {
        self.execute(SET_PASSKEY_RULES_SINCE, args![owner.key(), has_any, now])
            .await
    }

    /// Call it when someone gets a passkey, or becomes an admin.
    pub(crate) async fn note_admins_passkeys(&self) -> Result<()> {
        self.execute(NOTE_ADMINS_PASSKEYS, args![]).await
    }

    /// Goes by who has one now. Only the server's operator may cause this.
    pub(crate) async fn recount_admins_passkeys(&self) -> Result<()> {
        self.execute(FORGET_ADMINS_PASSKEYS, args![]).await?;
        self.note_admins_passkeys().await
    }
}
