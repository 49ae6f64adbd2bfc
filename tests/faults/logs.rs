//! The log, as the real binary writes it.

use serde_json::Value;

use crate::rig::{Client, OWNER, Server};

#[tokio::test]
async fn the_json_log_names_routes_and_holds_no_query_key_or_argument() {
    let mut server = Server::new(None);
    let token = server.add_admin(OWNER);
    server.prelude = Some("export ASKFIRST_LOG_FORMAT=json ASKFIRST_LOG_LEVEL=debug".to_owned());
    server.start();
    let (_, key) = Client::new(&server.address, &token)
        .makes_agent("bot")
        .await;
    let mut agent = Client::new(&server.address, &key);
    let call = r#"{"kind":"tool","tool":"refund","args":{"card":"MARKER"},"wait":0}"#;
    let reply = agent.must("POST /v1/asks", call).await.json();
    let (_, link) = reply["ask"]["url"]
        .as_str()
        .unwrap()
        .split_once("/pending/")
        .unwrap();
    for route in [&format!("GET /pending/{link}"), "GET /MARKER?MARKER"] {
        agent.send(route, "", "").await.unwrap();
    }
    server.kill();

    let log = server.log();
    let lines = log
        .lines()
        .map(|it| serde_json::from_str::<Value>(it).unwrap());
    let requests: Vec<_> = lines
        .filter(|it| it["message"] == "request")
        .map(|it| format!("{} {} {}", it["method"], it["route"], it["status"]).replace('"', ""))
        .collect();
    let expected = [
        "POST /v1/agents 201",
        "POST /v1/asks 200",
        "GET /pending/{id} 303",
        "GET unknown 404",
    ];
    assert_eq!(requests, expected);
    for secret in ["MARKER", &key, &token, link.split_once("t=").unwrap().1] {
        assert!(!log.contains(secret), "{log}");
    }
}
