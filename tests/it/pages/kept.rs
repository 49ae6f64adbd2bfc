//! What was typed when the sign-in ended.

use askfirst::domain::base::time::DAY;
use serde_json::json;

use crate::pages::{Scene, refund, with};
use crate::support::{PASSWORD, Page};

async fn sign_out(scene: &Scene) {
    scene.browser.open("/pending").await.press("Sign out").await;
}

/// Sends `form` while signed out, and signs in again.
async fn send_and_sign_in(scene: &Scene, form: &Page, button: &str) -> Page {
    let login = form.press(button).await;
    assert_eq!(login.url.path(), "/login");
    login.sign_in(&scene.app.owner.email, PASSWORD).await
}

#[tokio::test]
async fn an_edit_and_a_note_come_back_and_nothing_is_answered_until_they_are_sent_again() {
    let scene = Scene::new().await;
    let call = with(refund(49), json!({ "editable": true }));
    let card = scene
        .card(&call)
        .await
        .fill("args", r#"{"amount": 5}"#)
        .fill("note", "Only the postage");
    sign_out(&scene).await;
    let card = send_and_sign_in(&scene, &card, "Approve once").await;
    card.assert_shows("Nothing was done");
    assert_eq!(scene.app.owner.open_asks().await.len(), 1);
    card.press("Approve once").await.assert_shows("Done");
    let reply = scene.agent.calls(&call).await.is("approved");
    assert_eq!(reply["args"], json!({ "amount": 5 }));
    assert_eq!(reply["note"], "Only the postage");
}

#[tokio::test]
async fn every_form_comes_back_on_its_own_page_without_its_secret() {
    let scene = Scene::new().await;
    let [settings, rules] =
        ["settings", "rules"].map(|it| format!("/agents/{}/{it}", scene.agent.id));
    for (page, field, secret, button) in [
        ("/agents", "name", None, "Create agent"),
        (&settings, "approvers", None, "Save settings"),
        (&rules, "pattern", None, "Add rule"),
        (&rules, "command", None, "Try the command"),
        ("/agents/rules", "rules", None, "Save rules"),
        ("/settings/people", "email", None, "Invite"),
        ("/settings/tokens", "name", None, "Create token"),
        ("/settings/groups", "name", None, "Make the group"),
        (
            "/connections/new?scheme=header",
            "key_name",
            Some("secret"),
            "Connect",
        ),
    ] {
        let mut form = scene.browser.open(page).await.fill(field, "half-typed");
        if let Some(secret) = secret {
            form = form.fill(secret, "hunter2");
        }
        sign_out(&scene).await;
        let back = send_and_sign_in(&scene, &form, button).await;
        assert_eq!(back.value(field), "half-typed", "{button}");
        assert!(!back.html.contains("hunter2"));
    }

    let form = scene.browser.open("/settings/channels").await;
    let form = form
        .fill("url", "https://ntfy.example/hunter2")
        .fill("token", "hunter2");
    sign_out(&scene).await;
    let back = send_and_sign_in(&scene, &form, "Add channel").await;
    back.assert_shows("except for anything secret");
    assert!(!back.html.contains("hunter2"));
}

#[tokio::test]
async fn a_form_outlives_a_lapsed_sign_in_and_a_new_one_in_another_tab() {
    let scene = Scene::new().await;
    let form = scene.browser.open("/agents").await.fill("name", "new-bot");
    scene.app.advance(31 * DAY).await;
    let back = send_and_sign_in(&scene, &form, "Create agent").await;
    assert_eq!(back.value("name"), "new-bot");
    let again = form.press("Create agent").await;
    again
        .assert_shows("Nothing was done")
        .assert_lacks("new-bot");
    assert_eq!(again.value("name"), "new-bot");
    scene.app.advance(DAY).await;
    assert_eq!(
        scene.browser.open(again.url.as_str()).await.value("name"),
        ""
    );
}

#[tokio::test]
async fn it_comes_back_only_to_the_person_who_typed_it() {
    let scene = Scene::new().await;
    let other = scene.app.member("other@example.org").await;
    let form = scene.browser.open("/agents").await.fill("name", "new-bot");
    sign_out(&scene).await;
    let login = form.press("Create agent").await;
    assert_eq!(
        login.sign_in(&other.email, PASSWORD).await.value("name"),
        ""
    );
    form.press("Create agent").await.assert_status(403);
}

#[tokio::test]
async fn a_form_that_no_page_of_ours_showed_is_not_kept() {
    let scene = Scene::new().await;
    let token = scene.browser.open("/agents").await.value("csrf");
    let unsigned = format!("{}.0", token.rsplit_once('.').unwrap().0);
    sign_out(&scene).await;
    let fields = [
        ("csrf", unsigned.as_str()),
        ("keep_as", "create"),
        ("name", "planted"),
    ];
    let login = scene.browser.post("/agents", &fields).await;
    let page = login.sign_in(&scene.app.owner.email, PASSWORD).await;
    assert_eq!(page.value("name"), "");
}
