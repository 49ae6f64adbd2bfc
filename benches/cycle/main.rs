//! The speed of the real binary on loopback. See docs/internals/performance.md.
//!
//! `cargo bench --bench cycle` runs every part; `cargo bench --bench cycle -- held idle` runs two.

mod callback;
mod database;
mod fair;
mod footprint;
mod history;
mod inbox;
mod load;
mod pages;
mod postgres;
mod push;
mod receipt;
mod record;
mod report;
mod restate;
#[path = "../../tests/rig/mod.rs"]
pub mod rig;
mod seal;
mod throughput;
mod wake;

use std::time::Duration;

use clap::{Parser, ValueEnum};

#[derive(Parser)]
struct Args {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Use small sizes, which check the benchmark and measure nothing
    #[arg(long)]
    quick: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Cycles a second with one client, against the floor
    One,
    /// Cycles a second with 64 clients, against Restate
    Many,
    /// Cycles a second on SQLite, against the build that ASKFIRST_BENCH_OTHER names
    Other,
    /// Cycles a second on PostgreSQL, against pgbench, and round trips for each request
    Postgres,
    /// Cycles a second with 2 ms between the server and PostgreSQL
    Distant,
    /// Cycles a second on two replicas, and the locks that are waited for
    Locks,
    /// From an answer to the waiting agent's reply, on one node
    Wake,
    /// The same across two PostgreSQL replicas
    Replicas,
    /// From an answer to its callback
    Callback,
    /// What a receipt adds to a pickup
    Receipt,
    /// From a call to its Web Push
    Push,
    /// The memory and processor time of held requests
    Held,
    /// The same with as many as may be open, up to 100,000
    Crowd,
    /// Idle memory, and time to ready
    Idle,
    /// A quiet agent's p99 while another does its worst
    Fair,
    /// The cost of a long history
    History,
    /// Filters and searches in a large record, and the cost of recording
    Record,
    /// The cost of sealing, and the time and memory to verify a large record
    Seal,
    /// The size and cost of Pending actions with many open asks
    Inbox,
    /// The size and time of every page of the console, in a small company and a large one
    Pages,
}

/// How much each part does.
struct Sizes {
    /// The length of one timed round.
    round: Duration,
    /// A figure is the median of this many rounds.
    rounds: usize,
    wakes: usize,
    open_asks: usize,
    past_asks: usize,
    /// A large company has half as many people, and lists of five times as many rules.
    agents: usize,
}

const FULL: Sizes = Sizes {
    round: Duration::from_secs(2),
    rounds: 5,
    wakes: 1000,
    open_asks: 10_000,
    past_asks: 1_000_000,
    agents: 2000,
};

const QUICK: Sizes = Sizes {
    round: Duration::from_millis(300),
    rounds: 1,
    wakes: 20,
    open_asks: 200,
    past_asks: 2000,
    agents: 200,
};

// One thread makes all the load, which leaves the server as much of the machine as can be.
#[tokio::main(flavor = "current_thread")]
async fn main() {
    let args = Args::parse();
    let sizes = if args.quick { &QUICK } else { &FULL };
    if args.quick || cfg!(debug_assertions) {
        println!("These are small sizes or an unoptimised build, so the figures mean nothing.");
    }
    let chosen = |part: &&Part| args.parts.is_empty() || args.parts.contains(part);
    for part in Part::value_variants().iter().filter(chosen) {
        let name = part.to_possible_value().unwrap();
        println!("\n{}: {}", name.get_name(), name.get_help().unwrap());
        match part {
            Part::One => throughput::one_client(sizes).await,
            Part::Many => throughput::many_clients(sizes).await,
            Part::Other => throughput::beside_another_build(sizes).await,
            Part::Postgres => postgres::nearby(sizes).await,
            Part::Distant => postgres::distant(sizes).await,
            Part::Locks => postgres::two_replicas(sizes).await,
            Part::Wake => wake::one_node(sizes).await,
            Part::Replicas => wake::across_replicas(sizes).await,
            Part::Callback => callback::measure(sizes).await,
            Part::Receipt => receipt::measure(sizes).await,
            Part::Push => push::measure(sizes).await,
            Part::Held => footprint::held(sizes).await,
            Part::Crowd => footprint::crowd(sizes).await,
            Part::Idle => footprint::idle(sizes).await,
            Part::Fair => fair::measure(sizes).await,
            Part::History => history::compare(sizes).await,
            Part::Record => record::measure(sizes).await,
            Part::Seal => seal::measure(sizes).await,
            Part::Inbox => inbox::compare(sizes).await,
            Part::Pages => pages::compare(sizes).await,
        }
    }
}
