//! The time from sending a call to a push service having read its push.

use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use web_push_native::p256::SecretKey;

use crate::Sizes;
use crate::load::approve;
use crate::report::{millis, times_on};
use crate::rig::{Client, OWNER, Postgres, Receiver, Server};

const WARM_UP: usize = 20;
const AUTH: [u8; 16] = [7; 16];
/// The job runner rests 50 ms after each pass. Pauses of up to this make asks fall all through that.
const LONGEST_PAUSE_MS: u64 = 70;

pub async fn measure(sizes: &Sizes) {
    on("SQLite", Server::new(None), sizes).await;
    let postgres = Postgres::fresh();
    on("PostgreSQL", Server::new(Some(postgres.url())), sizes).await;
}

async fn on(database: &str, mut server: Server, sizes: &Sizes) {
    let mut person = Client::new(&server.address, &server.add_admin(OWNER));
    server.prelude = Some(Receiver::ALLOWED.to_owned());
    server.start();
    let (_, key) = person.makes_agent("laptop").await;
    let mut agent = Client::new(&server.address, &key);

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let (sender, mut pushes) = mpsc::unbounded_channel();
    let receive = move |body: Bytes| {
        let _ = sender.send((Instant::now(), body));
        std::future::ready(())
    };
    tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
    let phone = SecretKey::from_slice(&[9; 32]).unwrap();
    let keys = json!({ "p256dh": BASE64.encode(phone.public_key().to_sec1_bytes()), "auth": BASE64.encode(AUTH) });
    let channel = json!({ "type": "web_push", "url": url, "keys": keys });
    person.must("POST /v1/channels", &channel.to_string()).await;

    let (mut samples, mut chance) = (Vec::new(), fastrand::Rng::with_seed(1));
    for order in 0..WARM_UP + sizes.wakes {
        tokio::time::sleep(Duration::from_millis(chance.u64(..LONGEST_PAUSE_MS))).await;
        let call =
            json!({ "kind": "tool", "tool": "refund", "args": { "order": order }, "wait": 0 });
        let sent = Instant::now();
        let asked = agent.must("POST /v1/asks", &call.to_string()).await.json();
        let (arrived, push) = pushes.recv().await.unwrap();
        samples.push(millis(arrived - sent));
        let ask = asked["ask"]["id"].as_str().unwrap();
        let text = web_push_native::decrypt(push.to_vec(), &phone, &AUTH.into()).unwrap();
        assert!(String::from_utf8_lossy(&text).contains(ask));
        approve(&mut person, ask).await;
    }
    times_on(database, &samples[WARM_UP..]);
}
