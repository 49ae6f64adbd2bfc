//! Signing in and out.

use std::net::IpAddr;
use std::time::Duration;

use super::attempts::Source;
use super::{Accounts, passwords};
use crate::domain::accounts::person::{self, Person};
use crate::domain::audit::event::{Event, EventType};
use crate::domain::base::id::PersonId;
use crate::domain::base::keys::{Secret, digest};
use crate::domain::base::time::{DAY, HOUR};
use crate::service::{Error, Result, access};
use crate::store::{Db, SignIn, Tx};

/// How long a sign-in lasts from its last use.
pub const SESSION_LASTS: Duration = DAY.saturating_mul(30);
/// A sign-in is extended at most this often, so that looking at a page seldom writes.
const EXTEND_EVERY: Duration = HOUR;

/// A password that was found right, and the hash that it was checked against.
struct Proof {
    person: Person,
    hash: String,
}

impl Proof {
    /// Refuses it if the person is suspended, or the password has changed while it was being checked.
    async fn confirm(&self, tx: &Tx) -> Result<()> {
        tx.lock_people().await?;
        match tx.person_by_email(&self.person.email).await? {
            Some((person, hash)) if hash == self.hash => access::check_not_suspended(&person),
            _ => Err(Error::Conflict(
                "The password has just been changed. Use the new one.".to_owned(),
            )),
        }
    }
}

impl Accounts {
    /// The token of a new session; `None` if the address or the password is wrong.
    pub async fn sign_in(
        &self,
        email: &str,
        password: &str,
        from: Source,
    ) -> Result<Option<Secret>> {
        let Some(proof) = self.prove(email, password, &from).await? else {
            return Ok(None);
        };
        let (this, from) = (self.clone(), from.address);
        self.store
            .write(move |tx| async move {
                proof.confirm(&tx).await?;
                this.record_sign_in(&tx, &proof.person, format!("signed in from {from}"));
                this.open_session(&tx, proof.person.id, None)
                    .await
                    .map(Some)
            })
            .await
    }

    /// Who is signed in with `token`. Asking does not count as a use.
    pub async fn signed_in(&self, token: &Secret) -> Result<Option<Person>> {
        let found = self.live_session(&self.store, &digest(&token.0)).await?;
        Ok(found.map(|it| it.person))
    }

    /// Turning passwords off also ends the sign-ins that began with one.
    pub(super) async fn live_session(&self, db: &Db, token_hash: &str) -> Result<Option<SignIn>> {
        let found = db.sign_in(token_hash, self.clock.now()).await?;
        Ok(found.filter(|it| it.is_fixed || self.config.takes_passwords()))
    }

    /// Who is signed in, for a request that a person made, which extends a sign-in by password.
    pub(crate) async fn resume_session(&self, token: &Secret) -> Result<Option<Person>> {
        let (hash, now) = (digest(&token.0), self.clock.now());
        let Some(found) = self.live_session(&self.store, &hash).await? else {
            return Ok(None);
        };
        if !found.is_fixed && found.ends_at + EXTEND_EVERY <= now + SESSION_LASTS {
            let extend = move |tx: Tx| async move {
                Ok(tx.extend_session(&hash, now + SESSION_LASTS).await?)
            };
            // Pages can still be read while the disk is full.
            self.store
                .write(extend)
                .await
                .unwrap_or_else(|error: Error| error.log());
        }
        Ok(Some(found.person))
    }

    pub async fn sign_out(&self, token: &Secret) -> Result<()> {
        let hash = digest(&token.0);
        self.store
            .write(move |tx| async move { Ok(tx.delete_session(&hash).await?) })
            .await
    }

    /// Ends all of the person's sign-ins, and gives the token of a new one.
    pub(crate) async fn change_password(
        &self,
        person: &Person,
        current: &str,
        new: &str,
        from: IpAddr,
    ) -> Result<Secret> {
        let from = Source {
            address: from,
            browser_mark: Some(self.browser_mark(&person.email)),
        };
        let proof = self.prove(&person.email, current, &from).await?;
        let proof = proof.ok_or_else(|| Error::invalid("current_password", "is not right"))?;
        let (this, hash) = (self.clone(), passwords::hash(new).await?);
        self.store
            .write(move |tx| async move {
                proof.confirm(&tx).await?;
                this.replace_password(&tx, &proof.person, &hash).await?;
                this.open_session(&tx, proof.person.id, None).await
            })
            .await
    }

    pub(in crate::service) async fn replace_password(
        &self,
        tx: &Tx,
        person: &Person,
        hash: &str,
    ) -> Result<()> {
        tx.set_password(person.id, hash).await?;
        tx.record(Event::own_setting(
            person,
            "changed their password",
            self.clock.now(),
        ));
        Ok(())
    }

    /// With `fixed_for`, the sign-in ends after that long, however much it is used.
    pub(super) async fn open_session(
        &self,
        tx: &Tx,
        person: PersonId,
        fixed_for: Option<Duration>,
    ) -> Result<Secret> {
        let (token, now) = (Secret::generate(""), self.clock.now());
        let until = now + fixed_for.unwrap_or(SESSION_LASTS);
        tx.delete_lapsed_sign_ins(now).await?;
        tx.insert_session(&digest(&token.0), person, now, until, fixed_for.is_some())
            .await?;
        Ok(token)
    }

    pub(super) fn record_sign_in(&self, tx: &Tx, person: &Person, summary: String) {
        let event = Event::own_setting(person, summary, self.clock.now());
        tx.record(Event {
            kind: EventType::SignedIn,
            ..event
        });
    }

    pub(crate) async fn has_password(&self, person: &Person) -> Result<bool> {
        let found = self.store.person_by_email(&person.email).await?;
        Ok(self.config.takes_passwords() && found.is_some_and(|(_, hash)| !hash.is_empty()))
    }

    async fn prove(&self, email: &str, password: &str, from: &Source) -> Result<Option<Proof>> {
        access::check_takes_passwords(&self.config)?;
        let attempt = self.begin_attempt(Some(email), from).await?;
        let found = match person::email("email", email) {
            Ok(email) => self.store.person_by_email(&email).await?,
            Err(_) => None,
        };
        if !passwords::verify(password, found.as_ref().map(|(_, hash)| hash.clone())).await? {
            // An address that has no account is not kept, since it may be a password in the wrong field.
            let account = found.as_ref().map(|(person, _)| person);
            let whose = account.map_or("an address that has no account", |it| &it.email);
            let summary = format!("failed to sign in as {whose}, from {}", from.address);
            self.record_failure(account.map(|it| it.id), summary).await;
            return Ok(None);
        }
        self.forgive_attempt(attempt).await?;
        Ok(found.map(|(person, hash)| Proof { person, hash }))
    }
}
