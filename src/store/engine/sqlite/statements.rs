//! Runs one statement on SQLite, on a given connection or on a reader.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, OpenFlags};
use tokio::sync::Semaphore;

use crate::store::engine::statement::{Output, Statement, on_its_own};
use crate::store::engine::value::{Row, Value};
use crate::store::{Result, StoreError};

/// How long to wait for another process, such as `askfirst person`, to finish writing.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

const MAX_SCANS: usize = 4;

pub(super) fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(256);
    // Or a query on a column with a partial index is planned again for each value that is bound.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}

/// Read-only connections, opened as they are needed.
pub(in crate::store) struct Readers {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
    scans: Arc<Semaphore>,
}

impl Readers {
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            idle: Mutex::default(),
            scans: Semaphore::new(MAX_SCANS).into(),
        }
    }

    /// Reads off the runtime's threads.
    pub(crate) fn scan(
        self: &Arc<Self>,
        statement: Statement,
    ) -> BoxFuture<'static, Result<Output>> {
        let readers = self.clone();
        let scan = async move {
            let turn = readers.scans.clone().acquire_owned().await;
            let done = tokio::task::spawn_blocking(move || {
                let _turn = turn;
                readers.look_up(&statement)
            });
            done.await.map_err(StoreError::unavailable)?
        };
        on_its_own(scan).boxed()
    }

    pub(crate) fn look_up(&self, statement: &Statement) -> Result<Output> {
        let idle = self.idle.lock().pop();
        let connection = match idle {
            Some(connection) => connection,
            None => {
                let connection = connect(&self.path)?;
                connection.execute_batch("PRAGMA query_only = ON")?;
                connection
            }
        };
        let output = run(&connection, &statement.sql, &statement.args)?;
        self.idle.lock().push(connection);
        Ok(output)
    }
}

pub(in crate::store) fn run(connection: &Connection, sql: &str, args: &[Value]) -> Result<Output> {
    let mut statement = connection.prepare_cached(sql)?;
    if statement.parameter_count() != args.len() {
        return Err(StoreError::unexpected(
            "a query was given the wrong number of parameters",
        ));
    }
    for place in 1..=args.len() {
        // To SQLite `$2` is a name, and names are numbered in the order that they first appear.
        let number = statement
            .parameter_name(place)
            .and_then(|name| name[1..].parse::<usize>().ok());
        let arg = number.and_then(|number| args.get(number.checked_sub(1)?));
        let arg = arg.ok_or_else(|| StoreError::unexpected("a query names a missing parameter"))?;
        statement.raw_bind_parameter(place, ToSqlOutput::Borrowed(to_sqlite(arg)))?;
    }
    let columns = statement.column_count();
    let (mut found, mut rows) = (statement.raw_query(), Vec::new());
    while let Some(row) = found.next()? {
        let cells = (0..columns).map(|column| from_sqlite(row.get_ref(column)?));
        rows.push(Row::new(cells.collect::<Result<_>>()?));
    }
    Ok(Output {
        rows,
        changed: connection.changes(),
    })
}

fn to_sqlite(value: &Value) -> ValueRef<'_> {
    match value {
        Value::Int(Some(number)) => ValueRef::Integer(*number),
        Value::Text(Some(text)) => ValueRef::Text(text.as_bytes()),
        Value::Blob(Some(bytes)) => ValueRef::Blob(bytes),
        Value::Int(None) | Value::Text(None) | Value::Blob(None) => ValueRef::Null,
    }
}

fn from_sqlite(cell: ValueRef<'_>) -> Result<Value> {
    Ok(match cell {
        ValueRef::Null => Value::Text(None),
        ValueRef::Integer(number) => Value::Int(Some(number)),
        ValueRef::Text(text) => Value::Text(Some(
            str::from_utf8(text)
                .map_err(StoreError::unexpected)?
                .to_owned(),
        )),
        ValueRef::Blob(bytes) => Value::Blob(Some(bytes.to_vec())),
        ValueRef::Real(_) => return Err(StoreError::unexpected("a cell holds a fraction")),
    })
}
