//! How long the record is kept.

use std::sync::atomic::Ordering;

use askfirst::domain::base::time::DAY;
use askfirst::service::Clock;
use serde_json::json;

use crate::aap::adapter::{REQUESTS, keyed};
use crate::support::{TestApp, shell, tool};

async fn pass_days(app: &TestApp, days: i64) {
    let Clock::Set(millis) = &app.service.clock else {
        panic!("a test sets its clock");
    };
    millis.fetch_add(days * DAY.as_millis() as i64, Ordering::SeqCst);
    app.service.asks.end_due_asks().await.unwrap();
    app.service.record.remove_old_arguments().await.unwrap();
}

async fn everything(app: &TestApp) -> String {
    let mut text = String::new();
    for path in ["/v1/decisions", "/v1/asks", "/v1/activity.jsonl"] {
        text += &app.owner.get(path).await.expect(200).text;
    }
    text
}

#[tokio::test]
async fn old_arguments_leave_the_record_its_search_and_aaps_copy() {
    let app = TestApp::start_with(|it| it.keep_arguments = Some(DAY * 2)).await;
    let agent = app.bypassing_agent("bot").await;
    let id = agent
        .calls(&tool("send", json!({ "to": "MARKER" })))
        .await
        .string("/decision_id");
    agent
        .post(
            &format!("/v1/decisions/{id}/outcome"),
            json!({ "status": "failed", "note": "MARKER" }),
        )
        .await
        .expect(200);
    let body = json!({ "tool": "send", "arguments": { "to": "MARKER" }, "timeout": "1h", "agent_reasoning": "MARKER" });
    let request = |body| keyed(&agent, reqwest::Method::POST, REQUESTS, "k", body);
    let path = format!(
        "{REQUESTS}/{}",
        request(&body).await.expect(201).string("/id")
    );

    pass_days(&app, 1).await;
    assert_eq!(app.decisions("q=marker").await.len(), 2);
    pass_days(&app, 2).await;

    assert!(
        !(everything(&app).await + &agent.get(&path).await.expect(200).text).contains("MARKER")
    );
    assert!(app.decisions("q=marker").await.is_empty());
    let left = &app.decisions("q=send").await[1];
    assert_eq!(
        (&left["arguments_removed"], &left["outcome"]["status"]),
        (&json!(true), &json!("failed"))
    );
    request(&body).await.expect(200);
    request(&json!({ "tool": "send", "arguments": {}, "timeout": "1h" }))
        .await
        .expect(409);
}

#[tokio::test]
async fn old_records_go_whole_and_changes_of_settings_stay() {
    let app = TestApp::start_with(|it| it.keep_records = Some(DAY * 3)).await;
    let agent = app.agent("bot").await;
    agent.calls(&shell("cat OLD")).await.is("approved");
    agent.asks(&tool("OLD", json!({}))).await;
    pass_days(&app, 1).await;
    pass_days(&app, 2).await;
    agent.calls(&shell("cat NEW")).await.is("approved");
    pass_days(&app, 2).await;

    let left = everything(&app).await;
    assert!(!left.contains("OLD"), "{left}");
    assert!(left.contains("NEW") && left.contains("made the agent"));
}

#[tokio::test]
async fn retention_goes_on_after_the_clock_has_been_a_year_ahead() {
    let app = TestApp::start_with(|it| it.keep_arguments = Some(DAY)).await;
    let agent = app.agent("bot").await;
    agent.calls(&shell("cat before")).await;
    pass_days(&app, 363).await;
    agent.calls(&shell("cat ahead")).await;
    pass_days(&app, 2).await;
    agent.calls(&shell("cat further")).await;
    pass_days(&app, -365).await;
    agent.calls(&shell("cat MARKER")).await;
    agent.asks(&shell("rm MARKER")).await;

    pass_days(&app, 1).await;
    assert!(everything(&app).await.contains("MARKER"));
    pass_days(&app, 2).await;
    assert!(!everything(&app).await.contains("MARKER"));
}

#[tokio::test]
async fn retention_run_from_two_places_leaves_an_aap_retry_the_same_request() {
    let app = TestApp::start_with(|it| it.keep_arguments = Some(DAY)).await;
    let agent = app.bypassing_agent("bot").await;
    let body = json!({ "tool": "send", "arguments": { "to": "MARKER" }, "timeout": "1h" });
    let send_all = async |status| {
        for key in 0..20 {
            let key = key.to_string();
            let sent = keyed(&agent, reqwest::Method::POST, REQUESTS, &key, &body);
            sent.await.expect(status);
        }
    };
    send_all(201).await;
    app.advance(DAY * 2).await;

    let runs = (0..4).map(|_| app.service.record.remove_old_arguments());
    futures_util::future::try_join_all(runs).await.unwrap();

    send_all(200).await;
}

#[tokio::test]
async fn old_events_are_read_once_and_one_from_the_future_is_not_lost_sight_of() {
    let app = TestApp::start_with(|it| it.keep_records = Some(DAY * 3)).await;
    let agent = app.agent("bot").await;
    agent.calls(&shell("cat first")).await;
    let first = app.service.record.last_event().await.unwrap();
    agent.calls(&shell("cat ahead")).await;
    let ahead = app.service.record.last_event().await.unwrap();
    let later = (DAY * 30).as_millis();
    let misdate = format!("UPDATE events SET at = at + {later} WHERE seq = {ahead}");
    let calls = async || {
        let log = app.owner.get("/v1/activity.jsonl?type=call.decided").await;
        log.text.lines().count()
    };
    let place = "SELECT value FROM meta WHERE name = 'events removed through'";
    pass_days(&app, 4).await;
    assert_eq!(app.database.texts(place).await, [first.to_string()]);

    app.database.run(&misdate).await;
    agent.calls(&shell("cat behind")).await;
    app.agent("latest").await;
    pass_days(&app, 4).await;
    assert_eq!(calls().await, 1);
    pass_days(&app, 30).await;
    assert_eq!(calls().await, 0);
}
