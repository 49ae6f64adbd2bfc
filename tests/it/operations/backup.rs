use std::path::{Path, PathBuf};
use std::sync::Arc;

use askfirst::service::Location;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Caller, Database, Response, TestAgent, TestApp, tool};

/// Runs the binary on `database`. Gives what it said, as an error if it failed.
async fn askfirst(database: &Database, command: &str, argument: &Path) -> Result<String, String> {
    let output = tokio::process::Command::new(env!("CARGO_BIN_EXE_askfirst"))
        .args([command, "--database-url", &database.url()])
        .arg(argument)
        .output();
    let output = output.await.unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    if output.status.success() {
        Ok(said)
    } else {
        Err(said)
    }
}

async fn back_up(app: &TestApp) -> PathBuf {
    let file = app.database.directory.path().join("backup");
    askfirst(&app.database, "backup", &file).await.unwrap();
    file
}

async fn resume(app: &TestApp) {
    let page = app.browser(&app.owner).await.open("/settings/pause").await;
    page.assert_shows("end the keys that had been ended");
    page.press("Yes, resume").await;
}

async fn restore(app: &mut TestApp, file: &Path) {
    restore_paused(app, file).await;
    resume(app).await;
}

/// Serves the backup from a new database.
async fn restore_paused(app: &mut TestApp, file: &Path) {
    app.stop().await;
    let restored = Database::without_tables().await;
    askfirst(&restored, "restore", file).await.unwrap();
    app.database = Arc::new(restored);
    app.restart().await;
}

fn call(name: &str) -> Value {
    tool(name, json!({ "order": 42, "text": "it's a \\ é\n\\." }))
}

async fn with_key(agent: &TestAgent, name: &str) -> Response {
    Response::of(
        agent
            .call_request(&call(name), json!({}))
            .header("Idempotency-Key", "one"),
    )
    .await
}

#[tokio::test]
async fn a_restore_keeps_asks_and_standing_answers_and_gives_no_yes_a_second_time() {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let (open, once) = (
        agent.asks(&call("open")).await,
        agent.asks(&call("once")).await,
    );
    app.owner.approves_once(&once).await;
    app.owner
        .approves_always(&agent.asks(&call("always")).await)
        .await;
    app.owner
        .approves_once(&agent.asks(&call("replayed")).await)
        .await;
    with_key(&agent, "replayed").await.is("approved");
    let browser = app.browser(&app.owner).await;

    let file = back_up(&app).await;
    agent.calls(&call("once")).await.is("approved");
    let later = agent.asks(&call("later")).await;

    restore(&mut app, &file).await;

    let closed = app.owner.get(&format!("/v1/asks/{once}")).await;
    assert_eq!(
        (&closed["state"], &closed["closed_because"]),
        (&json!("closed"), &json!("restored"))
    );
    assert_ne!(agent.asks(&call("once")).await, once);
    with_key(&agent, "replayed").await.is("closed");
    agent
        .calls(&call("always"))
        .await
        .is("approved")
        .by("standing");
    app.owner
        .get(&format!("/v1/asks/{later}"))
        .await
        .expect(404);
    browser.open("/pending").await.assert_shows("Sign in");

    // Only the first start closes anything.
    app.owner.approves_once(&open).await;
    app.restart().await;
    assert_eq!(
        agent.calls(&call("open")).await.is("approved")["args"],
        call("open")["args"]
    );
}

#[tokio::test]
async fn a_database_that_was_put_back_by_other_means_is_restored_in_place() {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let ask = agent.asks(&call("once")).await;
    app.owner.approves_once(&ask).await;
    app.stop().await;
    askfirst(&app.database, "restore", Path::new("--in-place"))
        .await
        .unwrap();
    app.restart().await;
    agent.calls(&call("once")).await.expect(503);
    resume(&app).await;
    assert_ne!(agent.asks(&call("once")).await, ask);
}

#[tokio::test]
async fn what_a_restore_brings_back_is_refused_until_an_admin_resumes_in_the_console() {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let always = json!({ "decision": "approve", "scope": "always" });
    let ask = agent.asks(&call("pay")).await;
    app.owner.answers(&ask, always).await.expect(200);
    let file = back_up(&app).await;
    app.owner
        .post(&agent.path("/key"), json!({}))
        .await
        .expect(200);

    restore_paused(&mut app, &file).await;
    app.restart().await;
    for refused in [
        agent.calls(&call("pay")).await,
        app.owner.get("/v1/asks").await,
        app.owner
            .patch("/v1/settings", json!({ "paused": false }))
            .await,
    ] {
        assert_eq!(refused.expect(503)["code"], "paused");
    }
    let browser = app.browser(&app.owner).await;
    let page = browser
        .open(&format!("/agents/{}/settings", agent.id))
        .await;
    page.assert_shows("restored from a backup");
    let asked = page.press("Replace all keys").await;
    asked.press("Yes, replace them").await;

    resume(&app).await;
    app.owner.get("/v1/asks").await.expect(200);
    agent.calls(&call("pay")).await.expect(401);
}

#[tokio::test]
async fn a_restore_holds_passes_back_and_replaces_the_key_that_signs_receipts() {
    let mut app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let vouching = json!({ "name": "backend", "role": "vouch" });
    let key = app.owner.post(&agent.path("/keys"), vouching).await;
    let backend = Caller::new(&app.url, &key.string("/key"));
    let issue = async || {
        backend
            .post("/v1/user-passes", json!({ "user": "ann" }))
            .await
    };
    let ann = Caller::new(&app.url, &issue().await.string("/token"));
    let signing = async || {
        ann.get("/.well-known/jwks.json")
            .await
            .string("/keys/0/kid")
    };
    let (before, file) = (signing().await, back_up(&app).await);
    app.advance(std::time::Duration::from_secs(1)).await;

    restore_paused(&mut app, &file).await;
    let after = signing().await;
    assert_ne!(after, before);
    app.restart().await;
    assert_eq!(signing().await, after);
    issue().await.expect(503);
    ann.get("/v1/asks").await.expect(503);
    resume(&app).await;
    ann.get("/v1/asks").await.expect(200);
}

#[tokio::test]
async fn an_approved_aap_request_cannot_be_consumed_after_a_restore() {
    let mut app = TestApp::start().await;
    let agent = app
        .owner
        .makes_agent(json!({ "name": "bot", "mode": "bypass" }))
        .await;
    let post = |path: &str| {
        agent
            .request(Method::POST, path)
            .header("Idempotency-Key", "one")
    };
    let body = json!({ "tool": "refund", "arguments": {}, "timeout": "10m" });
    let made = Response::of(post("/aap/v1/requests").json(&body))
        .await
        .expect(201);
    let consume = format!("/aap/v1/requests/{}/consume", made.string("/id"));
    let file = back_up(&app).await;
    Response::of(post(&consume)).await.expect(200);

    restore(&mut app, &file).await;
    Response::of(post(&consume)).await.expect(404);
}

#[tokio::test]
async fn nothing_is_overwritten_and_nothing_broken_is_restored() {
    let app = TestApp::start().await;
    let (file, empty) = (back_up(&app).await, Database::without_tables().await);
    let refuses = async |database, command, file: &Path, why| {
        let said = askfirst(database, command, file).await.unwrap_err();
        assert!(said.contains(why), "{said}");
    };
    refuses(&app.database, "backup", &file, "the file exists").await;
    refuses(&app.database, "restore", &file, "holds data").await;
    let other = empty.directory.path().join("other");
    refuses(&empty, "backup", &other, "holds no askfirst data").await;
    refuses(&empty, "restore", &other, "No such file").await;

    let whole = std::fs::read(&file).unwrap();
    for broken in [&whole[..whole.len() / 2], b"not a backup", b""] {
        std::fs::write(&other, broken).unwrap();
        refuses(&empty, "restore", &other, "cannot restore").await;
    }
    askfirst(&empty, "restore", &file).await.unwrap();
    if let Location::Sqlite(_) = &empty.location {
        assert_eq!(
            std::fs::read_dir(empty.directory.path()).unwrap().count(),
            2,
            "no litter"
        );
    }
}
