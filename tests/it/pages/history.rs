//! What an auditor finds out from the screens alone.

use askfirst::domain::base::time::DAY;
use serde_json::{Value, json};

use crate::pages::{Scene, with};
use crate::support::{shell, tool};

fn refund(order: u32) -> Value {
    tool("refund", json!({ "order": order, "cents": 700 }))
}

#[tokio::test]
async fn a_search_shows_who_let_a_refund_go_and_that_it_failed() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    app.owner
        .approves_always(&agent.asks(&refund(7)).await)
        .await;
    agent.calls(&refund(7)).await.is("approved");
    let passed = agent.calls(&refund(1042)).await.by("standing");
    let outcome = format!("/v1/decisions/{}/outcome", passed.string("/decision_id"));
    let report = json!({ "status": "failed", "note": "<b>Card expired</b>" });
    agent.post(&outcome, report).await.expect(200);

    let history = browser.open("/history").await;
    let found = history.fill("q", " 1042 ").press("Search").await;

    assert_eq!(found.texts(".log .badge"), ["Approved", "Failed"]);
    let page = found.click("billing-bot asked to run refund").await;
    page.assert_shows("Approved by the standing answer of owner@example.org")
        .assert_shows("The call ran and failed.")
        .assert_shows("<b>Card expired</b>")
        .assert_shows("700");
    let stranger = app.browser(&app.member("kim@example.org").await).await;
    let path = format!("/history/{}", passed.string("/decision_id"));
    stranger.open(&path).await.assert_status(404);
    let export = stranger.open("/history.jsonl?q=1042").await;
    export.assert_status(200).assert_lacks("1042");
    let export = browser.open("/history.jsonl?q=1042").await;
    export.assert_shows("1042").assert_lacks(r#""order":7"#);
}

#[tokio::test]
async fn an_edited_call_shows_what_went_before_and_after_pickup() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    let call = with(refund(1), json!({ "editable": true }));
    let edit = json!({ "decision": "approve", "args": { "order": 1, "cents": 5 } });
    app.owner
        .answers(&agent.asks(&call).await, edit)
        .await
        .expect(200);

    for _ in 0..2 {
        let history = browser.open("/history").await;
        assert_eq!(history.texts(".log .badge"), ["Approved", "Edited"]);
        history.assert_shows("cents: 5").assert_lacks("700");
        agent.calls(&call).await;
    }
    let history = browser.open("/history").await;
    let page = history.click("billing-bot asked to run refund").await;
    page.assert_shows("Edited and approved by owner@example.org")
        .assert_shows("As the agent sent it")
        .assert_shows("700");
}

#[tokio::test]
async fn a_bar_of_the_chart_leads_to_that_days_calls_and_a_deleted_agent_stays_a_filter() {
    let scene = Scene::new().await;
    let Scene {
        app,
        agent,
        browser,
    } = &scene;
    agent.calls(&shell("ls monday")).await.is("approved");
    app.advance(DAY).await;
    agent.calls(&shell("ls tuesday")).await.is("approved");
    app.owner.approves_once(&agent.asks(&refund(1)).await).await;
    agent.calls(&refund(1)).await.is("approved");
    app.advance(DAY).await;
    agent.calls(&shell("ls wednesday")).await.is("approved");

    let page = scene.agent_page().await;
    page.assert_shows("4 calls decided; 1 needed a person");
    assert!(
        page.attributes(".chart li a", "title")[12].ends_with("2 calls decided; 1 needed a person")
    );
    let tuesday = page.attributes(".chart li a", "href").remove(12);
    app.owner.delete(&agent.path("")).await;

    let calls = browser.open(&tuesday).await;
    calls
        .assert_shows("ls tuesday")
        .assert_lacks("monday")
        .assert_lacks("wednesday");
    assert_eq!(
        calls.texts("[name=agent] [selected]"),
        ["billing-bot (deleted)"]
    );
}

#[tokio::test]
async fn a_day_is_in_the_readers_zone_and_a_bad_date_is_named_beside_its_field() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    let at = agent.calls(&shell("ls once")).await;
    let day = app.decision_of(&at).await.string("/at")[..10].to_owned();
    let mut found = 0;
    // The two zones are more than a day apart, so the call is on that day in at most one of them.
    for zone in ["%2B14:00", "-12:00"] {
        let path = format!("/history?since={day}&until={day}&zone={zone}");
        found += browser.open(&path).await.texts(".log li").len();
    }
    assert!(found < 2);

    let refused = browser.open("/history?q=kept&since=Tuesday").await;
    refused
        .assert_status(422)
        .assert_shows("“From” must be a date");
    assert_eq!(refused.value("q"), "kept");
}

#[tokio::test]
async fn a_conversation_reads_oldest_first() {
    let Scene { agent, browser, .. } = &Scene::new().await;
    for (command, session) in [("ls a", "s 1&"), ("ls other", "s2"), ("ls b", "s 1&")] {
        agent
            .calls_with(&shell(command), json!({ "session": session }))
            .await;
    }
    let history = browser.open("/history").await;
    let newest = browser.open(&history.attributes(".log a", "href")[0]).await;
    let timeline = newest.click("The whole conversation").await;
    assert_eq!(timeline.texts(".timeline .excerpt"), ["ls a", "ls b"]);
}

#[tokio::test]
async fn changes_show_who_made_them_and_what_was_before() {
    let scene = Scene::new().await;
    let Scene {
        app,
        agent,
        browser,
    } = &scene;
    let denying =
        |name| json!({ "deny": [{ "type": "tool", "matcher": "exact", "pattern": name }] });
    app.owner.sets_rules(agent, denying("erase")).await;
    let admin = app.admin("kim@example.org").await;
    admin.sets_rules(agent, denying("refund")).await;
    admin
        .patch(&agent.path(""), json!({ "mode": "bypass" }))
        .await
        .expect(200);

    let page = scene.rules_page().await;
    let versions = page.click("Who changed these rules, and how").await;
    assert!(versions.texts(".log li")[0].starts_with("Version 2, saved by kim@example.org"));
    assert!(
        versions.texts("del")[0].contains("erase") && versions.texts("ins")[0].contains("refund")
    );
    let activity = browser.open("/activity").await;
    let newest = &activity.texts(".log li")[0];
    for words in ["by kim@example.org", "before: manual", "after: bypass"] {
        assert!(newest.contains(words), "{newest}");
    }
}

#[tokio::test]
async fn history_has_two_tabs_and_its_earlier_addresses_lead_to_it() {
    let Scene { agent, browser, .. } = &Scene::new().await;
    let id = agent.calls(&shell("ls")).await.string("/decision_id");
    let calls = browser.open("/pending/history?q=ls").await;
    assert_eq!(
        (calls.url.path(), calls.url.query()),
        ("/history", Some("q=ls"))
    );
    assert_eq!(calls.texts("main .tabs [aria-current]"), ["Calls"]);
    let activity = calls.click("Activity").await;
    assert_eq!(activity.texts("main .tabs [aria-current]"), ["Activity"]);
    let call = browser.open(&format!("/pending/history/{id}")).await;
    assert_eq!(call.url.path(), format!("/history/{id}"));
}

#[tokio::test]
async fn a_row_starts_with_the_values_that_were_edited() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    let args = |last| json!({ "a": 1, "b": 2, "c": 3, "d": 4, "e": 5, "f": 6, "g": 7, "h": last });
    let call = with(tool("plan", args(8)), json!({ "editable": true }));
    let ask = agent.asks(&call).await;
    let edit = json!({ "decision": "approve", "args": args(99) });
    app.owner.answers(&ask, edit).await.expect(200);

    let row = browser.open(&format!("/pending/list?shown={ask}")).await;
    assert!(row.texts(".gist")[0].starts_with("h 99 a 1"));
    for _ in 0..2 {
        let history = browser.open("/history").await;
        assert!(history.texts(".log .excerpt")[0].starts_with("h: 99 · a: 1"));
        agent.calls(&call).await;
    }
}
