//! The lists of agents and people in a large company.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};

use super::refund;
use crate::support::TestApp;

/// Adds `person-1000@example.org` to `person-1999@example.org` in the group `staff`, and two agents for each.
async fn grow(app: &TestApp) {
    let numbers = "WITH RECURSIVE numbers (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 2999)";
    let sql = format!(
        "{numbers} INSERT INTO people (id, email, password_hash, admin, created_at)
         SELECT '0000000000000000000000000000' || n, 'person-' || n || '@example.org', '', 0, 0 FROM numbers WHERE n < 2000;
         {numbers} INSERT INTO agents (id, name, owner_id, mode, remember, policy_version, open_asks, created_at)
         SELECT '0000000000000000000000000000' || n, 'Claude Code on laptop-' || n,
             '0000000000000000000000000000' || (1000 + n % 1000), 'manual', 1, 1, 0, 0 FROM numbers;
         INSERT INTO person_groups (name, created_at) VALUES ('staff', 0);
         INSERT INTO group_members (group_name, person_id) SELECT 'staff', id FROM people WHERE email LIKE 'person-%'"
    );
    app.database.run(&sql).await;
}

fn rules_for_tools(count: usize) -> Value {
    let entry =
        |it| json!({ "type": "tool", "matcher": "exact", "pattern": format!("tool_{it:05}") });
    json!({ "deny": Vec::from_iter((0..count).map(entry)) })
}

#[tokio::test]
async fn no_page_is_over_300_kb_in_a_large_company() {
    let app = TestApp::start().await;
    let agent = app.agent("billing").await;
    agent.asks(&refund(1)).await;
    for path in ["/v1/rules", &agent.path("/rules")] {
        app.owner
            .put(path, rules_for_tools(10_000))
            .await
            .expect(200);
    }
    grow(&app).await;
    let one_owner =
        "UPDATE agents SET owner_id = '00000000000000000000000000001000', mode = 'bypass'
        WHERE name LIKE 'Claude%'";
    app.database.run(one_owner).await;
    let browser = app.browser(&app.owner).await;

    // Each form of address that a link or a button leads to.
    let id = Regex::new("[0-9a-f]{32}").unwrap();
    let (mut seen, mut ahead) = (BTreeSet::new(), vec!["/pending".to_owned()]);
    ahead.push("/settings/groups?group=staff".to_owned());
    ahead.push("/settings/people/00000000000000000000000000001000".to_owned());
    ahead.push(format!("/agents/{}", agent.id));
    while let Some(address) = ahead.pop() {
        let form = id.replace_all(address.split('#').next().unwrap(), "ID");
        let form = form
            .split(['?', '&'])
            .filter(|it| it.starts_with('/') || it.starts_with("group="));
        let form = String::from_iter(form);
        if !form.starts_with('/') || form.contains('.') || !seen.insert(form) {
            continue;
        }
        let page = browser.open(&address).await;
        assert!(
            page.html.len() < 300_000,
            "{address} has {} bytes",
            page.html.len()
        );
        let mut found = page.attributes("a", "href");
        found.extend(page.attributes("form[method=get]", "action"));
        ahead.splice(0..0, found.into_iter().rev());
    }
    for form in [
        "/agents/ID/rules/history",
        "/agents/rules/history",
        "/settings/people/ID/remove",
        "/settings/bypass",
        "/activity",
    ] {
        assert!(seen.contains(form), "{form} was not reached");
    }
    let owner = browser
        .open("/settings/people/person-1000@example.org")
        .await;
    assert!(owner.assert_shows("All 2,000 agents").html.len() < 300_000);
}

#[tokio::test]
async fn a_long_list_of_rules_is_searched_and_changed_in_place() {
    let app = TestApp::start().await;
    let agent = app.agent("billing").await;
    app.owner.sets_rules(&agent, rules_for_tools(300)).await;
    let browser = app.browser(&app.owner).await;
    let first = browser.open(&format!("/agents/{}/rules", agent.id)).await;
    first
        .assert_shows("Page 1 of 6")
        .assert_shows("too many to edit as JSON");
    (first.click("Look for rules that would spare asks").await)
        .assert_shows("suggest no further rule");

    let second = first.click("Next").await.press("Remove").await;
    second
        .assert_shows("Page 2 of 6")
        .assert_shows("The rule is removed");
    let found = second.fill("q", " TOOL_0005 deny").press("Search").await;
    assert_eq!(found.assert_lacks("tool_00050").texts(".rule").len(), 9);
    let undone = found.press("Remove").await.press("Undo").await;
    assert_eq!(undone.assert_shows("tool_00051").texts(".rule").len(), 9);

    let versions = undone.click("Who changed these rules, and how").await;
    versions.assert_shows("+ and 280 other rules");
    // An earlier release kept no words for its versions.
    app.database.run("DELETE FROM rule_changes").await;
    let compared = browser.open(versions.url.as_str()).await;
    assert_eq!(compared.texts(".diff"), versions.texts(".diff"));
}

#[tokio::test]
async fn an_invitation_finds_its_agents_among_thousands() {
    let app = TestApp::start().await;
    grow(&app).await;
    let form = app.browser(&app.owner).await.open("/settings/people").await;
    let form = form.fill("email", "new@example.org");

    let found = form.fill("find", "laptop-2777").press("Find").await;
    let first = found.attributes("[name=agents]", "value").concat();
    // Enter presses Invite.
    let again = found.fill("agents", &first).fill("find", "laptop-2888");
    let again = again.press("Invite").await;
    assert_eq!(again.texts("[name=agents]").len(), 2);
    assert_eq!(app.owner.get("/v1/people").await["invitations"], json!([]));

    again
        .press("Invite")
        .await
        .assert_shows("approving for 1 agent");
    let listed = app.owner.get("/v1/people?q=new@").await;
    assert_eq!(listed["invitations"][0]["agents"], json!([first]));
}

#[tokio::test]
async fn agents_people_and_members_are_paged_and_searched() {
    let app = TestApp::start().await;
    app.agent("billing").await.asks(&refund(1)).await;
    grow(&app).await;
    let browser = app.browser(&app.owner).await;
    let groups = browser.open("/settings/groups").await;
    let members = groups.assert_shows("1,000 members").click("staff").await;
    let more = members.click("More members").await;
    more.assert_shows("person-1050@")
        .assert_lacks("person-1049@");
    let found = more.fill("q", "1777").press("Search").await;
    (found.press("Remove person-1777@example.org").await)
        .assert_shows("has 999 members")
        .assert_shows("Nobody matches");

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
    let people = browser.open("/settings/people").await;
    people
        .click("More people")
        .await
        .assert_shows("person-1049@")
        .assert_lacks("person-1048@");
    let found = browser.open("/settings/people?q=1777").await;
    assert_eq!(found.texts(".row-link"), ["person-1777@example.org"]);
    let found = browser.open("/settings/people?q=STAFF+member+1888").await;
    assert_eq!(found.texts(".row-link"), ["person-1888@example.org"]);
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
        for cursor in ["zz", "a%00b@example.org"] {
            let path = format!("/v1/{list}?cursor={cursor}");
            app.owner.get(&path).await.refuses("cursor");
        }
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

#[tokio::test]
async fn among_thousands_of_agents_history_and_activity_are_filtered_by_a_typed_name() {
    let app = TestApp::start().await;
    let (agent, _) = (app.agent("Billing").await, app.agent("billing-2").await);
    grow(&app).await;
    let browser = app.browser(&app.owner).await;
    for path in ["/history", "/activity"] {
        let page = browser.open(path).await;
        assert!(page.texts("option").len() < 50);
        let typed = async |name| page.clone().fill("agent_name", name).press("Filter").await;
        let found = typed(" BILLING ").await;
        assert!(found.url.as_str().ends_with(&format!("agent={}", agent.id)));
        assert_eq!(found.texts("[name=agent] [selected]"), ["Billing"]);
        let several = typed("bill").await;
        several.assert_shows("Several agents have such a name");
        assert_eq!(several.texts("[name=agent] option").len(), 3);
        typed("%").await.assert_shows("No agent has that name");
    }
}
