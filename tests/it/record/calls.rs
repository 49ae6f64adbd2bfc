//! What a decision holds.

use askfirst::domain::base::time::DAY;
use serde_json::json;

use super::refund;
use crate::support::{Response, TestApp, question, shell, tool};

#[tokio::test]
async fn a_call_that_passes_on_a_standing_yes_is_kept_with_whose_yes_it_was() {
    let app = TestApp::start().await;
    let agent = app.agent("billing-bot").await;
    app.owner
        .approves_always(&agent.asks(&refund(1, 20)).await)
        .await;
    let more = json!({ "session": "S-1", "ref": "SUP-1042" });
    agent.calls(&refund(2, 3)).await.is("approved");
    let reply = agent.calls_with(&refund(1042, 9_900_000), more).await;

    let record = app.decisions("").await;
    assert_eq!(record.len(), 2);
    assert_eq!(record[0], app.decision_of(&reply).await.json);
    assert_eq!(record[1]["args"], json!({ "order": 2, "cents": 3 }));
    for (field, value) in [
        ("args", json!({ "order": 1042, "cents": 9_900_000 })),
        ("agent_name", json!("billing-bot")),
        ("tool", json!("refund")),
        ("session", json!("S-1")),
        ("ref", json!("SUP-1042")),
        ("status", json!("approved")),
        ("at", json!(app.service.clock.now())),
    ] {
        assert_eq!(record[0][field], value, "{field}");
    }
    let by = &record[0]["decided_by"];
    assert_eq!(
        (&by["stage"], &by["person"]),
        (&json!("standing"), &json!("owner@example.org"))
    );
    assert_eq!(by["entry"]["pattern"], "refund");
}

#[tokio::test]
async fn an_edited_call_is_kept_as_it_went() {
    let app = TestApp::start().await;
    let (agent, mut call) = (app.agent("bot").await, refund(1, 49));
    call["editable"] = json!(true);
    let ask = agent.asks(&call).await;
    let edit = json!({ "decision": "approve", "args": { "order": 1, "cents": 5 }, "note": "Only shipping" });
    app.owner.answers(&ask, edit).await.expect(200);
    assert!(app.decisions("").await.is_empty());

    let decision = app
        .decision_of(&agent.calls(&call).await.is("approved"))
        .await;

    assert_eq!(decision["args"]["cents"], 5);
    assert_eq!(decision["original_args"]["cents"], 49);
    assert_eq!(decision["edited"], true);
    assert_eq!(
        (decision.string("/ask_id"), decision.string("/note")),
        (ask, "Only shipping".into())
    );
}

#[tokio::test]
async fn each_way_of_ending_leaves_one_decision_which_polls_and_replays_name() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let [_, cancelled, declined] = [
        agent.asks(&refund(1, 1)).await,
        agent.asks(&refund(2, 1)).await,
        agent.asks(&shell("make")).await,
    ];
    let asked = agent.asks(&question("Which?")).await;
    agent
        .delete(&format!("/v1/asks/{cancelled}"))
        .await
        .expect(200);
    app.owner.declines(&declined).await;
    agent.calls(&shell("make")).await.is("declined");
    app.owner
        .answers(&asked, json!({ "decision": "approve", "answer": "Blue" }))
        .await
        .expect(200);
    let keyed = || {
        Response::of(
            agent
                .call_request(&question("Which?"), json!({}))
                .header("Idempotency-Key", "k"),
        )
    };
    let (first, again) = (keyed().await.is("answered"), keyed().await.is("answered"));
    agent
        .calls_with(&refund(3, 1), json!({ "unattended": true }))
        .await
        .is("declined");
    app.advance(DAY).await;

    let record = app.decisions("").await;
    let statuses: Vec<_> = record
        .iter()
        .map(|it| it["status"].as_str().unwrap())
        .collect();
    assert_eq!(
        statuses,
        ["expired", "declined", "answered", "declined", "closed"]
    );
    assert_eq!(
        (&first["decision_id"], &again["decision_id"]),
        (&record[2]["id"], &record[2]["id"])
    );
    assert_eq!(record[2]["answer"], "Blue");
    let poll = agent
        .calls_with(&refund(2, 1), json!({ "ask_id": cancelled }))
        .await;
    assert_eq!(poll.is("closed")["decision_id"], record[4]["id"]);
    assert_eq!(
        agent.get(&format!("/v1/asks/{cancelled}")).await["decision_id"],
        record[4]["id"]
    );
    assert_eq!(app.decisions("").await.len(), 5);
}

#[tokio::test]
async fn a_long_call_is_whole_up_to_the_limit_and_says_when_it_is_cut() {
    let app = TestApp::start().await;
    let agent = app.bypassing_agent("bot").await;
    let command = format!("deploy {} --force", "a ".repeat(4000));
    let decision = app.decision_of(&agent.calls(&shell(&command)).await).await;
    assert_eq!(decision.string("/args/command"), command);
    assert!(decision["args_cut"].is_null());

    for args in [
        json!({ "body": "語\n".repeat(50_000), "to": "kim@example.org" }),
        json!({ "to": "kim@example.org", "z": vec![[1, 2]; 20_000] }),
        json!({ "to": "kim@example.org", "z": vec!["\u{1}".repeat(100); 2_000] }),
    ] {
        let decision = app
            .decision_of(&agent.calls(&tool("send", args.clone())).await)
            .await;
        assert_eq!(decision["args_cut"], true);
        assert_eq!(decision["args_bytes"], args.to_string().len());
        assert_eq!(decision["args"]["to"], "kim@example.org");
        assert!((4 << 10..=16 << 10).contains(&decision["args"].to_string().len()));
    }
}

#[tokio::test]
async fn a_call_that_was_asked_about_is_kept_whole() {
    let app = TestApp::start().await;
    let (agent, call) = (
        app.agent("bot").await,
        tool("send", json!({ "body": "word ".repeat(50_000) })),
    );
    app.owner.approves_once(&agent.asks(&call).await).await;
    assert_eq!(
        app.decision_of(&agent.calls(&call).await).await["args"],
        call["args"]
    );
}

#[tokio::test]
async fn secrets_are_masked_and_cannot_be_searched_for() {
    const SECRET: &str = "q7w8e9r0t1y2u3i4o5p6";
    let app = TestApp::start().await;
    let (agent, asker) = (app.bypassing_agent("bot").await, app.agent("asker").await);
    let calls = [
        shell(&format!("deploy --token {SECRET} --force")),
        shell(&format!("GH=ghp_{SECRET} deploy --force")),
        shell(&format!(
            "deploy postgres://app:{SECRET}@db.example/app --force"
        )),
        shell(&format!("curl -u kim:{SECRET} --force")),
        shell(&format!("deploy --password 'a{SECRET} {SECRET}' --force")),
        tool(
            "deploy",
            json!({ "db": { "password": SECRET }, "flag": "--force" }),
        ),
        tool("deploy", json!({ "argv": ["--token", SECRET, "--force"] })),
        tool(
            "deploy",
            json!({ "headers": { "Authorization": format!("Basic {SECRET}") }, "flag": "--force" }),
        ),
        tool(
            "deploy",
            json!({ "pem": format!("-----BEGIN RSA PRIVATE KEY-----\n{SECRET}\n-----END RSA PRIVATE KEY----- --force") }),
        ),
    ];
    for call in &calls {
        let decision = app
            .decision_of(&agent.calls(call).await.is("approved"))
            .await;
        assert_eq!(decision["args_masked"], true, "{call}");
        assert!(decision.text.contains("--force"), "{}", decision.text);
        asker
            .delete(&format!("/v1/asks/{}", asker.asks(call).await))
            .await
            .expect(200);
    }

    for path in ["/v1/decisions", "/v1/decisions.csv", "/v1/decisions.jsonl"] {
        let text = app.owner.get(path).await.expect(200).text;
        assert!(
            text.contains("[secret]") && !text.contains(&SECRET[8..]),
            "{text}"
        );
    }
    assert!(
        app.decisions(&format!("q={}", &SECRET[..8]))
            .await
            .is_empty()
    );
    assert_eq!(
        app.owner.get(&format!("/v1/asks?q={SECRET}")).await["asks"],
        json!([])
    );
    let plain = json!({ "issue_key": "PROJ-1042", "max_tokens": 100, "author": "Kim" });
    assert_eq!(
        app.decision_of(&agent.calls(&tool("file", plain.clone())).await)
            .await["args"],
        plain
    );
}

#[tokio::test]
async fn the_ask_that_enables_a_server_ends_when_the_server_is_used() {
    let app = TestApp::start().await;
    let (agent, call) = (
        app.agent("bot").await,
        json!({ "kind": "tool", "tool": "list", "args": {}, "server": "files" }),
    );
    let enabling = agent.asks(&call).await;
    app.owner.approves(&enabling).await;
    agent.asks(&call).await;

    assert_eq!(app.owner.state_of(&enabling).await, "picked_up");
    assert_eq!(app.decisions("status=approved").await[0]["server"], "files");
}

#[tokio::test]
async fn a_declined_question_is_not_told_as_a_call_that_must_not_run() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let no = json!({ "decision": "decline", "note": "Not now" });
    app.owner
        .answers(&agent.asks(&question("Which?")).await, no)
        .await
        .expect(200);
    let message = agent
        .calls(&question("Which?"))
        .await
        .is("declined")
        .string("/message");
    assert!(
        message.contains("chose not to answer") && message.ends_with("Not now"),
        "{message}"
    );
    assert!(!message.contains("run"), "{message}");
}
