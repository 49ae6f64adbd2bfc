//! Adding and removing one's own passkeys.

use std::time::Duration;

use serde_json::{Value, json};
use webauthn_rs::prelude::{PasskeyRegistration, RegisterPublicKeyCredential};

use super::{Challenge, NOT_ACCEPTED, Passkeys, internal, subject};
use crate::domain::accounts::passkey::Passkey;
use crate::domain::accounts::person::Person;
use crate::domain::audit::event::Event;
use crate::domain::base::id::{PasskeyId, PersonId};
use crate::domain::base::keys::{Secret, digest};
use crate::domain::base::time::MINUTE;
use crate::service::{Error, Result};
use crate::store::Db;

/// How long after proving who they are a person may add a passkey.
const RECENT: Duration = MINUTE.saturating_mul(30);
const MAX_PASSKEYS: usize = 20;
const ADDING: &str = "add a passkey";

/// A first passkey takes no other to add. So its challenge is no use once the person has one.
fn adding_subject(person: &Person, usable: &[Passkey]) -> String {
    let which = if usable.is_empty() {
        "first"
    } else {
        "another"
    };
    subject("add", person.id, which)
}

impl Passkeys {
    /// For every host, oldest first.
    pub(crate) async fn all_of(&self, person: PersonId) -> Result<Vec<Passkey>> {
        Ok(self.store.passkeys_of(person).await?)
    }

    /// Whether the sign-in is recent enough to add a passkey.
    pub(crate) async fn is_recent(&self, session: &Secret) -> Result<bool> {
        self.is_recent_in(&self.store, session).await
    }

    async fn is_recent_in(&self, db: &Db, session: &Secret) -> Result<bool> {
        let now = self.clock.now();
        let found = db.sign_in(&digest(&session.0), now).await?;
        Ok(found.is_some_and(|it| now < it.proved_at + RECENT))
    }

    async fn check_recent(&self, db: &Db, session: &Secret) -> Result<()> {
        let why = "Adding a passkey needs a sign-in from the last 30 minutes. Sign in again first.";
        let is_recent = self.is_recent_in(db, session).await?;
        is_recent.then_some(()).ok_or(Error::Forbidden(why))
    }

    /// Someone who has a passkey is first asked for that, and comes back with its `reply`.
    pub(crate) async fn begin_adding(
        &self,
        person: &Person,
        session: &Secret,
        reply: &str,
    ) -> Result<Challenge> {
        let webauthn = self.webauthn()?;
        self.check_recent(&self.store, session).await?;
        let usable = self.usable_by(person.id).await?;
        if usable.len() >= MAX_PASSKEYS {
            let full = format!("You have {MAX_PASSKEYS} passkeys. Remove one first.");
            return Err(Error::Conflict(full));
        }
        if !usable.is_empty() {
            if reply.is_empty() {
                let check = self.begin_check(person, ADDING).await?;
                return Ok(Challenge {
                    more: true,
                    ..check
                });
            }
            self.finish_check(person, ADDING, reply).await?;
        }
        let known = usable.iter().map(|it| it.credential.cred_id().clone());
        let (email, known) = (&person.email, Some(known.collect()));
        let begun = webauthn.start_passkey_registration(person.id.0, email, email, known);
        let (asked, state) = begun.map_err(internal)?;
        let mut options = serde_json::to_value(asked.public_key).map_err(internal)?;
        // Only a passkey that the device keeps can sign in with no address typed, and the library
        // does not ask for one.
        options["authenticatorSelection"]["residentKey"] = "required".into();
        options["authenticatorSelection"]["requireResidentKey"] = true.into();
        self.challenge(adding_subject(person, &usable), options, state)
            .await
    }

    pub(crate) async fn finish_adding(
        &self,
        person: &Person,
        session: &Secret,
        device: String,
        reply: &str,
    ) -> Result<()> {
        let webauthn = self.webauthn()?;
        let begun_as = adding_subject(person, &self.usable_by(person.id).await?);
        let (made, state): (RegisterPublicKeyCredential, PasskeyRegistration) =
            self.take(&begun_as, reply).await?;
        let credential = webauthn.finish_passkey_registration(&made, &state);
        let passkey = Passkey {
            id: PasskeyId::generate(),
            person: person.id,
            host: self.host().unwrap_or_default().to_owned(),
            name: device,
            credential: credential.map_err(|_| Error::Forbidden(NOT_ACCEPTED))?,
            added_at: self.clock.now(),
            used_at: None,
            signs_in: true,
        };
        let (this, person, session) = (self.clone(), person.clone(), session.clone());
        self.store
            .write(move |tx| async move {
                tx.lock_people().await?;
                this.check_recent(&tx, &session).await?;
                let mut usable = tx.passkeys_of(person.id).await?;
                usable.retain(|it| it.host == passkey.host);
                if adding_subject(&person, &usable) != begun_as
                    || !tx.insert_passkey(&passkey).await?
                {
                    return Err(Error::Forbidden(NOT_ACCEPTED));
                }
                if usable.is_empty() {
                    tx.set_first_passkey_at(person.id, Some(passkey.added_at))
                        .await?;
                }
                tx.note_admins_passkeys().await?;
                let event = Event::own_setting(&person, "added a passkey", this.clock.now());
                tx.record(event.changing(Value::Null, described(&passkey)));
                Ok(())
            })
            .await
    }

    /// What a check must confirm for [`remove`](Self::remove).
    pub(crate) fn removing(id: PasskeyId) -> String {
        format!("remove the passkey {id}")
    }

    /// It takes a passkey, or else a stolen sign-in could remove them all and then add its own.
    pub(crate) async fn remove(&self, person: &Person, id: PasskeyId, reply: &str) -> Result<()> {
        let passkey = self
            .all_of(person.id)
            .await?
            .into_iter()
            .find(|it| it.id == id);
        let passkey = passkey.ok_or(Error::NotFound("passkey"))?;
        self.check_if_any(person, &Self::removing(id), reply)
            .await?;
        let event = Event::own_setting(person, "removed a passkey", self.clock.now());
        self.store
            .write(move |tx| async move {
                tx.record(event.changing(described(&passkey), Value::Null));
                Ok(tx.delete_passkey(id).await?)
            })
            .await
    }
}

fn described(passkey: &Passkey) -> Value {
    json!({ "passkey": passkey.name, "host": passkey.host })
}
