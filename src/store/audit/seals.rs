//! The seals, and what is waiting for one.

use serde::Deserialize;

use crate::domain::audit::event::EventType;
use crate::domain::audit::seal::{Item, Seal, Topic};
use crate::domain::base::id::DecisionId;
use crate::domain::base::time::Timestamp;
use crate::store::engine::db::Backend;
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args};
use crate::store::{Db, Result, Tx};

/// How many rows [`Db::queued`] and [`Db::logged`] give at most.
pub(crate) const SEALED_AT_ONCE: usize = 1000;

macro_rules! seals {
    () => {
        "SELECT number, up_to, newest, salt, digest, links FROM seals"
    };
}

/// Goes on with a table of events, whose row is called `logged`.
macro_rules! logged_from {
    ($table:literal) => {
        concat!(
            "at, type, CASE WHEN type = 'call.decided' THEN detail END,
                (SELECT decision_id FROM asks WHERE asks.id = logged.ask_id) FROM ",
            $table,
            " AS logged WHERE type IN ('call.decided', 'ask.picked_up', 'ask.expired', 'ask.closed', 'setting.changed')"
        )
    };
}

statements! {
    SEALS_FROM = concat!(seals!(), " WHERE number >= $1 ORDER BY number LIMIT $2");
    SEALS_BACK_FROM = concat!(seals!(), " WHERE number <= $1 ORDER BY number DESC LIMIT $2");
    BYTES_OF_LINKS = "SELECT CAST(COALESCE(SUM(length(links)), 0) AS BIGINT) FROM seals";
    INSERT_SEAL = "INSERT INTO seals (number, up_to, newest, salt, digest, links) VALUES ($1, $2, $3, $4, $5, $6)";
    HAS_SALT_BEFORE = "SELECT number FROM seals WHERE salt IS NOT NULL AND newest < $1 LIMIT 1";
    REMOVE_SALTS = "UPDATE seals SET salt = NULL WHERE number IN
        (SELECT number FROM seals WHERE salt IS NOT NULL AND newest < $1 LIMIT 100)";
    LOGGED = concat!("SELECT seq, ", logged_from!("events"), " AND seq > $1 AND seq <= $2 ORDER BY seq LIMIT 1000");
    QUEUED = "SELECT kind, id FROM unsealed WHERE (kind, id) > ($1, $2) ORDER BY kind, id LIMIT 1000";
    HAS_QUEUED = "SELECT kind FROM unsealed LIMIT 1";
    QUEUE = "INSERT INTO unsealed (kind, id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
}

/// A row of `unsealed`.
#[derive(Clone, Default)]
pub(crate) struct Queued {
    kind: String,
    id: String,
}

impl Queued {
    /// A setting's lacks its time.
    pub fn item(&self) -> Option<Item> {
        Some(match self.kind.as_str() {
            "decision" => Item::of(Topic::Decision, self.id.parse().ok()?),
            "outcome" => Item::of(Topic::Outcome, self.id.parse().ok()?),
            _ => Item::setting(self.id.parse().ok()?, Timestamp(0)),
        })
    }
}

/// An event that tells of a decision or a change of settings.
pub(crate) struct Announcement {
    pub seq: i64,
    pub at: Timestamp,
    /// Absent if retention has deleted the ask.
    pub item: Option<Item>,
}

fn read_announcement(row: &mut Row) -> Result<Announcement> {
    #[derive(Deserialize)]
    struct Detail {
        decision_id: DecisionId,
    }
    let (seq, at, kind) = (row.take()?, row.take()?, row.take::<EventType>()?);
    let detail = row.take::<Option<String>>()?;
    let unasked = detail.and_then(|it| serde_json::from_str::<Detail>(&it).ok());
    let asked = row.take::<DecisionId>().ok();
    let decision = unasked.map(|it| it.decision_id).or(asked);
    let item = match kind {
        EventType::SettingChanged => Some(Item::setting(seq, at)),
        _ => decision.map(|id| Item::of(Topic::Decision, id)),
    };
    Ok(Announcement { seq, at, item })
}

fn read_seal(row: &mut Row) -> Result<Seal> {
    Ok(Seal {
        number: row.take()?,
        up_to: row.take()?,
        newest: row.take()?,
        salt: row.take()?,
        digest: row.take()?,
        links: row.take()?,
    })
}

impl Db {
    pub(crate) async fn seals_from(&self, number: i64, limit: u32) -> Result<Vec<Seal>> {
        self.all(SEALS_FROM, args![number, limit], read_seal).await
    }

    /// Newest first.
    pub(crate) async fn seals_back_from(&self, number: i64, limit: u32) -> Result<Vec<Seal>> {
        self.all(SEALS_BACK_FROM, args![number, limit], read_seal)
            .await
    }

    pub(crate) async fn bytes_of_links(&self) -> Result<i64> {
        Ok(self.cell(BYTES_OF_LINKS, args![]).await?.unwrap_or(0))
    }

    pub(crate) async fn has_salt_before(&self, time: Timestamp) -> Result<bool> {
        let found = self.cell::<i64>(HAS_SALT_BEFORE, args![time]);
        Ok(found.await?.is_some())
    }

    /// The first of those numbered above `after` and up to `through`.
    pub(crate) async fn logged(&self, after: i64, through: i64) -> Result<Vec<Announcement>> {
        self.all(LOGGED, args![after, through], read_announcement)
            .await
    }

    /// Those that are committed and have no number yet, which only PostgreSQL has.
    pub(crate) async fn not_yet_logged(&self) -> Result<Vec<Announcement>> {
        let (Backend::PostgresPool(_) | Backend::PostgresTx(_)) = self.0 else {
            return Ok(Vec::new());
        };
        let sql = concat!("SELECT 0, ", logged_from!("unnumbered_events"));
        self.all(sql.to_owned(), args![], read_announcement).await
    }

    /// Decisions come first, and oldest first.
    pub(crate) async fn queued(&self, after: &Queued) -> Result<Vec<Queued>> {
        let read = |row: &mut Row| {
            let (kind, id) = (row.take()?, row.take()?);
            Ok(Queued { kind, id })
        };
        self.all(QUEUED, args![after.kind, after.id], read).await
    }

    pub(crate) async fn has_queued(&self) -> Result<bool> {
        Ok(self.cell::<String>(HAS_QUEUED, args![]).await?.is_some())
    }
}

impl Tx {
    pub(crate) async fn insert_seal(&self, it: &Seal) -> Result<()> {
        let args = args![it.number, it.up_to, it.newest, it.salt, it.digest, it.links];
        self.execute(INSERT_SEAL, args).await
    }

    /// Removes some of them.
    pub(crate) async fn remove_salts_before(&self, time: Timestamp) -> Result<()> {
        self.execute(REMOVE_SALTS, args![time]).await
    }

    pub(super) async fn queue_decision(&self, id: DecisionId) -> Result<()> {
        self.execute(QUEUE, args!["decision", id]).await
    }

    pub(super) async fn queue_outcome(&self, id: DecisionId) -> Result<()> {
        self.execute(QUEUE, args!["outcome", id]).await
    }

    pub(crate) async fn unqueue(&self, rows: &[Queued]) -> Result<()> {
        for rows in rows.chunk_by(|one, other| one.kind == other.kind) {
            let only = Conditions::new("TRUE")
                .and("kind = ?", Some(&rows[0].kind))
                .and_among("id", &Vec::from_iter(rows.iter().map(|it| &it.id)));
            self.execute(
                format!("DELETE FROM unsealed WHERE {}", only.sql),
                only.args,
            )
            .await?;
        }
        Ok(())
    }
}
