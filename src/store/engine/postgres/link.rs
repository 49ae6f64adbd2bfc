//! A connection from sqlx's pool, and the statements that are run on it.

use std::io::{self, ErrorKind};
use std::time::Duration;

use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPool, PgPoolOptions, PgQueryResult, PgRow};
use sqlx::{AssertSqlSafe, Column, Connection, Either, Executor, Row as _, TypeInfo};

use crate::store::engine::statement::{Output, Statement};
use crate::store::engine::value::{Row, Value};

/// How long connecting may take, and how long a caller waits for a free connection.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A database that has stopped replying is given up on after this long.
const QUERY_TIMEOUT: Duration = Duration::from_secs(20);
/// A firewall may silently forget a connection that has long been unused.
const KEEP_UNUSED: Duration = Duration::from_secs(60);
/// The pool tests a connection as it comes back, so it is tested again only after a rest this long.
const TEST_AFTER: Duration = Duration::from_millis(100);

/// A commit must reach the disk whatever the server's default is, the locking relies on each
/// statement seeing what has been committed, and a frozen replica must not hold its locks for ever.
const SESSION_SETTINGS: &str = "
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '15s';
    SET client_min_messages = warning";

/// It connects when it is first used. Each new connection runs `settings` too.
pub(super) fn pool(options: &PgConnectOptions, size: u32, settings: &'static str) -> PgPool {
    PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(CONNECT_TIMEOUT)
        .idle_timeout(KEEP_UNUSED)
        .max_lifetime(None)
        .test_before_acquire(false)
        .before_acquire(|connection, about| {
            Box::pin(async move {
                if about.idle_for > TEST_AFTER {
                    connection.ping().await?;
                }
                Ok(true)
            })
        })
        .after_connect(move |connection, _| {
            let script = AssertSqlSafe(format!("{SESSION_SETTINGS}; {settings}"));
            Box::pin(async move { connection.execute(script).await.map(drop) })
        })
        .connect_lazy_with(options.clone())
}

/// It is closed, and not given back, after an error or with a transaction open. That rolls the
/// transaction back, and after a failover it lets go of a server that now only reads.
pub(in crate::store) struct Link {
    connection: PoolConnection<sqlx::Postgres>,
    in_transaction: bool,
    pub has_failed: bool,
}

impl Link {
    pub async fn take(pool: &PgPool) -> sqlx::Result<Self> {
        Ok(Self {
            connection: pool.acquire().await?,
            in_transaction: false,
            has_failed: false,
        })
    }

    pub async fn run(&mut self, statement: &Statement) -> sqlx::Result<Output> {
        let query = sqlx::query(AssertSqlSafe(statement.sql.clone()));
        let query = statement.args.iter().fold(query, |query, arg| match arg {
            Value::Int(number) => query.bind(*number),
            Value::Text(text) => query.bind(text.as_deref()),
            Value::Blob(bytes) => query.bind(bytes.as_deref()),
        });
        let output = output_of(self.connection.fetch_many(query)).await;
        self.checked(output)
    }

    /// Runs a statement whose parameters are all arrays of text.
    pub(crate) async fn run_on_arrays(
        &mut self,
        sql: &'static str,
        arrays: Vec<Vec<Option<String>>>,
    ) -> sqlx::Result<Output> {
        let query = (arrays.into_iter()).fold(sqlx::query(sql), |query, array| query.bind(array));
        let output = output_of(self.connection.fetch_many(query)).await;
        self.checked(output)
    }

    /// Runs statements that have no parameters, in one round trip.
    pub(crate) async fn run_script(&mut self, script: &'static str) -> sqlx::Result<()> {
        let output = output_of(self.connection.fetch_many(script)).await;
        self.checked(output).map(drop)
    }

    /// `script` starts with `BEGIN`.
    pub async fn begin(&mut self, script: &'static str) -> sqlx::Result<()> {
        self.in_transaction = true;
        self.run_script(script).await
    }

    /// `script` is `COMMIT` or `ROLLBACK`.
    pub async fn end(mut self, script: &'static str) -> sqlx::Result<()> {
        self.run_script(script).await?;
        self.in_transaction = false;
        Ok(())
    }

    fn checked(&mut self, output: sqlx::Result<Output>) -> sqlx::Result<Output> {
        self.has_failed |= output.as_ref().is_err_and(|it| !is_lock_timeout(it));
        output
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if self.in_transaction || self.has_failed {
            self.connection.close_on_drop();
        }
    }
}

async fn output_of(
    mut results: BoxStream<'_, sqlx::Result<Either<PgQueryResult, PgRow>>>,
) -> sqlx::Result<Output> {
    within(QUERY_TIMEOUT, async {
        let mut output = Output::default();
        while let Some(result) = results.try_next().await? {
            match result {
                Either::Right(row) => output.rows.push(from_postgres(&row)?),
                Either::Left(done) => output.changed = done.rows_affected(),
            }
        }
        Ok(output)
    })
    .await
}

fn from_postgres(row: &PgRow) -> sqlx::Result<Row> {
    let cells = row.columns().iter().map(|column| {
        let at = column.ordinal();
        Ok(match column.type_info().name() {
            "INT8" => Value::Int(row.try_get(at)?),
            "INT4" => Value::Int(row.try_get::<Option<i32>, _>(at)?.map(i64::from)),
            "BOOL" => Value::Int(row.try_get::<Option<bool>, _>(at)?.map(i64::from)),
            "BYTEA" => Value::Blob(row.try_get(at)?),
            "VOID" => Value::Text(None),
            _ => Value::Text(row.try_get(at)?),
        })
    });
    cells.collect::<sqlx::Result<_>>().map(Row::new)
}

pub(super) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = sqlx::Result<T>>,
) -> sqlx::Result<T> {
    let late = |_| io::Error::new(ErrorKind::TimedOut, "it did not reply in time");
    tokio::time::timeout(limit, work).await.map_err(late)?
}

/// Whether PostgreSQL gave an error whose SQLSTATE has one of these starts.
pub(super) fn has_state(error: &sqlx::Error, starts: &[&str]) -> bool {
    let code = error.as_database_error().and_then(|it| it.code());
    code.is_some_and(|code| starts.iter().any(|it| code.starts_with(it)))
}

pub(super) fn is_lock_timeout(error: &sqlx::Error) -> bool {
    has_state(error, &["55P03"])
}
