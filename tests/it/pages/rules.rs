//! The rules editor: a field for everything, a replay before saving, packs and suggestions.

use serde_json::{Value, json};

use crate::pages::{Scene, refund};
use crate::support::{Page, shell};

impl Scene {
    async fn rules(&self) -> Value {
        let rules = self.app.owner.get(&self.agent.path("/rules")).await;
        serde_json::from_str(&rules.text).unwrap()
    }

    async fn approves_refunds_of(&self, amounts: &[u32]) {
        for &amount in amounts {
            self.app
                .owner
                .approves_once(&self.agent.asks(&refund(amount)).await)
                .await;
            self.agent.calls(&refund(amount)).await.is("approved");
        }
    }
}

fn filled(page: Page, fields: &[(&str, &str)]) -> Page {
    fields
        .iter()
        .fold(page, |page, (name, value)| page.fill(name, value))
}

#[tokio::test]
async fn a_limit_and_a_budget_are_typed_without_json_and_tried_before_saving() {
    let scene = Scene::new().await;
    scene.approves_refunds_of(&[10, 20, 7000]).await;
    scene
        .app
        .owner
        .answers(
            &scene.agent.asks(&refund(30)).await,
            json!({ "decision": "decline", "scope": "once" }),
        )
        .await;
    scene.agent.calls(&refund(30)).await.is("declined");
    let fields = [
        ("type", "tool"),
        ("pattern", " refund "),
        ("when_arg", "amount"),
        ("when_value", "5,000"),
        ("when_arg", ""),
        ("when_value", ""),
        ("sum_arg", "amount"),
        ("max", "100,000"),
    ];

    let tried = filled(scene.rules_page().await, &fields)
        .press("Try it on past calls")
        .await;

    tried
        .assert_shows("3 more would pass.")
        .assert_shows("1 call that a person declined or edited");
    assert_eq!(scene.rules().await["allow"], json!([]));
    tried
        .press("Add rule")
        .await
        .assert_shows("The rules are saved.");
    let entry = json!({
        "type": "tool", "matcher": "exact", "pattern": "refund",
        "when": [{ "arg": "/amount", "op": "lte", "value": 5000 }],
        "budget": { "per": "day", "sum": { "arg": "/amount", "max": 100_000 } },
    });
    assert_eq!(scene.rules().await["allow"], json!([entry]));
}

#[tokio::test]
async fn never_force_push_needs_no_regular_expression_and_a_fault_stands_beside_its_field() {
    let scene = Scene::new().await;
    let fields = [
        ("effect", "deny"),
        ("pattern", "git push"),
        ("flags", "-f, force"),
    ];
    let refused = filled(scene.rules_page().await, &fields)
        .press("Add rule")
        .await;
    refused
        .assert_status(422)
        .assert_shows("“Only with any of these flags” must be one flag");
    refused
        .fill("flags", "-f, --force")
        .press("Add rule")
        .await
        .assert_status(200);
    scene
        .agent
        .calls(&shell("git push origin main -uf"))
        .await
        .is("declined");
    scene
        .agent
        .calls(&shell("git push origin main"))
        .await
        .is("awaiting_approval");
}

#[tokio::test]
async fn editing_a_rule_that_is_held_to_the_project_keeps_it_there() {
    let scene = Scene::new().await;
    let entry =
        json!({ "type": "shell", "matcher": "prefix", "pattern": "rm", "in_project": true });
    let owner = &scene.app.owner;
    owner
        .sets_rules(&scene.agent, json!({ "allow": [entry] }))
        .await;
    let page = scene.rules_page().await.press("Edit").await;
    page.fill("pattern", "mv")
        .press("Save this rule")
        .await
        .assert_status(200);
    let saved = owner.get(&scene.agent.path("/rules")).await;
    assert_eq!(saved["allow"][0]["pattern"], "mv");
    assert_eq!(saved["allow"][0]["in_project"], true);
}

#[tokio::test]
async fn editing_a_rule_keeps_all_that_was_not_changed_and_notices_a_second_tab() {
    let scene = Scene::new().await;
    let mut entry = json!({
        "name": "Mail", "description": "For the team", "type": "mcpTool", "server": "mail", "matcher": "glob",
        "pattern": "send*", "host": "*.example.org", "version": "2", "within": "/srv",
        "when": [
            { "arg": "/to", "op": "glob", "value": "*@example.org" },
            { "arg": "/code", "op": "eq", "value": "42" },
            { "arg": "/size", "op": "in", "value": [1, "a, b"] },
        ],
        "budget": { "per": "week", "calls": 3 },
    });
    scene
        .app
        .owner
        .sets_rules(&scene.agent, json!({ "allow": [entry] }))
        .await;
    let page = scene.rules_page().await;
    let (one, other) = (page.press("Edit").await, page.press("Edit").await);

    let one = one.fill("calls", "4");
    for _ in 0..2 {
        one.press("Save this rule").await.assert_status(200);
    }

    entry["budget"]["calls"] = 4.into();
    assert_eq!(scene.rules().await["allow"], json!([entry]));
    let late = other.fill("calls", "5").press("Save this rule").await;
    late.assert_status(409)
        .assert_shows("changed or removed that rule");
    assert_eq!(late.value("calls"), "5");
}

#[tokio::test]
async fn a_pack_is_offered_to_a_coding_agent_and_can_be_read_tried_and_switched() {
    let scene = Scene::new().await;
    let list = scene.browser.open("/agents").await;
    list.assert_shows("run code that it has just written");
    let made = filled(list, &[("name", "coder"), ("coding", "on")])
        .press("Create agent")
        .await
        .click("Rules")
        .await;
    assert_eq!(made.texts(".packs .badge"), ["On", "Off", "Off", "Off"]);
    made.click("coding").await.assert_shows("cargo test …");

    let push = shell("git push --force");
    scene
        .app
        .owner
        .approves_once(&scene.agent.asks(&push).await)
        .await;
    scene.agent.calls(&push).await.is("approved");
    let (page, older) = (scene.rules_page().await, scene.rules_page().await);
    let tried = page.press("Preview no-force-push").await;
    tried.assert_shows("1 more would be declined.");
    tried.press("Turn on no-force-push").await;
    older.press("Turn on careful").await;
    assert_eq!(
        scene.rules().await["packs"],
        json!(["no-force-push", "careful"])
    );
}

#[tokio::test]
async fn a_suggestion_applies_only_once_it_is_accepted() {
    let scene = Scene::new().await;
    scene.approves_refunds_of(&[1, 2]).await;
    let page = scene.rules_page().await;
    page.assert_shows("It would have spared 2 asks.");
    scene.agent.calls(&refund(3)).await.is("awaiting_approval");
    page.press("Accept").await.assert_lacks("Suggested rules");
    scene.agent.calls(&refund(4)).await.by("rule");
}
