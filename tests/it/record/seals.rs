//! The sealed record: what `verify` finds, and what it must not mistake for tampering.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use askfirst::domain::base::keys::Keyring;
use askfirst::domain::base::time::{DAY, HOUR};
use askfirst::service::{Verdict, Verification};
use serde_json::json;

use super::refund;
use crate::connections::scene::Scene;
use crate::support::{Database, SECRET, TestAgent, TestApp, eventually, tool};

impl TestApp {
    pub async fn verdict(&self) -> Verdict {
        let keys = &self.service.config.keys;
        let verdict = Verification::default().run(&self.database.location, keys);
        verdict.await.unwrap()
    }

    /// It is so both before and after all has been sealed.
    pub async fn assert_record_is_whole(&self) -> Verdict {
        assert_eq!(self.verdict().await.faults, [""; 0]);
        self.service.record.seal().await.unwrap();
        let verdict = self.verdict().await;
        assert_eq!(verdict.faults, [""; 0]);
        verdict
    }
}

/// Runs the binary on the app's database, and gives its exit status and all that it said.
async fn askfirst(database: &Database, words: &[&str]) -> (i32, String) {
    let output = tokio::process::Command::new(env!("CARGO_BIN_EXE_askfirst"))
        .args(words)
        .args(["--database-url", &database.url()])
        .env("ASKFIRST_SECRET", SECRET)
        .env("HOME", database.directory.path())
        .output();
    let output = output.await.unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), said)
}

async fn assert_verify(app: &TestApp, checkpoint: &Path, status: i32, words: &str) {
    let command = [
        "record",
        "verify",
        "--checkpoint",
        checkpoint.to_str().unwrap(),
    ];
    let (ended, said) = askfirst(&app.database, &command).await;
    assert!(ended == status && said.contains(words), "{ended}: {said}");
}

async fn save_checkpoint(app: &TestApp, directory: &Path, name: &str) -> PathBuf {
    let reply = app.owner.get("/v1/record/checkpoint").await.expect(200);
    std::fs::write(directory.join(name), reply.text).unwrap();
    directory.join(name)
}

/// An agent whose reads pass on a rule, and whose refunds take a vote.
async fn agent(app: &TestApp) -> TestAgent {
    let agent = app.agent("bot").await;
    let entry = |name| json!({ "type": "tool", "matcher": "exact", "pattern": name });
    let mut by_vote = entry("refund");
    by_vote["approval"] = json!({ "by": [app.owner.email] });
    let rules = json!({ "allow": [entry("read")], "escalate": [by_vote] });
    app.owner.sets_rules(&agent, rules).await;
    agent
}

/// Five decisions of different sorts, one with an outcome.
async fn work(app: &TestApp, agent: &TestAgent, order: u64) {
    let large = tool(
        "upload",
        json!({ "order": order, "data": "x".repeat(40_000) }),
    );
    for call in [refund(order, 700), large] {
        app.owner.approves_once(&agent.asks(&call).await).await;
        agent.calls(&call).await.is("approved");
    }
    let no = json!({ "decision": "decline", "note": "Too much" });
    let ask = agent.asks(&refund(order, 9000)).await;
    app.owner.answers(&ask, no).await.expect(200);
    agent.calls(&refund(order, 9000)).await.is("declined");
    let ask = agent.asks(&refund(order, 1)).await;
    agent.delete(&format!("/v1/asks/{ask}")).await.expect(200);
    let read = agent.calls(&tool("read", json!({ "order": order }))).await;
    let path = format!("/v1/decisions/{}/outcome", read.string("/decision_id"));
    let report = json!({ "status": "failed", "note": "No such order" });
    agent.post(&path, report).await.expect(200);
}

#[tokio::test]
async fn the_server_seals_by_itself_and_an_edited_approver_is_caught() {
    let mut app = TestApp::start().await;
    work(&app, &agent(&app).await, 1).await;
    eventually("all is sealed", async || app.verdict().await.unsealed == 0).await;
    let history = app.browser(&app.owner).await.open("/pending/history").await;
    history.assert_shows("History is sealed up to");
    let checkpoint = save_checkpoint(&app, app.database.directory.path(), "checkpoint").await;
    assert_verify(&app, &checkpoint, 0, "Decisions checked: 5.").await;
    let at = app.decisions("status=declined").await[0]["at"].clone();

    app.stop().await;
    let edit = "UPDATE asks SET answer = replace(answer, 'owner@', 'other@') WHERE answer LIKE '%Too much%'";
    app.database.run(edit).await;

    let span = format!("Changed: 1 decision, at {}", at.as_str().unwrap());
    assert_verify(&app, &checkpoint, 1, &span).await;
    let (status, said) = askfirst(&app.database, &["doctor", "--public-url", &app.url]).await;
    assert!(status == 1 && said.contains(&span), "{said}");
}

#[tokio::test]
async fn a_checkpoint_is_read_as_people_save_it_and_a_bad_one_is_named() {
    let (app, other) = (TestApp::start().await, TestApp::start().await);
    work(&app, &agent(&app).await, 1).await;
    let directory = app.database.directory.path();
    let foreign = save_checkpoint(&other, directory, "foreign").await;
    assert_verify(&app, &foreign, 1, "The checkpoint is foreign").await;

    let token = app
        .owner
        .get("/v1/record/checkpoint")
        .await
        .string("/checkpoint");
    let utf16 = format!("\u{feff}{token}\r\n");
    let file = directory.join("checkpoint");
    for (bytes, status, words) in [
        (
            format!("\u{feff} \"{token}\"\r\n").into_bytes(),
            0,
            "all that the checkpoint covers",
        ),
        (
            utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            0,
            "all that the checkpoint covers",
        ),
        (format!("{token}\n{token}").into_bytes(), 1, "is malformed"),
        (token.as_bytes()[..200].to_vec(), 1, "is malformed"),
        (
            token.as_bytes()[..token.len() - 9].to_vec(),
            1,
            "is malformed",
        ),
        (Vec::new(), 1, "is malformed"),
    ] {
        std::fs::write(&file, bytes).unwrap();
        assert_verify(&app, &file, status, words).await;
    }
}

#[tokio::test]
async fn only_a_checkpoint_shows_a_record_that_was_wound_back_and_sealed_again() {
    let mut app = TestApp::start().await;
    let agent = agent(&app).await;
    app.service.record.seal().await.unwrap();
    let keep = "CREATE TABLE old_meta AS SELECT * FROM meta; CREATE TABLE old_seals AS SELECT * FROM seals";
    app.database.run(keep).await;
    work(&app, &agent, 1).await;
    let checkpoint = save_checkpoint(&app, app.database.directory.path(), "checkpoint").await;

    app.stop().await;
    let wind_back = "DELETE FROM seals WHERE number NOT IN (SELECT number FROM old_seals);
        DELETE FROM meta; INSERT INTO meta SELECT * FROM old_meta;
        UPDATE decisions SET outcome = NULL, outcome_status = NULL, person = 'other@example.org'";
    app.database.run(wind_back).await;
    assert_verify(&app, &checkpoint, 1, "Cut short").await;
    app.restart().await;

    app.assert_record_is_whole().await;
    assert_verify(&app, &checkpoint, 1, "NOT as it was sealed").await;
}

#[tokio::test]
async fn a_lost_head_or_key_is_a_fault_for_good_and_sealing_goes_on() {
    for lost in ["head of the record", "key of the record"] {
        let mut app = TestApp::start().await;
        let agent = agent(&app).await;
        app.service.record.seal().await.unwrap();
        app.stop().await;
        app.database
            .run(&format!("DELETE FROM meta WHERE name = '{lost}'"))
            .await;
        assert!(!app.verdict().await.faults.is_empty());

        app.restart().await;
        work(&app, &agent, 1).await;

        assert_eq!(app.decisions("after=0").await.len(), 5);
        let faults = app.verdict().await.faults.concat();
        assert!(
            faults.contains("the server found that the end of the chain"),
            "{faults}"
        );
    }
}

#[tokio::test]
async fn a_restore_is_named_and_a_later_checkpoint_shows_what_it_lost() {
    let (mut app, directory) = (TestApp::start().await, tempfile::tempdir().unwrap());
    let agent = agent(&app).await;
    work(&app, &agent, 1).await;
    let earlier = save_checkpoint(&app, directory.path(), "earlier").await;
    let backup = directory.path().join("backup");
    let backup = backup.to_str().unwrap();
    assert_eq!(askfirst(&app.database, &["backup", backup]).await.0, 0);
    app.advance(HOUR).await;
    work(&app, &agent, 2).await;
    let later = save_checkpoint(&app, directory.path(), "later").await;
    app.owner.get("/v1/decisions?after=").await.expect(422);
    let collected = app.owner.get("/v1/decisions?after=0").await.string("/next");

    app.stop().await;
    let restored = Database::without_tables().await;
    assert_eq!(askfirst(&restored, &["restore", backup]).await.0, 0);
    app.database = Arc::new(restored);
    app.restart().await;
    let paused = app.browser(&app.owner).await.open("/settings/pause").await;
    paused.press("Yes, resume").await;
    work(&app, &agent, 3).await;

    assert_eq!(app.decisions(&format!("after={collected}")).await.len(), 5);
    assert_verify(&app, &earlier, 0, "The database was restored at").await;
    assert_verify(&app, &later, 1, "Lost in the restore").await;
}

#[tokio::test]
async fn retention_replicas_vendors_and_a_new_secret_leave_the_record_whole() {
    let Scene { mut app, .. } = {
        let scene = Scene::ready().await;
        scene.get().await.got(200);
        scene
    };
    let agent = app.agent("other").await;
    let rules = json!({ "allow": [{ "type": "tool", "matcher": "exact", "pattern": "read" }] });
    app.owner.sets_rules(&agent, rules).await;
    let new = "another secret that is long enough for the tests";
    for (order, secrets) in [
        (1, SECRET.to_owned()),
        (2, format!("{new},{SECRET}")),
        (3, new.to_owned()),
    ] {
        app.restart_with(|it| {
            it.keys = Keyring::parse(&secrets).unwrap();
            (it.keep_arguments, it.keep_records) = (Some(DAY), Some(5 * DAY));
        })
        .await;
        let mut replica = app.replica().await;
        work(&replica, &agent.via(&replica), order).await;
        app.assert_record_is_whole().await;
        app.advance(2 * DAY).await;
        let (one, other) = (&app.service.record, &replica.service.record);
        tokio::try_join!(one.remove_old_arguments(), other.remove_old_arguments()).unwrap();
        replica.stop().await;
    }

    let verdict = app.assert_record_is_whole().await;
    let notes = verdict.notes.concat();
    assert_eq!(verdict.decisions, 10);
    assert!(
        notes.contains("Retention deleted") && notes.contains("the arguments of 10"),
        "{notes}"
    );
    let salted = "SELECT 'salted' FROM seals WHERE salt IS NOT NULL";
    assert_eq!(app.database.texts(salted).await, [""; 0]);
}

#[tokio::test]
async fn retention_does_not_launder_an_edit_that_came_before_it() {
    let app = TestApp::start_with(|it| it.keep_arguments = Some(DAY)).await;
    work(&app, &agent(&app).await, 1).await;
    app.service.record.seal().await.unwrap();
    let edit =
        "UPDATE asks SET grounds = replace(grounds, '\"person\":\"owner@', '\"person\":\"other@')";
    app.database.run(edit).await;
    app.advance(2 * DAY).await;
    app.service.record.remove_old_arguments().await.unwrap();
    assert!(
        app.verdict()
            .await
            .faults
            .concat()
            .starts_with("Changed: 1 decision")
    );
}

/// A table, its key, which of its rows are sealed, and the columns that can be changed.
type Table = (&'static str, &'static str, &'static str, &'static str);

const TABLES: [Table; 4] = [
    (
        "decisions",
        "id",
        "TRUE",
        "agent_id agent_name ask_id status stage tool person session ref end_user outcome_status outcome call",
    ),
    (
        "asks",
        "id",
        "decision_id IS NOT NULL",
        "state close_reason answer grounds call end_user session fingerprint decision_id",
    ),
    (
        "events",
        "seq",
        "type = 'setting.changed'",
        "type detail agent_id agent_name person_id",
    ),
    ("seals", "number", "TRUE", "up_to newest"),
];

/// SQL that changes, removes, inserts or swaps one row. It may happen to change nothing.
fn tampering(rng: &mut fastrand::Rng, (table, key, sealed, columns): Table) -> String {
    let row = |rng: &mut fastrand::Rng| {
        let count = format!("(SELECT COUNT(*) FROM kept_{table} WHERE {sealed})");
        let at = rng.u32(..1000);
        format!(
            "(SELECT {key} FROM kept_{table} WHERE {sealed} ORDER BY {key} LIMIT 1 OFFSET {at} % {count})"
        )
    };
    let (one, other) = (row(rng), row(rng));
    let column = rng.choice(columns.split(' ').collect::<Vec<_>>()).unwrap();
    let edited = match table {
        "seals" => format!("{column} + 1"),
        _ => format!("COALESCE({column}, '') || ' '"),
    };
    let moved = |to| format!("(SELECT {column} FROM kept_{table} WHERE {key} = {to})");
    let new_key = match key {
        "id" => format!("substr(id, 1, 24) || '{:08x}'", rng.u32(..)),
        _ => format!("-{key}"),
    };
    match rng.u8(..4) {
        0 => format!("UPDATE {table} SET {column} = {edited} WHERE {key} = {one}"),
        1 => format!("DELETE FROM {table} WHERE {key} = {one}"),
        2 => format!(
            "CREATE TABLE forged AS SELECT * FROM {table} WHERE {key} = {one}; UPDATE forged SET {key} = {new_key};
             INSERT INTO {table} SELECT * FROM forged; DROP TABLE forged"
        ),
        _ => format!(
            "UPDATE {table} SET {column} = CASE WHEN {key} = {one} THEN {} ELSE {} END WHERE {key} IN ({one}, {other})",
            moved(&other),
            moved(&one)
        ),
    }
}

#[tokio::test]
async fn any_one_row_that_is_changed_removed_inserted_or_swapped_is_found() {
    let mut app = TestApp::start_with(|it| it.keep_arguments = Some(DAY)).await;
    let agent = agent(&app).await;
    work(&app, &agent, 1).await;
    app.advance(2 * DAY).await;
    app.service.record.remove_old_arguments().await.unwrap();
    work(&app, &agent, 2).await;
    app.assert_record_is_whole().await;
    app.stop().await;
    for (table, ..) in TABLES {
        app.database
            .run(&format!(
                "CREATE TABLE kept_{table} AS SELECT * FROM {table}"
            ))
            .await;
    }

    let (mut rng, mut found) = (fastrand::Rng::with_seed(23), 0);
    for turn in 0..100 {
        let sql = tampering(&mut rng, TABLES[turn % TABLES.len()]);
        let (table, ..) = TABLES[turn % TABLES.len()];
        let (now, kept) = (
            format!("SELECT * FROM {table}"),
            format!("SELECT * FROM kept_{table}"),
        );
        app.database
            .run(&format!(
                "{sql}; DROP TABLE IF EXISTS differs; CREATE TABLE differs AS SELECT 1 AS row_differs
                 WHERE EXISTS ({now} EXCEPT {kept}) OR EXISTS ({kept} EXCEPT {now})"
            ))
            .await;
        let differs = !app
            .database
            .texts("SELECT 'yes' FROM differs")
            .await
            .is_empty();
        let faults = app.verdict().await.faults;
        assert_eq!(!faults.is_empty(), differs, "{sql}: {faults:?}");
        found += usize::from(differs);
        app.database
            .run(&format!("DELETE FROM {table}; INSERT INTO {table} {kept}"))
            .await;
    }
    assert!(found > 70, "only {found} of them changed anything");
    assert_eq!(app.verdict().await.faults, [""; 0]);
    app.database.run("UPDATE seals SET salt = NULL").await;
    assert!(app.verdict().await.faults.concat().starts_with("Changed"));
}

#[tokio::test]
async fn a_collector_gets_each_decision_once_even_one_that_commits_late() {
    let app = TestApp::start().await;
    let agent = agent(&app).await;
    assert_eq!(app.decisions("after=0").await.len(), 0);
    app.advance(HOUR).await;
    work(&app, &agent, 1).await;
    let (mut after, mut collected) = ("0".to_owned(), Vec::new());
    for size in [2, 2, 1, 0] {
        let page = app
            .owner
            .get(&format!("/v1/decisions?limit=2&after={after}"))
            .await;
        let decisions = page["decisions"].as_array().unwrap();
        assert_eq!(decisions.len(), size);
        collected.extend(decisions.iter().cloned());
        after = page.string("/next");
    }
    collected.reverse();
    assert_eq!(collected, app.decisions("").await);

    // A replica whose clock is behind gives its decision a lower id than those already collected.
    let (config, behind) = (
        (*app.service.config).clone(),
        app.service.clock.now() - HOUR,
    );
    let clock = askfirst::service::Clock::Set(Arc::new(behind.0.into()));
    let slow = askfirst::service::Service::open(&app.database.location, config, clock);
    let listener = askfirst::server::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(askfirst::server::run(listener, slow.await.unwrap()));
    let late = crate::support::Caller::new(&url, &agent.key);
    let late = late.post("/v1/asks", tool("read", json!({}))).await;
    let next = app.decisions(&format!("after={after}")).await;
    assert_eq!((next.len(), &next[0]["id"]), (1, &late["decision_id"]));

    assert_eq!(app.decisions("after=0&status=declined").await.len(), 1);
    let stranger = app.member("kim@example.org").await;
    assert_eq!(
        stranger.get("/v1/decisions?after=0").await["decisions"],
        json!([])
    );
    for query in [
        "?after=soon",
        "?after=-1",
        "?after=0&q=x",
        "?after=999999-0",
        ".csv?after=0",
    ] {
        app.owner
            .get(&format!("/v1/decisions{query}"))
            .await
            .refuses("after");
    }
}
