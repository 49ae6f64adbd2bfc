//! Forms that are stale, sent at once, or filled in wrongly.

use serde_json::json;

use crate::pages::{Scene, with};
use crate::support::{Browser, PASSWORD, question, tool};

#[tokio::test]
async fn an_older_tab_cannot_bring_back_a_mode_or_an_approver() {
    let scene = Scene::new().await;
    let member = scene.app.member("member@example.org").await;
    let start = json!({ "mode": "bypass", "approvers": [member.email] });
    scene
        .app
        .owner
        .patch(&scene.agent.path(""), start)
        .await
        .expect(200);
    let older = scene.agent_settings().await;
    let newer = older
        .clone()
        .fill("mode", "manual")
        .fill("approvers", "")
        .untick("remember");
    newer.press("Save settings").await.assert_status(200);

    let conflict = older.fill("name", "renamed").press("Save settings").await;
    let settings = async || {
        let agent = scene.app.owner.get(&scene.agent.path("")).await;
        json!([
            agent["name"],
            agent["mode"],
            agent["approvers"],
            agent["remember"]
        ])
    };
    assert_eq!(conflict.assert_status(409).value("name"), "renamed");
    assert_eq!(
        settings().await,
        json!(["billing-bot", "manual", [], false])
    );
    conflict.press("Save settings").await.assert_status(200);
    assert_eq!(settings().await, json!(["renamed", "manual", [], false]));
}

#[tokio::test]
async fn an_answer_or_a_second_tap_is_no_conflict() {
    let scene = Scene::new().await;
    let form = scene.agent_settings().await.fill("name", "renamed");
    scene
        .card(&tool("refund", json!({})))
        .await
        .press("Approve once")
        .await;
    for _ in 0..2 {
        form.press("Save settings").await.assert_status(200);
    }
}

#[tokio::test]
async fn an_error_stands_beside_its_field_under_the_fields_label() {
    let scene = Scene::new().await;
    let open = async |page: &str| scene.browser.open(page).await;
    let agent = scene.rules_page().await;
    let connection = open("/connections/new?scheme=header")
        .await
        .fill("name", "Acme")
        .fill("base_url", "https://api.acme.example")
        .fill("secret", "a-key-of-acme");
    for (form, field, typed, button, label) in [
        (connection, "key_name", "X Key", "Connect", "Header"),
        (
            agent.clone().fill("matcher", "regexp"),
            "pattern",
            "(",
            "Add rule",
            "Pattern",
        ),
        (
            agent.clone(),
            "rules",
            "{oops",
            "Save rules",
            "Rules as JSON",
        ),
        (
            scene.agent_settings().await,
            "approvers",
            "nobody@example.org",
            "Save settings",
            "Approvers",
        ),
        (
            agent.clone().fill("tool", "refund"),
            "args",
            "4000 cents",
            "Try the tool call",
            "Arguments as JSON",
        ),
        (agent, "call", "refund 4000", "Try the call", "Call as JSON"),
        (
            open("/agents").await,
            "name",
            " ",
            "Create agent",
            "A new agent's name",
        ),
        (
            open("/settings/channels").await,
            "url",
            "my topic",
            "Add channel",
            "Address",
        ),
        (
            open("/settings/people").await,
            "email",
            "a@example.org, b@example.org",
            "Invite",
            "Invite someone by email address",
        ),
    ] {
        let refused = form.fill(field, typed).press(button).await;
        assert_eq!(refused.assert_status(422).value(field), typed);
        let faults = refused.texts(&format!("[name={field}] + .fault"));
        assert_eq!(faults, refused.texts("[role=alert]"), "{button}");
        assert!(faults[0].starts_with(&format!("“{label}” ")), "{faults:?}");
    }
}

#[tokio::test]
async fn a_tool_is_tried_as_a_tool() {
    let scene = Scene::new().await;
    let limit = json!({ "arg": "/cents", "op": "lte", "value": 5000 });
    let rules = json!({ "allow": [{ "type": "tool", "matcher": "exact", "pattern": "refund", "when": [limit] }] });
    let page = scene
        .rules_page()
        .await
        .fill("rules", &rules.to_string())
        .press("Save rules")
        .await;
    for (args, words) in [
        (r#"{"cents": 4000}"#, "It would be approved"),
        (r#"{"cents": 6000}"#, "It would ask"),
        ("", "It would ask"),
    ] {
        let form = page.clone().fill("tool", " refund").fill("args", args);
        form.press("Try the tool call").await.assert_shows(words);
    }
    page.fill("server", "github")
        .press("Try enabling it")
        .await
        .assert_shows("It would ask");
}

#[tokio::test]
async fn the_choice_that_is_shown_as_chosen_is_sent_whatever_was_typed() {
    let scene = Scene::new().await;
    for (choice, sent) in [("1", "US"), ("other", "Asi")] {
        let call = with(
            question("Which region?"),
            json!({ "choices": ["EU", "US"] }),
        );
        let card = scene.card(&call).await.fill("answer", "Asi");
        card.fill("choice", choice).press("Send answer").await;
        assert_eq!(scene.agent.calls(&call).await["answer"], sent);
    }
}

#[tokio::test]
async fn an_address_that_was_copied_from_a_message_makes_an_account_that_signs_in() {
    let scene = Scene::new().await;
    for (typed, address) in [
        ("dan@example.org,", "dan@example.org"),
        ("<eve@example.org>", "eve@example.org"),
        ("Lee, Kim <Kim@example.org>; ", "kim@example.org"),
    ] {
        let made = scene
            .browser
            .open("/settings/people")
            .await
            .fill("email", typed)
            .press("Invite")
            .await;
        let form = Browser::new(&scene.app.url)
            .open(&made.texts(".fresh pre")[0])
            .await;
        form.fill("password", PASSWORD)
            .press("Create account")
            .await;
        Browser::new(&scene.app.url)
            .sign_in(address, PASSWORD)
            .await
            .assert_status(200);
    }
}

#[tokio::test]
async fn standing_answers_are_searched_and_listed_fifty_to_a_page() {
    let scene = Scene::new().await;
    for number in 0..52 {
        let ask = scene
            .agent
            .asks(&tool(&format!("tool{number}"), json!({})))
            .await;
        scene.app.owner.approves_always(&ask).await;
    }
    let first = scene.agent_page().await;
    assert_eq!(first.texts(".approval").len(), 50);
    let found = first.clone().fill("q", "TOOL51").press("Search").await;
    assert_eq!(found.texts(".approval").len(), 1);
    let second = first.click("Next").await;
    assert_eq!(second.texts(".approval").len(), 2);
    let second = second.press("Withdraw").await;
    assert_eq!(
        second.assert_shows("Page 2 of 2").texts(".approval").len(),
        1
    );
    assert_eq!(second.press("Withdraw").await.texts(".approval").len(), 50);
}
