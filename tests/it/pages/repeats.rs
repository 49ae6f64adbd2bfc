//! A form that creates something, sent twice.

use askfirst::domain::base::time::HOUR;
use reqwest::Method;

use crate::pages::Scene;
use crate::support::{Caller, Page, shell};

/// Sends the form twice at once, and gives both replies.
async fn double_tap(form: &Page, button: &str) -> [Page; 2] {
    let (one, two) = tokio::join!(form.press(button), form.press(button));
    one.assert_status(200);
    two.assert_status(200);
    [one, two]
}

/// What both replies show this once, which must be the same.
fn revealed(replies: &[Page; 2]) -> String {
    let [one, two] = replies
        .each_ref()
        .map(|it| it.texts(".fresh pre").remove(0));
    assert_eq!(one, two);
    one
}

async fn number_of(scene: &Scene, things: &str) -> usize {
    let listed = scene.app.owner.get(&format!("/v1/{things}")).await;
    listed[things].as_array().unwrap().len()
}

#[tokio::test]
async fn a_double_tap_makes_one_agent_and_both_replies_show_its_key() {
    let scene = Scene::new().await;
    let works = async |key: &str| {
        Caller::new(&scene.app.url, key)
            .post("/v1/asks", shell("ls"))
            .await
            .expect(200);
    };
    let form = scene.browser.open("/agents").await.fill("name", "new-bot");
    let replies = double_tap(&form, "Create agent").await;
    works(&revealed(&replies)).await;
    assert_eq!(number_of(&scene, "agents").await, 2);
    let tab = replies[0].attributes(".tabs a", "href").remove(3);
    let asked = scene
        .browser
        .open(&tab)
        .await
        .press("Replace all keys")
        .await;
    works(&revealed(&double_tap(&asked, "Yes, replace them").await)).await;
}

#[tokio::test]
async fn a_double_tap_makes_one_of_everything_else() {
    let scene = Scene::new().await;
    let tokens = scene.browser.open("/settings/tokens").await;
    revealed(&double_tap(&tokens.fill("name", "laptop"), "Create token").await);
    assert_eq!(number_of(&scene, "tokens").await, 2);
    let people = scene.browser.open("/settings/people").await;
    let person = people.click("owner@example.org").await;
    let invitation = people.fill("email", "dan@example.org");
    for (form, button) in [(&invitation, "Invite"), (&person, "Make a reset link")] {
        let link = revealed(&double_tap(form, button).await);
        scene.browser.open(&link).await.assert_status(200);
    }

    let [one, two] = double_tap(&scene.agent_page().await, "Try it").await;
    assert_eq!(one.url, two.url);
    assert_eq!(scene.app.owner.open_asks().await.len(), 1);

    let form = scene
        .browser
        .open("/connections/new")
        .await
        .fill("name", "Acme")
        .fill("base_url", "https://api.acme.example")
        .fill("secret", "a-key-of-acme");
    double_tap(&form, "Connect").await;
    assert_eq!(number_of(&scene, "connections").await, 1);
}

#[tokio::test]
async fn a_double_tap_makes_one_channel() {
    let scene = Scene::new().await;
    let form = scene
        .browser
        .open("/settings/channels")
        .await
        .fill("type", "webhook")
        .fill("url", "https://hooks.acme.example/asks");
    revealed(&double_tap(&form, "Add channel").await);
    assert_eq!(number_of(&scene, "channels").await, 1);
}

#[tokio::test]
async fn a_repeat_on_another_replica_gets_the_same_key() {
    let scene = Scene::new().await;
    let replica = scene.app.replica().await;
    let page = scene.browser.open("/agents").await;
    let fields = [
        ("csrf", page.value("csrf")),
        ("once", page.value("once")),
        ("name", "new-bot".into()),
    ];
    let fields = Vec::from(fields.map(|(name, value)| (name.to_owned(), value)));
    let elsewhere = scene.browser.at(&replica.url);
    let replies = tokio::join!(
        scene
            .browser
            .request(Method::POST, "/agents", Some(fields.clone())),
        elsewhere.request(Method::POST, "/agents", Some(fields.clone())),
    );
    revealed(&replies.into());
    assert_eq!(number_of(&scene, "agents").await, 2);
}

#[tokio::test]
async fn a_late_repeat_shows_no_key_and_a_changed_form_is_a_new_one() {
    let scene = Scene::new().await;
    let list = scene.browser.open("/agents").await;
    let create = async |name| list.clone().fill("name", name).press("Create agent").await;
    for _ in 0..2 {
        create(" ").await.assert_status(422);
    }
    create("one").await.assert_shows("afk_");
    scene.app.advance(HOUR).await;
    create("one")
        .await
        .assert_status(409)
        .assert_shows("sent before")
        .assert_lacks("afk_");
    create("two").await.assert_shows("afk_");
    assert_eq!(number_of(&scene, "agents").await, 3);
}
