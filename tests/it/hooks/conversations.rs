//! A conversation's title, and what becomes of its asks when it is interrupted or ends.

use askfirst::client::hook::Harness::{self, ClaudeCode, Codex, Cursor, Gemini};
use askfirst::domain::base::time::DAY;
use serde_json::{Value, json};
use tokio::process::Child;

use crate::channels::receiver::{Receiver, start_app};
use crate::hooks::desk::Desk;
use crate::hooks::machine::{Said, bytes, with};
use crate::support::{eventually, shell};

/// Starts a hook, and returns once it is waiting for the newest ask.
async fn waiting(desk: &Desk, harness: Harness, event: &Value) -> (Child, String) {
    let marks =
        || std::fs::read_dir(desk.data_directory().join("waiting")).map_or(0, Iterator::count);
    let before = marks();
    let hook = desk
        .start_hook(harness, &["--wait", "600"], &bytes(event))
        .await;
    eventually("the hook waits", async || marks() > before).await;
    let ask = &desk.app.owner.open_asks().await[0];
    (hook, ask["id"].as_str().unwrap().to_owned())
}

#[tokio::test]
async fn the_title_is_the_project_the_branch_and_the_first_prompt() {
    let desk = Desk::new().await;
    desk.put("project/.git/HEAD", "ref: refs/heads/main\n");
    let said = |words| json!({ "type": "user", "message": { "content": words } });
    let lines = ["<system-reminder>", "Fix the\nrounding", "Go on"].map(|it| said(it).to_string());
    let transcript = json!({ "transcript_path": desk.put("transcript.jsonl", &lines.join("\n")) });
    let event = with(&desk.shell(ClaudeCode, "make"), transcript);
    let (card, title) = (
        desk.card(ClaudeCode, &event).await,
        "project (main): Fix the rounding",
    );
    assert_eq!(card["session_title"], title);

    let browser = desk.app.browser(&desk.app.owner).await;
    assert!(
        browser
            .open("/pending")
            .await
            .texts(".asks li")
            .concat()
            .contains(title)
    );
    desk.app.owner.approves(&card.string("/id")).await;
    desk.hook(ClaudeCode, &desk.shell(ClaudeCode, "make"))
        .await
        .allows();
    browser.open("/pending/history").await.assert_shows(title);
}

#[tokio::test]
async fn a_title_goes_to_a_webhook_only_with_the_arguments_and_is_removed_with_them() {
    let mut app = start_app().await;
    let (plain, _) = Receiver::for_webhook(&app.owner).await;
    let wanted = json!({ "type": "webhook", "include_args": true });
    let (full, _) = Receiver::for_channel(&app.owner, wanted).await;
    let agent = app.agent("bot").await;
    let asked = agent
        .calls_with(&shell("make"), json!({ "session_title": "marker" }))
        .await;
    assert!(!plain.message(1).await.text.contains("marker"));
    assert_eq!(
        full.message(1).await.json["data"]["session_title"],
        "marker"
    );

    app.owner.approves(&asked.ask_id()).await;
    agent.calls(&shell("make")).await.is("approved");
    let found = async |app: &crate::support::TestApp| {
        let listed = app.owner.get("/v1/decisions").await;
        listed["decisions"].to_string().contains("marker")
    };
    assert!(found(&app).await);
    app.advance(2 * DAY).await;
    app.restart_with(|it| it.keep_arguments = Some(DAY)).await;
    eventually("the title is removed", async || !found(&app).await).await;
}

#[tokio::test]
async fn an_interrupted_hook_closes_its_ask_unless_a_model_has_the_link() {
    let desk = Desk::new().await;
    let event = desk.shell(ClaudeCode, "make");
    let (hook, ask) = waiting(&desk, ClaudeCode, &event).await;
    desk.signal(&hook, "TERM").await;
    Said::by(ClaudeCode, hook).await.blocks_for("interrupted");
    assert_eq!(desk.app.owner.state_of(&ask).await, "closed");

    let told = desk.hook(ClaudeCode, &event).await.asks();
    let (retry, _) = waiting(&desk, ClaudeCode, &event).await;
    desk.signal(&retry, "INT").await;
    Said::by(ClaudeCode, retry).await.blocks_for("interrupted");
    assert_eq!(desk.app.owner.state_of(&told).await, "open");
}

#[tokio::test]
async fn the_end_of_a_conversation_closes_only_what_nobody_else_is_waiting_for() {
    let desk = Desk::new().await;
    for (harness, end, field) in [
        (ClaudeCode, "SessionEnd", "session_id"),
        (Codex, "Interrupt", "session_id"),
        (Gemini, "SessionEnd", "session_id"),
        (Cursor, "sessionEnd", "conversation_id"),
    ] {
        let mut ask = String::new();
        for session in ["one", "two"] {
            let event = with(&desk.shell(harness, "make"), json!({ field: session }));
            let mut hook;
            (hook, ask) = waiting(&desk, harness, &event).await;
            hook.kill().await.unwrap();
        }
        for (session, state) in [("other", "open"), ("one", "open"), ("two", "closed")] {
            let event = json!({ "hook_event_name": end, field: session });
            desk.hook(harness, &event).await.changes_nothing();
            assert_eq!(
                desk.app.owner.state_of(&ask).await,
                state,
                "{harness} {session}"
            );
        }
    }
}

#[tokio::test]
async fn codex_closes_the_ask_of_a_turn_that_is_aborted() {
    let desk = Desk::new().await;
    let line = |kind| json!({ "payload": { "type": kind, "turn_id": "t1" } }).to_string();
    let transcript = desk.put("rollout.jsonl", &line("task_started"));
    let fields = json!({ "turn_id": "t1", "transcript_path": transcript });
    let (hook, ask) = waiting(&desk, Codex, &with(&desk.shell(Codex, "make"), fields)).await;
    desk.put("rollout.jsonl", &line("turn_aborted"));
    Said::by(Codex, hook).await.blocks_for("interrupted");
    assert_eq!(desk.app.owner.state_of(&ask).await, "closed");
}
