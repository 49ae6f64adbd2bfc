//! `askfirst rules test`, `diff` and `apply`.

use serde_json::json;

use crate::hooks::desk::Desk;
use crate::hooks::machine::{Machine, text};

const RULES: &str = "\u{feff}// For the coder.\r
{
  \"agent\": \" Coder\",
  \"packs\": [\"no-force-push\"],
  \"allow\": [{ \"type\": \"shell\", \"matcher\": \"prefix\", \"pattern\": \" make \" }], /* é */
  \"deny\": [
    { \"type\": \"tool\", \"matcher\": \"exact\", \"pattern\": \"refund\",
      \"when\": [{ \"arg\": \"/cents\", \"op\": \"gte\", \"value\": 9007199254740993 }] },
  ],
  \"examples\": [
    { \"call\": { \"kind\": \"shell\", \"command\": \"make all\" }, \"expect\": \"approve\" },
    { \"call\": { \"kind\": \"shell\", \"command\": \"git push\" }, \"expect\": \"ask\" },
    { \"call\": { \"kind\": \"shell\", \"command\": \"git push -f\" }, \"expect\": \"decline\" },
  ],
}";

/// Runs `askfirst rules VERB` on a file that holds `rules`. Gives its status and all that it printed.
async fn rules(machine: &Machine, verb: &str, rules: &str, flags: &[&str]) -> (i32, String) {
    machine.put("project/rules.json", rules);
    let output = machine
        .askfirst(&[&["rules", verb, "rules.json"], flags].concat())
        .await;
    let printed = [text(&output.stdout), text(&output.stderr)].concat();
    (output.status.code().unwrap(), printed)
}

async fn desk_with_a_token() -> Desk {
    let mut desk = Desk::new().await;
    let token = desk.app.owner.key.clone();
    desk.machine.variables.push(("ASKFIRST_TOKEN", token));
    desk
}

#[tokio::test]
async fn examples_are_tried_with_no_server_and_a_failure_names_its_line() {
    let machine = Machine::new();
    let (status, printed) = rules(&machine, "test", RULES, &[]).await;
    assert!(status == 0 && printed.contains("3 of 3"), "{printed}");
    let (status, printed) =
        rules(&machine, "test", &RULES.replace("git push\"", "ls\""), &[]).await;
    assert_eq!(status, 1);
    assert!(
        printed.contains("rules.json:12: expected ask, and got approve"),
        "{printed}"
    );
}

#[tokio::test]
async fn diff_shows_what_apply_then_does() {
    let desk = desk_with_a_token().await;
    let old = json!({ "type": "tool", "matcher": "exact", "pattern": "old" });
    desk.sets_rules(json!({ "escalate": [old] })).await;
    let (status, diff) = rules(&desk, "diff", RULES, &[]).await;
    let signs: Vec<_> = diff.lines().filter_map(|line| line.get(..6)).collect();
    assert_eq!(
        (status, signs),
        (1, vec!["- esca", "+ pack", "+ allo", "+ deny"])
    );

    let (status, printed) = rules(&desk, "apply", RULES, &[]).await;
    assert!(status == 0 && printed.contains(&diff), "{printed}");
    let stored = desk.app.owner.get(&desk.agent.path("/rules")).await;
    assert!(stored.text.contains("9007199254740993") && !stored.text.contains("old"));
    assert_eq!(rules(&desk, "diff", RULES, &[]).await.0, 0);
    let packs_unsaid = RULES.replace("\"packs\": [\"no-force-push\"],", "");
    assert_eq!(
        rules(&desk, "diff", &packs_unsaid, &["--agent", &desk.agent.id])
            .await
            .0,
        0
    );

    let for_all = json!({ "deny": [old] });
    assert_eq!(
        rules(&desk, "apply", &for_all.to_string(), &["--all-agents"])
            .await
            .0,
        0
    );
    assert_eq!(
        desk.app.owner.get("/v1/rules").await["deny"],
        for_all["deny"]
    );
}

#[tokio::test]
async fn a_mistake_names_its_line_and_changes_nothing() {
    let desk = desk_with_a_token().await;
    let before = desk.app.owner.get(&desk.agent.path("/rules")).await.text;
    for (right, wrong, complaint) in [
        ("\"no-force-push\"", "\"no-push\"", "rules.json:4: "),
        (
            "\"prefix\", \"pattern\": \" make \"",
            "\"regexp\", \"pattern\": \"(\"",
            "rules.json:5: `allow[0].pattern`",
        ),
        ("\"deny\"", "\"denny\"", "rules.json:6: `denny`"),
        (
            "\"matcher\": \"exact\",",
            "",
            "rules.json:7: `deny[0].matcher` is required",
        ),
        ("\"gte\"", "\"over\"", "rules.json:8: `deny[0].when[0].op`"),
        ("\"gte\"", "'gte'", "rules.json:8: this is not JSON"),
        (
            "\"expect\": \"ask\" }",
            "\"expect\": }",
            "rules.json:12: this is not JSON",
        ),
        (
            "\"command\": \"git push\"",
            "\"tool\": \"x\"",
            "rules.json:12: `examples[1].call.command`",
        ),
        (
            "\"decline\"",
            "\"approve\"",
            "rules.json:13: expected approve",
        ),
        ("Coder", "nobody", "no agent called nobody"),
        (RULES, " ", "is empty"),
    ] {
        let (status, printed) = rules(&desk, "apply", &RULES.replace(right, wrong), &[]).await;
        assert!(status != 0 && printed.contains(complaint), "{printed}");
    }
    assert_eq!(
        desk.app.owner.get(&desk.agent.path("/rules")).await.text,
        before
    );
}

#[tokio::test]
async fn an_agent_can_neither_apply_rules_nor_be_allowed_to() {
    let desk = Desk::in_bypass().await;
    for flags in [&[][..], &["--token", &desk.agent.key]] {
        let (status, printed) = rules(&desk, "apply", RULES, flags).await;
        assert!(
            status == 2 && printed.contains("personal token"),
            "{printed}"
        );
    }
    for (command, status) in [
        ("askfirst rules apply rules.json", "declined"),
        (
            "ASKFIRST_TOKEN=x ./bin/askfirst rules apply --agent a r.json",
            "declined",
        ),
        (
            "cd ci && sh -c 'askfirst rules \"apply\" r.json'",
            "declined",
        ),
        ("askfirst hook install codex --pack=coding", "declined"),
        ("askfirst rules diff apply", "approved"),
        ("askfirst rules test rules.json", "approved"),
    ] {
        desk.agent
            .calls(&crate::support::shell(command))
            .await
            .is(status);
    }
}

#[tokio::test]
async fn each_example_meets_a_budget_from_which_nothing_is_spent() {
    let refund = |cents: u32, expect: &str| json!({ "call": { "kind": "tool", "tool": "refund", "args": { "cents": cents } }, "expect": expect });
    let file = json!({
        "allow": [{ "name": "Small refunds", "type": "tool", "matcher": "exact", "pattern": "refund",
            "when": [{ "arg": "/cents", "op": "lte", "value": 5000 }],
            "budget": { "per": "day", "calls": 1, "sum": { "arg": "/cents", "max": 4500 } } }],
        "examples": [refund(4000, "approve"), refund(4000, "approve"), refund(4600, "ask"), refund(5001, "ask")],
    });
    let (status, printed) = rules(&Machine::new(), "test", &file.to_string(), &[]).await;
    assert!(status == 0 && printed.contains("4 of 4"), "{printed}");
}

#[tokio::test]
async fn a_file_that_powershell_wrote_is_read_and_one_that_is_no_text_is_refused() {
    let machine = Machine::new();
    let little: Vec<u8> = RULES.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = RULES.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for (bytes, said) in [
        (little, "3 of 3"),
        (big, "3 of 3"),
        (b"{} // \xe9".to_vec(), "not text"),
    ] {
        std::fs::write(machine.path("rules.json"), bytes).unwrap();
        let output = machine.askfirst(&["rules", "test", "rules.json"]).await;
        let printed = [text(&output.stdout), text(&output.stderr)].concat();
        assert!(printed.contains(said), "{printed}");
    }
}
