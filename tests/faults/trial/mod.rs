//! Runs random agents and people against real servers while faults are made, then checks the history.

pub mod access;
mod actors;
pub mod budget;
mod callbacks;
pub mod check;
mod collector;
pub mod history;
pub mod record;
mod stream;
mod votes;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use self::actors::{Actor, World, number_in, text};
use self::history::{Call, History, Record, StoredAsk, Tool};
use crate::rig::{Client, OWNER, Receiver, Server, printed};

/// Enough to keep each replica so busy that its writes share transactions.
const AGENTS: usize = 8;
/// Each agent has this many callers, which race for its answers.
const CALLERS: usize = 3;
const PEOPLE: usize = 6;
/// A trial with fewer operations of any sort proves too little.
const ENOUGH: usize = 3;
/// Only keeps a failing trial from hanging.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Trial {
    pub rng: Rng,
    /// How many times to kill a server: `ASKFIRST_FAULT_KILLS`, or a few.
    pub kills: u64,
    seed: u64,
    world: Arc<World>,
    election: Arc<votes::Election>,
    access: Arc<access::Access>,
    owner: Client,
    receiver: Receiver,
    actors: Vec<JoinHandle<()>>,
    runtime: Runtime,
    reader: stream::Reader,
    collector: collector::Collector,
    /// From before the first fault.
    checkpoint: String,
}

impl Trial {
    /// Starts the servers, which share a database, and sets the actors going.
    pub fn start(servers: &mut [Server]) -> Self {
        let token = servers[0].add_admin(OWNER);
        let undoer = servers[0].add_admin("undoer@example.org");
        for server in &mut *servers {
            // Asks whose reply was lost are never answered, and pile up over a long trial.
            server.prelude = Some(format!(
                "export ASKFIRST_MAX_OPEN_ASKS=1000000; {}",
                Receiver::ALLOWED
            ));
            server.start();
        }
        let runtime = Runtime::new().unwrap();
        let mut owner = Client::new(&servers[0].address, &token);
        let (ids, keys): (Vec<_>, Vec<_>) = (0..AGENTS)
            .map(|n| runtime.block_on(owner.makes_agent(&format!("agent-{n}"))))
            .unzip();
        runtime.block_on(owner.must("PUT /v1/rules", &budget::rules().to_string()));
        let receiver = runtime.block_on(Receiver::start());
        for id in &ids {
            runtime.block_on(receiver.hear_of(&mut owner, id));
        }
        let addresses = servers.iter().map(|it| it.address.clone()).collect();
        let world = Arc::new(World::new(addresses, ids));

        let seed = setting("ASKFIRST_FAULT_SEED", 1);
        let mut rng = Rng::with_seed(seed);
        // These make agents of their own, which is quickest before the others are busy.
        let (election, mut actors) =
            votes::Election::start(&servers[0], &token, &world, &runtime, &mut rng);
        let (access, keyed) = access::Access::start(&mut owner, &token, &world, &runtime, &mut rng);
        actors.extend(keyed);
        let mut actor = |key| Actor::new(&world, key, rng.fork());
        for (agent, key) in keys.iter().enumerate() {
            actors.extend((0..CALLERS).map(|_| runtime.spawn(actor(key).be_agent(agent))));
        }
        actors.extend((0..PEOPLE).map(|_| runtime.spawn(actor(&token).be_person())));
        actors.push(runtime.spawn(actor(&undoer).be_undoer()));
        Self {
            access,
            election,
            kills: setting("ASKFIRST_FAULT_KILLS", 20),
            reader: runtime.block_on(stream::Reader::start(&world.servers, &token)),
            collector: runtime.block_on(collector::Collector::start(&world.servers, &token)),
            checkpoint: runtime
                .block_on(owner.must("GET /v1/record/checkpoint", ""))
                .body,
            rng,
            seed,
            world,
            owner,
            receiver,
            actors,
            runtime,
        }
    }

    /// Returns once some more requests have been acknowledged, which also shows that the service
    /// has recovered from the last fault.
    pub fn let_work_happen(&mut self) {
        let goal = self.world.acknowledged.load(SeqCst) + self.rng.u64(20..250);
        let start = Instant::now();
        while self.world.acknowledged.load(SeqCst) < goal {
            assert!(start.elapsed() < PATIENCE, "the service did not recover");
            assert!(
                !self.actors.iter().any(JoinHandle::is_finished),
                "an actor failed"
            );
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Freezes `server` for a moment. Once in 500 kills, it is for so long that it loses its locks.
    pub fn freeze(&mut self, server: &Server, kill: u64) {
        server.freeze();
        let millis = if kill % 500 == 499 {
            18_000
        } else {
            self.rng.u64(..200)
        };
        std::thread::sleep(Duration::from_millis(millis));
    }

    /// Stops the actors, and fails if a promise was broken or too little happened.
    pub fn judge(mut self, server: &Server) {
        self.let_work_happen();
        self.world.over.store(true, SeqCst);
        let history = self.runtime.block_on(async {
            for actor in self.actors {
                actor.await.unwrap();
            }
            read_history(&self.world, &mut self.owner).await
        });
        let (counts, faults) = (history.counts(), check::check(&history));
        let (seed, kills) = (self.seed, self.kills);
        let (asks, records) = (history.asks.len(), history.records.len());
        println!("seed {seed}, {kills} kills, {asks} asks, {records} records: {counts:?}");
        let first = &faults[..faults.len().min(5)];
        assert!(
            faults.is_empty(),
            "{} faults, starting with {first:#?}",
            faults.len()
        );
        self.runtime
            .block_on(self.reader.check(&self.owner, &history));
        let mut faults = record::check(&history);
        faults.truncate(5);
        assert!(faults.is_empty(), "the record has faults: {faults:#?}");
        let decisions = self.runtime.block_on(every(&mut self.owner, "decisions"));
        self.runtime.block_on(self.collector.check(&decisions));
        let file = server.directory().join("checkpoint");
        std::fs::write(&file, &self.checkpoint).unwrap();
        let mut verify = server.command();
        let verify = verify.args(["record", "verify", "--checkpoint"]).arg(file);
        let verified = verify.output().unwrap();
        println!("{}", String::from_utf8_lossy(&verified.stdout));
        assert!(printed(Ok(verified)).contains("The record is whole"));
        let overspent = budget::overspent(&history);
        assert!(overspent.is_empty(), "budgets are overspent: {overspent:?}");
        let lost = callbacks::lost(&history, &mut self.receiver, PATIENCE);
        let lost = self.runtime.block_on(lost);
        assert!(lost.is_empty(), "callbacks never came: {lost:?}");
        let (went, bans) = (self.access.went(&history), self.access.bans.lock().unwrap());
        let banned = access::went_while_banned(&went, &bans);
        assert!(
            banned.is_empty(),
            "these went with an ended key or in a pause: {banned:?}"
        );
        let pauses = bans.iter().filter(|it| it.key.is_none()).count();
        let (ended, keyed) = (
            bans.len() - pauses,
            went.iter().filter(|it| it.key.is_some()).count(),
        );
        println!("{pauses} pauses, {ended} keys ended, {keyed} calls went with such keys");
        assert!(
            pauses.min(ended).min(keyed) >= ENOUGH,
            "too little happened"
        );
        let steps = self.election.steps();
        let went = steps
            .iter()
            .filter(|it| matches!(it.deed, votes::Deed::Went(_)))
            .count();
        let short = votes::short_of_votes(&steps);
        println!(
            "{went} calls went by a quorum, in {} steps of voting",
            steps.len()
        );
        assert!(
            short.is_empty(),
            "these went without their quorum: {short:?}"
        );
        assert!(went >= ENOUGH, "too little happened: {went} quorums");
        for (sort, count) in counts {
            assert!(count >= ENOUGH, "too little happened: {count} {sort}");
        }
    }
}

async fn read_history(world: &World, owner: &mut Client) -> History {
    let mut history = History {
        operations: std::mem::take(&mut world.operations.lock().unwrap()),
        ..History::default()
    };
    // The voters' agent and the one whose keys end have checks of their own.
    let is_ours = |it: &Value| world.agent_ids.iter().any(|id| it["agent_id"] == **id);
    for it in every(owner, "asks").await.into_iter().filter(is_ours) {
        history.asks.insert(text(&it["id"]), stored_ask(world, &it));
    }
    for it in every(owner, "decisions").await.into_iter().filter(is_ours) {
        let record = Record {
            call: call_in(world, &it),
            ask: it["ask_id"].as_str().map(str::to_owned),
            approved: it["status"] == "approved",
            by_rule: it["decided_by"]["stage"] == "rule",
        };
        history.records.insert(text(&it["id"]), record);
    }
    for agent in &world.agent_ids {
        let list = owner
            .must(&format!("GET /v1/agents/{agent}/approvals"), "")
            .await
            .json();
        let approvals = list["approvals"].as_array().unwrap().iter();
        history
            .approvals
            .extend(approvals.map(|it| text(&it["id"])));
    }
    history
}

/// All pages of one of the API's lists.
async fn every(owner: &mut Client, list: &str) -> Vec<Value> {
    let (mut all, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(from) = cursor {
        let route = format!("GET /v1/{list}?limit=200{from}");
        let mut page = owner.must(&route, "").await.json();
        all.append(page[list].as_array_mut().unwrap());
        cursor = page["next"].as_str().map(|next| format!("&cursor={next}"));
    }
    all
}

fn call_in(world: &World, record: &Value) -> Call {
    let mut agents = world.agent_ids.iter();
    Call {
        tool: Tool {
            agent: agents.position(|id| record["agent_id"] == **id).unwrap(),
            number: text(&record["tool"]).parse().unwrap(),
        },
        order: record["args"]["order"].as_u64().unwrap(),
        user: number_in(&record["user"]),
        session: number_in(&record["session"]),
    }
}

fn stored_ask(world: &World, record: &Value) -> StoredAsk {
    let answer = Some(&record["answer"]).filter(|it| it["decided_by"]["stage"] == "person");
    StoredAsk {
        call: call_in(world, record),
        state: text(&record["state"]),
        mark: answer.map(|it| text(&it["note"]).parse().unwrap()),
        approval: answer
            .and_then(|it| it["approval"].as_str())
            .map(str::to_owned),
    }
}

pub fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |it| it.trim().parse().expect("a number"))
}
