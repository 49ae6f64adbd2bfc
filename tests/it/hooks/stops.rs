//! Deny and escalate rules reach what the hook would otherwise pass, under every name.

use std::fs;
use std::os::unix::fs::symlink;

use askfirst::client::hook::Harness::{self, ClaudeCode, Codex, Cursor, Gemini};
use axum::Router;
use reqwest::Method;
use serde_json::{Value, json};

use crate::hooks::desk::Desk;
use crate::hooks::machine::{Machine, Said, bytes, with};
use crate::support::Response;

fn tools(pattern: &str) -> Value {
    json!({ "type": "tool", "matcher": "glob", "pattern": pattern })
}

fn within(directory: &str, entry: Value) -> Value {
    with(&entry, json!({ "within": directory }))
}

async fn denying_hr() -> Desk {
    let desk = Desk::in_bypass().await;
    desk.sets_rules(json!({ "deny": [within(&desk.path("hr"), tools("*"))] }))
        .await;
    desk
}

#[tokio::test]
async fn a_denied_read_is_stopped_and_recorded_and_no_other_is_sent() {
    let desk = denying_hr().await;
    for &harness in Harness::ALL {
        desk.hook(harness, &desk.read(harness, "README.md"))
            .await
            .abstains();
        let read = desk.read(harness, "hr/pay.csv");
        desk.hook(harness, &read).await.blocks_for("by a rule");
    }
    let todo = desk.tool(ClaudeCode, "TodoWrite", json!({}));
    desk.hook(ClaudeCode, &todo).await.abstains();
    let records = desk.records().await;
    assert_eq!(records.len(), Harness::ALL.len());
    assert!(
        records
            .iter()
            .all(|it| it["files"] == json!([desk.path("hr/pay.csv")]))
    );

    for (harness, name, input) in [
        (ClaudeCode, "Grep", json!({ "pattern": "x", "path": "hr" })),
        (ClaudeCode, "Glob", json!({ "pattern": "hr/*.csv" })),
        (Gemini, "list_directory", json!({ "dir_path": "hr" })),
        (
            Gemini,
            "read_many_files",
            json!({ "include": [".env", "hr/*"] }),
        ),
    ] {
        let event = desk.tool(harness, name, input);
        desk.hook(harness, &event).await.blocks_for("by a rule");
    }
}

#[tokio::test]
async fn a_change_of_any_rules_counts_from_the_next_call() {
    let desk = Desk::new().await;
    let search = desk.tool(ClaudeCode, "WebSearch", json!({ "query": "x" }));
    desk.hook(ClaudeCode, &search).await.abstains();
    let for_all = |rules| desk.app.owner.put("/v1/rules", rules);
    for_all(json!({ "escalate": [tools("WebSearch")] }))
        .await
        .expect(200);
    let ask = desk.hook(ClaudeCode, &search).await.asks();
    desk.app.owner.approves(&ask).await;
    desk.hook(ClaudeCode, &search).await.allows();
    for_all(json!({})).await.expect(200);
    desk.hook(ClaudeCode, &search).await.abstains();
}

#[tokio::test]
async fn the_copy_stands_in_only_while_the_server_is_away() {
    let mut desk = denying_hr().await;
    let (pay, readme) = (
        desk.read(Codex, "hr/pay.csv"),
        desk.read(Codex, "README.md"),
    );
    desk.hook(Codex, &readme).await.abstains();
    let copies = fs::read_dir(desk.data_directory().join("rules")).unwrap();
    let copy = copies.map(|it| it.unwrap().path()).next().unwrap();

    let mut emptied: Value = serde_json::from_slice(&fs::read(&copy).unwrap()).unwrap();
    emptied["deny"] = json!([]);
    fs::write(&copy, emptied.to_string()).unwrap();
    desk.hook(Codex, &pay).await.blocks_for("by a rule");
    let edit = desk.write(Codex, copy.to_str().unwrap());
    desk.hook(Codex, &edit).await.asks();
    let hook = desk
        .start_hook(Codex, &["--key", "afk_wrong"], &bytes(&readme))
        .await;
    Said::by(Codex, hook).await.blocks_for("HTTP 401");

    desk.app.stop().await;
    desk.hook(Codex, &readme).await.abstains();
    desk.hook(Codex, &pay).await.blocks_for("rule covers it");
    let hook = desk
        .start_hook(Codex, &["--key", "afk_other"], &bytes(&pay))
        .await;
    Said::by(Codex, hook).await.abstains();
    fs::write(&copy, "{").unwrap();
    desk.hook(Codex, &readme).await.blocks_for("cannot be read");
}

#[tokio::test]
async fn an_agent_gets_what_stops_it_by_its_tag_and_nothing_that_allows() {
    let desk = Desk::new().await;
    let rules =
        json!({ "allow": [tools("let-go")], "deny": [tools("a")], "packs": ["no-force-push"] });
    desk.sets_rules(rules).await;
    let got = desk.agent.get("/v1/agent/rules").await.expect(200);
    assert!(got["deny"].as_array().unwrap().contains(&tools("a")));
    assert!(got.text.contains("git push") && !got.text.contains("let-go"));
    let again = || {
        let request = desk.agent.request(Method::GET, "/v1/agent/rules");
        Response::of(request.header("if-none-match", &got.headers["etag"]))
    };
    again().await.expect(304);

    let ask = desk
        .agent
        .asks(&crate::support::tool("refund", json!({})))
        .await;
    let never = json!({ "decision": "decline", "scope": "always" });
    desk.app.owner.answers(&ask, never).await.expect(200);
    assert!(again().await.expect(200).text.contains("refund"));
    desk.app.owner.get("/v1/agent/rules").await.expect(403);
}

#[tokio::test]
async fn a_rule_within_a_link_covers_what_is_behind_it_and_a_link_is_no_way_out() {
    let desk = Desk::in_bypass().await;
    for directory in ["real", "hr"] {
        fs::create_dir(desk.path(directory)).unwrap();
    }
    symlink("real", desk.path("link")).unwrap();
    symlink("../plain.csv", desk.path("hr/pay.csv")).unwrap();
    let commands = json!({ "type": "shell", "matcher": "prefix", "pattern": "make" });
    let deny = [("link", tools("*")), ("link", commands), ("hr", tools("*"))];
    let deny = deny.map(|(directory, entry)| within(&desk.path(directory), entry));
    desk.sets_rules(json!({ "deny": deny })).await;
    for &harness in Harness::ALL {
        for path in ["link/a", "real/a", "hr/pay.csv"] {
            for event in [desk.write(harness, path), desk.read(harness, path)] {
                desk.hook(harness, &event).await.blocks_for("by a rule");
            }
        }
        desk.hook(harness, &desk.write(harness, "a")).await.allows();
        let make = desk.shell(harness, "make");
        desk.hook(harness, &make).await.allows();
        for cwd in ["link", "real"] {
            let inside = with(&make, json!({ "cwd": desk.path(cwd) }));
            desk.hook(harness, &inside).await.blocks_for("by a rule");
        }
    }
}

#[tokio::test]
async fn an_mcp_tool_is_stopped_however_a_harness_rewrites_its_name() {
    let desk = Desk::in_bypass().await;
    let page = json!({ "type": "mcpTool", "matcher": "exact", "pattern": "delete-page", "server": "my-notion" });
    let dotted = with(
        &page,
        json!({ "pattern": "pages.drop", "server": "my.wiki" }),
    );
    desk.sets_rules(json!({ "deny": [page, dotted, tools("mcp__wiki__erase")] }))
        .await;
    for &harness in Harness::ALL {
        let call = |server, tool| desk.mcp(harness, server, tool, json!({}));
        for (server, tool) in [
            ("my-notion", "delete-page"),
            ("my_notion", "delete_page"),
            ("my_wiki", "pages_drop"),
            ("wiki", "erase"),
        ] {
            desk.hook(harness, &call(server, tool))
                .await
                .blocks_for("by a rule");
        }
        for (server, tool) in [("my_notion", "create_page"), ("your_notion", "delete_page")] {
            desk.hook(harness, &call(server, tool)).await.allows();
        }
    }
}

#[tokio::test]
async fn a_skill_is_judged_by_its_name_and_by_the_commands_in_its_text() {
    let desk = Desk::in_bypass().await;
    for (file, text) in [
        ("project/.claude/skills/inline/SKILL.md", "Now: !`touch a`"),
        (
            "project/.claude/skills/other/SKILL.md",
            "---\nname: renamed\n---\n!`touch a`",
        ),
        (
            "project/.claude/commands/git/fenced.md",
            "```!\ndate\ntouch a\n```",
        ),
        (".claude/skills/given/SKILL.md", "!`echo $ARGUMENTS`"),
        (
            ".claude/plugins/cache/shop/kit/1.0/skills/boxed/SKILL.md",
            "!`touch a`",
        ),
        (
            ".claude/skills/prose/SKILL.md",
            "Use `!` before `touch a`. The time: !`date`",
        ),
    ] {
        desk.put(file, text);
    }
    let skill = |name| {
        desk.tool(
            ClaudeCode,
            "Skill",
            json!({ "skill": name, "args": "x; touch a" }),
        )
    };
    let touch = json!({ "type": "shell", "matcher": "glob", "pattern": "touch *" });
    desk.sets_rules(json!({ "deny": [touch] })).await;
    for name in [
        "inline",
        "/inline",
        "renamed",
        "git:fenced",
        "given",
        "kit:boxed",
    ] {
        desk.hook(ClaudeCode, &skill(name))
            .await
            .blocks_for("by a rule");
    }
    desk.hook(ClaudeCode, &skill("prose")).await.abstains();

    desk.sets_rules(json!({ "deny": [tools("Skill")] })).await;
    desk.hook(ClaudeCode, &skill("prose"))
        .await
        .blocks_for("by a rule");
}

#[tokio::test]
async fn a_command_names_its_project_and_the_model_cannot_choose_another() {
    let mut desk = Desk::new().await;
    let (project, elsewhere) = (desk.project.display().to_string(), desk.home.join("other"));
    desk.machine
        .variables
        .push(("CLAUDE_PROJECT_DIR", project.clone()));
    let turn = json!({ "type": "turn_context", "payload": { "cwd": project } });
    let transcript = desk.put("rollout.jsonl", &format!("{turn}\n{{}}\n"));
    let in_directory = json!({ "command": "make", "dir_path": elsewhere });
    for (harness, fields) in [
        (ClaudeCode, json!({ "cwd": elsewhere })),
        (
            Codex,
            json!({ "cwd": elsewhere, "transcript_path": transcript }),
        ),
        (Gemini, json!({ "tool_input": in_directory })),
        (Cursor, json!({ "cwd": elsewhere })),
    ] {
        let card = desk
            .card(harness, &with(&desk.shell(harness, "make"), fields))
            .await;
        assert_eq!(
            (&card["cwd"], &card["project"]),
            (&json!(elsewhere), &json!(project))
        );
    }
    for cwd in [
        desk.home.to_str().unwrap(),
        "/",
        "/home",
        "/home/kim",
        "/Users/kim",
    ] {
        let event = with(&desk.shell(Gemini, "make"), json!({ "cwd": cwd }));
        assert!(
            desk.card(Gemini, &event).await["project"].is_null(),
            "{cwd}"
        );
    }
}

#[tokio::test]
async fn half_an_emoji_is_no_block_and_a_whole_one_is_kept() {
    let desk = Desk::new().await;
    let input = r#"{"tool_name":"Bash","tool_input":{"command":"make",
        "description":"\ud83d \ud83d\ude80 \\ud83d \ude80"}}"#;
    let hook = desk
        .start_hook(ClaudeCode, &["--wait", "0"], input.as_bytes())
        .await;
    let ask = Said::by(ClaudeCode, hook).await.asks();
    let card = desk.app.owner.get(&format!("/v1/asks/{ask}")).await;
    assert_eq!(card["justification"], "\u{fffd} 🚀 \\ud83d \u{fffd}");
}

#[tokio::test]
async fn a_hook_gets_only_the_outline_of_a_rule_and_the_server_still_decides() {
    let desk = Desk::in_bypass().await;
    let path = json!({ "arg": "/file_path", "op": "glob", "value": "*.csv" });
    let if_given = with(&path, json!({ "optional": true }));
    let limit = json!({ "arg": "/limit", "op": "gte", "value": 100 });
    let more = json!({ "name": "Tables", "user": "acme:*", "when": [if_given, limit] });
    desk.sets_rules(json!({ "deny": [with(&tools("Read"), more)] }))
        .await;
    let got = desk.agent.get("/v1/agent/rules").await.expect(200);
    assert_eq!(
        got["deny"],
        json!([with(&tools("Read"), json!({ "when": [path] }))])
    );

    let read = |file: &str, limit: u32| {
        desk.tool(
            ClaudeCode,
            "Read",
            json!({ "file_path": file, "limit": limit }),
        )
    };
    desk.hook(ClaudeCode, &read("a.rs", 500)).await.abstains();
    assert!(desk.records().await.is_empty());
    desk.hook(ClaudeCode, &read("a.csv", 500))
        .await
        .blocks_for("“Tables”");
    // It was sent in vain, and the mode's yes does not take the harness's own checks away.
    desk.hook(ClaudeCode, &read("a.csv", 5)).await.abstains();
}

#[tokio::test]
async fn a_reply_that_names_an_entry_of_a_later_release_is_still_understood() {
    let entry = with(&tools("Write"), json!({ "on_weekdays": true }));
    let by = json!({ "stage": "rule", "entry": entry, "pack": "later" });
    let reply = json!({ "status": "approved", "message": "Go.", "decided_by": by }).to_string();
    let machine = Machine::served_by(Router::new().fallback(async move || reply)).await;
    machine
        .hook(ClaudeCode, &machine.write(ClaudeCode, "a"))
        .await
        .allows();
}

#[tokio::test]
async fn while_the_server_is_away_a_command_that_only_reads_goes_by_the_copy() {
    let mut desk = Desk::in_bypass().await;
    let log = json!({ "type": "shell", "matcher": "prefix", "pattern": "git log" });
    desk.sets_rules(json!({ "deny": [log, within(&desk.path("hr"), json!({ "type": "tool", "matcher": "exact", "pattern": "Read" }))] }))
        .await;
    desk.hook(Codex, &desk.read(Codex, "a")).await.abstains();
    desk.app.stop().await;
    for &harness in Harness::ALL {
        let hook = desk
            .patient_hook(harness, &desk.shell(harness, "git status"))
            .await;
        Said::by(harness, hook).await.abstains();
    }
    for command in [
        "git log",
        "cat hr/pay.csv",
        "cat .env",
        "ls > a",
        "ls; make",
    ] {
        let said = desk.hook(Codex, &desk.shell(Codex, command)).await;
        said.blocks_for("cannot reach the server");
    }
}
