//! What a release stored opens, whole, in this one.

use std::fs;
use std::path::Path;

use askfirst::domain::base::keys::Keyring;
use askfirst::domain::base::time::DAY;
use askfirst::domain::connections::connection::{Credential, vault};
use askfirst::service::{Checkpoint, Verification};
use askfirst::store::Store;
use serde::Deserialize;
use serde_json::Value;

use crate::devices::authenticator::Authenticator;
use crate::support::{Browser, Caller, Database, PASSWORD, TestAgent, TestApp, eventually};

/// What `tests/outside/make_fixture.py` wrote down beside the data.
#[derive(Deserialize)]
struct Facts {
    secret: String,
    public_url: String,
    token: String,
    key: String,
    millis: i64,
    /// A key, a path, and what it replied.
    reads: Vec<(String, String, Value)>,
    /// A call, and the status that it must get next.
    calls: Vec<(Value, String)>,
    /// From release 0.3.0 on: the owner's private key in hex, and the user handle that it was made for.
    passkey: Option<(String, Value)>,
    checkpoint: Option<String>,
}

/// Asserts that `now` says all that `then` did. It may have more fields, other sentences, another default scope
/// and a later time of use.
fn assert_holds(then: &Value, now: &Value, at: &str) {
    match (then, now) {
        (Value::Object(then), Value::Object(_)) => {
            let is_derived = |name: &str| {
                name.ends_with("summary")
                    || matches!(name, "why" | "default" | "last_seen_at" | "last_used_at")
            };
            for (name, value) in then.iter().filter(|(name, _)| !is_derived(name)) {
                assert_holds(value, &now[name], &format!("{at}/{name}"));
            }
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            for (n, (then, now)) in then.iter().zip(now).enumerate() {
                assert_holds(then, now, &format!("{at}/{n}"));
            }
        }
        _ => assert_eq!(then, now, "{at}"),
    }
}

async fn open_and_use(fixture: &Path) {
    let database = Database::without_tables().await;
    let facts = fs::read(database.load(fixture).await.with_extension("json")).unwrap();
    let facts: Facts = serde_json::from_slice(&facts).unwrap();
    let keys = Keyring::parse(&facts.secret).unwrap();
    let mut app = TestApp::on(database, facts.millis, |config| {
        (config.keys, config.public_url) = (keys.clone(), facts.public_url.parse().unwrap());
    })
    .await;

    for (key, path, then) in &facts.reads {
        assert_holds(
            then,
            &Caller::new(&app.url, key).get(path).await.expect(200).json,
            path,
        );
    }

    // Every ask that has ended, and every call that was decided without one, is on the record.
    let admin = Caller::new(&app.url, &facts.token);
    let (log, record) = (
        admin.get("/v1/activity.jsonl").await.text,
        admin.get("/v1/decisions.jsonl").await.text,
    );
    let endings = ["call.decided", "ask.picked_up", "ask.expired", "ask.closed"];
    let ended: usize = endings.iter().map(|it| log.matches(it).count()).sum();
    assert!(ended > 0);
    assert_eq!(record.lines().count(), ended);
    assert_eq!(app.assert_record_is_whole().await.decisions, ended as u64);
    let collected = admin.get("/v1/decisions?after=0&limit=200").await;
    assert_eq!(collected["decisions"].as_array().unwrap().len(), ended);
    let used = admin
        .get("/v1/decisions?q=9007199254740993&tool=used")
        .await;
    assert_eq!(
        used.string("/decisions/0/decided_by/person"),
        "owner@example.org"
    );
    assert_eq!(
        admin.get("/v1/asks?q=日本語").await.string("/asks/0/tool"),
        "open"
    );
    assert_eq!(
        admin.get("/v1/rules/versions").await["versions"][0]["number"],
        1
    );

    let open = Caller::new(&app.url, &facts.token)
        .get("/v1/asks?state=open&kind=shell")
        .await;
    let browser = Browser::new(&app.url);
    browser.sign_in("member@example.org", PASSWORD).await;
    let link = open.string("/asks/0/url");
    browser
        .open(&link)
        .await
        .assert_status(200)
        .assert_shows("rm -r b");

    for agent in admin.get("/v1/agents").await["agents"].as_array().unwrap() {
        let path = format!("/v1/agents/{}/keys", agent["id"].as_str().unwrap());
        assert_eq!(admin.get(&path).await["keys"][0]["made_by"], agent["owner"]);
    }

    if let Some((key, user)) = facts.passkey {
        let passkey = Authenticator::with_key(&hex::decode(key).unwrap(), user);
        let page = passkey.sign_in(&Browser::new(&app.url), "/agents").await;
        page.assert_shows("billing-bot");
    }

    let store = Store::open(&app.database.location).await.unwrap();
    let connection = &store.connections(None).await.unwrap()[0];
    let credential: Credential =
        vault::open(&keys, &connection.binding(), &connection.credential).unwrap();
    assert_eq!(credential.secret.unwrap().0, "the-shops-key");

    let agent = TestAgent {
        id: String::new(),
        caller: Caller::new(&app.url, &facts.key),
    };
    for (call, status) in &facts.calls {
        agent.calls(call).await.is(status);
    }

    // Retention writes the old rows anew, in this release's form.
    app.restart_with(|it| it.keep_arguments = Some(DAY)).await;
    app.advance(30 * DAY).await;
    app.service.record.remove_old_arguments().await.unwrap();
    app.assert_record_is_whole().await;
    let against_its_checkpoint = Verification {
        checkpoint: facts.checkpoint.map(|it| Checkpoint::read(&it).unwrap()),
        ..Verification::default()
    };
    let verdict = against_its_checkpoint.run(&app.database.location, &keys);
    assert_eq!(verdict.await.unwrap().faults, [""; 0]);
}

#[tokio::test]
async fn every_releases_data_opens_and_goes_on_working() {
    let fixtures = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).unwrap();
    let releases: Vec<_> = fixtures.map(|it| it.unwrap().path()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        open_and_use(&release).await;
    }
}

#[tokio::test]
async fn what_a_release_had_queued_is_still_to_be_sent() {
    let database = Database::without_tables().await;
    let fixture = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.2.0"));
    let facts = fs::read(database.load(fixture).await.with_extension("json")).unwrap();
    let facts: Facts = serde_json::from_slice(&facts).unwrap();
    let open =
        "FROM channels, asks WHERE asks.id = (SELECT MAX(id) FROM asks WHERE state = 'open')";
    let queue = format!(
        "DELETE FROM outbox;
         INSERT INTO outbox SELECT channels.id, asks.id, 3, 1 {open};
         INSERT INTO chat_messages SELECT channels.id, 'C\"1', '7', asks.id, {now}, 'old', 0, 0, 1 {open};
         INSERT INTO passes (token_hash, purpose, email, admin, expires_at)
             VALUES ('hash', 'invitation', 'new@example.org', 0, {now} + 60000);
         INSERT INTO letters VALUES ('hash', 'sealed', 1, 1);",
        now = facts.millis
    );
    database.run(&queue).await;
    let callbacks = database.texts("SELECT id FROM callback_deliveries").await;

    Store::open(&database.location).await.unwrap().close().await;

    let all = "SELECT kind || ' ' || attempts || ' ' || content FROM deliveries
        WHERE due_at = 1 AND kind <> 'callback' ORDER BY kind";
    let mut moved = database.texts(all).await;
    moved
        .iter_mut()
        .for_each(|it| *it = it.replace(" : ", ":").replace(", ", ","));
    let expected = [
        r#"chat_update 0 {"place":{"conversation":"C\"1","id":"7"},"shown":"old"}"#,
        r#"link_mail 1 {"link":"sealed"}"#,
        "notice 3 null",
    ];
    assert_eq!(moved, expected);

    // The channel's host is no longer allowed, so the notice is tried and nothing is sent.
    let job = "DELETE FROM jobs WHERE kind = 'notify';
        INSERT INTO jobs SELECT 'notify', id, 1, NULL, 0, 0, 0 FROM channels";
    database.run(job).await;
    let keys = Keyring::parse(&facts.secret).unwrap();
    let app = TestApp::on(database, facts.millis, |config| config.keys = keys).await;
    let tried = "SELECT error FROM deliveries WHERE kind = 'notice' AND attempts = 4";
    eventually("the notice is tried", async || {
        let errors = app.database.texts(tried).await;
        errors.concat().contains("--allow-private-host")
    })
    .await;
    let admin = Caller::new(&app.url, &facts.token);
    let agent = app.database.texts("SELECT agent_id FROM callbacks").await;
    let listed = admin
        .get(&format!("/v1/agents/{}/callback", agent[0]))
        .await;
    let listed = listed.expect(200).text;
    assert!(!callbacks.is_empty() && callbacks.iter().all(|id| listed.contains(id)));
}
