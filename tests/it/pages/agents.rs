use serde_json::json;

use crate::pages::{Scene, refund};
use crate::support::{Caller, Page, shell};

fn shown_key(page: &Page) -> String {
    page.texts(".fresh pre").remove(0)
}

#[tokio::test]
async fn a_key_is_shown_once_in_every_snippet_and_can_be_replaced() {
    let Scene { app, browser, .. } = Scene::new().await;
    let list = browser.open("/agents").await;
    list.clone()
        .fill("name", " ")
        .press("Create agent")
        .await
        .assert_status(422);
    let page = list.fill("name", "new-bot").press("Create agent").await;
    let key = shown_key(&page);
    let snippets = page.texts("#set-up pre");
    assert_eq!(snippets.len(), 12);
    assert!(
        snippets
            .iter()
            .all(|it| it.contains(&key) && it.contains(&app.url))
    );
    let asks = async |key: &str| {
        Caller::new(&app.url, key)
            .post("/v1/asks", shell("ls"))
            .await
            .code
    };
    assert_eq!(asks(&key).await, 200);

    let list = browser.open("/agents").await;
    let connect = list.click("new-bot").await.click("Connect").await;
    assert!(connect.assert_lacks(&key).texts("[checked]").is_empty());
    let filled = connect.fill("key_name", "Codex");
    let filled = filled.press("Fill in a new key").await;
    let chosen = filled
        .texts(".option:has([checked]) + .choice pre")
        .concat();
    assert!(chosen.contains(&shown_key(&filled)) && chosen.ends_with("install codex"));
    assert_eq!(
        [asks(&key).await, asks(&shown_key(&filled)).await],
        [200; 2]
    );

    let page = list.click("Settings of new-bot").await;
    let asked = page.press("Replace all keys").await;
    let new_key = shown_key(&asked.press("Yes, replace them").await);
    assert_eq!([asks(&key).await, asks(&new_key).await], [401, 200]);
    let asked = page.press("Delete agent").await;
    asked.press("Yes, delete").await.assert_lacks("new-bot");
    assert_eq!(asks(&new_key).await, 401);
}

#[tokio::test]
async fn an_approval_can_be_switched_to_ask_and_withdrawn() {
    let scene = Scene::new().await;
    scene.card(&refund(1)).await.press("Always approve").await;
    let page = scene.agent_page().await;
    page.assert_shows("Approve the tool “refund”, with any arguments")
        .assert_lacks("Asks every time");
    let page = page.press("Ask every time").await;
    page.assert_shows("Asks every time");
    scene.agent.calls(&refund(2)).await.is("awaiting_approval");
    let page = page.press("Ask every time").await;
    scene.agent.calls(&refund(3)).await.is("approved");
    page.press("Withdraw").await.assert_lacks("“refund”");
    scene.agent.calls(&refund(4)).await.is("awaiting_approval");
}

#[tokio::test]
async fn a_rule_is_added_worded_tried_and_removed() {
    let scene = Scene::new().await;
    let page = scene
        .rules_page()
        .await
        .fill("effect", "deny")
        .fill("pattern", "git push*")
        .press("Add rule")
        .await;
    page.assert_shows("Decline any shell command that fits “git push*”");
    let command = page.clone().fill("command", "CI=1 git push");
    command
        .press("Try the command")
        .await
        .assert_shows("It would be declined");
    let tried = async |call: &str| page.clone().fill("call", call).press("Try the call").await;
    tried(&refund(1).to_string())
        .await
        .assert_shows("It would ask a person");
    tried(r#"{"kind": "tool", "too": 1}"#)
        .await
        .assert_status(422)
        .assert_shows("is not a known field");
    assert!(scene.app.owner.open_asks().await.is_empty());
    scene.agent.calls(&shell("git push")).await.is("declined");
    page.press("Remove").await.assert_shows("No rules yet");
    scene
        .agent
        .calls(&shell("git push"))
        .await
        .is("awaiting_approval");
}

#[tokio::test]
async fn bad_or_stale_rules_are_refused_and_both_they_and_the_old_ones_are_kept() {
    let scene = Scene::new().await;
    let stale = scene.rules_page().await;
    let page = stale
        .clone()
        .fill("pattern", "make*")
        .press("Add rule")
        .await;
    page.press("Save rules")
        .await
        .assert_status(200)
        .assert_shows("fits “make*”");

    let bad = r#"{"deny": [{"type": "shell", "matcher": "regexp", "pattern": "("}]}"#;
    let refused = page.fill("rules", bad).press("Save rules").await;
    refused
        .assert_status(422)
        .assert_shows("“pattern” in entry 1 of “deny”")
        .assert_shows("fits “make*”");
    assert_eq!(refused.value("rules"), bad);
    let refused = stale.press("Save rules").await;
    refused.assert_status(409);
    scene.agent.calls(&shell("make")).await.is("approved");
    refused
        .press("Save rules")
        .await
        .assert_shows("No rules yet");
}

#[tokio::test]
async fn rules_for_all_agents_bind_each_one() {
    let scene = Scene::new().await;
    let page = scene
        .browser
        .open("/settings")
        .await
        .click("Rules for all agents")
        .await;
    page.fill("type", "tool")
        .fill("pattern", "ref*")
        .press("Add rule")
        .await;
    scene
        .agent
        .calls(&refund(1))
        .await
        .is("approved")
        .by("rule");
}

#[tokio::test]
async fn settings_are_saved_together_and_a_mode_without_its_rater_says_so() {
    let scene = Scene::new().await;
    let member = scene.app.member("member@example.org").await;
    let page = scene
        .agent_settings()
        .await
        .fill("mode", "auto")
        .untick("remember");
    let refused = page
        .fill("approvers", "nobody@example.org")
        .press("Save settings")
        .await;
    refused
        .assert_status(422)
        .assert_shows("has no account here")
        .assert_lacks("acts as manual");
    let saved = refused
        .fill("approvers", " Member@example.org, ")
        .press("Save settings")
        .await;
    saved.assert_shows("auto mode acts as manual");
    let agents = member.get("/v1/agents").await;
    assert_eq!(
        (
            &agents["agents"][0]["mode"],
            &agents["agents"][0]["remember"]
        ),
        (&json!("auto"), &json!(false))
    );
}

#[tokio::test]
async fn try_it_makes_a_real_ask_each_time_and_leaves_no_approval() {
    let scene = Scene::new().await;
    for _ in 0..2 {
        let card = scene.agent_page().await.press("Try it").await;
        assert_eq!(scene.app.owner.open_asks().await.len(), 1);
        card.press("Approve once").await.assert_shows("Done");
    }
    assert!(scene.app.owner.approvals_of(&scene.agent).await.is_empty());
}
