//! A database of a test's own: in PostgreSQL if `ASKFIRST_TEST_POSTGRES_URL` is set, else SQLite.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use askfirst::service::Location;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tempfile::TempDir;
use url::Url;

use super::template;

pub struct Database {
    pub location: Location,
    /// Holds the SQLite file, and anything else that the test needs.
    pub directory: TempDir,
    /// The server's URL and the database's name, for dropping it.
    postgres: Option<(String, String)>,
}

impl Database {
    /// A database with today's tables and nothing in them.
    pub async fn fresh() -> Self {
        match postgres_server() {
            Some(server) => Self::in_postgres(&server, &template::postgres(&server).await).await,
            None => {
                let database = Self::in_sqlite();
                fs::copy(template::sqlite().await, sqlite_file(&database.directory)).unwrap();
                database
            }
        }
    }

    /// A database that askfirst has never opened.
    pub async fn without_tables() -> Self {
        match postgres_server() {
            Some(server) => Self::in_postgres(&server, "DEFAULT").await,
            None => Self::in_sqlite(),
        }
    }

    fn in_sqlite() -> Self {
        note_that_this_test_uses_a_database();
        let directory = TempDir::new().unwrap();
        Self {
            location: Location::Sqlite(sqlite_file(&directory)),
            directory,
            postgres: None,
        }
    }

    async fn in_postgres(server: &str, template: &str) -> Self {
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        let create = format!("CREATE DATABASE {name} TEMPLATE {template}");
        execute(server, create).await;
        Self {
            location: postgres_location(server, &name),
            directory: TempDir::new().unwrap(),
            postgres: Some((server.to_owned(), name)),
        }
    }

    /// Fills it from the file for its sort of database in `fixture`, and gives that file's path.
    pub async fn load(&self, fixture: &Path) -> PathBuf {
        match &self.location {
            Location::Sqlite(path) => {
                let file = fixture.join("sqlite.db");
                fs::copy(&file, path).unwrap();
                file
            }
            Location::Postgres(url) => {
                let file = fixture.join("postgres.sql");
                let dump = fs::read_to_string(&file).unwrap();
                // A line that starts with a backslash is for psql, not for the server.
                let sql: Vec<_> = dump.lines().filter(|it| !it.starts_with('\\')).collect();
                execute(url, sql.join("\n")).await;
                file
            }
        }
    }

    /// Changes the data behind the server's back, as damage or another release would.
    pub async fn run(&self, sql: &str) {
        match &self.location {
            Location::Sqlite(path) => rusqlite::Connection::open(path)
                .unwrap()
                .execute_batch(sql)
                .unwrap(),
            Location::Postgres(url) => execute(url, sql.to_owned()).await,
        }
    }

    /// The one column of text that `sql` selects.
    pub async fn texts(&self, sql: &'static str) -> Vec<String> {
        match &self.location {
            Location::Sqlite(path) => {
                let connection = rusqlite::Connection::open(path).unwrap();
                let mut query = connection.prepare(sql).unwrap();
                let rows = query.query_map([], |row| row.get(0)).unwrap();
                rows.map(Result::unwrap).collect()
            }
            Location::Postgres(url) => {
                let mut connection = PgConnection::connect(url).await.unwrap();
                let query = sqlx::query_scalar(sql);
                query.fetch_all(&mut connection).await.unwrap()
            }
        }
    }

    /// What to give the binary as `--database-url`.
    pub fn url(&self) -> String {
        match &self.location {
            Location::Sqlite(path) => format!("sqlite:{}", path.display()),
            Location::Postgres(url) => url.clone(),
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some((server, name)) = self.postgres.take() {
            let dropping = std::thread::spawn(move || {
                let runtime = tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build();
                runtime.unwrap().block_on(execute(
                    &server,
                    format!("DROP DATABASE {name} WITH (FORCE)"),
                ));
            });
            let _ = dropping.join();
        }
    }
}

async fn execute(server: &str, sql: String) {
    let mut connection = PgConnection::connect(server).await.unwrap();
    connection.execute(AssertSqlSafe(sql)).await.unwrap();
    connection.close().await.unwrap();
}

fn postgres_server() -> Option<String> {
    std::env::var("ASKFIRST_TEST_POSTGRES_URL").ok()
}

pub(super) fn postgres_location(server: &str, name: &str) -> Location {
    let mut url = Url::parse(server).unwrap();
    url.set_path(name);
    Location::Postgres(url.into())
}

fn sqlite_file(directory: &TempDir) -> PathBuf {
    directory.path().join("askfirst.db")
}

/// Adds the test's name to the list of those that `tests/run` runs again on PostgreSQL.
fn note_that_this_test_uses_a_database() {
    let Some(list) = std::env::var_os("ASKFIRST_TEST_DATABASE_USERS") else {
        return;
    };
    let thread = std::thread::current();
    let test = thread.name().filter(|name| name.contains("::"));
    let test = test.expect("a database is made on the test's own thread, which has its name");
    let mut list = File::options().append(true).open(list).unwrap();
    // One write, so that the lines of tests that run side by side do not mix.
    list.write_all(format!("{test}\n").as_bytes()).unwrap();
}
