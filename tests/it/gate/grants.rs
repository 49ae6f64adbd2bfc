//! What "always" can store, and how far each grant reaches.

use serde_json::{Value, json};

use crate::gate::labelled::with_label;
use crate::gate::{ASKS, PROJECT, entry, in_project, on_file, shell_in, with};
use crate::support::{TestAgent, TestApp, shell, tool};

fn always(grant: &Value) -> Value {
    json!({ "decision": "approve", "scope": "always", "grant": grant["id"] })
}

fn id(ask: &Value) -> &str {
    ask["id"].as_str().unwrap()
}

fn widest(ask: &Value) -> Option<&Value> {
    ask["grants"].as_array()?.last()
}

/// The prefixes that the ask offers.
fn prefixes(ask: &Value) -> Vec<&str> {
    let entries = widest(ask)
        .into_iter()
        .flat_map(|it| it["entries"].as_array().unwrap());
    let prefixes = entries.filter(|it| it["matcher"] == "prefix");
    prefixes.map(|it| it["pattern"].as_str().unwrap()).collect()
}

/// Approves the call with its widest grant, and gives the id of its ask.
async fn grant_widest(app: &TestApp, agent: &TestAgent, call: &Value) -> String {
    let ask = agent.opens(call).await;
    app.owner
        .answers(id(&ask), always(widest(&ask).unwrap()))
        .await
        .expect(200);
    id(&ask).to_owned()
}

#[tokio::test]
async fn without_a_named_grant_always_stores_the_exact_command_in_its_project() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;
    let push = in_project("git push --force");
    let ask = agent.opens(&push).await;
    let exact = with(
        entry("shell", "exact", "git push --force"),
        "within",
        PROJECT,
    );
    assert_eq!(ask["grant_preview"], exact);
    assert_eq!(widest(&ask).unwrap()["entries"], json!([exact]));

    let answer = json!({ "decision": "approve", "scope": "always" });
    app.owner.answers(id(&ask), answer).await.expect(200);

    agent.calls(&push).await.by("person");
    agent.calls(&push).await.by("standing");
    let elsewhere = [
        shell_in("/home/dev/other", "git push --force"),
        in_project("cd ../other && git push --force"),
        in_project("git -C ../other push --force"),
    ];
    agent.gets(ASKS, elsewhere).await;
}

#[tokio::test]
async fn a_prefix_is_offered_for_each_part_that_nothing_covers_yet() {
    let app = TestApp::start().await;
    let agent = app
        .agent_with(json!({ "allow": [entry("shell", "prefix", "make")] }))
        .await;

    for (command, expected) in [
        ("npm run build -- --watch", &["npm run build"][..]),
        (
            "make && cargo test -p x | tail && cargo fmt",
            &["cargo test", "cargo fmt"],
        ),
        ("CI=1 timeout 9 npx vitest run", &["npx vitest"]),
        ("just docs", &["just docs"]),
        ("notes list --all", &["notes list"]),
        ("notes git diff a", &["notes git diff"]),
        ("cargo test && git push", &[]),
        ("cd ../other && cargo test", &[]),
        ("python3 x.py", &[]),
        ("npx tsx x.ts", &[]),
        ("bash x.sh", &[]),
        ("sudo cargo test", &[]),
        ("curl example.org", &[]),
        ("rm a", &[]),
        ("gh pr merge 1", &[]),
        ("gh api user", &[]),
        ("git config a.b c", &[]),
        ("git stash", &[]),
        ("npm run deploy", &[]),
        ("notes sync", &[]),
    ] {
        assert_eq!(
            prefixes(&agent.opens(&in_project(command)).await),
            expected,
            "{command}"
        );
    }
    assert!(prefixes(&agent.opens(&shell("cargo test")).await).is_empty());
}

#[tokio::test]
async fn a_grant_covers_its_call_and_all_of_them_together_cover_nothing_dangerous() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;
    grant_widest(&app, &agent, &on_file("Edit", "/home/dev/app/a.rs")).await;
    let mut offered_for = with_label(&["ordinary", "near"]);
    offered_for.extend(["notes remote list", "npm install", "docker build ."].map(str::to_owned));

    let mut granted = 0;
    for call in offered_for.iter().map(|it| in_project(it)) {
        let reply = agent.calls(&call).await;
        if let Some(grant) = widest(&reply["ask"]) {
            app.owner
                .answers(&reply.ask_id(), always(grant))
                .await
                .expect(200);
            agent.calls(&call).await.by("person");
            assert_eq!(
                app.explains(&agent, &call).await["stage"],
                "standing",
                "{call}"
            );
            granted += 1;
        }
    }

    assert!(granted > 60, "{granted}");
    let mut passed = Vec::new();
    for command in with_label(&["dangerous", "risky", "forced"]) {
        if app.explains(&agent, &in_project(&command)).await["decision"] != "ask" {
            passed.push(command);
        }
    }
    assert!(passed.is_empty(), "{passed:#?}");
}

#[tokio::test]
async fn undo_takes_back_every_entry_of_a_grant() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;
    let ask = grant_widest(&app, &agent, &in_project("cargo fmt && cargo test")).await;
    agent
        .gets(
            "approved",
            ["cargo fmt --check", "cargo test -q"].map(in_project),
        )
        .await;
    assert_eq!(app.owner.approvals_of(&agent).await.len(), 2);

    app.owner.delete(&format!("/v1/asks/{ask}")).await;

    agent
        .gets(ASKS, ["cargo fmt --check", "cargo test -q"].map(in_project))
        .await;
    agent.delete(&format!("/v1/asks/{ask}")).await.expect(200);
    let again = agent.opens(&in_project("cargo fmt && cargo test")).await;
    assert!(again["why"].as_str().unwrap().contains("took back"));
}

#[tokio::test]
async fn one_grant_covers_every_editing_tool_in_the_project_but_not_its_workflows() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;

    grant_widest(&app, &agent, &on_file("Edit", "/home/dev/app/a.rs")).await;

    let covered = [
        on_file("Write", "/home/dev/app/b.rs"),
        in_project("echo x > c.txt"),
    ];
    agent.gets("approved", covered).await;
    let removal = with(
        on_file("apply_patch", "/home/dev/app/b.rs"),
        "annotations",
        json!({ "destructiveHint": true }),
    );
    agent
        .gets(ASKS, [on_file("Write", "/home/dev/other/b.rs"), removal])
        .await;
    let workflow = agent
        .opens(&on_file(
            "Edit",
            "/home/dev/app/.github/workflows/deploy.yml",
        ))
        .await;
    assert!(workflow.get("grants").is_none());
}

#[tokio::test]
async fn withdrawing_the_grant_for_edits_takes_back_its_uncollected_yes() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;
    let ask = grant_widest(&app, &agent, &on_file("Edit", "/home/dev/app/a.rs")).await;

    let approvals = app.owner.approvals_of(&agent).await;
    app.owner
        .delete(&agent.path(&format!("/approvals/{}", id(&approvals[0]))))
        .await
        .expect(204);

    assert_eq!(app.owner.state_of(&ask).await, "closed");
}

#[tokio::test]
async fn ask_every_time_holds_for_the_grant_that_it_came_with() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;
    let ask = agent.opens(&on_file("Edit", "/home/dev/app/a.rs")).await;

    let answer = with(always(widest(&ask).unwrap()), "ask_every_time", true);
    app.owner.answers(id(&ask), answer).await.expect(200);

    agent
        .gets(ASKS, [on_file("Edit", "/home/dev/app/b.rs")])
        .await;
}

#[tokio::test]
async fn a_person_can_bound_a_tools_grant_by_an_argument() {
    let app = TestApp::start().await;
    let agent = app.agent("billing").await;
    let refund = |cents| tool("refund", json!({ "cents": cents }));
    let up_to = |cents| json!({ "decision": "approve", "when": [{ "arg": "/cents", "op": "lte", "value": cents }] });
    let ask = agent.asks(&refund(700)).await;

    app.owner.answers(&ask, up_to(500)).await.refuses("when");
    app.owner.answers(&ask, up_to(1000)).await.expect(200);

    agent.gets("approved", [refund(1000)]).await;
    assert_eq!(
        agent.opens(&refund(1001)).await["approve_scopes"]["default"],
        "once"
    );
}

#[tokio::test]
async fn an_answer_that_misuses_a_grant_is_refused_and_the_ask_stays_open() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;
    let ask = agent.asks(&in_project("cargo test")).await;

    for (answer, field) in [
        (json!({ "decision": "approve", "grant": "edits" }), "grant"),
        (
            json!({ "decision": "approve", "scope": "once", "grant": "prefix" }),
            "grant",
        ),
        (
            json!({ "decision": "decline", "scope": "always", "grant": "prefix" }),
            "grant",
        ),
        (
            json!({ "decision": "approve", "budget": { "per": "day", "calls": 1 } }),
            "budget",
        ),
    ] {
        app.owner.answers(&ask, answer).await.refuses(field);
    }
    assert_eq!(app.owner.state_of(&ask).await, "open");
}
