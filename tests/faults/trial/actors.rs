//! Agents and people who act at random, and write down what they send and see.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::history::{Action, Call, Operation, Outcome, Tick, Tool};
use crate::rig::{Address, Client, Reply};

/// A new tool comes into use, and an old one goes out, after this many ticks. So one lost reply
/// excuses little, and the calls of the moment are few enough to collide.
const TICKS_PER_TOOL: Tick = 500;
const TOOLS_IN_USE: u64 = 3;
const ORDERS: u64 = 3;
/// People act on the latest asks that agents have told them of.
const BOARD: usize = 16;
const PAUSE: Duration = Duration::from_millis(5);

pub struct World {
    pub servers: Vec<Address>,
    pub agent_ids: Vec<String>,
    pub operations: Mutex<Vec<Operation>>,
    pub acknowledged: AtomicU64,
    pub over: AtomicBool,
    clock: AtomicU64,
    board: Mutex<VecDeque<String>>,
}

pub struct Actor {
    pub world: Arc<World>,
    pub rng: Rng,
    /// If so, a 401 is no fault.
    pub key_may_end: bool,
    /// One for each server.
    clients: Vec<Client>,
}

impl World {
    pub fn new(servers: Vec<Address>, agent_ids: Vec<String>) -> Self {
        Self {
            servers,
            agent_ids,
            operations: Mutex::default(),
            acknowledged: AtomicU64::default(),
            over: AtomicBool::default(),
            clock: AtomicU64::default(),
            board: Mutex::default(),
        }
    }

    pub fn tick(&self) -> Tick {
        self.clock.fetch_add(1, SeqCst)
    }

    fn post(&self, ask: &String) {
        let mut board = self.board.lock().unwrap();
        if !board.contains(ask) {
            board.push_front(ask.clone());
            board.truncate(BOARD);
        }
    }
}

impl Actor {
    pub fn new(world: &Arc<World>, key: &str, rng: Rng) -> Self {
        Self {
            clients: world
                .servers
                .iter()
                .map(|it| Client::new(it, key))
                .collect(),
            world: world.clone(),
            key_may_end: false,
            rng,
        }
    }

    /// Makes calls, and sends each again a few times until it is decided. Some that have been
    /// decided are sent again later with the same key, as if their reply had been lost.
    pub async fn be_agent(mut self, agent: usize) {
        let mut decided = VecDeque::new();
        while !self.world.over.load(SeqCst) {
            if self.rng.u8(..4) == 0
                && let Some(&(call, key)) = self.rng.choice(&decided)
            {
                self.call(call, key).await;
            }
            let number = self.world.tick() / TICKS_PER_TOOL + self.rng.u64(..TOOLS_IN_USE);
            let tool = Tool { agent, number };
            let call = match tool.has_users() {
                true => Call {
                    tool,
                    order: 1,
                    user: [None, Some(1), Some(2)][self.rng.usize(..3)],
                    session: Some(self.rng.u8(..2)),
                },
                false => Call {
                    tool,
                    order: self.rng.u64(..ORDERS),
                    user: None,
                    session: None,
                },
            };
            let key = self.rng.bool().then(|| self.world.tick());
            for _ in 0..self.rng.u8(1..6) {
                match self.call(call, key).await {
                    Some(Outcome::Waiting { ask }) => self.world.post(&ask),
                    Some(_) => {
                        decided.push_front((call, key));
                        decided.truncate(4);
                        break;
                    }
                    None => {}
                }
            }
        }
    }

    pub async fn be_person(mut self) {
        while !self.world.over.load(SeqCst) {
            let ask = self.rng.choice(&*self.world.board.lock().unwrap()).cloned();
            match (self.rng.u8(..100), ask) {
                (_, None) => tokio::time::sleep(PAUSE).await,
                (..86, Some(ask)) => self.answer(ask).await,
                (86..96, _) => self.withdraw().await,
                (96.., _) => self.revoke().await,
            }
        }
    }

    /// Someone who never answers, so that each Undo is of another's answer and closes its ask.
    pub async fn be_undoer(mut self) {
        while !self.world.over.load(SeqCst) {
            tokio::time::sleep(PAUSE * 2).await;
            let ask = self.rng.choice(&*self.world.board.lock().unwrap()).cloned();
            if let Some(ask) = ask {
                let route = format!("DELETE /v1/asks/{ask}");
                self.change(&route, "", Action::Undo { ask }).await;
            }
        }
    }

    async fn call(&mut self, call: Call, key: Option<u64>) -> Option<Outcome> {
        let mut body = json!({
            "kind": "tool",
            "tool": call.tool.number.to_string(),
            "args": { "order": call.order },
            "wait": if self.rng.bool() { 0.0 } else { 0.05 },
        });
        for (field, number) in [("user", call.user), ("session", call.session)] {
            if let Some(number) = number {
                body[field] = number.to_string().into();
            }
        }
        if call.tool.uses_connection() {
            body["connection"] = "shop".into();
        }
        let headers = key.map_or(String::new(), |key| format!("Idempotency-Key: {key}\r\n"));
        let (sent, reply) = self
            .send("POST /v1/asks", &headers, &body.to_string())
            .await?;
        let reply = reply.map(|it| it.json());
        let outcome = reply.as_ref().map(|it| outcome_of(it, &body["args"]));
        let action = Action::Call {
            call,
            key,
            outcome: outcome.clone(),
            decision: reply.and_then(|it| it["decision_id"].as_str().map(str::to_owned)),
        };
        self.record(sent, outcome.is_some(), action);
        outcome
    }

    async fn answer(&mut self, ask: String) {
        let (mark, yes, stands) = (
            self.world.tick(),
            self.rng.u8(..6) > 0,
            self.rng.u8(..5) == 0,
        );
        let body = json!({
            "decision": if yes { "approve" } else { "decline" },
            "scope": if stands { "always" } else { "once" },
            "note": mark.to_string(),
        });
        let route = format!("POST /v1/asks/{ask}/answer");
        let action = Action::Answer {
            ask,
            mark,
            yes,
            stands,
        };
        self.change(&route, &body.to_string(), action).await;
    }

    async fn withdraw(&mut self) {
        let agent = self.rng.usize(..self.world.agent_ids.len());
        let path = format!("/v1/agents/{}/approvals", self.world.agent_ids[agent]);
        let Some((_, Some(list))) = self.send(&format!("GET {path}"), "", "").await else {
            return;
        };
        let list = list.json();
        let Some(it) = self.rng.choice(list["approvals"].as_array().unwrap()) else {
            return;
        };
        let (approval, number) = (
            text(&it["id"]),
            text(&it["entry"]["pattern"]).parse().unwrap(),
        );
        let route = format!("DELETE {path}/{approval}");
        let (tool, yes) = (Tool { agent, number }, it["effect"] == "allow");
        self.change(
            &route,
            "",
            Action::Withdraw {
                tool,
                user: number_in(&it["user"]),
                approval,
                yes,
            },
        )
        .await;
    }

    /// Revokes the vendor, and connects it again. Nothing is ever sent to it.
    async fn revoke(&mut self) {
        self.change("DELETE /v1/connections/shop", "", Action::Revoke)
            .await;
        let connection = json!({
            "vendor": "shop",
            "name": "Shop",
            "hosts": ["shop.example.org"],
            "base_url": "https://shop.example.org",
            "auth": { "scheme": "none" },
        });
        self.send("POST /v1/connections", "", &connection.to_string())
            .await;
    }

    /// Sends a person's request, which may be refused because another came first.
    async fn change(&mut self, route: &str, body: &str, action: Action) {
        match self.send(route, "", body).await {
            Some((sent, None)) => self.record(sent, false, action),
            Some((sent, Some(reply))) if reply.code < 300 => self.record(sent, true, action),
            Some(_) | None => {}
        }
    }

    /// Gives when it was sent, and its reply unless that tells nothing; `None` if it was not sent,
    /// or was refused for a pause or an ended key.
    pub async fn send(
        &mut self,
        route: &str,
        headers: &str,
        body: &str,
    ) -> Option<(Tick, Option<Reply>)> {
        let server = self.rng.usize(..self.clients.len());
        let client = &mut self.clients[server];
        if client.connect().await.is_err() {
            tokio::time::sleep(PAUSE).await;
            return None;
        }
        let sent = self.world.tick();
        let reply = client.send(route, headers, body).await.ok();
        let is_stopped = |it: &Reply| {
            it.body.contains(r#""code":"paused""#) || (it.code == 401 && self.key_may_end)
        };
        if reply.as_ref().is_some_and(is_stopped) {
            tokio::time::sleep(PAUSE).await;
            return None;
        }
        let reply = reply.filter(|it| it.code != 503);
        match &reply {
            Some(it) => assert!(
                matches!(it.code, ..300 | 404 | 409 | 410) || it.body.contains("who must approve")
 // An ask about a spent budget takes no standing answer.
 || it.body.contains("this ask offers once"),
                "{route}: {it:?}"
            ),
            None => tokio::time::sleep(PAUSE).await,
        }
        Some((sent, reply))
    }

    fn record(&self, sent: Tick, acknowledged: bool, action: Action) {
        self.world
            .acknowledged
            .fetch_add(acknowledged.into(), SeqCst);
        let operation = Operation {
            sent,
            acknowledged: acknowledged.then(|| self.world.tick()),
            action,
        };
        self.world.operations.lock().unwrap().push(operation);
    }
}

fn outcome_of(reply: &Value, args: &Value) -> Outcome {
    let ask = reply["ask_id"].as_str().map(str::to_owned);
    let (status, stage) = (
        reply["status"].as_str(),
        reply["decided_by"]["stage"].as_str(),
    );
    match (status, stage, ask) {
        (Some("awaiting_approval"), ..) => Outcome::Waiting {
            ask: text(&reply["ask"]["id"]),
        },
        (Some("approved"), ..) if reply["args"] != *args => panic!("other arguments went: {reply}"),
        (Some("approved"), Some("person"), Some(ask)) => Outcome::PickedUpYes {
            ask,
            replayed: reply["replayed"] == true,
        },
        (Some("approved"), Some("standing"), None) => Outcome::Passed,
        (Some("approved"), Some("rule"), None) => Outcome::WithinBudget,
        (Some("declined"), _, Some(ask)) => Outcome::PickedUpNo { ask },
        (Some("declined" | "closed"), ..) => Outcome::Stopped,
        _ => panic!("nothing in the trial leads to {reply}"),
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().expect("text").to_owned()
}

/// A user or a session, which the trial names by numbers.
pub fn number_in(value: &Value) -> Option<u8> {
    value.as_str().map(|it| it.parse().unwrap())
}
