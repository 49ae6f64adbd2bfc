//! A person's devices: listing them, signing one out, and signing one in by a QR code.

use std::net::IpAddr;
use std::time::Duration;

use super::Accounts;
use super::attempts::Source;
use crate::domain::accounts::device::{Device, device_name};
use crate::domain::accounts::person::Person;
use crate::domain::asks::link::without_trailing_marks;
use crate::domain::audit::event::Event;
use crate::domain::base::keys::{Secret, digest};
use crate::domain::base::time::MINUTE;
use crate::service::{Error, Result};
use crate::store::{Db, Pairing};

const PAIRING_LASTS: Duration = MINUTE.saturating_mul(5);

/// Why a QR code signs nobody in.
#[derive(Debug, Clone, Copy, strum::Display)]
pub(crate) enum DeadCode {
    #[strum(
        to_string = "It was cut short, a newer one has replaced it, or the browser that showed it has been signed out."
    )]
    Unknown,
    #[strum(to_string = "It has been used already. If that was not you, sign that device out.")]
    Used,
    #[strum(to_string = "It has expired, since a code lasts five minutes.")]
    Expired,
}

impl Accounts {
    pub(crate) async fn devices(&self, person: &Person) -> Result<Vec<Device>> {
        Ok(self.store.devices(person.id, self.clock.now()).await?)
    }

    /// Names the browser that has been given `session`, and ends the sign-in that it had `earlier`.
    /// If that was the same person's, its pushes go on.
    pub(crate) async fn note_arrival(
        &self,
        session: &Secret,
        earlier: Option<&Secret>,
        user_agent: &str,
        from: IpAddr,
    ) -> Result<()> {
        let (session, earlier) = (digest(&session.0), earlier.map(|it| digest(&it.0)));
        let (name, now) = (device_name(user_agent), self.clock.now());
        self.store
            .write(move |tx| async move {
                tx.name_device(&session, &name, &from.to_string(), now)
                    .await?;
                if let Some(earlier) = earlier {
                    tx.move_pushes(&earlier, &session).await?;
                    tx.delete_session(&earlier).await?;
                }
                Ok(())
            })
            .await
    }

    /// Its pushes, and any QR code that it is showing, end with it. Gives its name.
    pub(crate) async fn sign_out_device(&self, person: &Person, id: &str) -> Result<String> {
        let device = self
            .devices(person)
            .await?
            .into_iter()
            .find(|it| it.id == id);
        let device = device.ok_or(Error::NotFound("device"))?;
        let summary = format!("signed a device out ({})", device.name);
        let event = Event::own_setting(person, summary, self.clock.now());
        self.store
            .write(move |tx| async move {
                tx.delete_session(&device.id).await?;
                tx.record(event);
                Ok(device.name)
            })
            .await
    }

    /// A link that signs one more browser in as whoever holds `session`.
    pub(crate) async fn pairing_link(&self, session: &Secret) -> Result<String> {
        let (code, now) = (Secret::generate(""), self.clock.now());
        let (code_hash, session) = (digest(&code.0), digest(&session.0));
        self.store
            .write(move |tx| async move {
                tx.lock_people().await?;
                tx.sign_in(&session, now)
                    .await?
                    .ok_or(Error::Unauthorized)?;
                let saved = tx.insert_pairing(&code_hash, &session, now + PAIRING_LASTS);
                Result::<_>::Ok(saved.await?)
            })
            .await?;
        let path = format!("/pair?t={}", code.0);
        Ok(self.config.public_url.absolute(&path))
    }

    /// Whom the code would sign in. Looking does not use it up.
    pub(crate) async fn pairing(&self, code: &str) -> Result<Result<Person, DeadCode>> {
        let hash = digest(without_trailing_marks(code));
        let found = self.live_pairing(&self.store, &hash).await?;
        Ok(found.map(|(_, person)| person))
    }

    /// Uses the code up, and gives the token of a new sign-in.
    pub(crate) async fn pair(&self, code: &str, from: &Source) -> Result<Result<Secret, DeadCode>> {
        let (attempt, address) = (self.begin_attempt(None, from).await?, from.address);
        let (this, hash) = (self.clone(), digest(without_trailing_marks(code)));
        let paired = self.store.write(move |tx| async move {
            tx.lock_people().await?;
            let (pairing, person) = match this.live_pairing(&tx, &hash).await? {
                Ok(found) => found,
                Err(why) => return Ok(Err(why)),
            };
            let session = Secret::generate("");
            if !tx.use_pairing(&hash, &pairing, &digest(&session.0)).await? {
                return Ok(Err(DeadCode::Unknown));
            }
            let summary = format!("signed in by a QR code, from {address}");
            this.record_sign_in(&tx, &person, summary);
            Result::<_>::Ok(Ok(session))
        });
        let paired = paired.await?;
        match paired {
            Ok(_) => self.forgive_attempt(attempt).await?,
            Err(_) => {
                let summary = format!("failed to sign in by a QR code, from {address}");
                self.record_failure(None, summary).await;
            }
        }
        Ok(paired)
    }

    async fn live_pairing(
        &self,
        db: &Db,
        code_hash: &str,
    ) -> Result<Result<(Pairing, Person), DeadCode>> {
        let now = self.clock.now();
        Ok(match db.pairing(code_hash).await? {
            None => Err(DeadCode::Unknown),
            Some(pairing) if pairing.used => Err(DeadCode::Used),
            Some(pairing) if pairing.expires_at <= now => Err(DeadCode::Expired),
            Some(pairing) => match self.live_session(db, &pairing.session_hash).await? {
                Some(shown) => Ok((pairing, shown.person)),
                None => Err(DeadCode::Unknown),
            },
        })
    }
}
