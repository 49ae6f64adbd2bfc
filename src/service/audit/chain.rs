//! The key and the head of the chain that seals the record, and adding to it.

use anyhow::anyhow;

use crate::domain::audit::seal::{ChainKey, Head, Item, Link, Topic, in_seals};
use crate::domain::base::jwt::SigningKey;
use crate::domain::base::keys::Keyring;
use crate::domain::base::time::Timestamp;
use crate::service::stored_key::StoredKey;
use crate::service::{Error, Result};
use crate::store::{Db, Tx};

/// These name the signed head, and the last event from before there was a chain.
pub(super) const HEAD: &str = "head of the record";
const FIRST_EVENT: &str = "sealed by events after";

pub(super) async fn key(db: &Db, keys: &Keyring) -> Result<Option<ChainKey>> {
    let secret = StoredKey::Record.read(db, keys).await?;
    Ok(secret.and_then(|it| ChainKey::read(&it).ok()))
}

pub(super) async fn first_head(db: &Db) -> Result<Head> {
    let event = db.meta(FIRST_EVENT).await?.and_then(|it| it.parse().ok());
    Ok(Head::before_any_seal(event.unwrap_or(0)))
}

/// Begins the chain, or encrypts its key with the secret that now signs. It shares a transaction
/// with the check of the secret, so that no crash leaves the key under a secret that is then dropped.
pub(in crate::service) async fn prepare(tx: &Tx, keys: &Keyring) -> Result<()> {
    // If a chain has begun, its key was lost. The head then fails its check, which breaks it for good.
    if let Some(new) = StoredKey::Record.keep(tx, keys).await?
        && tx.meta(HEAD).await?.is_none()
        && tx.seals_from(i64::MIN, 1).await?.is_empty()
    {
        let key = SigningKey::read(&new)?;
        let head = key.sign(&first_head(tx).await?)?;
        tx.set_meta(HEAD, &head).await?;
    }
    Ok(())
}

/// The chain, which nobody else adds to until the transaction ends.
pub(super) struct Chain<'a> {
    tx: &'a Tx,
    key: ChainKey,
    pub head: Head,
    /// The head as it is stored.
    pub token: String,
}

impl<'a> Chain<'a> {
    pub async fn lock(tx: &'a Tx, keys: &Keyring, now: Timestamp) -> Result<Self> {
        tx.hold_briefly().await?;
        let token = tx.lock_meta(HEAD, "").await?;
        let missing = || {
            Error::Internal(anyhow!(
                "the record's key is missing or cannot be decrypted"
            ))
        };
        let key = key(tx, keys).await?.ok_or_else(missing)?;
        let head = key.signing.public().verify::<Head>(&token);
        let last = tx.seals_back_from(i64::MAX, 1).await?.pop();
        let is_whole =
            head.as_ref().map(|it| it.seal) == Some(last.as_ref().map_or(0, |it| it.number));
        let head = match head {
            Some(head) => head,
            None => first_head(tx).await?,
        };
        let mut chain = Self {
            tx,
            key,
            head,
            token,
        };
        if !is_whole {
            tracing::error!(
                "the record's seals have been tampered with; run `askfirst record verify`"
            );
            if let Some(last) = last.filter(|it| it.number > chain.head.seal) {
                (chain.head.seal, chain.head.digest) = (last.number, hex::encode(last.digest));
            }
            chain.mark(Topic::Break, now).await?;
        }
        Ok(chain)
    }

    /// Adds a link that has no row.
    pub async fn mark(&mut self, topic: Topic, time: Timestamp) -> Result<()> {
        let link = Link::bare(Item::at(topic, time));
        self.add(&[link], self.head.sealed_up_to).await
    }

    /// Seals `links`, with which the record is sealed up to the time `up_to`, and signs the new head.
    pub async fn add(&mut self, links: &[Link], up_to: Timestamp) -> Result<()> {
        let parts = in_seals(links);
        for (at, part) in parts.iter().enumerate() {
            if at + 1 == parts.len() {
                self.head.sealed_up_to = up_to;
            }
            self.tx.insert_seal(&self.head.add(part, &self.key)).await?;
        }
        self.head.sealed_up_to = up_to;
        self.token = self.key.signing.sign(&self.head)?;
        Ok(self.tx.set_meta(HEAD, &self.token).await?)
    }

    /// Goes on from a backup's head, with numbers above any that the lost seals had. So a collector
    /// that had read those misses nothing new.
    pub async fn mark_restore(&mut self, now: Timestamp) -> Result<()> {
        self.head.seal = self.head.seal.max(now.0.saturating_mul(1000));
        self.mark(Topic::Restore, now).await
    }
}
