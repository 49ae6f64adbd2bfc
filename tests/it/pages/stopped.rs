//! Cards of an agent that can no longer call.

use serde_json::json;

use super::{Scene, refund};

#[tokio::test]
async fn a_suspended_agents_card_promises_no_pickup_and_no_next_call() {
    let scene = Scene::new().await;
    let link = scene.agent.calls(&refund(1)).await.link();
    let suspend = async |suspended: bool| {
        let change = json!({ "suspended": suspended });
        scene
            .app
            .owner
            .patch(&scene.agent.path(""), change)
            .await
            .expect(200);
    };
    suspend(true).await;

    let inbox = scene.browser.open("/pending").await;
    assert_eq!(inbox.texts(".asks .badge"), ["agent suspended"]);
    let card = scene.browser.open(&link).await;
    card.assert_shows("This agent is suspended");
    let done = card.press("Always approve").await;
    done.assert_shows("until it is resumed")
        .assert_lacks("tell the agent")
        .assert_lacks("passes without asking");

    suspend(false).await;
    let card = scene.browser.open(&link).await;
    card.assert_shows("passes without asking")
        .assert_lacks("suspended");
    scene.agent.calls(&refund(1)).await.is("approved");
}

#[tokio::test]
async fn a_deleted_agents_cards_say_so_and_have_no_button() {
    let scene = Scene::new().await;
    let owner = &scene.app.owner;
    let mut asks = Vec::new();
    for amount in 1..=3 {
        asks.push(scene.agent.calls(&refund(amount)).await);
    }
    owner.approves_once(&asks[0].ask_id()).await;
    owner.approves_always(&asks[1].ask_id()).await;
    scene.agent.calls(&refund(2)).await.is("approved");
    owner.delete(&scene.agent.path("")).await.expect(204);

    for ask in asks {
        let gone = scene.browser.open(&ask.link()).await;
        gone.assert_status(410)
            .assert_shows("agent has been deleted");
        let card = gone.click("See what happened").await;
        card.assert_shows("This agent has been deleted")
            .assert_lacks("the same call")
            .assert_lacks("cancelled");
        assert!(card.texts("button").is_empty());
    }
}
