//! Everything that a real day has, at once, on a server whose memory is capped.
//!
//! `ASKFIRST_SOAK_SECONDS` sets its length, and `ASKFIRST_FAULT_SEED` its choices.

use std::cell::Cell;
use std::time::{Duration, Instant};

use fastrand::Rng;
use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, join_all};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use crate::limits::capped;
use crate::rig::{Client, OWNER, PASSWORD, Receiver, Server};
use crate::trial::setting;

/// One round of anything that takes this long has hung.
const HUNG: Duration = Duration::from_secs(60);
/// Caches are still filling in a shorter run.
const SETTLED_AFTER: Duration = Duration::from_secs(120);
const ONCE: &str = r#"{"decision":"approve","scope":"once"}"#;

struct Day {
    server: Server,
    token: String,
    cookies: Vec<String>,
    end: Instant,
    rounds: Cell<u64>,
}

impl Day {
    fn client(&self, key: &str) -> Client {
        Client::new(&self.server.address, key)
    }

    fn browser(&self) -> Client {
        Client::with_cookies(&self.server.address, &self.cookies)
    }

    /// Repeats `round` until the day is over, with up to `pause` milliseconds between.
    fn repeat<'a>(
        &'a self,
        what: &'static str,
        pause: u64,
        mut rng: Rng,
        mut round: impl AsyncFnMut(&mut Rng) + 'a,
    ) -> LocalBoxFuture<'a, ()> {
        async move {
            while Instant::now() < self.end {
                let done = timeout(HUNG, round(&mut rng)).await;
                assert!(done.is_ok(), "{what} hung: {}", self.server.log());
                self.rounds.set(self.rounds.get() + 1);
                sleep(Duration::from_millis(rng.u64(..pause))).await;
            }
        }
        .boxed_local()
    }

    /// Asks, is held, gets the votes of `tokens`, picks up and reports.
    async fn cycle(&self, key: &str, mut call: Value, tokens: &[&str]) {
        let mut agent = self.client(key);
        call["wait"] = 0.into();
        let asked = agent.must("POST /v1/asks", &call.to_string()).await.json();
        let route = format!(
            "POST /v1/asks/{}/answer",
            asked["ask"]["id"].as_str().unwrap()
        );
        call["wait"] = 50.into();
        let body = call.to_string();
        let (went, ()) = tokio::join!(agent.must("POST /v1/asks", &body), async {
            for token in tokens {
                self.client(token).must(&route, ONCE).await;
            }
        });
        let went = went.json();
        assert_eq!(went["status"], "approved", "{}", went["message"]);
        let route = format!(
            "POST /v1/decisions/{}/outcome",
            went["decision_id"].as_str().unwrap()
        );
        agent.must(&route, r#"{"status":"succeeded"}"#).await;
    }
}

/// Reads a streamed reply until it ends, or for `span`, and then hangs up.
async fn read_for(client: Client, path: &str, span: Duration) {
    let mut lines = client.lines(path).await.unwrap();
    let status = lines.next_line().await.unwrap().unwrap();
    assert!(status.contains("200"), "{path}: {status}");
    let _ = timeout(span, async {
        while lines.next_line().await.unwrap().is_some() {}
    })
    .await;
}

#[tokio::test]
async fn a_days_work_hangs_nothing_and_leaks_nothing() {
    let length = Duration::from_secs(setting("ASKFIRST_SOAK_SECONDS", 5));
    let mut seeds = Rng::with_seed(setting("ASKFIRST_FAULT_SEED", 1));
    let (server, token, coder) = capped().await;
    let (mut admin, second) = (
        Client::new(&server.address, &token),
        server.add_admin("kim@example.org"),
    );
    let (id, billing) = admin.makes_agent("billing").await;
    let receiver = Receiver::start().await;
    receiver.hear_of(&mut admin, &id).await;
    // It takes connections, and never replies.
    let slow = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let channel =
        json!({ "type": "webhook", "url": format!("http://{}", slow.local_addr().unwrap()) });
    admin.must("POST /v1/channels", &channel.to_string()).await;
    let rules = |number: u32| {
        let approval = json!({ "quorum": 2, "remind_seconds": 1 });
        json!({
            "packs": ["coding", "no-force-push"],
            "deny": [{ "type": "shell", "matcher": "glob", "pattern": format!("*tool{number} *--force*") }],
            "escalate": [{ "type": "tool", "matcher": "exact", "pattern": "pay", "approval": approval }],
        })
        .to_string()
    };
    admin.must("PUT /v1/rules", &rules(0)).await;

    let day = &Day {
        cookies: Client::sign_in(&server.address, OWNER, PASSWORD)
            .await
            .cookies,
        end: Instant::now() + length,
        rounds: Cell::default(),
        server,
        token,
    };
    let (token, second, billing, coder) = (&*day.token, &*second, &*billing, &*coder);
    let tool = |name: &str, rng: &mut Rng, bytes: usize| json!({ "kind": "tool", "tool": name, "args": { "order": rng.u64(..), "text": "word ".repeat(bytes / 5) } });
    let mut work = Vec::new();
    for _ in 0..4 {
        work.push(day.repeat("a cycle", 200, seeds.fork(), async move |rng| {
            let bytes = if rng.u8(..50) == 0 { 500_000 } else { 100 };
            day.cycle(billing, tool("refund", rng, bytes), &[token])
                .await
        }));
        work.push(day.repeat("a hook", 100, seeds.fork(), async move |rng| {
            let command = rng.choice(["git status", "cargo test -p x", "git push --force", "ls | wc -l"]);
            let call = json!({ "kind": "shell", "command": command, "cwd": "/srv/app", "project": "/srv/app", "wait": 0 });
            day.client(coder).must("GET /v1/agent/rules", "").await;
            day.client(coder).must("POST /v1/asks", &call.to_string()).await;
        }));
    }
    for _ in 0..10 {
        work.push(
            day.repeat("an open console", 100, seeds.fork(), async move |rng| {
                read_for(
                    day.browser(),
                    "/live",
                    Duration::from_millis(rng.u64(500..5000)),
                )
                .await
            }),
        );
        work.push(day.repeat("a stream", 100, seeds.fork(), async move |rng| {
            read_for(
                day.client(token),
                "/v1/events",
                Duration::from_millis(rng.u64(500..5000)),
            )
            .await
        }));
    }
    let agent_page = format!("/agents/{id}");
    work.extend([
        day.repeat("a vote", 300, seeds.fork(), async move |rng| {
            day.cycle(billing, tool("pay", rng, 100), &[token, second])
                .await
        }),
        day.repeat("a page", 300, seeds.fork(), async move |rng| {
            let pages = [
                "/pending",
                "/pending?for_me=true",
                "/history",
                "/activity",
                &agent_page,
            ];
            day.browser()
                .must(&format!("GET {}", rng.choice(pages).unwrap()), "")
                .await;
        }),
        day.repeat("a search", 1000, seeds.fork(), async move |rng| {
            day.client(token)
                .must(&format!("GET /v1/decisions?q={}", rng.u32(..)), "")
                .await;
        }),
        day.repeat("an export", 5000, seeds.fork(), async move |rng| {
            let path = rng
                .choice(["/v1/decisions.csv", "/v1/activity.jsonl"])
                .unwrap();
            read_for(day.client(token), path, Duration::from_secs(2)).await
        }),
        day.repeat(
            "a short-lived agent",
            2000,
            seeds.fork(),
            async move |rng| {
                let mut admin = day.client(token);
                let (id, key) = admin.makes_agent(&format!("job-{}", rng.u64(..))).await;
                let deny = Vec::from_iter((0..20).map(|_| {
                    let pattern = format!("tool{}( [a-z]+)* --force", rng.u32(..));
                    json!({ "type": "shell", "matcher": "regexp", "pattern": pattern })
                }));
                let rules = json!({ "deny": deny }).to_string();
                admin
                    .must(&format!("PUT /v1/agents/{id}/rules"), &rules)
                    .await;
                day.cycle(&key, tool("deploy", rng, 100), &[token]).await;
                admin.must(&format!("DELETE /v1/agents/{id}"), "").await;
            },
        ),
        day.repeat("a change of rules", 2000, seeds.fork(), async move |rng| {
            day.client(token)
                .must("PUT /v1/rules", &rules(rng.u32(..)))
                .await;
        }),
    ]);

    let watching = async {
        let mut samples = Vec::new();
        while Instant::now() < day.end {
            samples.push(day.server.megabytes("VmRSS"));
            sleep(length / 60).await;
        }
        samples
    };
    let (samples, _) = tokio::join!(watching, join_all(work));
    let thirds = Vec::from_iter(
        samples
            .chunks(samples.len().div_ceil(3))
            .map(|it| it.iter().sum::<f64>() / it.len() as f64),
    );
    println!(
        "{} rounds; the mean memory in each third, in MB: {thirds:.0?}",
        day.rounds.get()
    );
    let allowance = if length < SETTLED_AFTER {
        100.0
    } else {
        thirds[1] / 10.0
    };
    assert!(
        thirds[thirds.len() - 1] <= thirds[1] + allowance,
        "memory keeps growing"
    );
    day.client(token).must("GET /readyz", "").await;
    assert!(!day.server.log().contains("ERROR"), "{}", day.server.log());
}
