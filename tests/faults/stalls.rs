//! On PostgreSQL, a locked agent, a slow commit and a frozen replica hold up nobody else.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tokio::io::{AsyncRead, BufReader, Lines};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::rig::{Client, Postgres, Proxy, Reply, Server};
use crate::steps::{PATIENCE, approve, ask, call, column, cycle, eventually, set_up};

const LOCKED_AGENTS: &str = "SELECT id FROM agents
    WHERE id NOT IN (SELECT id FROM agents FOR NO KEY UPDATE SKIP LOCKED) ORDER BY id";

/// Sends `count` different calls at once.
fn send_calls(calls: &mut JoinSet<Reply>, server: &Server, key: &str, count: usize) {
    for number in 0..count {
        let mut agent = Client::new(&server.address, key);
        calls.spawn(async move { call(&mut agent, &format!("tool-{number}"), 0).await });
    }
}

/// Gives the lines that came before the one with `text`.
async fn read_until(
    lines: &mut Lines<BufReader<impl AsyncRead + Unpin>>,
    text: &str,
) -> Vec<String> {
    let mut before = Vec::new();
    loop {
        let line = tokio::time::timeout(PATIENCE, lines.next_line()).await;
        match line.unwrap().unwrap().unwrap() {
            line if line.contains(text) => return before,
            line => before.push(line),
        }
    }
}

async fn waiting_for(session: &mut PgConnection, event: &str) -> usize {
    let sql = format!("SELECT query FROM pg_stat_activity WHERE wait_event = '{event}'");
    column(session, &sql).await.len()
}

#[tokio::test]
async fn a_locked_agent_has_one_connection_and_a_queue_that_refuses_what_it_cannot_hold() {
    let postgres = Postgres::fresh();
    let mut server = Server::new(Some(postgres.url()));
    server.prelude = Some("export ASKFIRST_MAX_QUEUED_CALLS=20".to_owned());
    let token = set_up(&mut server);
    let mut person = Client::new(&server.address, &token);
    let (id, key) = person.makes_agent("stuck").await;
    let mut quiet = Client::new(&server.address, &person.makes_agent("quiet").await.1);
    let open = ask(&mut Client::new(&server.address, &key), "open").await;

    let (mut holder, mut watcher) = (postgres.session().await, postgres.session().await);
    let lock = format!("BEGIN; SELECT FROM agents WHERE id = '{id}' FOR UPDATE");
    holder.execute(AssertSqlSafe(lock)).await.unwrap();
    let mut calls = JoinSet::new();
    send_calls(&mut calls, &server, &key, 23);
    for _ in 0..3 {
        let refused = calls.join_next().await.unwrap().unwrap();
        assert_eq!((refused.code, refused.retry_after), (429, Some(1)));
        assert!(refused.body.contains("--max-queued-calls"), "{refused:?}");
    }

    let mut approver = Client::new(&server.address, &token);
    let others_go_on = async {
        for number in 0..5 {
            cycle(&mut quiet, &mut person, &format!("tool-{number}")).await;
            assert!(waiting_for(&mut watcher, "transactionid").await <= 1);
            assert_eq!(waiting_for(&mut watcher, "tuple").await, 0);
        }
        person.must("GET /readyz", "").await;
        assert!(calls.try_join_next().is_none());
        holder.execute("COMMIT").await.unwrap();
    };
    // The full queue does not refuse a person.
    tokio::join!(approve(&mut approver, &open), others_go_on);
    for reply in calls.join_all().await {
        assert_eq!(reply.json()["status"], "awaiting_approval", "{reply:?}");
    }
}

#[tokio::test]
async fn a_commit_that_is_overtaken_holds_up_nobody_and_no_reader_misses_it() {
    let postgres = Postgres::fresh();
    let mut server = Server::new(Some(postgres.url()));
    let mut person = Client::new(&server.address.clone(), &set_up(&mut server));
    let mut slow = Client::new(&server.address, &person.makes_agent("slow").await.1);
    let mut quick = Client::new(&server.address, &person.makes_agent("quick").await.1);
    // The slow agent's transactions stop at their very end, for as long as the test holds a lock.
    let mut session = postgres.session().await;
    let stall = "SELECT pg_advisory_lock(1);
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON unnumbered_events INITIALLY DEFERRED
            FOR EACH ROW WHEN (NEW.agent_name = 'slow') EXECUTE FUNCTION stall()";
    session.execute(stall).await.unwrap();
    let mut stream = person.lines("/v1/events").await.unwrap();
    read_until(&mut stream, "listening").await;

    let overtake = async {
        let has_stalled = async || waiting_for(&mut session, "advisory").await == 1;
        eventually("the commit stalls", has_stalled).await;
        for tool in ["first", "second"] {
            let heard = read_until(&mut stream, &ask(&mut quick, tool).await).await;
            assert!(!heard.concat().contains("slow"), "{heard:?}");
        }
        session
            .execute("SELECT pg_advisory_unlock(1)")
            .await
            .unwrap();
    };
    let (late, ()) = tokio::join!(ask(&mut slow, "late"), overtake);
    read_until(&mut stream, &late).await;
}

#[tokio::test]
async fn a_usual_request_keeps_no_transaction_open_between_round_trips() {
    let postgres = Postgres::fresh();
    let proxy = Proxy::start(&postgres, Duration::ZERO);
    let mut server = Server::new(Some(proxy.url()));
    let mut person = Client::new(&server.address.clone(), &set_up(&mut server));
    let mut agent = Client::new(&server.address, &person.makes_agent("bot").await.1);
    // Jobs add transactions of their own to some cycles.
    let mut fewest = u64::MAX;
    for number in 0..30 {
        let before = proxy.round_trips_before_commits();
        cycle(&mut agent, &mut person, &format!("tool-{number}")).await;
        fewest = fewest.min(proxy.round_trips_before_commits() - before);
    }
    assert_eq!(fewest, 0);
}

/// Freezes `replica` under calls that spend from a budget, at a moment when it holds agents' locks
/// for that. Gives those agents.
async fn freeze_at_work(
    replica: &Server,
    keys: &[&str],
    watcher: &mut PgConnection,
) -> Vec<String> {
    let load = join_all(keys.iter().map(async |key| {
        let mut agent = Client::new(&replica.address, key);
        while call(&mut agent, "tip", 0).await.code == 200 {}
    }));
    let mut locked = Vec::new();
    let is_caught = async || {
        replica.freeze();
        let at_work = "SELECT query FROM pg_stat_activity WHERE application_name = 'askfirst'
            AND state = 'active' AND wait_event_type IS DISTINCT FROM 'Lock'";
        while !column(watcher, at_work).await.is_empty() {}
        locked = column(watcher, LOCKED_AGENTS).await;
        if locked.len() < 4 {
            replica.resume();
        }
        locked.len() >= 4
    };
    tokio::select! {
        _ = load => panic!("every agent was refused"),
        () = eventually("the replica is caught at work", is_caught) => {}
    }
    locked
}

#[tokio::test]
async fn a_frozen_replica_delays_only_the_agents_that_it_was_serving() {
    let postgres = Postgres::fresh();
    let [mut frozen, mut live] = [(); 2].map(|()| Server::new(Some(postgres.url())));
    for replica in [&mut frozen, &mut live] {
        replica.prelude = Some("export ASKFIRST_ALLOW_PRIVATE_HOST=127.0.0.1".to_owned());
    }
    let token = set_up(&mut frozen);
    let mut person = Client::new(&frozen.address, &token);
    let mut agents = Vec::new();
    for number in 0..18 {
        agents.push(person.makes_agent(&format!("agent-{number}")).await);
    }
    let budget = json!({ "per": "day", "calls": 1_000_000 });
    let entry = json!({ "type": "tool", "matcher": "exact", "pattern": "tip", "budget": budget });
    let rules = json!({ "allow": [entry] }).to_string();
    person.must("PUT /v1/rules", &rules).await;
    let ((_, quiet_key), (reader_id, _)) = (agents.pop().unwrap(), agents.pop().unwrap());
    let receiver = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let channel =
        json!({ "type": "webhook", "url": format!("http://{}", receiver.local_addr().unwrap()) });
    person.must("POST /v1/channels", &channel.to_string()).await;
    let (heard, mut notified) = tokio::sync::mpsc::unbounded_channel();
    let receive = move |body: String| {
        let _ = heard.send(body);
        std::future::ready(())
    };
    tokio::spawn(axum::serve(receiver, axum::Router::new().fallback(receive)).into_future());

    // It is frozen while it waits for the outbox's cursor, which it then gets.
    let (mut holder, mut watcher) = (postgres.session().await, postgres.session().await);
    let cursor = "BEGIN; INSERT INTO meta (name, value) VALUES ('outbox cursor', '0')";
    holder.execute(cursor).await.unwrap();
    ask(&mut Client::new(&frozen.address, &agents[0].1), "news").await;
    let wants_it = async || waiting_for(&mut watcher, "transactionid").await > 0;
    eventually("the cursor is waited for", wants_it).await;
    let keys: Vec<_> = agents.iter().map(|(_, key)| key.as_str()).collect();
    let mut locked = freeze_at_work(&frozen, &keys, &mut watcher).await;
    holder.execute("ROLLBACK").await.unwrap();

    // So many notifications fill the frozen listener's socket. And this session stands for one that
    // was frozen with an agent locked, in the middle of a large reply.
    let flood =
        "SELECT pg_notify('askfirst', n || repeat('.', 7000)) FROM generate_series(1, 200) AS n";
    holder.execute(flood).await.unwrap();
    let url = postgres.url() + "&application_name=askfirst";
    let mut reader = PgConnection::connect(&url).await.unwrap();
    let mut unread = reader.fetch(AssertSqlSafe(format!(
        "BEGIN; UPDATE agents SET name = name WHERE id = '{reader_id}';
         SELECT repeat('.', 10000) FROM generate_series(1, 10000)"
    )));
    unread.next().await.unwrap().unwrap();
    locked.push(reader_id);
    locked.sort();
    let are_stuck = async || waiting_for(&mut watcher, "ClientWrite").await == 2;
    eventually("both are stuck", are_stuck).await;

    live.start();
    let mut calls = JoinSet::new();
    for (_, key) in agents.iter().filter(|(id, _)| locked.contains(id)) {
        send_calls(&mut calls, &live, key, 5);
    }
    let mut admin = Client::new(&live.address, &token);
    calls.spawn(async move { admin.must("PUT /v1/rules", r#"{"deny":[]}"#).await });

    let (mut person, mut quiet) = (
        Client::new(&live.address, &token),
        Client::new(&live.address, &quiet_key),
    );
    let mut stream = person.lines("/v1/events").await.unwrap();
    read_until(&mut stream, "listening").await;
    cycle(&mut quiet, &mut person, "refund").await;
    let id = ask(&mut quiet, "deploy").await;
    read_until(&mut stream, &id).await;
    while !notified.recv().await.unwrap().contains(&id) {}
    person.must("GET /readyz", "").await;
    // All that happened while the others were still locked.
    let still = column(&mut watcher, LOCKED_AGENTS).await;
    assert!(locked.iter().all(|it| still.contains(it)), "{still:?}");
    assert!(calls.try_join_next().is_none());

    // A write gives up on a lock after 20 seconds, so these show that it took less.
    for reply in calls.join_all().await {
        assert_eq!(reply.code, 200, "{reply:?}");
    }
    let are_gone = async || waiting_for(&mut watcher, "ClientWrite").await == 0;
    eventually("the stuck sessions are ended", are_gone).await;

    frozen.resume();
    let mut agent = Client::new(&frozen.address, &quiet_key);
    let (held, ()) = tokio::join!(call(&mut agent, "deploy", 300), approve(&mut person, &id));
    assert_eq!(held.json()["status"], "approved", "{held:?}");
}
