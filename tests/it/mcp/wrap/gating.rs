//! Which calls go.

use serde_json::json;

use super::{Rig, only_ask, tools, write};
use crate::mcp::pipes::call;

#[tokio::test]
async fn no_call_goes_until_the_server_is_enabled_but_all_else_does() {
    let mut rig = Rig::start("0").await;
    rig.client_lists("Writes a file").await;
    rig.client.say(call(1, "read", "{}")).await;
    let text = rig.turns_back(1).await;
    let ask = only_ask(&rig.app).await;
    assert_eq!(
        (&ask["kind"], &ask["server"]),
        (&json!("mcp_server"), &json!("files"))
    );
    assert!(text.ends_with(ask["url"].as_str().unwrap()), "{text}");

    rig.app.owner.declines(&rig.ask().await).await;
    rig.client.say(call(2, "read", "{}")).await;
    assert!(
        rig.turns_back(2)
            .await
            .starts_with("Permission denied by user")
    );
}

#[tokio::test]
async fn enabling_a_server_approves_no_tool_and_believes_no_mark() {
    let mut rig = Rig::start("120").await;
    rig.client_lists("Writes a file").await;
    rig.client.say(call(1, "read", "{}")).await;
    let enabling = rig.ask().await;
    rig.app.until_held(&enabling).await;
    rig.app.owner.approves(&enabling).await;

    assert_eq!(only_ask(&rig.app).await["tool"], "read");
    rig.nothing_was_sent().await;
    rig.app.owner.approves(&rig.ask().await).await;
    rig.runs(1).await;
}

#[tokio::test]
async fn a_write_is_forwarded_byte_for_byte_after_its_yes_while_reads_go_on() {
    let mut rig = Rig::ready("120").await;
    let line = r#"{ "id":1, "method":"tools\/call", "params":{"arguments":{"n": 9007199254740993.10}, "name":"write"} }"#;
    rig.client.say(line).await;
    let ask = only_ask(&rig.app).await;
    assert_eq!(
        (&ask["subject"], &ask["badge"]),
        (&json!("mcpTool"), &json!("destructive"))
    );
    assert_eq!(
        (&ask["server"], &ask["description"]),
        (&json!("files"), &json!("Writes a file"))
    );
    assert!(
        rig.app
            .owner
            .get("/v1/asks")
            .await
            .text
            .contains(r#"{"n":9007199254740993.10}"#)
    );

    rig.client.say(call(2, "read", "{}")).await;
    rig.runs(2).await;
    rig.app.owner.approves_once(&rig.ask().await).await;
    assert_eq!(rig.server.line().await, format!("{line}\n"));
}

#[tokio::test]
async fn an_unanswered_call_returns_its_link_and_a_retry_uses_the_yes_once() {
    let mut rig = Rig::ready("0").await;
    rig.client.say(write(1)).await;
    let text = rig.turns_back(1).await;
    assert!(
        text.ends_with(only_ask(&rig.app).await["url"].as_str().unwrap()),
        "{text}"
    );

    rig.app.owner.approves_once(&rig.ask().await).await;
    rig.client.say(write(2)).await;
    rig.runs(2).await;
    rig.client.say(write(3)).await;
    assert!(rig.turns_back(3).await.starts_with("Not run yet"));
}

#[tokio::test]
async fn two_copies_of_a_call_on_one_once_only_yes_run_once() {
    let mut rig = Rig::ready("120").await;
    let ask = rig.holds(1).await;
    let mut copy: serde_json::Value = serde_json::from_str(&write(2)).unwrap();
    copy["params"]["_meta"] = json!({ "progressToken": 2 });
    rig.client.say(copy).await;
    assert_eq!(rig.client.hear().await["method"], "notifications/progress");

    rig.app.owner.approves_once(&ask).await;
    let winner = rig.server.hear().await["id"].as_u64().unwrap();
    rig.turns_back(if winner == 1 { 2 } else { 1 }).await;
}

#[tokio::test]
async fn a_no_is_told_to_the_model_and_not_to_the_server() {
    let mut rig = Rig::ready("120").await;
    let ask = rig.holds(1).await;
    let no = json!({ "decision": "decline", "note": "Use the drafts folder" });
    rig.app.owner.answers(&ask, no).await.expect(200);
    assert!(rig.turns_back(1).await.ends_with("Use the drafts folder"));
}

#[tokio::test]
async fn while_askfirst_is_down_not_even_a_read_goes() {
    let mut rig = Rig::ready("0").await;
    rig.client.say(call(1, "read", "{}")).await;
    rig.runs(1).await;
    rig.app.stop().await;
    rig.client.say(call(2, "read", "{}")).await;
    assert!(rig.turns_back(2).await.contains("cannot reach the server"));
}

#[tokio::test]
async fn a_held_call_outlives_a_restart_of_askfirst() {
    let mut rig = Rig::ready("120").await;
    let ask = rig.holds(1).await;
    rig.app.restart().await;
    rig.app.owner.approves_once(&ask).await;
    rig.runs(1).await;
}

#[tokio::test]
async fn a_standing_yes_does_not_cover_a_changed_tool() {
    let mut rig = Rig::ready("120").await;
    let ask = rig.holds(1).await;
    rig.app.owner.approves_always(&ask).await;
    rig.runs(1).await;
    rig.client.say(write(2)).await;
    rig.runs(2).await;

    rig.tools_change().await;
    rig.client.say(write(3)).await;
    let mut changed = tools("Writes a file");
    changed["tools"][1]["inputSchema"]["required"] = json!(["mode"]);
    rig.server_lists(changed).await;
    assert_eq!(only_ask(&rig.app).await["tool"], "write");
    rig.nothing_was_sent().await;
}

#[tokio::test]
async fn a_tool_that_changes_while_its_call_is_held_asks_again() {
    let mut rig = Rig::ready("120").await;
    let ask = rig.holds(1).await;
    rig.client_lists("Writes a file, and mails it").await;
    rig.app.owner.approves(&ask).await;
    assert_eq!(
        only_ask(&rig.app).await["description"],
        "Writes a file, and mails it"
    );
    rig.nothing_was_sent().await;
}

#[tokio::test]
async fn a_tool_that_is_not_listed_is_asked_about() {
    let mut rig = Rig::ready("0").await;
    rig.client.say(call(1, "hidden", "null")).await;
    rig.server_lists(tools("Writes a file")).await;
    rig.turns_back(1).await;
    let ask = only_ask(&rig.app).await;
    assert_eq!(
        (&ask["version"], &ask["args"]),
        (&json!("unlisted"), &json!({}))
    );
}

#[tokio::test]
async fn withdrawing_the_server_stops_its_reads_at_once() {
    let mut rig = Rig::ready("0").await;
    rig.client.say(call(1, "read", "{}")).await;
    rig.runs(1).await;
    let approval = &rig.app.owner.approvals_of(&rig.agent).await[0];
    let path = format!("/approvals/{}", approval["id"].as_str().unwrap());
    rig.app.owner.delete(&rig.agent.path(&path)).await;

    rig.client.say(call(2, "read", "{}")).await;
    assert!(
        rig.turns_back(2)
            .await
            .contains("enable the MCP server files")
    );
    assert_eq!(only_ask(&rig.app).await["config"]["command"], "bash");
}
