//! Who each person is at the sign-in provider.

use super::people::read_person;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::PersonId;
use crate::domain::base::time::Timestamp;
use crate::store::engine::value::args;
use crate::store::{Db, Result, Tx};

impl Db {
    pub(crate) async fn person_by_identity(
        &self,
        issuer: &str,
        subject: &str,
    ) -> Result<Option<Person>> {
        let sql = "SELECT id, email, admin, auditor, suspended_at FROM identities
                   JOIN people ON id = person_id WHERE issuer = $1 AND subject = $2";
        self.one(sql, args![issuer, subject], read_person).await
    }

    pub(crate) async fn has_identity(&self, person: PersonId, issuer: &str) -> Result<bool> {
        let sql = "SELECT person_id FROM identities WHERE person_id = $1 AND issuer = $2";
        Ok(self
            .cell::<PersonId>(sql, args![person, issuer])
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
        let sql = "SELECT email FROM removed_people WHERE email = $1 OR (issuer = $2 AND subject = $3) LIMIT 1";
        let found = self.cell::<String>(sql, args![email, issuer, subject]);
        Ok(found.await?.is_some())
    }

    /// Until when an admin lets a sign-in with the person's address link to them, if that is after `now`.
    pub(crate) async fn linkable_until(
        &self,
        person: PersonId,
        now: Timestamp,
    ) -> Result<Option<Timestamp>> {
        let sql = "SELECT linkable_until FROM people WHERE id = $1 AND linkable_until > $2";
        self.cell(sql, args![person, now]).await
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
        let sql = "INSERT INTO identities (issuer, subject, person_id) VALUES ($1, $2, $3)";
        self.execute(sql, args![issuer, subject, person])
            .await
            .map(drop)
    }

    /// It also ends what came through the provider: the person's sign-ins and memberships.
    pub(crate) async fn unlink_identity(&self, person: PersonId) -> Result<()> {
        self.set_linkable(person, None).await?;
        self.delete_provided_memberships(person).await?;
        self.execute(
            "DELETE FROM sessions WHERE person_id = $1 AND fixed = 1",
            args![person],
        )
        .await?;
        self.execute("DELETE FROM identities WHERE person_id = $1", args![person])
            .await
            .map(drop)
    }

    pub(crate) async fn set_linkable(
        &self,
        person: PersonId,
        until: Option<Timestamp>,
    ) -> Result<()> {
        let sql = "UPDATE people SET linkable_until = $2 WHERE id = $1";
        self.execute(sql, args![person, until]).await.map(drop)
    }
}
