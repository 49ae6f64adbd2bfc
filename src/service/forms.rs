//! Keeps a person's form from being acted on twice, and from being lost with their sign-in.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::task::TaskTracker;

use crate::domain::base::id::PersonId;
use crate::domain::base::keys::{Keyring, Secret, digest, hmac};
use crate::domain::base::time::{DAY, MINUTE, Timestamp};
use crate::domain::connections::connection::vault::{self, Binding, Sealed};
use crate::service::{Clock, Config, Error, Result};
use crate::store::{Store, Tx};

/// How long a form counts as sent.
const SENT_FOR: Duration = DAY.saturating_mul(30);
/// How long a repeat gets the first result, which may hold a key that is meant to be shown once.
const REPEATED_FOR: Duration = MINUTE.saturating_mul(5);
/// A repeat looks for the first result this often, and this many times.
const LOOK_EVERY: Duration = Duration::from_millis(50);
const LOOKS: u32 = 200;
const KEPT_FOR: Duration = DAY;
const MAX_KEPT: u32 = 10;

/// One form's row. Opening what it holds takes the token, which only the person's browser has.
#[derive(Clone)]
struct Slot {
    hash: String,
    keys: Keyring,
    binding: Binding,
}

impl Slot {
    fn seal(&self, value: &impl Serialize) -> Sealed {
        vault::seal(&self.keys, &self.binding, value)
    }

    fn open<T: DeserializeOwned>(&self, sealed: &Sealed) -> Option<T> {
        vault::open(&self.keys, &self.binding, sealed).ok()
    }
}

#[derive(Clone)]
pub struct Forms {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) tasks: TaskTracker,
}

impl Forms {
    /// Does `work` at most once for `token`, on whichever replica. A repeat gets the same result.
    pub(crate) async fn once<T>(
        &self,
        person: PersonId,
        token: &Secret,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        let (this, slot) = (self.clone(), self.slot(person, token)?);
        // On a second tap a browser hangs up on the first request, whose work must still finish.
        self.tasks
            .spawn(async move {
                if let Some(earlier) = this.await_turn(person, &slot).await? {
                    return Ok(earlier);
                }
                let result = work.await;
                let sealed = match &result {
                    Ok(made) => Some(slot.seal(made)),
                    Err(refusal) if refusal.status_and_code().0 < 500 => None,
                    // The work may have been committed all the same, so the form stays sent.
                    Err(_) => return result,
                };
                let noted = this.store.write(move |tx| async move {
                    match sealed {
                        Some(sealed) => tx.finish_sent_form(&slot.hash, &sealed).await?,
                        None => tx.delete_sent_form(&slot.hash).await?,
                    }
                    Ok(())
                });
                noted.await.unwrap_or_else(|error: Error| error.log());
                result
            })
            .await?
    }

    /// The result of an earlier sending, or `None` once this one has the sole right to do the work.
    async fn await_turn<T: DeserializeOwned>(
        &self,
        person: PersonId,
        slot: &Slot,
    ) -> Result<Option<T>> {
        for _ in 0..LOOKS {
            let now = self.clock.now();
            match self.store.sent_form(&slot.hash).await? {
                None => {
                    let hash = slot.hash.clone();
                    let claim = move |tx: Tx| async move {
                        delete_old_forms(&tx, now).await?;
                        Result::<_>::Ok(tx.insert_sent_form(&hash, person, now).await?)
                    };
                    if self.store.write(claim).await? {
                        return Ok(None);
                    }
                }
                Some((sent_at, _)) if sent_at + REPEATED_FOR <= now => break,
                Some((_, Some(result))) => {
                    return slot.open(&result).map(Some).ok_or_else(already_sent);
                }
                Some((_, None)) => tokio::time::sleep(LOOK_EVERY).await,
            }
        }
        Err(already_sent())
    }

    /// Keeps what `person` typed for a day, and gives the token that brings it back.
    pub(crate) async fn keep_form(
        &self,
        person: PersonId,
        typed: &impl Serialize,
    ) -> Result<Secret> {
        let (token, now) = (Secret::generate(""), self.clock.now());
        let slot = self.slot(person, &token)?;
        let sealed = slot.seal(typed);
        self.store
            .write(move |tx| async move {
                tx.person(person).await?.ok_or(Error::Unauthorized)?;
                delete_old_forms(&tx, now).await?;
                tx.insert_kept_form(&slot.hash, person, &sealed, now, MAX_KEPT - 1)
                    .await?;
                Ok(token)
            })
            .await
    }

    /// `None` if it has lapsed, or is someone else's.
    pub(crate) async fn kept_form<T: DeserializeOwned>(
        &self,
        person: PersonId,
        token: &Secret,
    ) -> Result<Option<T>> {
        let slot = self.slot(person, token)?;
        let sealed = self
            .store
            .kept_form(&slot.hash, self.clock.now() - KEPT_FOR)
            .await?;
        Ok(sealed.and_then(|it| slot.open(&it)))
    }

    fn slot(&self, person: PersonId, token: &Secret) -> Result<Slot> {
        let key = hmac(&self.config.keys.current("forms"), token.0.as_bytes());
        Ok(Slot {
            hash: digest(&format!("{person} {}", token.0)),
            keys: Keyring::parse(&hex::encode(key))?,
            binding: Binding::form(person),
        })
    }
}

async fn delete_old_forms(tx: &Tx, now: Timestamp) -> Result<()> {
    Ok(tx.delete_old_forms(now - SENT_FOR, now - KEPT_FOR).await?)
}

fn already_sent() -> Error {
    let text = "This form was sent before, so nothing was done this time. Check what it made before you make another.";
    Error::Conflict(text.to_owned())
}
