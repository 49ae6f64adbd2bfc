//! Whether a person's passkeys count for the rules that ask for one.
//!
//! Whoever steals a fresh sign-in can add the account's first passkey. So one that is newer than the
//! rule waits a day, in which its owner may notice, or for an admin. Later ones take an earlier one
//! to add, and so share its standing.

use super::Passkeys;
use crate::domain::accounts::person::Person;
use crate::domain::audit::event::Event;
use crate::domain::base::id::PersonId;
use crate::domain::base::time::{DAY, Timestamp};
use crate::service::{Error, Result, access};
use crate::store::Tx;

const ONLY_WITH_A_PASSKEY: &str = "This loosens or removes a rule that asks for a passkey, which takes an admin's passkey. Make this change in the console.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Readiness {
    Ready,
    /// Browsers allow no passkey at the public URL.
    Impossible,
    HasNone,
    /// Their first passkey counts from then.
    TooNew(Timestamp),
}

impl Readiness {
    /// Why the person cannot use a passkey for a rule, unless they can.
    pub fn obstacle(self) -> Option<&'static str> {
        Some(match self {
            Self::Ready => return None,
            Self::Impossible => {
                "This needs a passkey, and passkeys need a public URL with a host name, over https or at localhost."
            }
            Self::HasNone => {
                "This needs a passkey, and you have none. Add one under Settings, then Devices."
            }
            Self::TooNew(_) => {
                "Your first passkey is newer than the rule that asks for one. It counts a day after you added it, or once an admin confirms it on your page in Settings."
            }
        })
    }
}

impl Passkeys {
    /// For a rule that has asked for a passkey since `rule_since`, if there is one.
    pub(in crate::service) async fn readiness(
        &self,
        person: PersonId,
        rule_since: Option<Timestamp>,
    ) -> Result<Readiness> {
        if self.host().is_none() {
            return Ok(Readiness::Impossible);
        }
        if self.usable_by(person).await?.is_empty() {
            return Ok(Readiness::HasNone);
        }
        let added = self.store.first_passkey_at(person).await?;
        let is_too_new = |at: &Timestamp| {
            rule_since.is_some_and(|since| since < *at) && self.clock.now() < *at + DAY
        };
        Ok(added
            .filter(is_too_new)
            .map_or(Readiness::Ready, |at| Readiness::TooNew(at + DAY)))
    }

    /// Refuses unless a passkey that counts has confirmed exactly `text`.
    pub(in crate::service) async fn check_for_rule(
        &self,
        person: &Person,
        rule_since: Option<Timestamp>,
        text: &str,
        reply: &str,
    ) -> Result<()> {
        self.finish_check(person, text, reply).await?;
        // This comes second, so that it also covers a passkey that was added meanwhile.
        let obstacle = self.readiness(person.id, rule_since).await?.obstacle();
        obstacle.map_or(Ok(()), |why| Err(Error::Forbidden(why)))
    }

    /// Once an admin has had a passkey, refuses to loosen a rule that has asked for one `since` then,
    /// unless `reply` confirms the change that `text` describes.
    pub(in crate::service) async fn check_loosening(
        &self,
        person: &Person,
        since: Option<Timestamp>,
        text: String,
        reply: &str,
    ) -> Result<()> {
        if self.host().is_none() || !self.store.an_admin_has_had_a_passkey().await? {
            return Ok(());
        }
        let why = match self.check_for_rule(person, since, &text, reply).await {
            Err(Error::Forbidden(_)) if reply.is_empty() => ONLY_WITH_A_PASSKEY,
            Err(Error::Forbidden(why)) => why,
            checked => return checked,
        };
        let obstacle = self.readiness(person.id, since).await?.obstacle();
        Err(Error::NeedsPasskey {
            why: obstacle.unwrap_or(why),
            confirms: obstacle.is_none().then_some(text),
        })
    }

    /// When the person's first passkey will count for every rule, if it does not yet, and what an
    /// admin's passkey must confirm for it to count now.
    pub(crate) async fn unconfirmed(
        &self,
        person: PersonId,
    ) -> Result<Option<(Timestamp, String)>> {
        let since = self.store.passkey_rules_since(None).await?;
        Ok(match self.readiness(person, since).await? {
            Readiness::TooNew(at) => Some((
                at,
                format!("confirm the passkey of {person} that counts from {at}"),
            )),
            _ => None,
        })
    }

    pub(crate) async fn confirm_first(&self, by: &Person, of: PersonId, reply: &str) -> Result<()> {
        access::check_admin(by)?;
        let Some((counts_from, text)) = self.unconfirmed(of).await? else {
            return Ok(());
        };
        let since = self.store.passkey_rules_since(None).await?;
        self.check_for_rule(by, since, &text, reply).await?;
        let (by, now) = (by.clone(), self.clock.now());
        let confirm = move |tx: Tx| async move {
            tx.lock_people().await?;
            access::check_still_acts(&tx, &by).await?;
            let person = tx.person(of).await?.ok_or(Error::NotFound("person"))?;
            if tx.first_passkey_at(of).await? != Some(counts_from - DAY) {
                return Err(Error::Conflict(
                    "Their passkeys have just changed. Look again.".to_owned(),
                ));
            }
            let summary = format!("confirmed the first passkey of {}", person.email);
            tx.record(Event::setting(None, &by.email, summary, now).about(of));
            Ok(tx.set_first_passkey_at(of, None).await?)
        };
        self.store.write(confirm).await
    }
}
