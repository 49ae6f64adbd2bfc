//! The time from sending an answer to the agent's receiver having read the callback.
//! It holds two synced commits: the answer's, and the one that takes the job.

use std::time::Instant;

use serde_json::json;

use crate::Sizes;
use crate::load::approve;
use crate::report::{millis, times_on};
use crate::rig::{Client, OWNER, Postgres, Receiver, Server};

const WARM_UP: usize = 20;

pub async fn measure(sizes: &Sizes) {
    on("SQLite", Server::new(None), sizes).await;
    let postgres = Postgres::fresh();
    on("PostgreSQL", Server::new(Some(postgres.url())), sizes).await;
}

async fn on(database: &str, mut server: Server, sizes: &Sizes) {
    let mut person = Client::new(&server.address, &server.add_admin(OWNER));
    server.prelude = Some(Receiver::ALLOWED.to_owned());
    server.start();
    let (id, key) = person.makes_agent("billing-bot").await;
    let mut agent = Client::new(&server.address, &key);
    let mut receiver = Receiver::start().await;
    receiver.hear_of(&mut person, &id).await;

    let mut samples = Vec::new();
    for order in 0..WARM_UP + sizes.wakes {
        let call =
            json!({ "kind": "tool", "tool": "refund", "args": { "order": order }, "wait": 0 });
        let asked = agent.must("POST /v1/asks", &call.to_string()).await.json();
        let ask = asked["ask"]["id"].as_str().unwrap();
        let sent = Instant::now();
        approve(&mut person, ask).await;
        let (arrived, message) = receiver.messages.recv().await.unwrap();
        samples.push(millis(arrived - sent));
        assert_eq!(message["data"]["id"], ask);
        let picked_up = agent.must(&format!("POST /v1/asks/{ask}/pickup"), "").await;
        assert_eq!(picked_up.json()["status"], "approved");
    }
    times_on(database, &samples[WARM_UP..]);
}
