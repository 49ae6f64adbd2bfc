//! Who each person is at the sign-in provider.

use super::people::read_person;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::PersonId;
use crate::domain::base::time::Timestamp;
use crate::store::engine::statement::statements;
use crate::store::engine::value::args;
use crate::store::{Db, Result, Tx};

statements! {
    PERSON_BY_IDENTITY = "SELECT id, email, admin, auditor, suspended_at FROM identities
        JOIN people ON id = person_id WHERE issuer = $1 AND subject = $2";
    HAS_IDENTITY = "SELECT person_id FROM identities WHERE person_id = $1 AND issuer = $2";
    WAS_REMOVED = "SELECT email FROM removed_people WHERE email = $1 OR (issuer = $2 AND subject = $3) LIMIT 1";
    LINKABLE_UNTIL = "SELECT linkable_until FROM people WHERE id = $1 AND linkable_until > $2";
    LINK_IDENTITY = "INSERT INTO identities (issuer, subject, person_id) VALUES ($1, $2, $3)";
    END_PROVIDER_SESSIONS = "DELETE FROM sessions WHERE person_id = $1 AND fixed = 1";
    DELETE_IDENTITY = "DELETE FROM identities WHERE person_id = $1";
    SET_LINKABLE = "UPDATE people SET linkable_until = $2 WHERE id = $1";
}

impl Db {
    pub(crate) async fn person_by_identity(
        &self,
        issuer: &str,
        subject: &str,
    ) -> Result<Option<Person>> {
        self.one(PERSON_BY_IDENTITY, args![issuer, subject], read_person)
            .await
    }

    pub(crate) async fn has_identity(&self, person: PersonId, issuer: &str) -> Result<bool> {
        Ok(self
            .cell::<PersonId>(HAS_IDENTITY, args![person, issuer])
            .await?
            .is_some())
    }

    /// Whether someone with this address, or this identity at the provider, has been removed.
    pub(crate) async fn was_removed(
        &self,
        email: &str,
        issuer: &str,
        subject: &str,
    ) -> Result<bool> {
        let found = self.cell::<String>(WAS_REMOVED, args![email, issuer, subject]);
        Ok(found.await?.is_some())
    }

    /// Until when an admin lets a sign-in with the person's address link to them, if that is after `now`.
    pub(crate) async fn linkable_until(
        &self,
        person: PersonId,
        now: Timestamp,
    ) -> Result<Option<Timestamp>> {
        self.cell(LINKABLE_UNTIL, args![person, now]).await
    }
}

impl Tx {
    /// It takes the place of any identity that the person had.
    pub(crate) async fn link_identity(
        &self,
        person: PersonId,
        issuer: &str,
        subject: &str,
    ) -> Result<()> {
        self.unlink_identity(person).await?;
        self.execute(LINK_IDENTITY, args![issuer, subject, person])
            .await
    }

    /// It also ends what came through the provider: the person's sign-ins and memberships.
    pub(crate) async fn unlink_identity(&self, person: PersonId) -> Result<()> {
        self.set_linkable(person, None).await?;
        self.delete_provided_memberships(person).await?;
        self.execute(END_PROVIDER_SESSIONS, args![person]).await?;
        self.execute(DELETE_IDENTITY, args![person]).await
    }

    pub(crate) async fn set_linkable(
        &self,
        person: PersonId,
        until: Option<Timestamp>,
    ) -> Result<()> {
        self.execute(SET_LINKABLE, args![person, until]).await
    }
}
