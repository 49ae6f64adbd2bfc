//! Keys that end and pauses, and the check that no call goes through either.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use super::actors::{Actor, World, text};
use super::history::{Action, History, Outcome, Tick};
use crate::rig::Client;

const CALLERS: usize = 3;
const REST: Duration = Duration::from_millis(30);

/// A time in which some calls were certainly to be refused.
#[derive(Debug, Clone)]
pub struct Ban {
    /// The key that had ended. A pause has none, since it holds for every key.
    pub key: Option<String>,
    pub from: Tick,
    pub until: Tick,
}

/// A call that was told `approved`.
#[derive(Debug, Clone)]
pub struct Went {
    /// Unknown for the agents whose keys never end.
    pub key: Option<String>,
    /// It was decided after this: when it was sent or, if that is later, when its yes was.
    pub from: Tick,
    pub until: Tick,
}

/// One agent whose keys come and go, and the admin who ends them and pauses the server.
#[derive(Default)]
pub struct Access {
    agent: String,
    /// The latest keys, each with its id. Some of them have ended.
    keys: Mutex<VecDeque<(String, String)>>,
    waiting: Mutex<Option<String>>,
    /// Each ask that a yes was sent for, and when, in that order.
    yeses: Mutex<Vec<(String, Tick)>>,
    went: Mutex<Vec<Went>>,
    pub bans: Mutex<Vec<Ban>>,
}

impl Access {
    /// `token` is the owner's.
    pub fn start(
        owner: &mut Client,
        token: &str,
        world: &Arc<World>,
        runtime: &Runtime,
        rng: &mut Rng,
    ) -> (Arc<Self>, Vec<JoinHandle<()>>) {
        let agent = runtime.block_on(async {
            let (id, _) = owner.makes_agent("keyed").await;
            let rules = r#"{"allow":[{"type":"tool","matcher":"exact","pattern":"free"}]}"#;
            owner
                .must(&format!("PUT /v1/agents/{id}/rules"), rules)
                .await;
            id
        });
        let access = Arc::new(Self {
            agent,
            ..Self::default()
        });
        let admin = Actor::new(world, token, rng.fork());
        let mut tasks = vec![runtime.spawn(access.clone().administer(admin))];
        tasks.extend(
            (0..CALLERS).map(|_| runtime.spawn(access.clone().call(world.clone(), rng.fork()))),
        );
        (access, tasks)
    }

    /// The calls that went, of this agent and of those in `history`.
    pub fn went(&self, history: &History) -> Vec<Went> {
        let of_others =
            history.operations.iter().filter_map(|it| match it.action {
                Action::Call {
                    outcome:
                        Some(Outcome::PickedUpYes { .. } | Outcome::Passed | Outcome::WithinBudget),
                    ..
                } => Some(Went {
                    key: None,
                    from: it.sent,
                    until: it.acknowledged?,
                }),
                _ => None,
            });
        of_others.chain(self.went.lock().unwrap().clone()).collect()
    }

    /// Sends calls that a rule allows, and calls that are held until the admin says yes.
    async fn call(self: Arc<Self>, world: Arc<World>, mut rng: Rng) {
        while !world.over.load(SeqCst) {
            sleep(REST / 6).await;
            let Some((id, key)) = rng.choice(&*self.keys.lock().unwrap()).cloned() else {
                continue;
            };
            let mut agent = Actor::new(&world, &key, rng.fork());
            agent.key_may_end = true;
            let (tool, wait) = [("free", 0.0), ("held", 0.0), ("held", 0.3)][rng.usize(..3)];
            let body = json!({ "kind": "tool", "tool": tool, "args": {}, "wait": wait });
            let Some((sent, Some(reply))) =
                agent.send("POST /v1/asks", "", &body.to_string()).await
            else {
                continue;
            };
            let reply = reply.json();
            if reply["status"] == "approved" {
                let yeses = self.yeses.lock().unwrap();
                let yes = yeses.iter().find(|(ask, _)| reply["ask_id"] == **ask);
                self.went.lock().unwrap().push(Went {
                    key: Some(id),
                    from: yes.map_or(sent, |(_, at)| sent.max(*at)),
                    until: world.tick(),
                });
            } else if let Some(ask) = reply["ask"]["id"].as_str() {
                *self.waiting.lock().unwrap() = Some(ask.to_owned());
            }
        }
    }

    /// Each ban is followed by a yes, which a request that was already being held must not get.
    async fn administer(self: Arc<Self>, mut admin: Actor) {
        let keys = format!("/v1/agents/{}/keys", self.agent);
        for round in 0_u64.. {
            if admin.world.over.load(SeqCst) {
                break;
            }
            let made = done(&mut admin, &format!("POST {keys}"), r#"{"name":"trial"}"#).await;
            if let Some(made) = made {
                let id = text(&made["id"]);
                self.publish(&id, text(&made["key"]));
                sleep(REST * 2).await;
                let route = match admin.rng.u8(..4) {
                    0 => format!("POST /v1/agents/{}/key", self.agent),
                    _ => format!("DELETE {keys}/{id}"),
                };
                if round % 3 == 0 {
                    self.pause(&mut admin).await;
                }
                if done(&mut admin, &route, "").await.is_some() {
                    self.ban(Some(id), admin.world.tick(), Tick::MAX);
                }
                self.approve(&mut admin).await;
            }
            sleep(REST).await;
        }
    }

    async fn pause(&self, admin: &mut Actor) {
        if let Some(pause) = done(admin, "PATCH /v1/settings", r#"{"paused":true}"#).await {
            let from = admin.world.tick();
            self.approve(admin).await;
            sleep(REST).await;
            // A resume whose reply was lost may land at any time, so the pause must be seen to have lasted.
            let until = admin.world.tick();
            let now = done(admin, "GET /v1/settings", "").await;
            if now.is_some_and(|it| it["paused"] == true && it["paused_at"] == pause["paused_at"]) {
                self.ban(None, from, until);
            }
        }
        while done(admin, "PATCH /v1/settings", r#"{"paused":false}"#)
            .await
            .is_none()
        {}
    }

    async fn approve(&self, admin: &mut Actor) {
        let Some(ask) = self.waiting.lock().unwrap().take() else {
            return;
        };
        let route = format!("POST /v1/asks/{ask}/answer");
        self.yeses.lock().unwrap().push((ask, admin.world.tick()));
        done(admin, &route, r#"{"decision":"approve","scope":"once"}"#).await;
    }

    fn publish(&self, id: &str, key: String) {
        let mut keys = self.keys.lock().unwrap();
        keys.push_front((id.to_owned(), key));
        keys.truncate(2);
    }

    fn ban(&self, key: Option<String>, from: Tick, until: Tick) {
        self.bans.lock().unwrap().push(Ban { key, from, until });
    }
}

/// The reply, if the request was acknowledged. One with no body is null.
async fn done(actor: &mut Actor, route: &str, body: &str) -> Option<Value> {
    let reply = actor.send(route, "", body).await?.1;
    let reply = reply.filter(|it| it.code < 300)?;
    Some(serde_json::from_str(&reply.body).unwrap_or_default())
}

/// The calls that can only have been decided while a ban held for them.
pub fn went_while_banned<'a>(went: &'a [Went], bans: &[Ban]) -> Vec<&'a Went> {
    let is_banned = |it: &&Went| {
        bans.iter().any(|ban| {
            (ban.key.is_none() || ban.key == it.key) && ban.from < it.from && it.until < ban.until
        })
    };
    went.iter().filter(is_banned).collect()
}
