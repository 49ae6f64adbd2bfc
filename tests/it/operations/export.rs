use serde_json::{Value, json};

use crate::support::{Browser, PASSWORD, TestApp, shell, tool};

fn objects(lines: &str) -> Vec<Value> {
    lines
        .lines()
        .map(|it| serde_json::from_str(it).unwrap())
        .collect()
}

fn column(csv: &str, heading: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let at = reader
        .headers()
        .unwrap()
        .iter()
        .position(|it| it == heading)
        .unwrap();
    reader
        .records()
        .map(|row| row.unwrap()[at].to_owned())
        .collect()
}

#[tokio::test]
async fn an_export_holds_every_event_in_order_across_pages() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    for _ in 0..205 {
        agent.calls(&shell("ls")).await.is("approved");
    }
    let all: Vec<_> = (1..=app.service.record.last_event().await.unwrap()).collect();
    let lines = objects(&app.owner.get("/v1/activity.jsonl").await.expect(200).text);
    assert_eq!(
        lines
            .iter()
            .map(|it| it["seq"].as_i64().unwrap())
            .collect::<Vec<_>>(),
        all
    );
    let csv = app.owner.get("/v1/activity.csv").await.expect(200).text;
    assert_eq!(
        column(&csv, "seq"),
        all.iter().map(i64::to_string).collect::<Vec<_>>()
    );

    let count = async |query: String| {
        objects(
            &app.owner
                .get(&format!("/v1/activity.jsonl?{query}"))
                .await
                .expect(200)
                .text,
        )
        .len()
    };
    assert_eq!(count("type=call.decided".into()).await, 205);
    assert_eq!(count(format!("agent={}", agent.id)).await, 206);
    assert_eq!(count(format!("after={}", all.len() - 3)).await, 3);
    app.owner
        .get("/v1/activity.csv?type=nothing")
        .await
        .refuses("type");
}

#[tokio::test]
async fn cells_stay_text() {
    let app = TestApp::start().await;
    let names = [
        "=1+1",
        "+1",
        "-1",
        "@SUM(A1)",
        "＝1",
        "007",
        "'quoted",
        "é, \"so\"",
    ];
    for name in names {
        app.agent(name).await;
    }
    let csv = app.owner.get("/v1/activity.csv").await.expect(200).text;
    let expected = [
        "'=1+1",
        "'+1",
        "'-1",
        "'@SUM(A1)",
        "'＝1",
        "'007",
        "''quoted",
        "é, \"so\"",
    ];
    assert!(
        column(&csv, "agent_name").ends_with(&expected.map(String::from)),
        "{csv}"
    );
    let lines = objects(&app.owner.get("/v1/activity.jsonl").await.text);
    assert_eq!(lines[lines.len() - names.len()]["agent_name"], "=1+1");
}

#[tokio::test]
async fn a_person_exports_only_what_they_may_see_and_no_arguments() {
    let app = TestApp::start().await;
    let (agent, member) = (
        app.agent("owners").await,
        app.member("member@example.org").await,
    );
    let own = member.makes_agent(json!({ "name": "members" })).await;
    for agent in [&agent, &own] {
        agent
            .asks(&tool("refund", json!({ "card": "MARKER" })))
            .await;
    }
    let csv = member.get("/v1/activity.csv").await.expect(200).text;
    // The first is about the member's own account.
    assert_eq!(column(&csv, "agent_name"), ["", "members", "members"]);
    assert!(!csv.contains("MARKER"));
    agent.get("/v1/activity.csv").await.expect(403);
    agent.get("/v1/activity.jsonl").await.expect(403);
}

#[tokio::test]
async fn the_activity_page_exports_what_it_is_filtered_to() {
    let app = TestApp::start().await;
    app.agent("bot")
        .await
        .asks(&tool("refund", json!({})))
        .await;
    let browser = Browser::new(&app.url);
    browser.open("/activity.csv").await.assert_shows("Sign in");
    browser.sign_in(&app.owner.email, PASSWORD).await;
    let page = browser.open("/activity?type=permission.required").await;
    let csv = page.click("Export CSV").await;
    assert!(
        csv.header("content-disposition")
            .unwrap()
            .starts_with("attachment")
    );
    csv.assert_shows("run refund")
        .assert_lacks("made the agent");
    page.click("Export JSON Lines")
        .await
        .assert_shows(r#""summary":"run refund""#);
}
