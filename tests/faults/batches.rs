//! On a busy replica, many agents' writes share a transaction, and none of them notices.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use sqlx::{Executor, PgConnection};
use tokio::task::JoinSet;

use crate::rig::{Client, Postgres, Proxy, Reply, Server};
use crate::steps::{approve, ask, call, column, cycle, eventually, set_up};

const AGENTS: usize = 16;
const CYCLES: usize = 5;

/// A replica whose database is far enough away for writes to gather. Some of its calls wait for
/// agents that a session keeps locked.
struct Busy {
    server: Server,
    token: String,
    holder: PgConnection,
    session: PgConnection,
    waiting: JoinSet<Reply>,
    _postgres: Postgres,
}

impl Busy {
    async fn start() -> Self {
        let postgres = Postgres::fresh();
        let proxy = Proxy::start(&postgres, Duration::from_millis(10));
        let mut server = Server::new(Some(proxy.url()));
        let token = set_up(&mut server);
        let mut busy = Self {
            holder: postgres.session().await,
            session: postgres.session().await,
            waiting: JoinSet::new(),
            _postgres: postgres,
            server,
            token,
        };
        let stuck = busy.agents("stuck", 4).await;
        let lock = "BEGIN; SELECT FROM agents FOR UPDATE";
        busy.holder.execute(lock).await.unwrap();
        for mut agent in stuck {
            busy.waiting
                .spawn(async move { call(&mut agent, "late", 0).await });
        }
        let waits = "SELECT query FROM pg_stat_activity WHERE wait_event = 'transactionid'";
        let are_waiting = async || !column(&mut busy.session, waits).await.is_empty();
        eventually("the locked agents' calls wait", are_waiting).await;
        busy
    }

    fn person(&self) -> Client {
        Client::new(&self.server.address, &self.token)
    }

    async fn agents(&self, name: &str, count: usize) -> Vec<Client> {
        let mut agents = Vec::new();
        for number in 0..count {
            let (_, key) = self.person().makes_agent(&format!("{name}-{number}")).await;
            agents.push(Client::new(&self.server.address, &key));
        }
        agents
    }

    async fn cycles(&self, agents: &mut [Client]) {
        join_all(agents.iter_mut().map(async |agent| {
            for number in 0..CYCLES {
                cycle(agent, &mut self.person(), &format!("tool-{number}")).await;
            }
        }))
        .await;
    }

    async fn count(&mut self, rows: &str) -> usize {
        let sql = format!("SELECT '' FROM {rows}");
        column(&mut self.session, &sql).await.len()
    }

    async fn end(mut self) {
        self.holder.execute("COMMIT").await.unwrap();
        for reply in self.waiting.join_all().await {
            assert_eq!(reply.json()["status"], "awaiting_approval", "{reply:?}");
        }
    }
}

#[tokio::test]
async fn writes_share_commits_and_each_has_its_own_record_and_events() {
    let mut busy = Busy::start().await;
    let mut agents = busy.agents("bot", AGENTS).await;
    busy.cycles(&mut agents).await;

    busy.person().must("GET /readyz", "").await;
    let all = AGENTS * CYCLES;
    let recorded = "decisions JOIN asks ON asks.id = ask_id AND asks.agent_id = decisions.agent_id";
    assert_eq!(busy.count(recorded).await, all);
    assert!(busy.count("decisions GROUP BY xmin::text").await < all);
    let logged = "events WHERE ask_id IS NOT NULL GROUP BY ask_id, agent_id HAVING count(*) = 3";
    assert_eq!(busy.count(logged).await, all);
    assert_eq!(busy.count("agents WHERE open_asks <> 0").await, 0);
    busy.end().await;
}

#[tokio::test]
async fn a_write_that_fails_or_is_refused_takes_no_other_with_it() {
    let mut busy = Busy::start().await;
    let mut agents = busy.agents("bot", AGENTS).await;
    let mut broken = busy.agents("broken", 1).await.remove(0);
    let answered = ask(&mut broken, "answered").await;
    approve(&mut busy.person(), &answered).await;
    let refuse = "ALTER TABLE decisions ADD CHECK (agent_name <> 'broken-0')";
    busy.session.execute(refuse).await.unwrap();

    let again = format!("POST /v1/asks/{answered}/answer");
    let fail = async {
        for _ in 0..CYCLES {
            assert_eq!(call(&mut broken, "answered", 0).await.code, 500);
            let no = r#"{"decision":"decline","scope":"once"}"#;
            assert_eq!(busy.person().send(&again, "", no).await.unwrap().code, 409);
        }
    };
    tokio::join!(busy.cycles(&mut agents), fail);
    assert_eq!(busy.count("decisions").await, AGENTS * CYCLES);
    assert_eq!(busy.count("asks WHERE state = 'answered'").await, 1);
    busy.end().await;
}

#[tokio::test]
async fn a_write_that_needs_more_than_its_batch_gives_is_made_once_and_alone() {
    let mut busy = Busy::start().await;
    let (id, key) = busy.person().makes_agent("thrifty").await;
    let budget = json!({ "per": "day", "calls": 2 });
    let entry = json!({ "type": "tool", "matcher": "exact", "pattern": "tip", "budget": budget });
    let rules = json!({ "allow": [entry] }).to_string();
    let route = format!("PUT /v1/agents/{id}/rules");
    busy.person().must(&route, &rules).await;

    let mut agent = Client::new(&busy.server.address, &key);
    for status in ["approved", "approved", "awaiting_approval"] {
        assert_eq!(call(&mut agent, "tip", 0).await.json()["status"], status);
    }
    assert_eq!(busy.count("decisions").await, 2);
    busy.end().await;
}
