//! Several agents and people around one connection.

use serde_json::json;

use crate::connections::scene::{KEY, Scene, yes_with};

#[tokio::test]
async fn one_answer_settles_every_agent_of_the_owner_that_asks_for_the_same_connection() {
    let scene = Scene::unconnected().await;
    let (owner, call) = (&scene.app.owner, scene.bearer_proposal());
    let second = scene.app.agent("second").await;
    let member = scene.app.member("member@example.org").await;
    let stranger = member.makes_agent(json!({ "name": "stranger" })).await;
    let elsewhere = json!({ "base_url": format!("{}/other", scene.vendor.url) });
    let unlike = [
        second.calls_with(&call, elsewhere).await.ask_id(),
        stranger.asks(&call).await,
    ];
    let (first, alike) = (scene.agent.asks(&call).await, second.asks(&call).await);
    let held = second.waits_for(&call);
    scene.app.until_held(&alike).await;

    owner.answers(&first, yes_with(KEY)).await.expect(200);
    let settled = held.await.unwrap().is("approved").by("person");
    assert_eq!(settled["decided_by"]["person"], "owner@example.org");
    for ask in unlike {
        assert_eq!(owner.state_of(&ask).await, "open");
    }
}

#[tokio::test]
async fn one_new_credential_settles_every_agent_that_asks_for_it() {
    let scene = Scene::ready().await;
    let second = scene.app.agent("second").await;
    let call = json!({ "kind": "credential", "connection": "acme", "reason": "It said 403" });
    let (first, alike) = (scene.agent.asks(&call).await, second.asks(&call).await);
    let write = scene.add("hello").await.ask_id();

    scene
        .app
        .owner
        .answers(&first, yes_with(KEY))
        .await
        .expect(200);
    assert_eq!(scene.app.owner.state_of(&alike).await, "answered");
    assert_eq!(scene.app.owner.state_of(&write).await, "open");
}

#[tokio::test]
async fn adding_the_connection_in_person_settles_the_ask_and_a_no_settles_no_other() {
    let scene = Scene::unconnected().await;
    let (owner, call) = (&scene.app.owner, scene.bearer_proposal());
    let second = scene.app.agent("second").await;
    let (first, alike) = (scene.agent.asks(&call).await, second.asks(&call).await);
    owner.declines(&first).await;
    assert_eq!(owner.state_of(&alike).await, "open");

    let mut new = call.clone();
    new.as_object_mut().unwrap().remove("kind");
    new["credential"] = json!({ "secret": KEY });
    owner.post("/v1/connections", new).await.expect(201);
    second.calls(&call).await.is("approved");
    scene.agent.calls(&call).await.is("declined");
}

#[tokio::test]
async fn undo_on_either_card_takes_the_connection_back_from_both() {
    let scene = Scene::unconnected().await;
    let (owner, call) = (&scene.app.owner, scene.bearer_proposal());
    for undone in 0..2 {
        let one = scene.app.agent(&format!("one-{undone}")).await;
        let other = scene.app.agent(&format!("other-{undone}")).await;
        let asks = [one.asks(&call).await, other.asks(&call).await];
        owner.answers(&asks[0], yes_with(KEY)).await.expect(200);
        owner
            .delete(&format!("/v1/asks/{}", asks[undone]))
            .await
            .expect(200);
        assert!(scene.connections().await.is_empty());
        assert_eq!(owner.state_of(&asks[undone]).await, "open");
        assert_eq!(owner.state_of(&asks[1 - undone]).await, "closed");
        [one, other][undone]
            .delete(&format!("/v1/asks/{}", asks[undone]))
            .await
            .expect(200);
    }
}

#[tokio::test]
async fn the_card_tells_an_approver_first_who_can_enter_the_key() {
    let scene = Scene::unconnected().await;
    let (owner, approver) = (
        &scene.app.owner,
        scene.app.member("approver@example.org").await,
    );
    let approvers = json!({ "approvers": [approver.email] });
    owner
        .patch(&scene.agent.path(""), approvers)
        .await
        .expect(200);
    let link = scene.agent.calls(&scene.bearer_proposal()).await.link();
    let notice = "Only owner@example.org or an admin can enter this credential";

    let card = scene.app.browser(owner).await.open(&link).await;
    card.assert_lacks(notice);
    let card = scene.app.browser(&approver).await.open(&link).await;
    assert!(card.texts(".card > header + *")[0].starts_with(notice));
    assert!(card.texts("[name=secret], [value=approve]").is_empty());
    card.press("Decline").await;
    scene
        .agent
        .calls(&scene.bearer_proposal())
        .await
        .is("declined");
}
