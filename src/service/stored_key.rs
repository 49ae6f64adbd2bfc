//! The signing keys that last as long as the database. Each is kept encrypted, under a name.

use crate::domain::base::jwt::SigningKey;
use crate::domain::base::keys::{Keyring, Secret};
use crate::domain::connections::connection::vault::{self, Binding, Sealed};
use crate::service::Result;
use crate::store::{Db, Tx};

#[derive(Clone, Copy)]
pub(super) enum StoredKey {
    /// It seals the record.
    Record,
    /// Every subscription to Web Push is bound to it.
    Push,
}

impl StoredKey {
    fn place(self) -> (&'static str, Binding) {
        match self {
            Self::Record => ("key of the record", Binding::record()),
            Self::Push => ("push key", Binding::push_key()),
        }
    }

    /// `None` if it is missing, or these secrets do not open it.
    pub async fn read(self, db: &Db, keys: &Keyring) -> Result<Option<Secret>> {
        let (name, binding) = self.place();
        let stored = db.meta(name).await?.map(Sealed);
        Ok(stored.and_then(|it| vault::open(keys, &binding, &it).ok()))
    }

    /// Encrypts it with the secret that now signs. If it cannot be read, this makes and gives a new one.
    pub async fn keep(self, tx: &Tx, keys: &Keyring) -> Result<Option<Secret>> {
        let (key, is_new) = match self.read(tx, keys).await? {
            Some(key) => (key, false),
            None => (SigningKey::generate()?, true),
        };
        let (name, binding) = self.place();
        let sealed = vault::seal(keys, &binding, &key);
        tx.set_meta(name, &sealed.0).await?;
        Ok(is_new.then_some(key))
    }
}
