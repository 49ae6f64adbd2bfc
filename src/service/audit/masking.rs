//! Masks again the search text that earlier releases kept, since they knew fewer kinds of secret.
//! The calls stay as they were, and are masked when read, but a search could spell a secret out.

use super::Record;
use super::backfill::{BATCH_BYTES, search_text};
use crate::domain::accounts::person::Viewer;
use crate::domain::audit::decision::Subject;
use crate::domain::audit::kept::HASH_PURPOSE;
use crate::domain::audit::mask::MASK;
use crate::domain::base::keys::Key;
use crate::service::Result;
use crate::store::{StoreError, Tx};

/// Names the id below which nothing has been looked at.
pub(super) const PLACE: &str = "unmasked below";

impl Record {
    /// Says whether there may be more to do.
    pub(super) async fn mask_some(&self) -> Result<bool> {
        if self.store.meta(PLACE).await?.is_none() {
            return Ok(false);
        }
        let key = self.config.keys.current(HASH_PURPOSE);
        let batch = move |tx: Tx| async move {
            let below = tx.lock_meta(PLACE, "").await?;
            let (mut place, mut bytes) = (None, 0_u32);
            for row in tx.kept_rows_below(&below).await? {
                let masked = match row.is_ask {
                    true => mask_ask(&tx, &row.id, &key).await,
                    false => mask_unasked(&tx, &row.id, &key).await,
                };
                match masked {
                    Err(StoreError::Unexpected(_)) => {
                        tracing::warn!(id = row.id, "a record cannot be read, so it stays as it is")
                    }
                    other => other?,
                }
                (place, bytes) = (Some(row.id), bytes.saturating_add(row.size));
                if bytes >= BATCH_BYTES {
                    break;
                }
            }
            match &place {
                Some(id) => tx.set_meta(PLACE, id).await?,
                None => tx.delete_meta(PLACE).await?,
            }
            Ok(place.is_some())
        };
        self.store.write(batch).await
    }
}

async fn mask_ask(tx: &Tx, id: &str, key: &Key) -> Result<(), StoreError> {
    let Ok(id) = id.parse() else { return Ok(()) };
    let Some(ask) = tx.ask(id).await?.filter(|it| !it.arguments_were_removed()) else {
        return Ok(());
    };
    let search = search_text(&ask, key);
    if search.contains(MASK) {
        tx.index_earlier_ask(&ask, &search).await?;
        if let Some(decision) = ask.decision {
            tx.set_search_of_decision(decision, &search).await?;
        }
    }
    Ok(())
}

async fn mask_unasked(tx: &Tx, id: &str, key: &Key) -> Result<(), StoreError> {
    let Ok(id) = id.parse() else { return Ok(()) };
    let Some(decision) = tx.decision(Viewer::Admin, id).await? else {
        return Ok(());
    };
    let search = decision.call(key).search_text();
    match decision.subject {
        Subject::Unasked(it) if it.kept.search_text() != search => {
            tx.set_search_of_decision(id, &search).await
        }
        _ => Ok(()),
    }
}
