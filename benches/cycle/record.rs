//! The record: what it costs to write, and how soon a large one is filtered and searched.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use rusqlite::Connection;
use serde_json::json;

use crate::Sizes;
use crate::load::{Pair, Site};
use crate::report::{figure, median, millis};

const CLIENTS: usize = 64;
pub const AGENTS: usize = 10;

pub async fn measure(sizes: &Sizes) {
    cost(sizes).await;
    finding(sizes).await;
}

/// Agents whose refunds pass on a rule.
pub async fn passing(site: &Site, count: usize) -> Vec<Pair> {
    let rules = json!({ "allow": [{ "type": "tool", "matcher": "exact", "pattern": "refund" }] });
    let mut admin = site.person_at(&site.server);
    admin.must("PUT /v1/rules", &rules.to_string()).await;
    site.pairs(count).await
}

pub async fn pass(pair: &mut Pair, order: u64) {
    let call = json!({
        "kind": "tool", "tool": "refund", "args": { "order": order, "cents": 700 },
        "session": format!("conversation-{}", order / 20), "ref": format!("SUP-{order}"),
    });
    let reply = pair.agent.must("POST /v1/asks", &call.to_string()).await;
    assert!(
        reply.body.starts_with(r#"{"status":"approved""#),
        "{reply:?}"
    );
}

/// Passed calls a second.
async fn rate(pairs: &mut [Pair], round: Duration) -> f64 {
    let start = Instant::now();
    let counts = join_all(pairs.iter_mut().map(async |pair| {
        let (first, mut calls) = (fastrand::u64(..1 << 40), 0);
        while start.elapsed() < round {
            pass(pair, first + calls).await;
            calls += 1;
        }
        calls
    }));
    counts.await.iter().sum::<u64>() as f64 / start.elapsed().as_secs_f64()
}

pub fn open(site: &Site) -> Connection {
    Connection::open(site.server.sqlite_file()).unwrap()
}

pub fn number(database: &Connection, sql: &str) -> f64 {
    database.query_row(sql, [], |row| row.get(0)).unwrap()
}

async fn cost(sizes: &Sizes) {
    let site = Site::start(None);
    let mut pairs = passing(&site, CLIENTS).await;
    for (clients, who) in [(1, "one client"), (CLIENTS, "64 clients")] {
        let mut rates = Vec::new();
        for _ in 0..sizes.rounds {
            rates.push(rate(&mut pairs[..clients], sizes.round).await);
        }
        figure(&format!("passed calls, {who}"), median(&rates), "calls/s");
    }
    let database = open(&site);
    let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    let bytes = number(&database, size) / number(&database, "SELECT count(*) FROM decisions");
    figure(
        "a passed call on disk, with its event and indexes",
        bytes,
        "bytes",
    );
}

/// Copies the one real record `count` times, a second apart, with orders, agents and tools that vary.
pub fn seed(site: &mut Site, count: usize) {
    site.server.kill();
    open(site)
        .execute_batch(&format!(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -262144;
             CREATE TEMP TABLE model AS SELECT * FROM decisions;
             CREATE TEMP TABLE turns (turn INTEGER PRIMARY KEY, agent TEXT);
             INSERT INTO turns (agent) SELECT id FROM agents ORDER BY id;
             WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})
             INSERT INTO decisions (id, agent_id, status, stage, tool, session, ref, size, search, agent_name, call)
             SELECT printf('%012x70008%015x', unixepoch() * 1000 - ({count} - n + 60) * 1000, n),
                    (SELECT agent FROM turns WHERE turn = 1 + n % {AGENTS}), status, stage, tool,
                    'conversation-' || (n / 20), 'sup-' || n, size,
                    replace(search, '424242', n), agent_name, replace(call, '424242', n)
             FROM numbers CROSS JOIN model;
             PRAGMA journal_mode = WAL"
        ))
        .unwrap();
    site.server.start();
}

async fn finding(sizes: &Sizes) {
    let mut site = Site::start(None);
    let mut pairs = passing(&site, AGENTS).await;
    pass(&mut pairs[0], 424_242).await;
    seed(&mut site, sizes.past_asks);
    let person = &mut pairs[0].person;
    let agents = person.must("GET /v1/agents", "").await.json();
    let agent = agents["agents"][0]["id"].as_str().unwrap();
    let filters = [
        String::new(),
        format!("agent={agent}"),
        "tool=refund".into(),
        "tool=none".into(),
        "status=declined".into(),
        "stage=person".into(),
        "outcome=succeeded".into(),
        "person=kim@example.org".into(),
        "session=conversation-3".into(),
        "ref=SUP-7".into(),
        "until=2020-01-01".into(),
        "tool=refund&stage=bypass".into(),
        format!("agent={agent}&tool=refund&outcome=succeeded"),
    ];
    let searches = ["q=refund", "q=SUP-1", "q=nowhere"].map(str::to_owned);
    for (what, queries) in [("filter", &filters[..]), ("search", &searches[..])] {
        let mut slowest = (0.0, "");
        for query in queries {
            let mut samples = Vec::new();
            for _ in 0..sizes.rounds {
                let start = Instant::now();
                person.must(&format!("GET /v1/decisions?{query}"), "").await;
                samples.push(millis(start.elapsed()));
            }
            if median(&samples) > slowest.0 {
                slowest = (median(&samples), query);
            }
        }
        figure(
            &format!("the slowest {what}, {}", slowest.1),
            slowest.0,
            "ms",
        );
    }
    let route = format!("POST /v1/agents/{agent}/rules/replay");
    let draft = json!({ "deny": [{ "type": "tool", "matcher": "glob", "pattern": "re*",
        "when": [{ "arg": "/order", "op": "gte", "value": 1000 }] }] });
    let start = Instant::now();
    let calls = person.must(&route, &draft.to_string()).await.json()["calls"].clone();
    figure(
        &format!("a replay of {calls} records"),
        millis(start.elapsed()),
        "ms",
    );
}
