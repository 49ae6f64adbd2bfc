//! Signs receipts, and keeps the key that does.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use parking_lot::Mutex;
use serde_json::Value;

use crate::domain::accounts::person::Person;
use crate::domain::audit::event::Event;
use crate::domain::audit::receipt::{Claims, RECEIPT_LASTS};
use crate::domain::base::id::AgentId;
use crate::domain::base::jwt::SigningKey;
use crate::domain::base::keys::Secret;
use crate::domain::base::time::{MINUTE, Timestamp};
use crate::domain::call::Call;
use crate::domain::connections::connection::vault::{self, Binding};
use crate::domain::policy::outcome::Outcome;
use crate::service::{Clock, Config, Error, Result, access};
use crate::store::{Store, Tx};

/// How soon a replica notices that another has replaced the key.
const READ_AGAIN_AFTER: Duration = Duration::from_secs(1);
/// A call that was under way when its key was retired is still signed with that.
const LAST_SIGNED_WITHIN: Duration = MINUTE;

/// The current key, and when it was read.
type Remembered = Option<(Arc<SigningKey>, Timestamp)>;

#[derive(Clone)]
pub struct Receipts {
    pub(super) config: Arc<Config>,
    pub(super) clock: Clock,
    pub(super) store: Store,
    pub(super) remembered: Arc<Mutex<Remembered>>,
}

impl Receipts {
    /// The public keys that a receipt which has not expired may be signed with.
    pub(crate) async fn jwks(&self) -> Result<Vec<Value>> {
        let time = self.clock.now() - RECEIPT_LASTS - LAST_SIGNED_WITHIN;
        Ok(self.store.receipt_jwks(time).await?)
    }

    /// Signs with a new key from now on.
    pub(crate) async fn rotate(&self, admin: &Person) -> Result<()> {
        access::check_admin(admin)?;
        let (this, admin) = (self.clone(), admin.clone());
        let replace = move |tx: Tx| async move {
            access::check_still_acts(&tx, &admin).await?;
            tx.lock_receipt_keys().await?;
            this.replace_key(&tx).await?;
            let said = "replaced the key that signs receipts";
            tx.record(Event::setting(None, &admin.email, said, this.clock.now()));
            Ok::<_, Error>(())
        };
        self.store.write(replace).await?;
        *self.remembered.lock() = None;
        Ok(())
    }

    /// Makes the first key, or puts the current one under the current secret. A key from before a
    /// restore is replaced, since it may have been retired after the backup was made.
    pub(super) async fn prepare(&self) -> Result<()> {
        let this = self.clone();
        let prepare = move |tx: Tx| async move {
            tx.lock_receipt_keys().await?;
            let restore = tx.pause().await?.filter(|it| it.is_after_restore());
            let stored = tx.receipt_key().await?;
            let usable = stored.filter(|(_, made)| restore.is_none_or(|it| it.at <= *made));
            let (keys, binding) = (&this.config.keys, Binding::receipt_key());
            match usable.map(|(sealed, _)| vault::reseal(keys, &binding, &sealed)) {
                Some(Ok(None)) => Ok(()),
                Some(Ok(Some(sealed))) => Ok(tx.reseal_receipt_key(&sealed).await?),
                Some(Err(_)) | None => this.replace_key(&tx).await,
            }
        };
        self.store.write(prepare).await
    }

    async fn replace_key(&self, tx: &Tx) -> Result<()> {
        let private = SigningKey::generate()?;
        let public = SigningKey::read(&private)?.public();
        let sealed = vault::seal(&self.config.keys, &Binding::receipt_key(), &private);
        let now = self.clock.now();
        Ok(tx.replace_receipt_key(public, &sealed, now).await?)
    }

    /// Get it before the call is decided, so that no yes is used up by a reply that cannot be signed.
    pub(super) async fn key(&self) -> Result<Arc<SigningKey>> {
        let (now, remembered) = (self.clock.now(), self.remembered.lock().clone());
        if let Some((key, read_at)) = remembered
            && (read_at..read_at + READ_AGAIN_AFTER).contains(&now)
        {
            return Ok(key);
        }
        let missing = || Error::Internal(anyhow!("there is no key to sign receipts with"));
        let (sealed, _) = self.store.receipt_key().await?.ok_or_else(missing)?;
        let private = vault::open::<Secret>(&self.config.keys, &Binding::receipt_key(), &sealed);
        let private = private.map_err(|it| Error::Internal(it.into()))?;
        let key = Arc::new(SigningKey::read(&private)?);
        *self.remembered.lock() = Some((key.clone(), now));
        Ok(key)
    }

    /// `None` unless `outcome` approves the call.
    pub(super) fn sign(
        &self,
        key: &SigningKey,
        agent: AgentId,
        call: &Call,
        outcome: &Outcome,
    ) -> Result<Option<String>> {
        let issuer = self.config.public_url.absolute("");
        let claims = Claims::of(&issuer, agent, call, outcome);
        Ok(claims.map(|it| key.sign(&it)).transpose()?)
    }
}
