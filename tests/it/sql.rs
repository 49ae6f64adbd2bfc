//! SQL is not checked when askfirst is compiled, so these tests prepare every statement.

use askfirst::service::Location;
use askfirst::store::{Named, named_statements};
use regex::Regex;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use crate::support::{Database, TestApp};

/// What the test's database says against these statements.
async fn faults(statements: impl Iterator<Item = &Named>) -> Vec<String> {
    let database = Database::fresh().await;
    let mut preparer = match &database.location {
        Location::Sqlite(path) => Preparer::Sqlite(rusqlite::Connection::open(path).unwrap()),
        Location::Postgres(url) => Preparer::Postgres(PgConnection::connect(url).await.unwrap()),
    };
    let mut faults = Vec::new();
    for Named { file, name, sql } in statements {
        let fault = preparer.prepare(sql).await.err();
        faults.extend(fault.map(|why| format!("{file}: {name}: {why}")));
    }
    faults
}

enum Preparer {
    Sqlite(rusqlite::Connection),
    Postgres(PgConnection),
}

impl Preparer {
    async fn prepare(&mut self, sql: &str) -> Result<(), String> {
        match self {
            Self::Sqlite(it) => it.prepare(sql).map(drop).map_err(|it| it.to_string()),
            Self::Postgres(it) => prepare_in_postgres(it, sql).await,
        }
    }
}

/// The store gives the type of each parameter. Here PostgreSQL infers them, and where it cannot,
/// each of the store's types is tried.
async fn prepare_in_postgres(connection: &mut PgConnection, sql: &str) -> Result<(), String> {
    let untyped = Regex::new(r"parameter \$(\d+)").unwrap();
    let (mut guesses, mut fault) = (vec![vec!["unknown"]], String::new());
    while let Some(mut types) = guesses.pop() {
        let prepare = format!("PREPARE it ({}) AS {sql}; DEALLOCATE it", types.join(","));
        let Err(error) = connection.execute(AssertSqlSafe(prepare)).await else {
            return Ok(());
        };
        fault = error.to_string();
        if let Some(found) = untyped.captures(&fault) {
            let at = found[1].parse::<usize>().unwrap() - 1;
            types.resize(types.len().max(at + 1), "unknown");
            if types[at] == "unknown" {
                for guess in ["bytea", "text", "bigint"] {
                    types[at] = guess;
                    guesses.push(types.clone());
                }
            }
        }
    }
    Err(fault)
}

#[tokio::test]
async fn every_named_statement_can_be_prepared() {
    assert!(named_statements().count() > 200);
    let faults = faults(named_statements()).await;
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test]
async fn a_wrong_column_is_caught() {
    let wrong = Named {
        file: "asks.rs",
        name: "WRONG",
        sql: "UPDATE asks SET no_such_column = $1",
    };
    let faults = faults([&wrong].into_iter()).await;
    assert!(faults.concat().contains("no_such_column"), "{faults:?}");
}

#[tokio::test]
async fn each_list_runs_with_each_filter_alone_and_with_all_of_them() {
    let app = TestApp::start().await;
    let (member, id) = (
        app.member("kim@example.org").await,
        app.agent("bot").await.id,
    );
    let shared = format!("q=a&agent={id}&since=2020-01-01&until=2030-01-01&cursor={id}");
    let own = "tool=a&stage=rule&outcome=failed&person=a&session=a&ref=a&status=declined";
    let lists = [
        ("/v1/decisions?", own),
        ("/v1/asks?", "kind=tool"),
        ("/v1/asks?state=open&", "kind=tool"),
        ("/v1/asks?state=closed&", "kind=tool"),
    ];
    for (list, own) in lists {
        let all = format!("{shared}&{own}");
        for filters in all.split('&').chain([all.as_str()]) {
            for person in [&app.owner, &member] {
                person.get(&format!("{list}{filters}")).await.expect(200);
            }
        }
    }
}
