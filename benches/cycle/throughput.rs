//! Durable cycles a second on SQLite, beside the floor, Restate and another build.
//!
//! Another build should have the same compiler, dependencies and profile. Restate syncs its log by
//! default. Its server tries to reach GitHub even with telemetry off, and logs an error if it cannot.

use crate::Sizes;
use crate::database::Floor;
use crate::load::{Site, rate};
use crate::report::{figure, median};
use crate::restate::Restate;
use crate::rig::{OWNER, Server};

pub const CLIENTS: usize = 64;

pub async fn one_client(sizes: &Sizes) {
    let (site, floor) = (Site::start(None), Floor::new().await);
    let mut pairs = site.pairs(1).await;
    rate(&mut pairs, sizes.round / 4).await;
    // The rounds take turns, so that a disk whose speed drifts treats them alike.
    let (mut ours, mut floors, mut bare) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..sizes.rounds {
        ours.push(rate(&mut pairs, sizes.round).await);
        floors.push(floor.rate(sizes.round));
        bare.push(floor.bare_rate(sizes.round / 4));
    }
    let (ours, floor) = (median(&ours), median(&floors));
    figure("askfirst", ours, "cycles/s");
    figure("the floor: the same three commits", floor, "cycles/s");
    figure("three commits of one bare row", median(&bare), "cycles/s");
    figure("askfirst over the floor", ours / floor, "times");
}

pub async fn many_clients(sizes: &Sizes) {
    let (site, restate) = (Site::start(None), Restate::start().await);
    let mut pairs = site.pairs(CLIENTS).await;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    // The rounds take turns, and the first of each is a warm-up.
    for _ in 0..=sizes.rounds {
        ours.push(rate(&mut pairs, sizes.round).await);
        theirs.push(restate.rate(CLIENTS, sizes.round).await);
    }
    let (ours, theirs) = (median(&ours[1..]), median(&theirs[1..]));
    figure("askfirst", ours, "cycles/s");
    figure("Restate", theirs, "cycles/s");
    figure("askfirst over Restate", ours / theirs, "times");
}

pub async fn beside_another_build(sizes: &Sizes) {
    let Some(binary) = std::env::var_os("ASKFIRST_BENCH_OTHER") else {
        return println!("To run this part, set ASKFIRST_BENCH_OTHER to another askfirst binary.");
    };
    let mut other = Server::new(None);
    other.binary = binary.into();
    let sites = [Site::start(None), Site::on(other, OWNER)];
    for clients in [1, CLIENTS] {
        let mut all = [sites[0].pairs(clients).await, sites[1].pairs(clients).await];
        let mut rates = [Vec::new(), Vec::new()];
        // The rounds take turns, and the first of each is a warm-up.
        for _ in 0..=sizes.rounds {
            for (pairs, rates) in all.iter_mut().zip(&mut rates) {
                rates.push(rate(pairs, sizes.round).await);
            }
        }
        let [ours, theirs] = rates.map(|it| median(&it[1..]));
        let named = |what: &str| format!("{clients} at once: {what}");
        figure(&named("this build"), ours, "cycles/s");
        figure(&named("the other build"), theirs, "cycles/s");
        figure(&named("this over the other"), ours / theirs, "times");
    }
}
