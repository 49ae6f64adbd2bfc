//! Passkeys: checking that a person holds one, and adding and removing them.
//!
//! A check is begun for one person and one text, which says what it confirms. It is finished by the
//! browser's reply and the same person and text, once.

mod manage;
mod trust;

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;
use webauthn_rs::prelude::{
    DiscoverableAuthentication, PasskeyAuthentication, PublicKeyCredential,
};
use webauthn_rs::{Webauthn, WebauthnBuilder};

pub(crate) use self::trust::Readiness;
use crate::domain::accounts::passkey::Passkey;
use crate::domain::accounts::person::Person;
use crate::domain::base::id::PersonId;
use crate::domain::base::keys::{Secret, digest};
use crate::domain::base::time::MINUTE;
use crate::service::{Clock, Config, Error, Result};
use crate::store::{Store, StoredChallenge, Tx};

const CHALLENGE_LASTS: Duration = MINUTE.saturating_mul(5);
/// No other subject is one word, since the others are digests.
const SIGNING_IN: &str = "sign-in";

const NO_REPLY: &str = "This needs your passkey, and the browser sent none.";
const SPENT: &str =
    "That passkey check has been used, has expired or was for something else. Try again.";
const NOT_ACCEPTED: &str = "That passkey was not accepted.";

#[derive(Clone)]
pub struct Passkeys {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
}

/// What `usePasskey` in `static/passkeys.js` takes, as JSON.
#[derive(Serialize)]
pub(crate) struct Challenge {
    ticket: Secret,
    /// For `navigator.credentials`.
    options: Value,
    /// The reply to this one gets a second challenge.
    more: bool,
}

/// What that script sends back, in a form's field `passkey`.
#[derive(Deserialize)]
struct SignedReply<C> {
    ticket: Secret,
    credential: C,
}

fn internal(error: impl Into<anyhow::Error>) -> Error {
    Error::Internal(error.into())
}

fn subject(kind: &str, person: PersonId, text: &str) -> String {
    digest(&format!("{kind} {person} {text}"))
}

impl Passkeys {
    /// The host that passkeys are for. `None` if browsers allow none at the public URL.
    pub(crate) fn host(&self) -> Option<&str> {
        let url = &self.config.public_url;
        url.host_name()
            .filter(|_| url.is_https() || url.is_loopback())
    }

    /// Those that work at this host, oldest first.
    pub(crate) async fn usable_by(&self, person: PersonId) -> Result<Vec<Passkey>> {
        let mut passkeys = self.store.passkeys_of(person).await?;
        passkeys.retain(|it| Some(it.host.as_str()) == self.host());
        Ok(passkeys)
    }

    /// Asks for one of the person's passkeys, to confirm `text`.
    pub(crate) async fn begin_check(&self, person: &Person, text: &str) -> Result<Challenge> {
        let (webauthn, passkeys) = (self.webauthn()?, self.usable_by(person.id).await?);
        if passkeys.is_empty() {
            let advice = "You have no passkey. Add one under Settings, then Devices.";
            return Err(Error::Conflict(advice.to_owned()));
        }
        let credentials = Vec::from_iter(passkeys.into_iter().map(|it| it.credential));
        let begun = webauthn.start_passkey_authentication(&credentials);
        let (asked, state) = begun.map_err(internal)?;
        self.challenge(subject("check", person.id, text), asked.public_key, state)
            .await
    }

    /// The passkey with which the person confirmed exactly `text`. Any other reply is refused with 403.
    pub(crate) async fn finish_check(
        &self,
        person: &Person,
        text: &str,
        reply: &str,
    ) -> Result<Passkey> {
        let (signed, state): (PublicKeyCredential, PasskeyAuthentication) =
            self.take(&subject("check", person.id, text), reply).await?;
        let refused = || Error::Forbidden(NOT_ACCEPTED);
        let checked = self
            .webauthn()?
            .finish_passkey_authentication(&signed, &state);
        let checked = checked.map_err(|_| refused())?;
        let mut passkeys = self.usable_by(person.id).await?.into_iter();
        let passkey = passkeys.find(|it| it.credential.cred_id() == checked.cred_id());
        let (mut passkey, now) = (passkey.ok_or_else(refused)?, self.clock.now());
        passkey.credential.update_credential(&checked);
        let save = move |tx: Tx| async move {
            let is_there = tx.note_passkey_used(&passkey, now).await?;
            is_there.then_some(passkey).ok_or_else(refused)
        };
        self.store.write(save).await
    }

    /// [`finish_check`](Self::finish_check), unless the person has no passkey to check.
    pub(crate) async fn check_if_any(
        &self,
        person: &Person,
        text: &str,
        reply: &str,
    ) -> Result<()> {
        match self.usable_by(person.id).await?.is_empty() {
            true => Ok(()),
            false => self.finish_check(person, text, reply).await.map(drop),
        }
    }

    /// Asks for anyone's passkey.
    pub(super) async fn begin_sign_in(&self) -> Result<Challenge> {
        let begun = self.webauthn()?.start_discoverable_authentication();
        let (asked, state) = begun.map_err(internal)?;
        self.challenge(SIGNING_IN.to_owned(), asked.public_key, state)
            .await
    }

    /// The passkey that signed `reply`, with a new counter that the caller saves.
    pub(super) async fn finish_sign_in(&self, reply: &str) -> Result<Passkey> {
        let (signed, state): (PublicKeyCredential, DiscoverableAuthentication) =
            self.take(SIGNING_IN, reply).await?;
        let found = self.store.passkey_by_credential(signed.get_credential_id());
        let mut passkey = found.await?.ok_or(Error::Forbidden(
            "That passkey is not known here. It may have been removed.",
        ))?;
        let checked = (self.webauthn()?)
            .finish_discoverable_authentication_v2(&signed, state, &passkey.credential)
            .map_err(|_| Error::Forbidden(NOT_ACCEPTED))?;
        passkey.credential.update_credential(&checked);
        Ok(passkey)
    }

    fn webauthn(&self) -> Result<Webauthn> {
        let host = self.host().ok_or_else(|| {
            let why = "Passkeys need a public URL with a host name, over https or at localhost.";
            Error::Conflict(why.to_owned())
        })?;
        let origin = Url::parse(&self.config.public_url.absolute("")).map_err(internal)?;
        let origin = origin.join("/").map_err(internal)?;
        let builder = WebauthnBuilder::new(host, &origin).map_err(internal)?;
        builder.rp_name("askfirst").build().map_err(internal)
    }

    async fn challenge(
        &self,
        subject: String,
        options: impl Serialize,
        state: impl Serialize,
    ) -> Result<Challenge> {
        let (ticket, now) = (Secret::generate(""), self.clock.now());
        let options = serde_json::to_value(options).map_err(internal)?;
        let stored = StoredChallenge {
            subject,
            state: serde_json::to_string(&state).map_err(internal)?,
            expires_at: now + CHALLENGE_LASTS,
        };
        let hash = digest(&ticket.0);
        let save = move |tx: Tx| async move { tx.insert_challenge(&hash, &stored, now).await };
        self.store.write(save).await?;
        Ok(Challenge {
            ticket,
            options,
            more: false,
        })
    }

    /// Uses up the challenge that `reply` answers, even if it was for another subject.
    async fn take<C: DeserializeOwned, S: DeserializeOwned>(
        &self,
        subject: &str,
        reply: &str,
    ) -> Result<(C, S)> {
        let reply: SignedReply<C> =
            serde_json::from_str(reply).map_err(|_| Error::Forbidden(NO_REPLY))?;
        let hash = digest(&reply.ticket.0);
        let take = move |tx: Tx| async move { tx.take_challenge(&hash).await };
        let stored = self.store.write(take).await?;
        let stored = stored.filter(|it| it.subject == subject && self.clock.now() < it.expires_at);
        let state = serde_json::from_str(&stored.ok_or(Error::Forbidden(SPENT))?.state);
        Ok((reply.credential, state.map_err(internal)?))
    }
}
