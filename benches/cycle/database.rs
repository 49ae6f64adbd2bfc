//! Work done straight on a server's SQLite file: the floor, and seeding a history.
//!
//! Both copy the rows of a real cycle, so the rows are what the server itself writes.

use std::time::{Duration, Instant};

use askfirst::store::SQLITE_SETTINGS;
use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::load::Site;

/// Stops a site that has made one cycle, and opens its file with that cycle's rows as models.
fn open(site: &mut Site) -> Connection {
    site.server.kill();
    let connection = Connection::open(site.server.sqlite_file()).unwrap();
    connection.execute_batch(SQLITE_SETTINGS).unwrap();
    connection
        .execute_batch(
            "CREATE TEMP TABLE model AS SELECT * FROM asks WHERE state = 'picked_up' LIMIT 1;
             CREATE TEMP TABLE model_events AS
                 SELECT row_number() OVER (ORDER BY seq) AS step, * FROM events
                 WHERE ask_id = (SELECT id FROM model)",
        )
        .unwrap();
    let steps = connection.query_row("SELECT count(*) FROM model_events", [], |row| row.get(0));
    assert_eq!(steps, Ok(3));
    connection
}

/// A cycle's three commits with nothing around them: no HTTP, no key, no gate and no reads.
pub struct Floor {
    connection: Connection,
    _site: Site,
}

impl Floor {
    pub async fn new() -> Self {
        let mut site = Site::start(None);
        site.pair().await.cycle().await;
        let connection = open(&mut site);
        connection
            .execute_batch("CREATE TABLE bare (state INTEGER)")
            .unwrap();
        Self {
            connection,
            _site: site,
        }
    }

    /// Cycles a second, writing the rows that the server writes.
    pub fn rate(&self, round: Duration) -> f64 {
        rate(round, || self.cycle())
    }

    /// Cycles a second, if each commit changed one row of a table with no index.
    pub fn bare_rate(&self, round: Duration) -> f64 {
        rate(round, || {
            self.run("INSERT INTO bare VALUES (0)", []);
            let advance = "UPDATE bare SET state = state + 1 WHERE rowid = last_insert_rowid()";
            self.run(advance, []);
            self.run(advance, []);
        })
    }

    fn cycle(&self) {
        let id = Uuid::now_v7().simple().to_string();
        let commit = |step: i64, opened: i64, write: &dyn Fn()| {
            self.run("BEGIN IMMEDIATE", []);
            write();
            if opened != 0 {
                self.run("UPDATE agents SET open_asks = open_asks + ?1", [opened]);
            }
            let event = "INSERT INTO events (type, at, agent_id, ask_id, detail)
                         SELECT type, at, agent_id, ?1, detail FROM model_events WHERE step = ?2";
            self.run(event, params![id, step]);
            self.run("COMMIT", []);
        };
        commit(1, 1, &|| {
            let ask =
                "INSERT INTO asks (id, agent_id, family, fingerprint, kind, state, created_at,
                                         expires_at, due_at, size, grounds, call)
                       SELECT ?1, agent_id, family, ?2, kind, 'open', created_at,
                              expires_at, expires_at, size, grounds, call FROM model";
            self.run(ask, [&id, &hex::encode(Sha256::digest(&id))]);
        });
        commit(2, -1, &|| {
            let answer = "UPDATE asks SET state = 'answered', settled_id = id,
                                          answer = (SELECT answer FROM model)
                          WHERE id = ?1 AND state = 'open'";
            self.run(answer, [&id]);
        });
        commit(3, 0, &|| {
            let pickup = "UPDATE asks SET state = 'picked_up', due_at = NULL, ended_at = created_at
                          WHERE id = ?1 AND state = 'answered'";
            self.run(pickup, [&id]);
        });
    }

    fn run(&self, sql: &str, args: impl rusqlite::Params) {
        let changed = self.connection.prepare_cached(sql).unwrap().execute(args);
        let only_controls = matches!(sql, "BEGIN IMMEDIATE" | "COMMIT");
        assert!(changed.unwrap() == 1 || only_controls, "{sql}");
    }
}

fn rate(round: Duration, cycle: impl Fn()) -> f64 {
    let (start, mut cycles) = (Instant::now(), 0.0);
    while start.elapsed() < round {
        cycle();
        cycles += 1.0;
    }
    cycles / start.elapsed().as_secs_f64()
}

/// Gives a site that has made one cycle `count` more past asks, each with its three events.
/// They are a second apart, and shared among the site's agents.
pub fn seed(site: &mut Site, count: usize) {
    let connection = open(site);
    connection
        .execute_batch(&format!(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -262144;
             CREATE TEMP TABLE turns (turn INTEGER PRIMARY KEY, agent TEXT);
             INSERT INTO turns (agent) SELECT id FROM agents;
             CREATE TEMP TABLE past AS
                 WITH RECURSIVE numbers (n) AS
                     (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})
                 SELECT created_at - ({count} - n) * 1000 AS made,
                        printf('%012x70008%015x', created_at - ({count} - n) * 1000, n) AS ask,
                        (SELECT agent FROM turns WHERE turn = 1 + n % (SELECT max(turn) FROM turns)) AS agent
                 FROM numbers, model;
             INSERT INTO asks (id, agent_id, family, fingerprint, kind, state, created_at, expires_at,
                               ended_at, settled_id, size, answer, grounds, call)
                 SELECT ask, agent, family, lower(hex(randomblob(32))), kind, state, made,
                        made + 86400000, made + 2, ask, size, answer, grounds, call
                 FROM past CROSS JOIN model;
             INSERT INTO events (type, at, agent_id, ask_id, detail)
                 SELECT type, made + step - 1, agent, ask, detail FROM past CROSS JOIN model_events;
             PRAGMA journal_mode = WAL"
        ))
        .unwrap();
    connection.close().unwrap();
    // Otherwise the kernel would be writing the seed out while the server is timed.
    let file = std::fs::File::open(site.server.sqlite_file());
    file.unwrap().sync_all().unwrap();
    site.server.start();
}
