//! Sign-ins, and the one-time links that lead to one. Only hashes of their tokens are kept.

use super::people::read_person;
use crate::domain::accounts::account_link::{AccountLink, Purpose};
use crate::domain::accounts::person::Person;
use crate::domain::base::id::PersonId;
use crate::domain::base::time::{DAY, Timestamp};
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, Tx};

/// The links that work at the time `$1`. One ends with its issuer's being an admin, unless they
/// asked for it for themselves. One for set-up ends once anybody exists. One for recovery has no issuer.
macro_rules! live_links {
    () => {
        "SELECT purpose, email, admin, person_id, expires_at, auditor, agent_ids, group_names
         FROM passes WHERE expires_at > $1
         AND (issued_by IN (SELECT id FROM people WHERE admin = 1)
              OR purpose = 'recover'
              OR issued_by = person_id
              OR issued_by IS NULL AND NOT EXISTS (SELECT 1 FROM people))"
    };
}

statements! {
    SIGN_IN = "SELECT id, email, admin, auditor, suspended_at, expires_at, fixed, proved_at
        FROM sessions JOIN people ON id = person_id
        WHERE token_hash = $1 AND expires_at > $2 AND suspended_at IS NULL";
    ANYONE_EXISTS = "SELECT id FROM people LIMIT 1";
    LINK = concat!(live_links!(), " AND token_hash = $2");
    INVITATIONS = concat!(
        live_links!(),
        " AND purpose = $2 AND email NOT IN (SELECT email FROM people) ORDER BY email"
    );
    INVITED_BY = "SELECT email FROM passes WHERE issued_by = $1 AND purpose = $2 AND expires_at > $3
        ORDER BY email";
    OWN_RESET_LINKS = "SELECT COUNT(*) FROM passes WHERE person_id = $1 AND issued_by = $1 AND expires_at > $2";
    INSERT_SESSION = "INSERT INTO sessions (token_hash, person_id, proved_at, expires_at, fixed)
        VALUES ($1, $2, $3, $4, $5)";
    EXTEND_SESSION = "UPDATE sessions SET expires_at = $2 WHERE token_hash = $1";
    DELETE_SESSION = "DELETE FROM sessions WHERE token_hash = $1";
    END_SESSIONS_OF = "DELETE FROM sessions WHERE person_id = $1";
    END_LINKS_OF = "DELETE FROM passes WHERE person_id = $1";
    /// One that gets pushes stays for longer, so that a push can bring its person back to sign in.
    DELETE_LAPSED_SESSIONS = "DELETE FROM sessions WHERE expires_at <= $1
        AND (expires_at <= $2 OR NOT EXISTS (SELECT 1 FROM channels WHERE session_hash = token_hash))";
    DELETE_LAPSED_LINKS = "DELETE FROM passes WHERE expires_at <= $1";
    INSERT_LINK = "INSERT INTO passes (token_hash, purpose, email, admin, person_id, issued_by, expires_at,
                            auditor, agent_ids, group_names)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)";
    DELETE_LINKS_ISSUED_BY = "DELETE FROM passes WHERE issued_by = $1";
    DELETE_LINKS = "DELETE FROM passes WHERE purpose = $1 AND email = $2";
}

pub(crate) struct SignIn {
    pub person: Person,
    pub ends_at: Timestamp,
    /// It did not begin with a password, and using it does not extend it.
    pub is_fixed: bool,
    /// When the person last proved who they are.
    pub proved_at: Timestamp,
}

fn read_link(row: &mut Row) -> Result<AccountLink> {
    Ok(AccountLink {
        purpose: row.take()?,
        email: row.take()?,
        admin: row.take()?,
        person: row.take()?,
        expires_at: row.take()?,
        auditor: row.take()?,
        agents: row.take_json()?,
        groups: row.take_json()?,
    })
}

impl Db {
    /// Who is signed in with this token, and until when.
    pub(crate) async fn sign_in(&self, token_hash: &str, now: Timestamp) -> Result<Option<SignIn>> {
        self.one(SIGN_IN, args![token_hash, now], |row| {
            Ok(SignIn {
                person: read_person(row)?,
                ends_at: row.take()?,
                is_fixed: row.take()?,
                proved_at: row.take()?,
            })
        })
        .await
    }

    pub(crate) async fn anyone_exists(&self) -> Result<bool> {
        Ok(self
            .cell::<PersonId>(ANYONE_EXISTS, args![])
            .await?
            .is_some())
    }

    pub(crate) async fn account_link(
        &self,
        token_hash: &str,
        now: Timestamp,
    ) -> Result<Option<AccountLink>> {
        self.one(LINK, args![now, token_hash], read_link).await
    }

    pub(crate) async fn invitations(&self, now: Timestamp) -> Result<Vec<AccountLink>> {
        self.all(INVITATIONS, args![now, Purpose::Invitation], read_link)
            .await
    }

    /// The addresses that `person` has invited, and that can still accept.
    pub(crate) async fn invited_by(&self, person: PersonId, now: Timestamp) -> Result<Vec<String>> {
        self.all(
            INVITED_BY,
            args![person, Purpose::Invitation, now],
            Row::take,
        )
        .await
    }

    /// How many of the reset links that `person` asked for by mail still work.
    pub(crate) async fn own_reset_links(&self, person: PersonId, now: Timestamp) -> Result<u32> {
        let count = self.cell(OWN_RESET_LINKS, args![person, now]);
        Ok(count.await?.unwrap_or(0))
    }
}

impl Tx {
    pub(crate) async fn insert_session(
        &self,
        token_hash: &str,
        person: PersonId,
        now: Timestamp,
        until: Timestamp,
        is_fixed: bool,
    ) -> Result<()> {
        let args = args![token_hash, person, now, until, is_fixed];
        self.execute(INSERT_SESSION, args).await
    }

    pub(crate) async fn extend_session(&self, token_hash: &str, until: Timestamp) -> Result<()> {
        self.execute(EXTEND_SESSION, args![token_hash, until]).await
    }

    pub(crate) async fn delete_session(&self, token_hash: &str) -> Result<()> {
        self.execute(DELETE_SESSION, args![token_hash]).await
    }

    /// Ends every sign-in of `person`, and any link that would reset their password.
    pub(crate) async fn end_sign_ins(&self, person: PersonId) -> Result<()> {
        self.execute(END_SESSIONS_OF, args![person]).await?;
        self.execute(END_LINKS_OF, args![person]).await
    }

    /// Ends every sign-in, one-time link and login in progress.
    pub(crate) async fn end_all_sign_ins(&self) -> Result<()> {
        self.delete_logins_before(Timestamp(i64::MAX)).await?;
        self.delete_lapsed_sign_ins(Timestamp(i64::MAX)).await
    }

    pub(crate) async fn delete_lapsed_sign_ins(&self, now: Timestamp) -> Result<()> {
        self.execute(DELETE_LAPSED_SESSIONS, args![now, now - 30 * DAY])
            .await?;
        self.execute(DELETE_LAPSED_LINKS, args![now]).await
    }

    pub(crate) async fn insert_link(
        &self,
        token_hash: &str,
        link: &AccountLink,
        issued_by: Option<PersonId>,
    ) -> Result<()> {
        let args = args![
            token_hash,
            link.purpose,
            link.email,
            link.admin,
            link.person,
            issued_by,
            link.expires_at,
            link.auditor,
            json(&link.agents)?,
            json(&link.groups)?
        ];
        self.execute(INSERT_LINK, args).await
    }

    pub(super) async fn delete_links_issued_by(&self, person: PersonId) -> Result<()> {
        self.execute(DELETE_LINKS_ISSUED_BY, args![person]).await
    }

    /// `false` if there was none.
    pub(crate) async fn delete_links(&self, purpose: Purpose, email: &str) -> Result<bool> {
        Ok(self
            .count_changed(DELETE_LINKS, args![purpose, email])
            .await?
            > 0)
    }
}
