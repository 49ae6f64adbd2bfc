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
    let settings = scene.browser.open("/settings").await;
    let channels = scene.browser.open("/settings/channels").await;
    let before = scene.app.service.record.last_event().await.unwrap();
    for (page, button, words) in [
        (&settings, "Make admin", "remove anyone, including you"),
        (
            &settings,
            "Remove for good",
            "Their personal tokens are deleted",
        ),
        (&settings, "Revoke", "Revoke the token tests?"),
        (&channels, "Remove", "It is your only channel"),
        (&connection, "Revoke", "Every agent loses every yes"),
    ] {
        let asked = page.press(button).await;
        asked.assert_shows(words);
        assert_eq!(asked.click("Cancel").await.url, page.url);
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
    page.assert_lacks("earlier approval");
    let page = page.untick("remember").press("Save settings").await;
    page.assert_shows("still go unasked on 1 earlier approval");
    scene.agent.calls(&refund(2)).await.is("approved");

    let asked = page.press("Withdraw it").await;
    asked
        .press("Yes, withdraw")
        .await
        .assert_lacks("earlier approval");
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
            .open("/settings")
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
        .open("/settings")
        .await
        .fill("current_password", PASSWORD)
        .fill("password", "a new password");
    form.fill("revoke_tokens", "on")
        .press("Change password")
        .await;
    scene.app.owner.get("/v1/agents").await.expect(401);
}
