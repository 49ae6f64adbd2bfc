//! People.

use crate::domain::accounts::account_link::Purpose;
use crate::domain::accounts::person::{Person, Role};
use crate::domain::base::id::PersonId;
use crate::domain::base::time::Timestamp;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

statements! {
    PEOPLE = "SELECT id, email, admin, auditor, suspended_at FROM people ORDER BY email";
    PERSON = "SELECT id, email, admin, auditor, suspended_at FROM people WHERE id = $1";
    PERSON_BY_EMAIL = "SELECT id, email, admin, auditor, suspended_at, password_hash FROM people
        WHERE email = $1";
    FORGET_REMOVAL = "DELETE FROM removed_people WHERE email = $1";
    INSERT_PERSON = "INSERT INTO people (id, email, password_hash, admin, auditor, created_at)
        VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (email) DO NOTHING";
    SET_PASSWORD = "UPDATE people SET password_hash = $2 WHERE id = $1";
    SET_ROLE = "UPDATE people SET admin = $2, auditor = $3 WHERE id = $1";
    SUSPEND_PERSON = "UPDATE people SET suspended_at = $2, linkable_until = NULL WHERE id = $1";
    REINSTATE_PERSON = "UPDATE people SET suspended_at = NULL WHERE id = $1";
    NOTE_REMOVAL = "INSERT INTO removed_people (email, issuer, subject)
        SELECT email, issuer, subject FROM people LEFT JOIN identities ON person_id = id WHERE id = $1";
    DELETE_PERSON = "DELETE FROM people WHERE id = $1";
}

/// Reads the columns `id, email, admin, auditor, suspended_at`.
pub(in crate::store) fn read_person(row: &mut Row) -> Result<Person> {
    Ok(Person {
        id: row.take()?,
        email: row.take()?,
        admin: row.take()?,
        auditor: row.take()?,
        suspended: row.take::<Option<Timestamp>>()?.is_some(),
    })
}

impl Db {
    pub async fn people(&self) -> Result<Vec<Person>> {
        self.all(PEOPLE, args![], read_person).await
    }

    pub async fn person(&self, id: PersonId) -> Result<Option<Person>> {
        self.one(PERSON, args![id], read_person).await
    }

    /// The person with this address, and the hash of their password, which is empty if they have none.
    pub(crate) async fn person_by_email(&self, email: &str) -> Result<Option<(Person, String)>> {
        self.one(PERSON_BY_EMAIL, args![email], |row| {
            Ok((read_person(row)?, row.take()?))
        })
        .await
    }
}

impl Tx {
    /// Makes changes to who exists, and who is an admin, happen one at a time.
    pub(crate) async fn lock_people(&self) -> Result<()> {
        self.lock_meta("people", "").await.map(drop)
    }

    /// `false` if the address is taken. Any invitation to it ends, so that it cannot work again
    /// once the person is removed.
    pub async fn insert_person(
        &self,
        person: &Person,
        password_hash: &str,
        now: Timestamp,
    ) -> Result<bool> {
        self.delete_links(Purpose::Invitation, &person.email)
            .await?;
        self.execute(FORGET_REMOVAL, args![person.email]).await?;
        Ok(self
            .count_changed(
                INSERT_PERSON,
                args![
                    person.id,
                    person.email,
                    password_hash,
                    person.admin,
                    person.auditor,
                    now
                ],
            )
            .await?
            == 1)
    }

    /// It also ends the person's sign-ins, and stops their passkeys giving new ones.
    pub async fn set_password(&self, person: PersonId, password_hash: &str) -> Result<()> {
        self.lock_people().await?;
        self.end_sign_ins(person).await?;
        self.stop_passkeys_signing_in(person).await?;
        self.execute(SET_PASSWORD, args![person, password_hash])
            .await
    }

    /// Whoever stops being an admin loses the links that they made, for good.
    pub(crate) async fn set_role(&self, person: PersonId, role: Role) -> Result<()> {
        if role != Role::Admin {
            self.delete_links_issued_by(person).await?;
        }
        let args = args![person, role == Role::Admin, role == Role::Auditor];
        self.execute(SET_ROLE, args).await?;
        self.note_admins_passkeys().await
    }

    /// It also ends their sign-ins, and every link that is for them or from them.
    pub(crate) async fn suspend_person(&self, person: PersonId, now: Timestamp) -> Result<()> {
        self.end_sign_ins(person).await?;
        self.delete_links_issued_by(person).await?;
        self.execute(SUSPEND_PERSON, args![person, now]).await
    }

    pub(crate) async fn reinstate_person(&self, person: PersonId) -> Result<()> {
        self.execute(REINSTATE_PERSON, args![person]).await
    }

    /// Their sign-ins, links, tokens, channels, chat accounts, connections and tools go with them.
    pub(crate) async fn delete_person(&self, person: PersonId) -> Result<()> {
        self.execute(NOTE_REMOVAL, args![person]).await?;
        self.execute(DELETE_PERSON, args![person]).await
    }
}
