//! Which call each harness's tools become.

use askfirst::client::hook::Harness::{self, ClaudeCode, Codex, Cursor, Gemini};
use serde_json::json;

use crate::hooks::desk::Desk;
use crate::hooks::machine::{Machine, Said};

async fn desk_with_servers_enabled() -> Desk {
    let desk = Desk::new().await;
    let any = json!({ "allow": [{ "type": "mcpServer", "matcher": "glob", "pattern": "*" }] });
    desk.app.owner.sets_rules(&desk.agent, any).await;
    desk
}

#[tokio::test]
async fn a_command_is_a_shell_call_with_its_directory_and_session() {
    let desk = Desk::new().await;
    for &harness in Harness::ALL {
        let card = desk
            .card(harness, &desk.shell(harness, "make deploy"))
            .await;
        assert_eq!(card["subject"], "shell");
        assert_eq!(card["command"], "make deploy");
        assert_eq!(card["cwd"], json!(desk.project));
        assert_eq!(
            (&card["session"], &card["harness"]),
            (&json!("s1"), &json!(harness))
        );
    }
    let watch = desk.tool(ClaudeCode, "Monitor", json!({ "command": "npm start" }));
    assert_eq!(desk.card(ClaudeCode, &watch).await["subject"], "shell");
    let elsewhere = desk.tool(
        Gemini,
        "run_shell_command",
        json!({ "command": "make", "dir_path": "web" }),
    );
    assert_eq!(desk.card(Gemini, &elsewhere).await["cwd"], desk.path("web"));
}

#[tokio::test]
async fn an_mcp_call_names_its_server_tool_and_arguments() {
    let desk = desk_with_servers_enabled().await;
    for &harness in Harness::ALL {
        let args = json!({ "description": "It breaks", "path": "/v1/issues" });
        let card = desk
            .card(
                harness,
                &desk.mcp(harness, "bug_db", "create_issue", args.clone()),
            )
            .await;
        assert_eq!(card["subject"], "mcpTool");
        assert_eq!(
            (&card["server"], &card["tool"]),
            (&json!("bug_db"), &json!("create_issue"))
        );
        assert_eq!(card["args"], args);
        assert_eq!(card["approve_scopes"]["default"], "once");
    }
    let mut event = desk.mcp(ClaudeCode, "a__b", "send", json!({}));
    event["mcp_server"] = json!({ "name": "a__b" });
    let card = desk.card(ClaudeCode, &event).await;
    assert_eq!(
        (&card["server"], &card["tool"]),
        (&json!("a__b"), &json!("send"))
    );
}

#[tokio::test]
async fn an_mcp_tool_named_like_a_built_in_read_still_asks() {
    let desk = Desk::new().await;
    let mut event = desk.mcp(Gemini, "files", "glob", json!({}));
    event["tool_name"] = "glob".into();
    assert_eq!(desk.card(Gemini, &event).await["server"], "files");
}

#[tokio::test]
async fn a_tool_that_runs_anything_is_never_granted_as_a_whole() {
    let desk = desk_with_servers_enabled().await;
    for (harness, event) in [
        (
            ClaudeCode,
            desk.tool(ClaudeCode, "PowerShell", json!({ "command": "dir" })),
        ),
        (
            ClaudeCode,
            desk.tool(ClaudeCode, "Workflow", json!({ "name": "release" })),
        ),
        (
            ClaudeCode,
            desk.mcp(ClaudeCode, "ide", "executeCode", json!({ "text": "1" })),
        ),
        (Codex, desk.tool(Codex, "js_repl", json!({ "input": "1" }))),
        (
            Gemini,
            desk.mcp(Gemini, "box", "start", json!({ "argv": ["make"] })),
        ),
        (
            Cursor,
            desk.mcp(Cursor, "box", "run_in_terminal", json!({})),
        ),
    ] {
        let card = desk.card(harness, &event).await;
        assert_eq!(
            card["approve_scopes"]["offered"],
            json!(["once"]),
            "{event}"
        );
    }
}

#[tokio::test]
async fn a_tool_that_is_not_known_asks() {
    let desk = Desk::new().await;
    for &harness in Harness::ALL {
        let card = desk
            .card(
                harness,
                &desk.tool(harness, "Teleport", json!({ "to": "x" })),
            )
            .await;
        assert_eq!(
            (&card["subject"], &card["tool"]),
            (&json!("tool"), &json!("Teleport"))
        );
    }
}

#[tokio::test]
async fn reads_and_bookkeeping_get_no_opinion_and_need_no_server() {
    let machine = Machine::new();
    for &harness in Harness::ALL {
        let read = machine.read(harness, &machine.path("README.md"));
        machine.hook(harness, &read).await.abstains();
    }
    for (harness, names) in [
        (
            ClaudeCode,
            &["Glob", "Grep", "TodoWrite", "Agent", "ExitPlanMode"][..],
        ),
        (
            Codex,
            &[
                "update_plan",
                "list_mcp_resources",
                "clocksleep",
                "collaborationwait_agent",
            ],
        ),
        (
            Gemini,
            &["glob", "grep_search", "list_directory", "write_todos"],
        ),
        (Cursor, &["Grep", "TodoWrite"]),
    ] {
        for name in names {
            machine
                .hook(harness, &machine.tool(harness, name, json!({})))
                .await
                .abstains();
        }
    }
}

#[tokio::test]
async fn a_reworded_retry_is_the_same_call() {
    let desk = Desk::new().await;
    for (harness, name, prose, input) in [
        (
            ClaudeCode,
            "Bash",
            "description",
            json!({ "command": "make" }),
        ),
        (
            ClaudeCode,
            "PowerShell",
            "description",
            json!({ "command": "make" }),
        ),
        (
            ClaudeCode,
            "WebFetch",
            "prompt",
            json!({ "url": "https://example.org/" }),
        ),
        (
            Gemini,
            "run_shell_command",
            "description",
            json!({ "command": "make" }),
        ),
        (
            Gemini,
            "replace",
            "instruction",
            json!({ "file_path": desk.path("a"), "new_string": "b" }),
        ),
    ] {
        let worded = |words: &str| {
            let mut event = desk.tool(harness, name, input.clone());
            event["tool_input"][prose] = words.into();
            event["tool_use_id"] = words.into();
            event
        };
        let first = desk.card(harness, &worded("At first")).await;
        assert_eq!(first["justification"], "At first");
        assert_eq!(
            first["id"],
            desk.hook(harness, &worded("In other words")).await.asks()
        );
    }
}

#[tokio::test]
async fn a_yes_to_a_fetch_stands_for_its_host_alone() {
    let desk = Desk::new().await;
    for (harness, name, input) in [
        (
            ClaudeCode,
            "WebFetch",
            json!({ "url": "https://docs.example.org/a" }),
        ),
        (
            Gemini,
            "web_fetch",
            json!({ "prompt": "Sum up https://docs.example.org/a for me" }),
        ),
    ] {
        let card = desk.card(harness, &desk.tool(harness, name, input)).await;
        assert_eq!(card["grant_preview"]["host"], "docs.example.org");
    }
}

#[tokio::test]
async fn every_digit_arrives_through_a_byte_order_mark_and_crlf() {
    let desk = Desk::new().await;
    let input =
        "\u{feff}{\r\n\"tool_name\":\"Refund\",\"tool_input\":{\"order\":9007199254740993.10}}\r\n";
    let hook = desk
        .start_hook(ClaudeCode, &["--wait", "0"], input.as_bytes())
        .await;
    let ask = Said::by(ClaudeCode, hook).await.asks();
    let card = desk.app.owner.get(&format!("/v1/asks/{ask}")).await;
    assert!(card.text.contains("9007199254740993.10"), "{}", card.text);
}

#[tokio::test]
async fn a_subagent_that_no_hook_would_see_and_cursors_fetches_and_searches_are_gated() {
    let desk = Desk::new().await;
    let agent = |isolation: &str| {
        desk.tool(
            ClaudeCode,
            "Agent",
            json!({ "prompt": "Ship it.", "isolation": isolation }),
        )
    };
    desk.hook(ClaudeCode, &agent("worktree")).await.abstains();
    let card = desk.card(ClaudeCode, &agent("remote")).await;
    assert_eq!(card["approve_scopes"]["offered"], json!(["once"]));

    for (name, input) in [
        ("WebFetch", json!({ "url": "https://example.org/" })),
        ("Grep", json!({ "pattern": "KEY", "file_path": ".env" })),
    ] {
        desk.hook(Cursor, &desk.tool(Cursor, name, input))
            .await
            .asks();
    }
}
