//! Signing in with a passkey, and resetting the passkeys of someone who has lost theirs.

use super::Accounts;
use super::attempts::Source;
use super::people::People;
use crate::domain::accounts::person::Person;
use crate::domain::audit::event::{Event, actor};
use crate::domain::base::id::PersonId;
use crate::domain::base::keys::Secret;
use crate::service::passkeys::Challenge;
use crate::service::{Error, Result, access};

const ONLY_BY_PROVIDER: &str =
    "This account signs in through the provider, and not with a passkey.";
const STOPPED: &str = "Your password has changed since this passkey was last used. Sign in with the \
    password, and turn the passkey back on under Settings, then Devices.";

impl Accounts {
    /// A passkey stands in for a password. Without passwords, the provider stays in charge.
    pub(crate) fn passkeys_sign_in(&self) -> bool {
        self.config.takes_passwords() && self.passkeys.host().is_some()
    }

    pub(crate) async fn begin_passkey_sign_in(&self, from: &Source) -> Result<Challenge> {
        access::check_takes_passwords(&self.config)?;
        self.count_request("passkey", from.address).await?;
        self.passkeys.begin_sign_in().await
    }

    /// The token of a new sign-in.
    pub(crate) async fn sign_in_with_passkey(&self, reply: &str, from: &Source) -> Result<Secret> {
        access::check_takes_passwords(&self.config)?;
        let (attempt, address) = (self.begin_attempt(None, from).await?, from.address);
        let passkey = match self.passkeys.finish_sign_in(reply).await {
            Err(refusal @ Error::Forbidden(_)) => {
                let summary = format!("failed to sign in with a passkey, from {address}");
                self.record_failure(None, summary).await;
                return Err(refusal);
            }
            passkey => passkey?,
        };
        self.forgive_attempt(attempt).await?;
        let this = self.clone();
        self.store
            .write(move |tx| async move {
                tx.lock_people().await?;
                let person = tx.person(passkey.person).await?;
                let person = person.ok_or(Error::NotFound("person"))?;
                access::check_not_suspended(&person)?;
                let stored = tx.person_by_email(&person.email).await?;
                if stored.is_none_or(|(_, password)| password.is_empty()) {
                    return Err(Error::Forbidden(ONLY_BY_PROVIDER));
                }
                let current = tx.passkeys_of(person.id).await?;
                if !current.iter().any(|it| it.id == passkey.id && it.signs_in) {
                    return Err(Error::Forbidden(STOPPED));
                }
                tx.note_passkey_used(&passkey, this.clock.now()).await?;
                let summary = format!("signed in with a passkey, from {address}");
                this.record_sign_in(&tx, &person, summary);
                this.open_session(&tx, person.id, None).await
            })
            .await
    }

    /// What an admin's own passkey must confirm, if they have one, to reset those of `person`.
    pub(crate) fn resetting_passkeys(person: PersonId) -> String {
        format!("reset the passkeys of {person}")
    }

    pub(crate) async fn reset_passkeys(
        &self,
        by: &Person,
        of: PersonId,
        reply: &str,
    ) -> Result<()> {
        access::check_admin(by)?;
        let text = Self::resetting_passkeys(of);
        self.passkeys.check_if_any(by, &text, reply).await?;
        let people = People::new(self.store.clone(), self.clock.clone());
        people.reset_passkeys(&by.email, of).await.map(drop)
    }
}

impl People {
    /// Removes them all, and gives how many. It checks no permission. `by` is who the record names.
    pub(crate) async fn reset_passkeys(&self, by: &str, id: PersonId) -> Result<usize> {
        let by = by.to_owned();
        self.write(move |tx, now| async move {
            tx.lock_people().await?;
            let person = tx.person(id).await?.ok_or(Error::NotFound("person"))?;
            let passkeys = tx.passkeys_of(id).await?;
            for passkey in &passkeys {
                tx.delete_passkey(passkey.id).await?;
            }
            if by == actor::COMMAND_LINE {
                tx.recount_admins_passkeys().await?;
            }
            let summary = format!("reset the passkeys of {}", person.email);
            tx.record(Event::setting(None, &by, summary, now).about(id));
            Ok(passkeys.len())
        })
        .await
    }
}
