//! A rule that cannot do what it seems to is never saved silently.

use serde_json::{Value, json};

use crate::gate::{ASKS, entry, with};
use crate::support::{TestApp, shell, tool};

#[tokio::test]
async fn what_is_unambiguous_is_repaired_and_the_reply_says_so() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;
    let typed = json!({
        "allow": [entry("shell", "exact", "make"), entry("tool", "exact", "Bash(cargo test:*)")],
        "deny": [entry("shell", "glob", "git  push *")],
    });

    let saved = app
        .owner
        .put(&agent.path("/rules"), typed)
        .await
        .expect(200);

    assert_eq!(saved["allow"][1], entry("shell", "prefix", "cargo test"));
    assert_eq!(saved["deny"][0], entry("shell", "glob", "git push *"));
    let warnings = saved["warnings"].as_array().unwrap();
    let positions: Vec<&Value> = warnings.iter().map(|it| &it["position"]).collect();
    assert_eq!(positions, ["deny[0]", "allow[1]"]);
    agent.gets("approved", [shell("cargo test -p x")]).await;
    agent.gets(ASKS, [shell("cargo testing")]).await;

    let again = serde_json::from_str(&saved.text).unwrap();
    let again = app
        .owner
        .put(&agent.path("/rules"), again)
        .await
        .expect(200);
    assert!(!again.text.contains("warnings"), "{}", again.text);
}

#[tokio::test]
async fn an_entry_that_can_never_match_is_saved_with_a_warning() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;
    let impossible = json!([
        { "arg": "/cents", "op": "gte", "value": 10 },
        { "arg": "/cents", "op": "lte", "value": 5 },
    ]);
    let denied = entry("tool", "exact", "send");

    for (allow, cause) in [
        (
            entry("shell", "glob", "npm ci && npm test*"),
            "one entry for each",
        ),
        (entry("shell", "exact", "npm test*"), "matcher glob"),
        (entry("shell", "glob", "^npm test"), "regular expression"),
        (entry("tool", "exact", "Read(./docs/**)"), "no parentheses"),
        (entry("mcpTool", "exact", "mcp__wiki__read"), "own name"),
        (
            with(entry("tool", "exact", "refund"), "when", impossible),
            "no value",
        ),
        (denied.clone(), "deny[0]"),
    ] {
        let rules = json!({ "allow": [allow], "deny": [denied] });
        let saved = app
            .owner
            .put(&agent.path("/rules"), rules)
            .await
            .expect(200);
        assert_eq!(saved.string("/warnings/0/position"), "allow[0]");
        assert!(
            saved.string("/warnings/0/message").contains(cause),
            "{}",
            saved.text
        );
    }
}

#[tokio::test]
async fn a_list_of_costly_patterns_is_refused_before_its_end_is_read() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;
    let mut deny: Vec<Value> = (1..10_000)
        .map(|n| entry("tool", "regexp", &format!(r"{n}\w{{200}}")))
        .collect();
    deny.push(entry("tool", "regexp", "(unclosed"));

    let refusal = app
        .owner
        .put(&agent.path("/rules"), json!({ "deny": deny }))
        .await;

    assert!(
        refusal
            .refuses("deny")
            .string("/detail")
            .contains("too large")
    );
}

#[tokio::test]
async fn thousands_of_tests_find_their_argument_beside_a_large_one() {
    let app = TestApp::start().await;
    let for_order = |n: u32| {
        let when = json!([{ "arg": "/z/order", "op": "eq", "value": n }]);
        with(entry("tool", "exact", "refund"), "when", when)
    };
    let allow: Vec<Value> = (0..3000).map(for_order).collect();
    let agent = app.agent_with(json!({ "allow": allow })).await;
    let refund = |order| {
        tool(
            "refund",
            json!({ "a": vec![0; 20_000], "z": { "order": order } }),
        )
    };

    agent.gets("approved", [refund(2999)]).await;
    agent.gets(ASKS, [refund(3000)]).await;
}

#[tokio::test]
async fn sending_only_packs_keeps_the_rules() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let deny = json!([{ "type": "tool", "matcher": "exact", "pattern": "wipe" }]);
    for path in [agent.path("/rules"), "/v1/rules".to_owned()] {
        app.owner
            .put(&path, json!({ "deny": deny }))
            .await
            .expect(200);

        let saved = app.owner.put(&path, json!({ "packs": ["coding"] })).await;

        assert_eq!(
            (&saved["deny"], &saved["packs"]),
            (&deny, &json!(["coding"]))
        );
    }
}
