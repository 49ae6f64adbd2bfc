//! Publishing a tool again while a run of it is asked about.

use serde_json::json;

use crate::connections::scene::{Scene, definition, run, run_in_background};

#[tokio::test]
async fn a_new_version_closes_every_agents_asks_for_the_old_one_and_its_card_says_what_changed() {
    let scene = Scene::ready().await;
    let (owner, other) = (&scene.app.owner, scene.app.agent("other-bot").await);
    let browser = scene.app.browser(owner).await;
    let open = scene.add("a").await.ask_id();
    let others = run(&other, "add", json!({ "text": "b" })).await.ask_id();
    let approved = scene.add("c").await.ask_id();
    owner.approves_once(&approved).await;
    let stale = browser.open(&format!("/pending/{open}")).await;
    stale.assert_lacks("What changed");

    let same = scene.publish("add", definition("POST", "/notes")).await;
    assert_eq!(same["revision"], 1);
    assert_eq!(owner.state_of(&open).await, "open");

    let mut changed = definition("POST", "/admins");
    changed["input_schema"]["required"] = json!(["n"]);
    scene.publish("add", changed).await.expect(200);
    for ask in [&open, &others, &approved] {
        assert_eq!(owner.state_of(ask).await, "closed");
    }
    let refused = stale.press("Approve once").await;
    refused.assert_shows("a new version of its tool was published");
    let pinned = json!({ "args": { "text": "a" }, "ask_id": open });
    let told = run_in_background(&scene.agent, "add", pinned, None).await;
    assert!(told.unwrap().is("closed").text.contains("new version"));
    assert_eq!(scene.vendor.count(), 0);

    let args = json!({ "text": "a", "n": 1 });
    let asked = run(&scene.agent, "add", args.clone()).await;
    let card = browser.open(&asked.link()).await;
    card.assert_shows("What changed in version 2 of this tool");
    assert_eq!(card.texts(".changed dt"), ["request", "schema"]);
    assert_eq!(card.texts(".changed del")[0], "- POST /notes");
    assert_eq!(card.texts(".changed ins")[0], "+ POST /admins");
    card.press("Approve once").await;
    run(&scene.agent, "add", args).await.is("approved");
    assert_eq!(scene.vendor.last().uri, "/api/admins");
}
