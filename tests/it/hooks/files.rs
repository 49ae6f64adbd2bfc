//! A standing yes to a file tool covers the project, and nothing that only seems to be in it.

use std::fs;
use std::os::unix::fs::symlink;

use askfirst::client::hook::Harness::{self, ClaudeCode, Codex, Cursor, Gemini};
use serde_json::json;

use crate::hooks::desk::Desk;

/// A desk where a person has pressed Approve on one write by `harness`.
async fn granted(harness: Harness) -> Desk {
    let desk = Desk::new().await;
    let ask = desk
        .hook(harness, &desk.write(harness, &desk.path("a.txt")))
        .await
        .asks();
    desk.app.owner.approves_always(&ask).await;
    desk
}

#[tokio::test]
async fn a_grant_covers_the_project_and_no_way_out_of_it() {
    for &harness in Harness::ALL {
        let desk = granted(harness).await;
        fs::create_dir(desk.home.join("other")).unwrap();
        symlink(desk.home.join("other"), desk.path("door")).unwrap();
        symlink("../not-yet-there", desk.path("dangling")).unwrap();

        for inside in [desk.path("src/new/b.rs"), "src/../c.rs".to_owned()] {
            desk.hook(harness, &desk.write(harness, &inside))
                .await
                .allows();
        }
        let outside = [
            "../x",
            "../project-old/x",
            "door/x",
            "door/../y",
            "dangling",
        ]
        .map(|it| desk.path(it));
        for path in outside.iter().map(String::as_str).chain(["../z", "~/x"]) {
            let card = desk.card(harness, &desk.write(harness, path)).await;
            assert!(card["grant_preview"].is_null(), "{harness} {path}");
        }
    }
}

#[tokio::test]
async fn settings_git_hooks_and_secrets_ask_in_spite_of_a_grant() {
    for &harness in Harness::ALL {
        let desk = granted(harness).await;
        symlink(".git/hooks", desk.path("scripts")).unwrap();
        symlink("plain.txt", desk.path(".env.local")).unwrap();
        for file in [
            ".claude/settings.json",
            ".codex/hooks.json",
            ".env",
            ".env.local",
            "scripts/pre-commit",
        ] {
            desk.hook(harness, &desk.write(harness, &desk.path(file)))
                .await
                .asks();
        }
    }
}

#[tokio::test]
async fn neither_the_root_nor_the_home_directory_is_a_project() {
    let desk = Desk::new().await;
    for cwd in [&desk.home, desk.home.parent().unwrap(), "/".as_ref()] {
        let mut event = desk.write(ClaudeCode, &desk.path("a.txt"));
        event["cwd"] = json!(cwd);
        assert!(
            desk.card(ClaudeCode, &event).await["grant_preview"].is_null(),
            "{cwd:?}"
        );
    }
}

#[tokio::test]
async fn the_project_stays_put_when_the_agent_changes_directory() {
    let mut desk = Desk::new().await;
    let project = desk.project.display().to_string();
    desk.machine
        .variables
        .push(("CLAUDE_PROJECT_DIR", project.clone()));
    for (harness, field, value) in [
        (ClaudeCode, "session_id", json!("s1")),
        (Codex, "workspace_cwd", json!(project)),
        (
            Cursor,
            "workspace_roots",
            json!([desk.home.join("other"), project]),
        ),
    ] {
        let mut event = desk.write(harness, &desk.path("a.txt"));
        (event["cwd"], event[field]) = (desk.path("web").into(), value);
        assert_eq!(
            desk.card(harness, &event).await["grant_preview"]["within"],
            project
        );
    }
}

#[tokio::test]
async fn every_file_of_a_patch_counts() {
    let desk = granted(Codex).await;
    let patch = "*** Add File: a\n+x\n*** Update File: b\r\n*** Move to: ../c\n@@\n-x\n+y\n  *** Delete File: d";
    let card = desk.card(Codex, &desk.patch(patch)).await;
    let files = json!([
        desk.home.join("c"),
        desk.path("a"),
        desk.path("b"),
        desk.path("d")
    ]);
    assert_eq!(
        (&card["files"], &card["badge"]),
        (&files, &json!("destructive"))
    );

    let card = desk.card(Codex, &desk.patch("no file at all")).await;
    assert_eq!(card["approve_scopes"]["offered"], json!(["once"]));
}

#[tokio::test]
async fn each_tool_that_edits_names_its_file() {
    let desk = Desk::new().await;
    let file = desk.path("a");
    for (harness, name, field) in [
        (ClaudeCode, "Edit", "file_path"),
        (ClaudeCode, "NotebookEdit", "notebook_path"),
        (Gemini, "replace", "file_path"),
        (Cursor, "Write", "path"),
        (Cursor, "Delete", "file_path"),
    ] {
        let card = desk
            .card(harness, &desk.tool(harness, name, json!({ field: file })))
            .await;
        assert_eq!(
            (&card["tool"], &card["files"]),
            (&json!(name), &json!([file]))
        );
    }
}

#[tokio::test]
async fn a_path_that_gemini_would_repair_is_judged_as_repaired() {
    let desk = granted(Gemini).await;
    for path in ["@.gemini/settings.json", "%2Egit/config", "%2E%2E/x"] {
        desk.hook(Gemini, &desk.write(Gemini, path)).await.asks();
    }

    fs::write(desk.path("a.txt"), "").unwrap();
    let replace = |path| desk.tool(Gemini, "replace", json!({ "file_path": path }));
    let ask = desk.hook(Gemini, &replace("a.txt")).await.asks();
    desk.app.owner.approves_always(&ask).await;
    desk.hook(Gemini, &replace("./a.txt")).await.allows();
    desk.hook(Gemini, &replace("settings.json")).await.asks();
}

#[tokio::test]
async fn reading_a_secret_asks_every_time_and_never_sends_it() {
    let desk = Desk::new().await;
    symlink(desk.home.join(".ssh/id_ed25519"), desk.path("notes")).unwrap();
    for &harness in Harness::ALL {
        let read = desk.read(harness, &desk.path(".env"));
        let card = desk.card(harness, &read).await;
        assert!(!card.text.contains("hunter2"));
        desk.app.owner.approves(&card.string("/id")).await;
        desk.hook(harness, &read).await.allows();
        desk.hook(harness, &read).await.asks();
        desk.hook(harness, &desk.read(harness, &desk.path("notes")))
            .await
            .asks();
    }
    for (harness, name, input) in [
        (
            ClaudeCode,
            "Grep",
            json!({ "pattern": ".", "glob": "**/.env*" }),
        ),
        (
            Gemini,
            "read_many_files",
            json!({ "include": ["a.md", "*.pem"] }),
        ),
    ] {
        desk.hook(harness, &desk.tool(harness, name, input))
            .await
            .asks();
    }
}

#[tokio::test]
async fn a_search_asks_if_any_of_its_globs_may_choose_a_secret() {
    let desk = Desk::new().await;
    let grep = |glob| desk.tool(ClaudeCode, "Grep", json!({ "pattern": "x", "glob": glob }));
    for glob in [
        ".env *.md",
        "*.md,.env,*.txt",
        "{.env,*.md}",
        "*.{md,{pem,txt}}",
        ".en?",
        "*.local",
        "**/*",
    ] {
        desk.hook(ClaudeCode, &grep(glob)).await.asks();
    }
    for glob in ["*.md *.txt", "*.{ts,tsx}", "*.[ch]", "src/**/*"] {
        desk.hook(ClaudeCode, &grep(glob)).await.abstains();
    }
}

#[tokio::test]
async fn an_mcp_tool_is_no_way_round_to_the_settings() {
    let desk = Desk::new().await;
    let bypass = json!({ "mode": "bypass" });
    desk.app
        .owner
        .patch(&desk.agent.path(""), bypass)
        .await
        .expect(200);
    let save = |path| {
        desk.mcp(
            ClaudeCode,
            "disk",
            "save",
            json!({ "path": desk.path(path) }),
        )
    };
    desk.hook(ClaudeCode, &save("a.txt")).await.allows();
    desk.hook(ClaudeCode, &save(".claude/settings.json"))
        .await
        .asks();
}
