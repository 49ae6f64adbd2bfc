//! Durable cycles a second on PostgreSQL, beside `pgbench`.
//!
//! PostgreSQL has its default settings, behind a Unix socket. `pgbench` makes three synced commits with
//! prepared statements, on as many connections as askfirst has clients. A proxy counts round trips in a
//! round of their own, without the pool's pings, and for `distant` it holds everything for 1 ms each way.

use std::collections::BTreeMap;
use std::time::Duration;

use sqlx::{Executor, PgConnection};

use crate::Sizes;
use crate::load::{Pair, Site, rate};
use crate::report::{figure, median};
use crate::rig::{Client, Postgres, Proxy, Server, printed};
use crate::throughput::CLIENTS;

const DISTANCE: Duration = Duration::from_millis(2);
const SAMPLE_EVERY: Duration = Duration::from_millis(10);

const BARE_TABLE: &str =
    "CREATE TABLE bare (id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, state BIGINT)";
const BARE_CYCLE: &str = r"
INSERT INTO bare (state) VALUES (0) RETURNING id \gset
UPDATE bare SET state = 1 WHERE id = :id;
UPDATE bare SET state = 2 WHERE id = :id;
";

pub async fn nearby(sizes: &Sizes) {
    let postgres = Postgres::fresh();
    beside_pgbench(&postgres, &postgres.url(), sizes).await;
    // Counting costs time, so it has a server and a round of its own.
    let proxy = Proxy::start(&postgres, Duration::ZERO);
    let site = Site::on(Server::new(Some(proxy.url())), "counted@example.org");
    for clients in [1, CLIENTS] {
        let mut pairs = site.pairs(clients).await;
        rate(&mut pairs, sizes.round / 2).await;
        let asked = |pairs: &[Pair]| pairs.iter().map(|it| it.orders).sum::<u64>();
        let (trips, cycles) = (proxy.round_trips(), asked(&pairs));
        rate(&mut pairs, sizes.round / 2).await;
        let each = (proxy.round_trips() - trips) as f64 / (3 * (asked(&pairs) - cycles)) as f64;
        figure(
            &format!("{clients} at once: round trips for each request"),
            each,
            "",
        );
    }
}

pub async fn distant(sizes: &Sizes) {
    let postgres = Postgres::fresh();
    beside_pgbench(&postgres, &Proxy::start(&postgres, DISTANCE).url(), sizes).await;
}

async fn beside_pgbench(postgres: &Postgres, url: &str, sizes: &Sizes) {
    postgres.session().await.execute(BARE_TABLE).await.unwrap();
    std::fs::write(postgres.directory().join("bare.sql"), BARE_CYCLE).unwrap();
    let site = Site::start(Some(url.to_owned()));
    for clients in [1, CLIENTS] {
        let mut pairs = site.pairs(clients).await;
        rate(&mut pairs, sizes.round / 2).await;
        let (mut ours, mut bare) = (Vec::new(), Vec::new());
        for _ in 0..sizes.rounds {
            ours.push(rate(&mut pairs, sizes.round).await);
            bare.push(pgbench(postgres, url, clients, sizes.round));
        }
        let (ours, bare) = (median(&ours), median(&bare));
        figure(&format!("{clients} at once: askfirst"), ours, "cycles/s");
        figure(
            &format!("{clients} at once: pgbench, three commits of one bare row"),
            bare,
            "cycles/s",
        );
        figure(
            &format!("{clients} at once: askfirst over pgbench"),
            ours / bare,
            "times",
        );
    }
}

fn pgbench(postgres: &Postgres, url: &str, clients: usize, round: Duration) -> f64 {
    // Each run has to connect and warm up again, so it is given longer.
    let (threads, seconds) = (clients.min(2), 2 * round.as_secs().max(1));
    let flags = format!(
        "--no-vacuum --protocol=prepared --file=bare.sql -c {clients} -j {threads} -T {seconds}"
    );
    let report = printed(
        postgres
            .command("pgbench")
            .args(flags.split(' '))
            .arg(url)
            .output(),
    );
    let (_, rest) = report.rsplit_once("tps = ").unwrap();
    rest.split(' ').next().unwrap().parse().unwrap()
}

/// Each agent asks through one replica, and is answered through the other.
pub async fn two_replicas(sizes: &Sizes) {
    let postgres = Postgres::fresh();
    let site = Site::start(Some(postgres.url()));
    let mut other = Server::new(Some(postgres.url()));
    other.start();
    let mut pairs = site.pairs(CLIENTS).await;
    for (number, pair) in pairs.iter_mut().enumerate() {
        match number % 2 {
            0 => pair.person = site.person_at(&other),
            _ => pair.agent = Client::new(&other.address, &pair.key),
        }
    }
    rate(&mut pairs, sizes.round / 2).await;

    let (mut session, mut rates) = (postgres.session().await, Vec::new());
    let (mut samples, mut waits) = (0_u32, BTreeMap::<String, u32>::new());
    let load = async {
        for _ in 0..sizes.rounds {
            rates.push(rate(&mut pairs, sizes.round).await);
        }
    };
    let sample = async {
        loop {
            for lock in lock_waits(&mut session).await {
                *waits.entry(lock).or_default() += 1;
            }
            samples += 1;
            tokio::time::sleep(SAMPLE_EVERY).await;
        }
    };
    tokio::select! {
        () = load => {}
        _ = sample => {}
    }
    figure("askfirst", median(&rates), "cycles/s");
    figure(
        "samples of what PostgreSQL's sessions wait for",
        samples.into(),
        "",
    );
    figure(
        "sessions seen waiting for a lock",
        waits.values().sum::<u32>().into(),
        "",
    );
    for (lock, count) in waits {
        figure(&format!("  {lock}"), count.into(), "");
    }
}

/// For each session that waits for a lock, the sort of lock and the start of its statement.
async fn lock_waits(session: &mut PgConnection) -> Vec<String> {
    let sql = "SELECT wait_event || ': ' || left(regexp_replace(query, '\\s+', ' ', 'g'), 40)
        FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
    sqlx::query_scalar(sql).fetch_all(session).await.unwrap()
}
