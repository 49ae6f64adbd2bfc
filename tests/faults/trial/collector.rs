//! A collector that follows the decisions on any server in turn, and must get each exactly once.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::PATIENCE;
use super::actors::text;
use crate::rig::{Address, Client};

/// One is longer than the server takes to seal by itself, so that the job does some of the sealing.
const PAUSES_MS: [u64; 5] = [5, 5, 20, 20, 1200];

pub struct Collector {
    collected: watch::Receiver<Vec<String>>,
    _task: AbortOnDropHandle<()>,
}

impl Collector {
    pub async fn start(servers: &[Address], token: &str) -> Self {
        let mut clients: Vec<_> = servers.iter().map(|it| Client::new(it, token)).collect();
        let (all, collected) = watch::channel(Vec::new());
        let task = tokio::spawn(async move {
            let mut after = "0".to_owned();
            for turn in 0.. {
                let route = format!("GET /v1/decisions?limit=200&after={after}");
                let at = turn % clients.len();
                let reply = clients[at].send(&route, "", "").await;
                let mut is_full = false;
                if let Some(reply) = reply.ok().filter(|it| it.code == 200) {
                    let page = reply.json();
                    let decisions = page["decisions"].as_array().unwrap();
                    all.send_modify(|all| all.extend(decisions.iter().map(|it| text(&it["id"]))));
                    (after, is_full) = (text(&page["next"]), decisions.len() == 200);
                }
                if !is_full {
                    let pause = PAUSES_MS[turn % PAUSES_MS.len()];
                    tokio::time::sleep(Duration::from_millis(pause)).await;
                }
            }
        });
        Self {
            collected,
            _task: AbortOnDropHandle::new(task),
        }
    }

    pub async fn check(&mut self, decisions: &[Value]) {
        let stored = BTreeSet::from_iter(decisions.iter().map(|it| text(&it["id"])));
        let has_all = self.collected.wait_for(|it| it.len() >= stored.len());
        drop(tokio::time::timeout(PATIENCE, has_all).await);
        let collected = self.collected.borrow().clone();
        let distinct = BTreeSet::from_iter(collected.iter().cloned());
        let missed = Vec::from_iter(stored.difference(&distinct).take(5));
        assert!(missed.is_empty(), "the collector missed {missed:?}");
        assert_eq!(
            collected.len(),
            distinct.len(),
            "the collector got some twice"
        );
    }
}
