//! Looks at a database without creating, migrating or changing it.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rusqlite::{Connection, OpenFlags};

use super::db::Backend;
use super::postgres;
use super::statement::{Sql, statements};
use super::value::{Row, args};
use crate::store::{Db, Location, Result};

/// How the database's tables compare with this program's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tables {
    None,
    Older,
    Current,
    Newer,
}

/// What keeps a database that opens from serving safely.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Defect {
    Damaged,
    ReadOnly,
    NotSynced,
}

pub(crate) struct Inspection {
    pub db: Db,
    pub tables: Tables,
    pub defect: Option<Defect>,
}

/// The database as it is at one moment, whatever is written to it afterwards.
pub(crate) async fn snapshot(location: &Location) -> Result<Db> {
    match location {
        Location::Sqlite(file) => {
            let db = read_sqlite(file)?;
            db.all(Sql::from("BEGIN"), args![], |_| Ok(())).await?;
            Ok(db)
        }
        Location::Postgres(url) => {
            let transaction = postgres::open_as_it_is(url).await?.snapshot().await?;
            Ok(Db(Backend::PostgresTx(Arc::new(transaction))))
        }
    }
}

/// Looking for a defect reads the whole of SQLite's file.
pub(crate) async fn inspect(location: &Location, for_defects: bool) -> Result<Inspection> {
    let (db, known) = match location {
        Location::Sqlite(file) => (read_sqlite(file)?, sqlx::migrate!("migrations/sqlite")),
        Location::Postgres(url) => (
            Db(Backend::PostgresPool(postgres::open_as_it_is(url).await?)),
            sqlx::migrate!("migrations/postgres"),
        ),
    };
    let known: Vec<_> = known.iter().map(|it| it.version).collect();
    let applied = db.applied_migrations(location).await?;
    let tables = match () {
        () if applied.is_empty() => Tables::None,
        () if applied.iter().any(|it| !known.contains(it)) => Tables::Newer,
        () if applied.len() < known.len() => Tables::Older,
        () => Tables::Current,
    };
    let defect = match for_defects {
        true => db.defect(location).await?,
        false => None,
    };
    Ok(Inspection { db, tables, defect })
}

/// Even a reader makes the log's files if they are missing. Without a log no server has the
/// database open, so it is read as a file that cannot change.
fn read_sqlite(file: &Path) -> Result<Db> {
    let mut log = std::fs::canonicalize(file)
        .unwrap_or(file.to_owned())
        .into_os_string();
    log.push("-wal");
    let immutable = u8::from(!Path::new(&log).exists());
    let name = utf8_percent_encode(&file.to_string_lossy(), NON_ALPHANUMERIC).to_string();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let connection =
        Connection::open_with_flags(format!("file:{name}?immutable={immutable}"), flags)?;
    Ok(Db(Backend::SqliteWriter(Arc::new(Mutex::new(connection)))))
}

statements! {
    APPLIED_MIGRATIONS = "SELECT version FROM _sqlx_migrations";
}

impl Db {
    async fn applied_migrations(&self, location: &Location) -> Result<Vec<i64>> {
        let sql = match location {
            Location::Sqlite(_) => "SELECT name FROM sqlite_master WHERE name = '_sqlx_migrations'",
            Location::Postgres(_) => {
                "SELECT 'yes' WHERE to_regclass('_sqlx_migrations') IS NOT NULL"
            }
        };
        if self
            .cell::<String>(Sql::from(sql), args![])
            .await?
            .is_none()
        {
            return Ok(Vec::new());
        }
        self.all(APPLIED_MIGRATIONS, args![], Row::take).await
    }

    async fn defect(&self, location: &Location) -> Result<Option<Defect>> {
        let sql = match location {
            Location::Sqlite(_) => {
                "SELECT 'damaged' FROM pragma_quick_check WHERE quick_check <> 'ok'"
            }
            Location::Postgres(_) => {
                "SELECT CASE WHEN current_setting('transaction_read_only') = 'on' THEN 'read only'
                             WHEN current_setting('fsync') = 'off' THEN 'not synced' ELSE '' END"
            }
        };
        Ok(
            match self
                .cell::<String>(Sql::from(sql), args![])
                .await?
                .as_deref()
            {
                Some("damaged") => Some(Defect::Damaged),
                Some("read only") => Some(Defect::ReadOnly),
                Some("not synced") => Some(Defect::NotSynced),
                _ => None,
            },
        )
    }
}
