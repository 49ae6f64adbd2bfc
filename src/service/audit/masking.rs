//! Writes again the search text that earlier releases kept. They knew fewer kinds of secret, so a search
//! could spell one out, and they left out names and outcomes. The calls stay as they were, and are masked when read.

use super::Record;
use super::backfill::{BATCH_BYTES, search_text};
use crate::domain::accounts::person::Viewer;
use crate::domain::audit::kept::{HASH_PURPOSE, search_word};
use crate::domain::base::id::DecisionId;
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
                let masked = match (row.is_ask, row.id.parse()) {
                    (true, _) => index_ask(&tx, &row.id, &key).await,
                    (false, Ok(id)) => index_decision(&tx, id, &key).await,
                    (false, Err(_)) => Ok(()),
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

async fn index_ask(tx: &Tx, id: &str, key: &Key) -> Result<(), StoreError> {
    let Ok(id) = id.parse() else { return Ok(()) };
    let Some(ask) = tx.ask(id).await? else {
        return Ok(());
    };
    tx.note_voters(&ask).await?;
    if let Some(decision) = ask.decision {
        return index_decision(tx, decision, key).await;
    }
    let agent = tx.agent(Viewer::Admin, ask.agent).await?;
    let name = agent.map(|it| search_word(&it.name)).unwrap_or_default();
    let search = search_text(&ask, key) + name.as_str();
    tx.index_earlier_ask(&ask, &search).await
}

async fn index_decision(tx: &Tx, id: DecisionId, key: &Key) -> Result<(), StoreError> {
    tx.lock_decision(id).await?;
    match tx.decision(Viewer::Admin, id).await? {
        Some(it) => tx.set_search_of_decision(&it, &it.search_text(key)).await,
        None => Ok(()),
    }
}
