//! The life of a request.

use std::time::Duration;

use askfirst::domain::base::time::{DAY, HOUR, MINUTE, Timestamp};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::aap::adapter::{
    REQUESTS, Request, assert_conflict, assert_error, keyed, newest_ask, refund,
};
use crate::support::{Caller, Response, TestApp};

fn time(value: &Value) -> Timestamp {
    serde_json::from_value(value.clone()).unwrap()
}

#[tokio::test]
async fn a_poll_wakes_on_the_answer_and_consuming_picks_it_up() {
    let app = TestApp::start().await;
    let (request, ask) = Request::pending(&app, &app.agent("bot").await).await;
    let poll = request.polls();
    app.until_held(&ask).await;

    let yes = json!({ "decision": "approve", "scope": "once", "note": "Checked." });
    app.owner.answers(&ask, yes).await.expect(200);

    let decided = poll.await.unwrap().is("approved");
    assert_eq!(decided["decision"]["note"], "Checked.");
    assert_eq!(app.owner.state_of(&ask).await, "answered");
    let consumed = request.consume("first").await.is("approved");
    assert_eq!(consumed["decision"], decided["decision"]);
    assert!(consumed["consumption"]["consumed_at"].is_string());
    assert_eq!(app.owner.state_of(&ask).await, "picked_up");
}

#[tokio::test]
async fn the_submitted_fields_come_back_exactly() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let fields = r#""tool":" refund ","arguments":{"order":9007199254740993,"rate":1.10,"nul":"\u0000"},"timeout":"9999h","agent_reasoning":"Charged twice.","context":{"call_id":"c1","session_id":"s1","extra":null}"#;

    let request = agent
        .request(Method::POST, REQUESTS)
        .header("Idempotency-Key", "k");
    let made = Response::of(request.body(format!("{{{fields}}}")))
        .await
        .expect(201);

    let read = agent
        .get(&format!("{REQUESTS}/{}", made.string("/id")))
        .await;
    assert!(read.text.contains(fields), "{}", read.text);
    assert_eq!(
        time(&read["deadline_at"]).since(time(&read["created_at"])),
        7 * DAY
    );
    let card = &app.owner.open_asks().await[0];
    assert_eq!(
        [&card["tool"], &card["justification"], &card["session"]],
        ["refund", "Charged twice.", "s1"]
    );
}

#[tokio::test]
async fn one_key_is_one_request_and_each_key_has_an_ask_of_its_own() {
    let app = TestApp::start().await;
    let (agent, body) = (app.agent("bot").await, refund());
    let send =
        async |key: &str, body: &Value| keyed(&agent, Method::POST, REQUESTS, key, body).await;

    let copies = join_all((0..10).map(|_| send("one", &body))).await;

    assert_eq!(copies.iter().filter(|it| it.code == 201).count(), 1);
    assert!(copies.iter().all(|it| it.json == copies[0].json));
    app.owner.approves_once(&newest_ask(&app).await).await;
    assert_eq!(send("two", &body).await.expect(201)["status"], "pending");
    send("one", &body).await.is("approved");
    let mut changed = refund();
    changed["timeout"] = "11m".into();
    assert_conflict(&send("one", &changed).await, "idempotency_conflict");
}

#[tokio::test]
async fn of_twenty_racing_to_consume_on_two_replicas_one_wins_and_may_replay() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    let (request, ask) = Request::pending(&app, &app.agent("bot").await).await;
    let elsewhere = Request {
        agent: request.agent.via(&replica),
        ..request.clone()
    };
    assert_conflict(&request.consume("early").await, "not_approved");
    app.owner.approves(&ask).await;

    let ways = [&request, &elsewhere];
    let tries =
        join_all((0..20).map(async |n: usize| (n, ways[n % 2].consume(&n.to_string()).await)))
            .await;

    let (won, lost): (Vec<_>, Vec<_>) = tries.into_iter().partition(|(_, it)| it.code == 200);
    assert_eq!(won.len(), 1);
    lost.iter()
        .for_each(|(_, it)| assert_conflict(it, "already_consumed"));
    app.advance(DAY).await;
    assert_eq!(
        request.consume(&won[0].0.to_string()).await.json,
        won[0].1.json
    );
}

#[tokio::test]
async fn an_outcome_is_reported_once_after_consuming() {
    let app = TestApp::start().await;
    let (request, ask) = Request::pending(&app, &app.agent("bot").await).await;
    let failed = json!({ "status": "failed", "note": "The bank was closed." });
    app.owner.approves(&ask).await;
    assert_conflict(&request.report(failed.clone()).await, "not_consumed");
    request.consume("k").await.expect(200);

    let first = request.report(failed.clone()).await.expect(200);
    app.advance(MINUTE).await;

    assert_eq!(first["consumption"]["outcome"]["note"], failed["note"]);
    assert_eq!(request.report(failed).await.json, first.json);
    assert_conflict(
        &request.report(json!({ "status": "succeeded" })).await,
        "outcome_conflict",
    );
}

#[tokio::test]
async fn a_no_is_denied_with_its_note() {
    let app = TestApp::start().await;
    let (request, ask) = Request::pending(&app, &app.agent("bot").await).await;

    app.owner
        .answers(&ask, json!({ "decision": "decline", "note": "Not today." }))
        .await
        .expect(200);

    assert_eq!(
        request.read().await.is("denied")["decision"]["note"],
        "Not today."
    );
    assert_conflict(&request.consume("k").await, "not_approved");
    assert_conflict(&request.cancel().await, "already_terminal");
}

#[tokio::test]
async fn silence_expires_and_no_late_yes_counts() {
    let app = TestApp::start().await;
    let (request, ask) = Request::pending(&app, &app.agent("bot").await).await;
    let poll = request.polls();
    app.until_held(&ask).await;

    app.advance(10 * MINUTE).await;

    let expired = poll.await.unwrap().is("expired");
    assert_eq!(expired["decision"]["decided_at"], expired["deadline_at"]);
    app.owner
        .answers(&ask, json!({ "decision": "approve" }))
        .await
        .expect(410);
    assert_conflict(&request.consume("k").await, "not_approved");
}

#[tokio::test]
async fn an_unused_approval_stays_approved_but_cannot_be_consumed() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let (by_person, ask) = Request::pending(&app, &agent).await;
    app.owner.approves_always(&ask).await;
    let by_standing_yes = Request::make(&agent, &refund(), "approved").await;

    app.advance(HOUR).await;

    for request in [by_person, by_standing_yes] {
        assert_conflict(&request.consume("k").await, "approval_expired");
        let decision = &request.read().await.is("approved")["decision"];
        assert_eq!(
            time(&decision["expires_at"]).since(time(&decision["decided_at"])),
            HOUR
        );
    }
}

#[tokio::test]
async fn cancelling_closes_the_ask_and_ends_a_poll() {
    let app = TestApp::start().await;
    let (request, ask) = Request::pending(&app, &app.agent("bot").await).await;
    let poll = request.polls();
    app.until_held(&ask).await;

    let cancelled = request.cancel().await.is("cancelled");

    assert_eq!(poll.await.unwrap().json, cancelled.json);
    assert_eq!(request.cancel().await.json, cancelled.json);
    assert_eq!(app.owner.state_of(&ask).await, "closed");
}

#[tokio::test]
async fn a_request_and_its_key_are_kept_for_seven_days_past_its_deadline() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let send = async || keyed(&agent, Method::POST, REQUESTS, "k", &refund()).await;
    send().await.expect(201);

    app.advance(10 * MINUTE + 7 * DAY).await;
    app.service.tidy().await.unwrap();
    send().await.is("expired");

    app.advance(Duration::from_secs(1)).await;
    app.service.tidy().await.unwrap();
    send().await.expect(201);
}

#[tokio::test]
async fn a_request_is_its_own_instances_alone() {
    let app = TestApp::start().await;
    let (request, ask) = Request::pending(&app, &app.agent("bot").await).await;
    app.owner.approves(&ask).await;

    for (caller, status, kind, code) in [
        (
            app.agent("other").await.caller,
            404,
            "not_found",
            "not_found",
        ),
        (app.owner.caller.clone(), 403, "authorization", "forbidden"),
        (
            Caller::new(&app.url, "afk_unknown"),
            401,
            "authentication",
            "unauthorized",
        ),
    ] {
        let mut theirs = request.clone();
        theirs.agent.caller = caller;
        let outcome = json!({ "status": "failed" });
        for reply in [
            theirs.read().await,
            theirs.cancel().await,
            theirs.consume("k").await,
            theirs.report(outcome).await,
        ] {
            assert_error(&reply, status, kind, code);
        }
    }
    request.consume("k").await.is("approved");
}

#[tokio::test]
async fn bad_input_is_refused_by_its_field_and_makes_no_ask() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;

    for (field, value) in [
        ("tool", json!("")),
        ("server", json!(" ")),
        ("arguments", json!([])),
        ("context", json!("text")),
        ("timeout", json!("0s")),
        ("timeout", json!(600)),
        ("colour", json!("red")),
    ] {
        let mut body = refund();
        body[field] = value;
        let reply = keyed(&agent, Method::POST, REQUESTS, "k", &body).await;
        assert_error(&reply, 400, "invalid_request", "invalid");
        assert_eq!(reply["error"]["param"], field);
    }
    assert_eq!(
        agent.post(REQUESTS, refund()).await.expect(400)["error"]["param"],
        "Idempotency-Key"
    );
    assert_error(
        &agent.get("/aap/v2/requests").await,
        404,
        "not_found",
        "not_found",
    );
    assert_error(
        &agent.get(REQUESTS).await,
        405,
        "invalid_request",
        "method_not_allowed",
    );
    assert!(app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn a_command_over_the_limit_is_refused_however_it_is_padded() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    for command in ["a;".repeat(1_900_000), format!("ls{}", " ".repeat(300_000))] {
        let body = json!({ "tool": "Bash", "arguments": { "command": command }, "timeout": "1m" });
        let refusal = keyed(&agent, Method::POST, REQUESTS, "k", &body).await;
        assert!(refusal.text.contains("--max-command-bytes"));
    }
}
