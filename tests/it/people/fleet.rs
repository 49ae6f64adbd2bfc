//! The lists of agents and people in a large company.

use serde_json::json;

use super::refund;
use crate::support::TestApp;

/// Adds `person-1000@example.org` to `person-1999@example.org`, and two agents for each.
async fn grow(app: &TestApp) {
    let numbers = "WITH RECURSIVE numbers (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 2999)";
    let sql = format!(
        "{numbers} INSERT INTO people (id, email, password_hash, admin, created_at)
         SELECT '0000000000000000000000000000' || n, 'person-' || n || '@example.org', '', 0, 0 FROM numbers WHERE n < 2000;
         {numbers} INSERT INTO agents (id, name, owner_id, mode, remember, policy_version, open_asks, created_at)
         SELECT '0000000000000000000000000000' || n, 'Claude Code on laptop-' || n,
             '0000000000000000000000000000' || (1000 + n % 1000), 'manual', 1, 1, 0, 0 FROM numbers"
    );
    app.database.run(&sql).await;
}

#[tokio::test]
async fn the_console_stays_small_and_finds_an_agent_by_its_owner() {
    let app = TestApp::start().await;
    let agent = app.agent("billing").await;
    agent.asks(&refund(1)).await;
    grow(&app).await;
    let browser = app.browser(&app.owner).await;
    let own = format!("/agents/{}", agent.id);
    for path in [
        "/agents",
        "/settings",
        "/settings/groups",
        "/pending",
        "/pending/history",
        "/activity",
        &own,
    ] {
        let page = browser.open(path).await;
        let bytes = page.assert_status(200).html.len();
        assert!(bytes < 300_000, "{path} has {bytes} bytes");
    }

    let agents = browser.open("/agents").await;
    assert_eq!(agents.texts(".row-link").len(), 50);
    agents
        .click("More agents")
        .await
        .assert_shows("laptop-1050")
        .assert_lacks("laptop-1049");
    let found = browser
        .open("/agents")
        .await
        .fill("q", " PERSON-1777 claude")
        .press("Search")
        .await;
    assert_eq!(found.texts(".row-link").len(), 2);
    found
        .assert_shows("not seen yet")
        .assert_lacks("More agents");
    browser
        .open("/agents?q=billing")
        .await
        .assert_shows("owner@example.org · last seen");
    browser
        .open("/agents?q=%25")
        .await
        .assert_shows("No agent matches");
    let people = browser.open("/settings").await;
    people
        .click("More people")
        .await
        .assert_shows("person-1049@")
        .assert_lacks("person-1048@");
    browser
        .open("/settings?q=1777")
        .await
        .assert_shows("person-1777@")
        .assert_lacks("person-1000@");
}

#[tokio::test]
async fn the_api_pages_only_with_a_limit_and_shows_a_member_only_their_own() {
    let app = TestApp::start().await;
    let kim = app.member("kim@example.org").await;
    kim.makes_agent(json!({ "name": "Ärzte-bot" }))
        .await
        .asks(&refund(1))
        .await;
    grow(&app).await;
    for (list, count) in [("agents", 2001), ("people", 1002)] {
        let whole = app.owner.get(&format!("/v1/{list}")).await;
        let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(from) = cursor {
            let page = app
                .owner
                .get(&format!("/v1/{list}?limit=200&cursor={from}"))
                .await;
            paged.extend(page[list].as_array().unwrap().clone());
            cursor = page["next"].as_str().map(str::to_owned);
        }
        assert_eq!((paged.len(), &json!(paged)), (count, &whole[list]));
        app.owner
            .get(&format!("/v1/{list}?limit=0"))
            .await
            .refuses("limit");
    }
    let found = app.owner.get("/v1/agents?q=ärzte").await;
    assert_eq!(found.string("/agents/0/owner"), kim.email);
    assert!(found["agents"][0]["last_seen_at"].is_string());
    assert_eq!(
        app.owner
            .get("/v1/people?q=admin")
            .await
            .string("/people/0/email"),
        app.owner.email
    );
    assert_eq!(kim.get("/v1/agents?q=laptop").await["agents"], json!([]));
}
