//! Each button reaches as far as it says.

use serde_json::json;

use crate::pages::{Scene, refund, with};
use crate::support::{shell, tool};

#[tokio::test]
async fn the_main_pair_answers_once_unless_the_agents_setting_puts_always_first() {
    let scene = Scene::new().await;
    let card = scene.card(&refund(5)).await;
    assert_eq!(card.texts(".decide button"), ["Decline", "Approve once"]);
    card.fill("most", "1")
        .press("Approve once")
        .await
        .assert_shows("this one call, once");
    assert!(scene.app.owner.approvals_of(&scene.agent).await.is_empty());

    scene
        .agent_settings()
        .await
        .fill("always_first", "on")
        .press("Save settings")
        .await;
    assert_eq!(
        scene.app.owner.get(&scene.agent.path("")).await["always_first"],
        true
    );
    let card = scene.card(&refund(6)).await;
    assert_eq!(
        card.texts(".decide button"),
        ["Always decline", "Always approve"]
    );
    assert!(card.texts(".main-pair")[0].contains("Approve the tool “refund”, with any arguments"));
    card.press("Decline once").await;
    assert!(scene.app.owner.approvals_of(&scene.agent).await.is_empty());
    let unresolved = scene.card(&shell("make $(cat flags)")).await;
    assert_eq!(
        unresolved.texts(".decide button"),
        ["Decline", "Approve once"]
    );
}

#[tokio::test]
async fn a_command_offers_its_grants_with_the_narrowest_chosen() {
    let scene = Scene::new().await;
    let run = |command| {
        with(
            shell(command),
            json!({ "cwd": "/srv/shop", "project": "/srv/shop" }),
        )
    };
    let card = scene.card(&run("cargo test -p a")).await;
    assert_eq!(
        card.attributes("[name=grant]", "value"),
        ["exact", "prefix"]
    );
    card.press("Always approve").await;
    let card = scene.card(&run("cargo test -p b")).await;
    card.assert_shows("starts with “cargo test”, in /srv/shop");
    card.fill("grant", "prefix").press("Always approve").await;
    scene
        .agent
        .calls(&run("cargo test -p c"))
        .await
        .is("approved");
}

#[tokio::test]
async fn a_standing_yes_for_a_tool_takes_a_bound_and_a_budget() {
    let scene = Scene::new().await;
    let pay = |cents, currency| {
        tool(
            "pay",
            json!({ "account": 7, "cents": cents, "currency": currency }),
        )
    };
    let card = scene
        .card(&pay(500, "EUR"))
        .await
        .fill("same", "2")
        .fill("total", "1500");
    let refused = card.fill("most", "400").press("Always approve").await;
    assert_eq!(
        refused.texts("[role=alert][autofocus]"),
        ["“Most in one call” must hold for the call that is being approved."]
    );
    let done = refused.fill("most", "1000").press("Always approve").await;
    done.assert_shows(r#"/currency is "EUR" and /cents is at most 1000, up to a total /cents of 1500 in any one day"#);
    let stored = scene.app.owner.approvals_of(&scene.agent).await;
    assert_eq!(
        stored[0]["entry"]["budget"],
        json!({ "per": "day", "sum": { "arg": "/cents", "max": 1500 } })
    );

    let send = |cents| tool("send", json!({ "cents": cents }));
    scene
        .card(&send(5))
        .await
        .fill("most", "10")
        .press("Always approve")
        .await;
    scene
        .agent
        .calls(&send(10))
        .await
        .is("approved")
        .by("standing");
    for call in [pay(1001, "EUR"), pay(1, "GBP"), send(11)] {
        scene.agent.calls(&call).await.is("awaiting_approval");
    }
}
