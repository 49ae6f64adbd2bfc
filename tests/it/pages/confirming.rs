//! Forms that end something say so first, and say so truly.

use serde_json::json;

use crate::pages::{Scene, refund};
use crate::support::{Browser, PASSWORD, tool};

#[tokio::test]
async fn the_first_tap_changes_nothing_and_says_what_the_second_will_end() {
    let scene = Scene::new().await;
    scene.app.member("member@example.org").await;
    let channel = json!({ "type": "slack", "url": "https://hooks.acme.example/asks" });
    scene
        .app
        .owner
        .post("/v1/channels", channel)
        .await
        .expect(201);
    let form = scene.browser.open("/connections/new?scheme=none").await;
    let connection = form
        .fill("name", "Acme")
        .fill("base_url", "https://api.acme.example")
        .press("Connect")
        .await;
    let tokens = scene.browser.open("/settings/tokens").await;
    let people = scene.browser.open("/settings/people").await;
    let person = people.click("member@example.org").await;
    let agent = scene.agent_settings().await;
    let channels = scene.browser.open("/settings/channels").await;
    let before = scene.app.service.record.last_event().await.unwrap();
    for (page, button, words) in [
        (&agent, "Delete agent", "This cannot be undone"),
        (&agent, "Replace all keys", "stops working at once"),
        (&person, "Make admin", "remove anyone, including you"),
        (
            &person,
            "Remove for good",
            "Their personal tokens are deleted",
        ),
        (&tokens, "Revoke", "Revoke the token tests?"),
        (&channels, "Remove", "It is your only channel"),
        (&connection, "Revoke", "Every agent loses every yes"),
    ] {
        let asked = page.press(button).await;
        asked.assert_shows(words);
        assert_eq!(asked.click("Cancel").await.url.path(), page.url.path());
    }
    assert_eq!(scene.app.service.record.last_event().await.unwrap(), before);
    scene.app.owner.get("/v1/agents").await.expect(200);
}

#[tokio::test]
async fn turning_remembering_off_says_that_approvals_stand_and_offers_to_withdraw_them() {
    let scene = Scene::new().await;
    scene.card(&refund(1)).await.press("Always approve").await;
    scene
        .card(&tool("erase", json!({})))
        .await
        .press("Always decline")
        .await;
    let page = scene.agent_page().await;
    page.assert_lacks("earlier answer");
    let page = scene.agent_settings().await.untick("remember");
    let page = page.press("Save settings").await.click("Overview").await;
    page.assert_shows("still go unasked on 1 earlier answer");
    scene.agent.calls(&refund(2)).await.is("approved");

    let asked = page.press("Withdraw it").await;
    asked
        .press("Yes, withdraw")
        .await
        .assert_lacks("earlier answer");
    scene.agent.calls(&refund(3)).await.is("awaiting_approval");
    scene
        .agent
        .calls(&tool("erase", json!({ "all": true })))
        .await
        .is("declined");
}

#[tokio::test]
async fn a_new_password_says_that_tokens_go_on_working_and_offers_to_revoke_them() {
    let scene = Scene::new().await;
    let member = scene.app.member("member@example.org").await;
    let reset_form = async || {
        let made = scene
            .browser
            .open("/settings/people/member@example.org")
            .await
            .press("Make a reset link")
            .await;
        let form = Browser::new(&scene.app.url)
            .open(&made.texts(".fresh pre")[0])
            .await;
        form.fill("password", "a new password")
    };
    let kept = reset_form()
        .await
        .untick("revoke_tokens")
        .press("Set password")
        .await;
    kept.assert_shows("Your 1 personal token will go on working");
    member.get("/v1/agents").await.expect(200);
    let ticked = reset_form().await;
    ticked
        .press("Set password")
        .await
        .assert_shows("You revoked 1 personal token");
    member.get("/v1/agents").await.expect(401);

    let form = scene
        .browser
        .open("/settings/account")
        .await
        .fill("current_password", PASSWORD)
        .fill("password", "a new password");
    form.fill("revoke_tokens", "on")
        .press("Change password")
        .await;
    scene.app.owner.get("/v1/agents").await.expect(401);
}
