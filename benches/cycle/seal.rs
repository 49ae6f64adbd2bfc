//! What sealing the record costs, and how long a large one takes to verify.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::Sizes;
use crate::load::{Site, rate};
use crate::record::{AGENTS, number, open, pass, passing, seed};
use crate::report::{figure, median};
use crate::throughput::CLIENTS;

pub async fn measure(sizes: &Sizes) {
    cost(sizes).await;
    verifying(sizes).await;
}

/// The server has no switch for sealing, so on one of two sites a trigger drops its job.
async fn cost(sizes: &Sizes) {
    let sites = [Site::start(None), Site::start(None)];
    let trigger = "CREATE TRIGGER unsealed BEFORE INSERT ON jobs WHEN NEW.kind = 'seal'
                   BEGIN SELECT RAISE(IGNORE); END";
    open(&sites[1]).execute_batch(trigger).unwrap();
    let (mut admin, round) = (sites[0].person_at(&sites[0].server), sizes.round * 2);
    for clients in [1, CLIENTS] {
        let mut pairs = [sites[0].pairs(clients).await, sites[1].pairs(clients).await];
        let (mut with, mut without) = (Vec::new(), Vec::new());
        // The rounds take turns, and the first of each is a warm-up.
        for _ in 0..=sizes.rounds {
            let cycles = rate(&mut pairs[0], round).await * round.as_secs_f64();
            // A checkpoint seals the rest, which would otherwise slow the other site's round.
            let start = Instant::now();
            admin.must("GET /v1/record/checkpoint", "").await;
            with.push(cycles / (round + start.elapsed()).as_secs_f64());
            without.push(rate(&mut pairs[1], round).await);
        }
        let (with, without) = (median(&with[1..]), median(&without[1..]));
        let named = |what: &str| format!("{clients} at once: {what}");
        figure(&named("sealed"), with, "cycles/s");
        figure(&named("not sealed"), without, "cycles/s");
        figure(
            &named("sealing's share"),
            (1.0 - with / without) * 100.0,
            "%",
        );
    }
    let bytes = "SELECT sum(pgsize) * 1.0 / (SELECT count(*) FROM decisions) FROM dbstat WHERE name LIKE 'seals%'";
    figure(
        "the seals on disk, for each decision",
        number(&open(&sites[0]), bytes),
        "bytes",
    );
}

async fn verifying(sizes: &Sizes) {
    let mut site = Site::start(None);
    let mut pairs = passing(&site, AGENTS).await;
    pass(&mut pairs[0], 424_242).await;
    seed(&mut site, sizes.past_asks);
    let (database, start) = (open(&site), Instant::now());
    let as_an_upgrade_does = "INSERT INTO unsealed SELECT 'decision', id FROM decisions";
    database.execute_batch(as_an_upgrade_does).unwrap();
    while number(&database, "SELECT EXISTS (SELECT 1 FROM unsealed)") > 0.0 {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let records = format!("{} records", sizes.past_asks);
    figure(
        &format!("sealing {records} after an upgrade"),
        start.elapsed().as_secs_f64(),
        "s",
    );

    let (mut command, start, mut peak) = (site.server.command(), Instant::now(), 0.0);
    let command = command.args(["record", "verify"]).stdout(Stdio::null());
    let mut verify = command.spawn().unwrap();
    while verify.try_wait().unwrap().is_none() {
        peak = peak_kilobytes(verify.id()).unwrap_or(peak);
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    assert!(verify.wait().unwrap().success());
    figure(
        &format!("verifying {records}"),
        start.elapsed().as_secs_f64(),
        "s",
    );
    figure("the most memory that it used", peak / 1024.0, "MB");
}

fn peak_kilobytes(pid: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|it| it.strip_prefix("VmHWM:"))?;
    line.split_whitespace().next()?.parse().ok()
}
