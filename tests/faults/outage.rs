//! What must hold however the database is taken away.

use std::time::{Duration, Instant};

use crate::rig::{Client, OWNER, Reply, Server};

const APPROVE_ONCE: &str = r#"{"decision":"approve","scope":"once"}"#;

async fn call(agent: &mut Client, tool: &str) -> Reply {
    let body = format!(r#"{{"kind":"tool","tool":"{tool}","args":{{}},"wait":0}}"#);
    agent.send("POST /v1/asks", "", &body).await.unwrap()
}

/// Makes an ask, and gives the route that answers it.
async fn ask(agent: &mut Client, tool: &str) -> String {
    let reply = call(agent, tool).await.json();
    format!(
        "POST /v1/asks/{}/answer",
        reply["ask"]["id"].as_str().unwrap()
    )
}

/// Between `fail` and `mend` everything is 503, even a call that has its yes. After `mend` the same
/// process carries on, with nothing lost and nothing half done.
pub async fn refuses_and_recovers(
    mut server: Server,
    fail: impl FnOnce(&Server),
    mend: impl FnOnce(&Server),
) {
    let token = server.add_admin(OWNER);
    server.start();
    let mut person = Client::new(&server.address, &token);
    let (_, key) = person.makes_agent("billing").await;
    let mut agent = Client::new(&server.address, &key);
    person
        .must(&ask(&mut agent, "approved-once").await, APPROVE_ONCE)
        .await;
    let standing = ask(&mut agent, "approved-always").await;
    person
        .must(&standing, r#"{"decision":"approve","scope":"always"}"#)
        .await;
    assert_eq!(
        call(&mut agent, "approved-always").await.json()["status"],
        "approved"
    );
    let open = ask(&mut agent, "open").await;

    fail(&server);
    for tool in ["approved-once", "approved-always", "new"] {
        let reply = call(&mut agent, tool).await;
        assert_eq!(
            (reply.code, &reply.json()["code"]),
            (503, &"unavailable".into()),
            "{reply:?}"
        );
    }
    assert_eq!(
        person.send(&open, "", APPROVE_ONCE).await.unwrap().code,
        503
    );
    person.must("GET /healthz", "").await;
    assert_eq!(person.send("GET /readyz", "", "").await.unwrap().code, 503);

    mend(&server);
    let start = Instant::now();
    while call(&mut agent, "open").await.code == 503 {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "it never recovered"
        );
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    for (tool, status) in [
        ("approved-once", "approved"),
        ("approved-once", "awaiting_approval"),
        ("approved-always", "approved"),
        ("open", "awaiting_approval"),
    ] {
        assert_eq!(
            call(&mut agent, tool).await.json()["status"],
            status,
            "{tool}"
        );
    }
    person.must(&open, APPROVE_ONCE).await;
    person.must("GET /readyz", "").await;
    server.kill();
}
