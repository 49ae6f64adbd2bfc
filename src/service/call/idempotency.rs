//! Refuses an `Idempotency-Key` that every pickup of one ask would share, since each would get its yes again.

use std::sync::LazyLock;

use regex::Regex;

use crate::domain::base::id::{AgentId, AskId, DeliveryId};
use crate::service::{Error, Result};
use crate::store::Db;

static LONE_ID: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\D*?([0-9][0-9a-f]{7}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})\D*$")
        .expect("it is a regular expression")
});

/// A key is refused if its only digits are the id of one of `asks`, or of a callback.
pub(super) async fn check_key(db: &Db, agent: AgentId, asks: Vec<AskId>, key: &str) -> Result<()> {
    let found = LONE_ID.captures(key).filter(|_| !asks.is_empty());
    let Some(id) = found.and_then(|it| it[1].parse::<DeliveryId>().ok()) else {
        return Ok(());
    };
    // Our own ids are of version 7, so a random key costs no lookup.
    let is_shared = asks.contains(&AskId(id.0))
        || (id.0.get_version_num() == 7 && db.has_delivery(agent, id).await?);
    match is_shared {
        true => Err(Error::invalid(
            "Idempotency-Key",
            "must be new for each execution. With the ask's id or the webhook-id, a repeated callback would get the yes again",
        )),
        false => Ok(()),
    }
}
