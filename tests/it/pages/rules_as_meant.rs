//! Rules that are made on the screens do what their sentences say, and can be taken back.

use serde_json::{Value, json};

use crate::pages::{Scene, refund, with};
use crate::support::{Page, shell, tool};

impl Scene {
    async fn adds(&self, fields: &[(&str, &str)]) -> Page {
        let page = self.rules_page().await;
        let page = fields.iter().fold(page, |page, it| page.fill(it.0, it.1));
        page.press("Add rule").await
    }

    /// Adds a rule for the tool `name` with one condition.
    async fn adds_when(&self, effect: &str, name: &str, [arg, op, value]: [&str; 3]) -> Page {
        let rule = [("effect", effect), ("type", "tool"), ("pattern", name)];
        let condition = [("when_arg", arg), ("when_op", op), ("when_value", value)];
        self.adds(&[rule, condition].concat()).await
    }

    async fn decides(&self, decision: &str, calls: impl IntoIterator<Item = Value>) {
        for call in calls {
            let path = self.agent.path("/explain");
            let reply = self.app.owner.post(&path, call.clone()).await;
            assert_eq!(reply["decision"], decision, "{call}: {}", reply.text);
        }
    }

    async fn has_rules(&self, rules: Value) {
        self.app.owner.sets_rules(&self.agent, rules).await;
    }
}

fn named(name: &str) -> Value {
    json!({ "type": "tool", "matcher": "exact", "pattern": name })
}

#[tokio::test]
async fn a_rule_is_built_from_a_recent_call_with_no_pointer_or_type_typed() {
    let scene = Scene::new().await;
    let ship = |customer: &str, total: u32| {
        let args =
            json!({ "customer": customer, "order": { "total": total }, "password": "tulip-7" });
        tool("ship", args)
    };
    scene.agent.asks(&ship("4711", 40)).await;

    let started = scene.rules_page().await.press("ship").await;
    started.assert_lacks("tulip");
    let page = started.press("order.total 40").await;
    let page = page.press("customer 4711").await.press("Add rule").await;

    page.assert_shows(r#"when /order/total is at most 40 and /customer is "4711""#);
    scene.decides("approve", [ship("4711", 39)]).await;
    scene
        .decides("ask", [ship("4711", 41), ship("4712", 5)])
        .await;
}

#[tokio::test]
async fn mail_to_is_a_choice_that_holds_for_every_recipient_of_an_mcp_tool() {
    let scene = Scene::new().await;
    let server = json!({ "type": "mcpServer", "matcher": "exact", "pattern": "outlook" });
    scene.has_rules(json!({ "allow": [server] })).await;
    let mail = |to: &str, cc: &str| {
        let [to, cc] = [to, cc].map(|it| json!([{ "emailAddress": { "address": it } }]));
        let args = json!({ "message": { "toRecipients": to, "ccRecipients": cc } });
        with(tool("send_mail", args), json!({ "server": "outlook" }))
    };
    let bob = "bob@acme.example";
    scene.agent.asks(&mail(bob, bob)).await;
    let rule = |effect, to| {
        [
            ("effect", effect),
            ("type", "tool"),
            ("pattern", "send_mail"),
            ("mail_to", to),
        ]
    };

    (scene.adds(&rule("allow", "acme")).await)
        .assert_status(422)
        .assert_shows("“Mail to” must be domains or addresses");
    (scene
        .adds(&rule("allow", " ACME.example; Pat <pat@partner.example>"))
        .await)
        .assert_shows("when mail goes only to");
    let page = scene.adds(&rule("deny", "@rival.example")).await;

    page.assert_shows(r#"when mail goes to "*@rival.example""#);
    assert_eq!(page.press("Edit").await.value("mail_to"), "rival.example");
    scene
        .decides("approve", [mail("kim@acme.example", "pat@partner.example")])
        .await;
    scene
        .decides("ask", [mail(bob, "sam@partner.example")])
        .await;
    scene
        .decides("decline", [mail(bob, "ray@rival.example")])
        .await;
}

#[tokio::test]
async fn a_condition_is_saved_as_it_was_meant() {
    let scene = Scene::new().await;
    scene
        .agent
        .asks(&tool("pay", json!({ "Amount": "12.50" })))
        .await;
    scene
        .adds_when("deny", "mail", ["to", "eq", "*@rival.example"])
        .await;
    scene
        .adds_when("allow", "ship", ["order.items[0].price", "lte", "50"])
        .await;
    scene
        .adds_when("allow", "credit", ["customer", "eq", "4711"])
        .await;
    scene
        .adds_when("allow", "merge", ["branch", "in", "dev, fix/*"])
        .await;

    let mail = |to: &str| tool("mail", json!({ "to": [to] }));
    scene.decides("decline", [mail("ray@rival.example")]).await;
    let passing = [
        tool("ship", json!({ "order": { "items": [{ "price": 50 }] } })),
        tool("credit", json!({ "customer": "4711" })),
        tool("credit", json!({ "customer": 4711 })),
        tool("merge", json!({ "branch": "fix/cart" })),
        tool("merge", json!({ "branch": "dev" })),
    ];
    scene.decides("approve", passing).await;
    let others = [
        mail("bob@acme.example"),
        tool("merge", json!({ "branch": "main" })),
    ];
    scene.decides("ask", others).await;
    (scene
        .adds_when("allow", "pay", ["amount", "lte", "50"])
        .await)
        .assert_status(422)
        .assert_shows("/Amount, which calls send as text");
}

#[tokio::test]
async fn a_star_typed_into_an_exact_rule_is_a_wildcard_and_optional_survives_an_edit() {
    let scene = Scene::new().await;
    let when = json!([{ "arg": "/amount", "op": "eq", "value": 5 }]);
    let rule = with(named("refund"), json!({ "when": when }));
    scene.has_rules(json!({ "allow": [rule] })).await;
    let editing = scene.rules_page().await.press("Edit").await;
    let page = editing
        .fill("when_optional", "0")
        .press("Save this rule")
        .await;
    let editing = page.press("Edit").await.fill("pattern", "refund*");

    let page = editing.press("Save this rule").await;

    page.assert_shows("fits “refund*”, when /amount is 5 (or is left out)");
    scene
        .decides("approve", [tool("refund_order", json!({}))])
        .await;

    let make = json!({ "type": "shell", "matcher": "exact", "pattern": "make test" });
    scene.has_rules(json!({ "allow": [make] })).await;
    let editing = scene.rules_page().await.press("Edit").await;
    editing
        .fill("pattern", "make test*")
        .press("Save this rule")
        .await;
    scene.decides("approve", [shell("make test-unit")]).await;
}

#[tokio::test]
async fn remove_can_be_undone_without_losing_a_later_change_and_a_stale_one_says_so() {
    let scene = Scene::new().await;
    scene
        .has_rules(json!({ "deny": [named("erase"), named("wipe")] }))
        .await;
    let page = scene.rules_page().await;

    let removed = page.press("Remove").await;
    removed.assert_shows("The rule is removed.");
    scene.decides("ask", [tool("erase", json!({}))]).await;
    (page.press("Remove").await)
        .assert_status(409)
        .assert_shows("had already been changed or removed")
        .assert_lacks("The rules are saved.");

    scene
        .has_rules(json!({ "deny": [named("wipe"), named("drop")] }))
        .await;
    for _ in 0..2 {
        removed
            .press("Undo")
            .await
            .assert_shows("The rule is back.");
    }
    let rules = scene.app.owner.get(&scene.agent.path("/rules")).await;
    assert_eq!(rules["deny"], json!(["erase", "wipe", "drop"].map(named)));
}

#[tokio::test]
async fn an_earlier_version_is_restored_from_the_list_of_changes() {
    let scene = Scene::new().await;
    scene.has_rules(json!({ "deny": [named("erase")] })).await;
    scene
        .has_rules(json!({ "packs": ["careful"], "deny": [] }))
        .await;
    let page = scene.rules_page().await;
    let versions = page.click("Who changed these rules, and how").await;
    versions
        .assert_shows("In force")
        .assert_lacks("Restore version 2");

    let restored = versions.press("Restore version 1").await;

    restored.assert_shows("Version 1 of the rules is restored.");
    assert!(restored.texts(".packs .badge").iter().all(|it| it == "Off"));
    scene.decides("decline", [tool("erase", json!({}))]).await;
}

#[tokio::test]
async fn each_budget_shows_its_use_until_that_has_aged_out() {
    let scene = Scene::new().await;
    let sum = json!({ "arg": "/amount", "max": 100 });
    let each = json!({ "budget": { "per": "hour", "calls": 5, "sum": sum, "each": "user" } });
    scene
        .has_rules(json!({ "allow": [with(named("refund"), each)] }))
        .await;
    let shared = with(
        named("ping"),
        json!({ "budget": { "per": "day", "calls": 9 } }),
    );
    let owner = &scene.app.owner;
    owner
        .put("/v1/rules", json!({ "allow": [shared] }))
        .await
        .expect(200);
    let ask = scene.agent.asks(&tool("note", json!({}))).await;
    let bounded = json!({ "decision": "approve", "budget": { "per": "week", "calls": 3 } });
    owner.answers(&ask, bounded).await.expect(200);
    for call in [
        with(refund(10), json!({ "user": "acme:ann" })),
        with(refund(80), json!({ "user": "acme:ann" })),
        with(refund(7), json!({ "user": "acme:bob" })),
        refund(1),
        tool("ping", json!({})),
        tool("note", json!({ "text": "later" })),
    ] {
        scene.agent.calls(&call).await.is("approved");
    }

    assert_eq!(
        scene.agent_page().await.texts(".used"),
        ["Used in the last week: 1 of 3 calls."]
    );
    assert_eq!(
        scene.rules_page().await.texts(".used"),
        [
            "Used by “acme:ann” in the last hour: 2 of 5 calls, and 90 of a total of 100.",
            "Used by “acme:bob” in the last hour: 1 of 5 calls, and 7 of a total of 100.",
            "Used by calls with no user in the last hour: 1 of 5 calls, and 1 of a total of 100.",
            "Used in the last day: 1 of 9 calls.",
        ]
    );
    scene
        .app
        .advance(std::time::Duration::from_secs(3601))
        .await;
    (scene.rules_page().await)
        .assert_shows("Used in the last hour: 0 of 5 calls")
        .assert_lacks("Used by");
}

#[tokio::test]
async fn a_preview_never_says_none_beside_calls_that_it_could_not_judge() {
    let scene = Scene::new().await;
    let call = tool("sign_in", json!({ "password": "tulip" }));
    scene
        .app
        .owner
        .approves_once(&scene.agent.asks(&call).await)
        .await;
    scene.agent.calls(&call).await.is("approved");
    let fields = [
        ("type", "tool"),
        ("pattern", "sign_in"),
        ("when_arg", "password"),
        ("when_op", "eq"),
        ("when_value", "x"),
    ];
    let page = scene.rules_page().await;
    let page = fields.iter().fold(page, |page, it| page.fill(it.0, it.1));

    (page.press("Try it on past calls").await)
        .assert_shows("1 could not be judged")
        .assert_lacks("None would");
}
