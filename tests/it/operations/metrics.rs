use std::time::Duration;

use askfirst::domain::base::keys::Secret;
use askfirst::domain::policy::rating::RaterAction;
use askfirst::service::MetricsAccess;
use serde_json::json;

use crate::support::scripted::{Reply, ScriptedRater};
use crate::support::{Caller, TestApp, shell, tool};

async fn value(app: &TestApp, series: &str) -> f64 {
    let text = app.owner.get("/metrics").await.expect(200).text;
    let found = text
        .lines()
        .find_map(|line| line.strip_prefix(&format!("askfirst_{series} ")));
    found
        .unwrap_or_else(|| panic!("no {series} in {text}"))
        .parse()
        .unwrap()
}

#[tokio::test]
async fn only_an_admin_reads_the_metrics_unless_the_operator_says_otherwise() {
    let mut app = TestApp::start().await;
    let (agent, member) = (
        app.agent("bot").await,
        app.member("member@example.org").await,
    );
    let (nobody, scraper) = (Caller::new(&app.url, ""), Caller::new(&app.url, "scrape"));
    let callers = [&*app.owner.clone(), &*member, &*agent, &nobody, &scraper].map(Caller::clone);
    for (access, expected) in [
        (MetricsAccess::Admins, [200, 403, 403, 401, 401]),
        (
            MetricsAccess::Token(Secret("scrape".into())),
            [200, 403, 403, 401, 200],
        ),
        (MetricsAccess::Public, [200; 5]),
    ] {
        app.restart_with(|it| it.metrics_access = access).await;
        for (caller, code) in callers.iter().zip(expected) {
            caller.get("/metrics").await.expect(code);
        }
        scraper.get("/v1/agents").await.expect(401);
    }
}

#[tokio::test]
async fn the_metrics_follow_asks_answers_and_decisions() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let first = agent.asks(&tool("refund", json!({}))).await;
    app.advance(Duration::from_secs(90)).await;
    agent.asks(&tool("email", json!({}))).await;
    app.advance(Duration::from_secs(30)).await;
    assert_eq!(value(&app, "open_asks").await, 2.0);
    assert_eq!(value(&app, "oldest_open_ask_seconds").await, 120.0);

    app.owner.approves_always(&first).await;
    app.owner
        .answers(&first, json!({ "decision": "decline" }))
        .await
        .expect(409);
    for _ in 0..3 {
        agent.calls(&tool("refund", json!({}))).await.is("approved");
    }
    agent.calls(&shell("ls")).await.is("approved");
    for (series, expected) in [
        ("open_asks", 1.0),
        ("oldest_open_ask_seconds", 30.0),
        ("time_to_answer_seconds_sum", 120.0),
        ("time_to_answer_seconds_count", 1.0),
        (r#"decisions_total{stage="person"}"#, 1.0),
        (r#"decisions_total{stage="standing"}"#, 2.0),
        (r#"decisions_total{stage="read_only"}"#, 1.0),
        (r#"decisions_total{stage="floor"}"#, 0.0),
        (r#"events_total{type="ask.picked_up"}"#, 1.0),
        ("outbox_lag_seconds", 0.0),
    ] {
        assert_eq!(value(&app, series).await, expected, "{series}");
    }
}

#[tokio::test]
async fn each_rater_action_has_a_counter() {
    let rater = ScriptedRater::start().await;
    let app = TestApp::start_with(|it| it.rater = Some(rater.config())).await;
    let agent = app
        .owner
        .makes_agent(json!({ "name": "bot", "mode": "auto" }))
        .await;
    rater.will(Reply::verdict("destructive"));
    agent.calls(&shell("rm notes.txt")).await.is("rejected");
    for &action in RaterAction::ALL {
        let count = value(
            &app,
            &format!(r#"rater_actions_total{{action="{action}"}}"#),
        )
        .await;
        assert_eq!(count, f64::from(action == RaterAction::Reject), "{action}");
    }
}

#[tokio::test]
async fn a_notification_that_cannot_be_delivered_shows_as_lag() {
    // It takes connections, and never replies.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let app = TestApp::start_with(|it| it.private_hosts = vec![address.parse().unwrap()]).await;
    let channel = json!({ "type": "webhook", "url": format!("http://{address}/hook") });
    app.owner.post("/v1/channels", channel).await.expect(201);
    app.agent("bot")
        .await
        .asks(&tool("refund", json!({})))
        .await;
    crate::support::eventually("it is queued", async || {
        value(&app, "outbox_waiting").await == 1.0
    })
    .await;
    app.advance(Duration::from_secs(45)).await;
    assert_eq!(value(&app, "outbox_lag_seconds").await, 45.0);
}
