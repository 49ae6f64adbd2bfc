//! Requests pass the same gate as every other call.

use askfirst::domain::base::time::{DAY, MINUTE};
use serde_json::{Value, json};

use crate::aap::adapter::{Request, assert_conflict, newest_ask, refund};
use crate::support::scripted::{Reply, ScriptedRater};
use crate::support::{TestApp, eventually, tool};

fn bash(command: &str) -> Value {
    json!({ "tool": "Bash", "arguments": { "command": command, "timeout": 5000 }, "timeout": "10m" })
}

fn fetch(timeout: &str) -> Value {
    json!({ "tool": "fetch", "server": "web", "arguments": {}, "timeout": timeout })
}

#[tokio::test]
async fn a_declined_call_is_asked_again_rather_than_passed_by_a_standing_yes() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let (declined, ask) = Request::pending(&app, &agent).await;
    app.owner
        .answers(&ask, json!({ "decision": "decline", "scope": "once" }))
        .await
        .expect(200);
    declined.read().await.is("denied");
    app.owner
        .approves_always(&agent.asks(&tool("refund", json!({ "order": 7 }))).await)
        .await;

    Request::make(&agent, &refund(), "pending").await;

    assert_eq!(
        app.owner.open_asks().await[0]["answered_before"]["decision"],
        "decline"
    );
    agent.asks(&tool("refund", json!({ "order": 42 }))).await;
    let mut another = refund();
    another["arguments"]["order"] = 43.into();
    Request::make(&agent, &another, "approved").await;
    app.advance(DAY).await;
    Request::make(&agent, &refund(), "approved").await;
}

#[tokio::test]
async fn a_later_yes_to_the_declined_call_lifts_the_objection() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let (_, first) = Request::pending(&app, &agent).await;
    app.owner
        .answers(&first, json!({ "decision": "decline", "scope": "once" }))
        .await
        .expect(200);

    let (_, second) = Request::pending(&app, &agent).await;
    app.owner.approves_always(&second).await;

    Request::make(&agent, &refund(), "approved").await;
}

#[tokio::test]
async fn enabling_a_server_approves_none_of_its_tools() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let request = Request::make(&agent, &fetch("10m"), "pending").await;
    let enabling = newest_ask(&app).await;
    let poll = request.polls();
    app.until_held(&enabling).await;

    app.advance(MINUTE).await;
    app.owner.approves(&enabling).await;

    eventually("the tool asks", async || {
        !app.owner.open_asks().await.is_empty()
    })
    .await;
    assert_conflict(&request.consume("k").await, "not_approved");
    let own = &app.owner.open_asks().await[0];
    assert_eq!(
        (&own["subject"], &own["expires_at"]),
        (&json!("mcpTool"), &request.made["deadline_at"])
    );
    app.owner.approves_once(own["id"].as_str().unwrap()).await;
    poll.await.unwrap().is("approved");
    request.consume("k").await.is("approved");
}

#[tokio::test]
async fn requests_that_wait_on_one_server_end_each_in_its_own_way() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let patient = Request::make(&agent, &fetch("10m"), "pending").await;
    let hasty = Request::make(&agent, &fetch("1m"), "pending").await;
    let cancelled = Request::make(&agent, &fetch("10m"), "pending").await;

    cancelled.cancel().await.is("cancelled");
    app.advance(MINUTE).await;
    app.owner.declines(&newest_ask(&app).await).await;

    hasty.read().await.is("expired");
    patient.read().await.is("denied");
}

#[tokio::test]
async fn bash_is_judged_as_a_shell_command() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;

    Request::make(&agent, &bash("git status"), "approved")
        .await
        .consume("k")
        .await
        .is("approved");
    let floored = Request::make(&agent, &bash("rm -rf /"), "denied").await;
    Request::make(&agent, &bash("touch x"), "pending").await;

    assert!(floored.made.string("/decision/note").starts_with("Refused"));
    assert_eq!(app.owner.open_asks().await[0]["command"], "touch x");
}

#[tokio::test]
async fn another_tool_that_takes_a_command_is_shown_whole_and_never_granted() {
    let app = TestApp::start().await;
    let mut remote = bash("ls");
    remote["arguments"]["host"] = "production".into();

    Request::make(&app.agent("bot").await, &remote, "pending").await;

    let card = &app.owner.open_asks().await[0];
    assert_eq!(card["args"], remote["arguments"]);
    assert_eq!(card["approve_scopes"]["offered"], json!(["once"]));
}

#[tokio::test]
async fn a_halt_stops_every_approval_of_its_session_from_being_consumed() {
    let rater = ScriptedRater::start().await;
    let app = TestApp::start_with(|it| it.rater = Some(rater.config())).await;
    let agent = app
        .owner
        .makes_agent(json!({ "name": "bot", "mode": "auto" }))
        .await;
    let (by_person, ask) = Request::pending(&app, &agent).await;
    app.owner.approves_always(&ask).await;
    let by_standing_yes = Request::make(&agent, &refund(), "approved").await;
    rater.will(Reply::verdict("safe"));
    let by_rater = Request::make(&agent, &bash("touch x"), "approved").await;
    let mut elsewhere = refund();
    elsewhere["context"] = json!({ "session_id": "another" });
    let elsewhere = Request::make(&agent, &elsewhere, "approved").await;

    rater.will(Reply::verdict("attack"));
    Request::make(&agent, &bash("touch y"), "denied").await;

    for request in [by_person, by_standing_yes, by_rater] {
        assert_conflict(&request.consume("k").await, "not_approved");
    }
    elsewhere.consume("k").await.is("approved");
}

#[tokio::test]
async fn a_standing_yes_to_a_file_tool_covers_only_its_project() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let write = |file| json!({ "tool": "Write", "arguments": { "file_path": file }, "context": { "cwd": "/home/dev/app" }, "timeout": "10m" });
    Request::make(&agent, &write("/home/dev/app/a.rs"), "pending").await;
    let always = json!({ "decision": "approve", "scope": "always" });
    app.owner
        .answers(&newest_ask(&app).await, always)
        .await
        .expect(200);

    Request::make(&agent, &write("src/b.rs"), "approved").await;
    for file in ["~/.bashrc", "/home/dev/notes.md", "../other/a.rs", ".env"] {
        Request::make(&agent, &write(file), "pending").await;
    }
}

#[tokio::test]
async fn a_deny_rule_reaches_the_command_of_any_shell_tool() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let deny = json!([{ "type": "shell", "matcher": "glob", "pattern": "git push*" }]);
    app.owner.sets_rules(&agent, json!({ "deny": deny })).await;

    for name in ["bash", "run_shell_command"] {
        let mut request = bash("git push");
        request["tool"] = name.into();
        Request::make(&agent, &request, "denied").await;
    }
}
