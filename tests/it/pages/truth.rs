//! What a page says will happen to a call is what then happens.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::pages::{Scene, refund};
use crate::support::{Page, tool};

const FATES: [(&str, &str); 3] = [
    ("passes without asking", "approved"),
    ("asks a person", "awaiting_approval"),
    ("is declined without asking", "declined"),
];

fn refunds(more: Value) -> Value {
    crate::pages::with(
        json!({ "type": "tool", "matcher": "exact", "pattern": "refund" }),
        more,
    )
}

fn up_to(limit: u32) -> Value {
    refunds(json!({ "when": [{ "arg": "/amount", "op": "lte", "value": limit }] }))
}

impl Scene {
    async fn card_of(&self, ask: &str) -> Page {
        self.browser.open(&format!("/pending/{ask}")).await
    }

    async fn approves_always(&self, call: &Value) -> String {
        let ask = self.agent.asks(call).await;
        self.app.owner.approves_always(&ask).await;
        ask
    }

    /// The standing answers, in an order that does not depend on when they were stored.
    async fn policy(&self) -> Vec<String> {
        let approvals = self.app.owner.approvals_of(&self.agent).await;
        let mut all: Vec<_> = approvals.iter().map(Value::to_string).collect();
        all.sort();
        all
    }
}

#[tokio::test]
async fn withdrawing_says_what_still_lets_the_call_pass() {
    for (rule, said) in [
        (None, "The next such call asks a person."),
        (
            Some(refunds(json!({}))),
            "passes without asking. A rule covers the tool “refund”",
        ),
        (Some(up_to(50)), "Some such calls still pass without asking"),
    ] {
        let scene = Scene::new().await;
        scene.approves_always(&refund(99)).await;
        scene
            .app
            .owner
            .sets_rules(&scene.agent, json!({ "allow": Vec::from_iter(rule) }))
            .await;
        let page = scene.agent_page().await;
        page.press("Withdraw").await.assert_shows(said);
        page.press("Withdraw")
            .await
            .assert_shows("no longer stands");
    }
}

#[tokio::test]
async fn a_limit_that_a_standing_yes_makes_useless_is_warned_of_until_that_is_withdrawn() {
    let scene = Scene::new().await;
    scene.approves_always(&refund(20)).await;
    let rules = json!({ "allow": [up_to(5000)] }).to_string();
    let saved = scene
        .rules_page()
        .await
        .fill("rules", &rules)
        .press("Save rules")
        .await;
    saved.assert_shows("This limit does not hold");
    let mended = saved.press("Withdraw that yes").await;
    mended.assert_lacks("This limit does not hold");
    scene
        .agent
        .calls(&refund(999_999))
        .await
        .is("awaiting_approval");
}

#[tokio::test]
async fn after_pickup_undo_is_refused_and_the_card_offers_to_withdraw() {
    let scene = Scene::new().await;
    let ask = scene.approves_always(&refund(1)).await;
    let card = scene.card_of(&ask).await;
    scene.agent.calls(&refund(1)).await.is("approved");
    let refused = card.press("Undo").await;
    refused.assert_status(409).assert_shows("too late to undo");
    let after = refused.press("Withdraw").await;
    after
        .assert_shows("no longer holds")
        .assert_shows("asks a person");
    scene.agent.calls(&refund(2)).await.is("awaiting_approval");
}

#[tokio::test]
async fn undo_is_offered_while_the_standing_yes_of_a_cancelled_ask_holds() {
    let scene = Scene::new().await;
    let ask = scene.approves_always(&refund(1)).await;
    scene
        .agent
        .delete(&format!("/v1/asks/{ask}"))
        .await
        .expect(200);
    let undone = scene.card_of(&ask).await.press("Undo").await;
    undone.assert_shows("Removed 1 standing answer.");
    assert!(undone.texts("main button").is_empty());
    scene.agent.calls(&refund(2)).await.is("awaiting_approval");
}

#[tokio::test]
async fn a_standing_no_says_how_many_it_declined_and_undo_reopens_them() {
    let scene = Scene::new().await;
    for amount in 1..12 {
        scene.agent.asks(&refund(amount)).await;
    }
    let ask = scene.agent.asks(&refund(12)).await;
    scene
        .app
        .owner
        .answers(&ask, json!({ "decision": "decline", "scope": "always" }))
        .await;
    let card = scene.card_of(&ask).await;
    card.assert_shows("It also declined 11 other open asks.");
    card.press("Undo")
        .await
        .assert_shows("Reopened 11 other asks.");
    assert_eq!(scene.app.owner.open_asks().await.len(), 12);
}

#[tokio::test]
async fn ticked_asks_get_the_note_and_undo_covers_them() {
    let scene = Scene::new().await;
    let other = scene.agent.asks(&refund(1)).await;
    let card = scene
        .card(&refund(2))
        .await
        .fill("also", &other)
        .fill("note", "Only today");
    let done = card.press("Approve once").await;
    scene.card_of(&other).await.assert_shows("Only today");
    done.press("Undo")
        .await
        .assert_shows("Also took back 1 other answer.");
    scene.agent.calls(&refund(1)).await.is("awaiting_approval");
}

#[tokio::test]
async fn five_rules_added_at_once_are_all_kept() {
    let scene = Scene::new().await;
    let mut pages = Vec::new();
    for number in 0..5 {
        pages.push(
            scene
                .rules_page()
                .await
                .fill("pattern", &format!("make{number} *")),
        );
    }
    join_all(pages.iter().map(|it| it.press("Add rule"))).await;
    let rules = scene.app.owner.get(&scene.agent.path("/rules")).await;
    assert_eq!(rules["allow"].as_array().unwrap().len(), 5);
}

/// Random answers, Undos, withdrawals and rules. After each, a card says what the same call does next.
#[tokio::test]
async fn what_a_card_says_happens_and_undo_leaves_the_policy_as_it_was() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..6 {
        let (scene, mut random) = (Scene::new().await, fastrand::Rng::with_seed(seed));
        let (owner, agent) = (&scene.app.owner, &scene.agent);
        for step in 0..25 {
            let name = ["refund", "erase"][random.usize(..2)];
            let call = tool(name, json!({ "amount": random.u32(..4) }));
            let reply = agent.calls(&call).await;
            if reply["status"] != "awaiting_approval" {
                let approvals = owner.approvals_of(agent).await;
                match random.choice(&approvals) {
                    Some(it) => {
                        let path = format!("/approvals/{}", it["id"].as_str().unwrap());
                        owner.delete(&agent.path(&path)).await;
                    }
                    None => owner.sets_rules(agent, json!({})).await,
                }
                continue;
            }
            let (ask, before) = (reply.ask_id(), scene.policy().await);
            let decision = ["approve", "decline"][random.usize(..2)];
            let offered = owner.get(&format!("/v1/asks/{ask}")).await;
            let may_stand = offered[format!("{decision}_scopes").as_str()]
                .to_string()
                .contains("always");
            let mut answer = json!({ "decision": decision, "scope": "once" });
            if may_stand && random.u8(..3) > 0 {
                answer["scope"] = "always".into();
                answer["ask_every_time"] = json!((decision == "approve").then(|| random.bool()));
            }
            owner.answers(&ask, answer).await.expect(200);

            let mut card = scene.card_of(&ask).await;
            match random.u8(..4) {
                0 => {
                    card.press("Undo").await;
                    assert_eq!(scene.policy().await, before, "seed {seed}, step {step}");
                    assert_eq!(agent.asks(&call).await, ask, "seed {seed}, step {step}");
                    continue;
                }
                1 => {
                    let side = ["allow", "deny", "escalate"][random.usize(..3)];
                    owner
                        .sets_rules(agent, json!({ side: [up_to(random.u32(..4))] }))
                        .await;
                    card = scene.card_of(&ask).await;
                }
                2 => {
                    agent.calls(&call).await;
                    card = scene.card_of(&ask).await;
                    if card.texts("main button") == ["Withdraw"] {
                        card = card.press("Withdraw").await;
                    }
                }
                _ => {}
            }

            let said = card.texts(".next-call").remove(0);
            if said.starts_with("Once this answer is picked up") {
                assert_eq!(agent.calls(&call).await["decided_by"]["stage"], "person");
            }
            let (_, expected) = FATES
                .into_iter()
                .find(|it| said.contains(it.0))
                .expect(&said);
            let next = agent.calls(&call).await;
            assert_eq!(next["status"], expected, "seed {seed}, step {step}: {said}");
            seen.insert((expected, may_stand));
        }
    }
    assert!(
        FATES
            .iter()
            .all(|(_, status)| seen.contains(&(*status, true))),
        "{seen:?}"
    );
}
