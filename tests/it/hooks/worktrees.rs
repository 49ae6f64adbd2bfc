//! A project is its repository: what holds in it holds in each worktree that git lists.

use std::fs;
use std::path::{Path, PathBuf};

use askfirst::client::hook::Harness::{self, ClaudeCode, Gemini};
use serde_json::{Value, json};

use crate::hooks::desk::Desk;
use crate::hooks::machine::with;

async fn git(desk: &Desk, words: &[&str]) {
    let who = ["-c", "user.name=Kim", "-c", "user.email=kim@example.org"];
    let output = desk
        .command("git", &[&who[..], words].concat())
        .output()
        .await
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// A desk whose project has a worktree, and where that is.
async fn with_a_worktree() -> (Desk, PathBuf) {
    let desk = Desk::new().await;
    git(&desk, &["init"]).await;
    git(&desk, &["commit", "--allow-empty", "-m", "Start"]).await;
    git(&desk, &["worktree", "add", "../worktrees/fix"]).await;
    let worktree = desk.home.join("worktrees/fix");
    (desk, worktree)
}

fn within(desk: &Desk, directory: &str, words: &str) -> Value {
    json!({ "type": "shell", "matcher": "prefix", "pattern": words, "within": desk.path(directory) })
}

fn started_in(directory: &Path, event: &Value) -> Value {
    with(
        event,
        json!({ "cwd": directory, "workspace_roots": [directory] }),
    )
}

#[tokio::test]
async fn rules_and_packs_hold_at_the_same_place_in_a_worktree() {
    let (desk, worktree) = with_a_worktree().await;
    let hr =
        json!({ "type": "tool", "matcher": "glob", "pattern": "*", "within": desk.path("hr") });
    let rules = json!({
        "allow": [within(&desk, "", "./ship"), within(&desk, "web", "./bundle")],
        "deny": [within(&desk, "", "./ship prod"), hr],
        "packs": ["coding"],
    });
    desk.sets_rules(rules).await;
    for &harness in Harness::ALL {
        let there = async |event: Value| desk.hook(harness, &started_in(&worktree, &event)).await;
        there(desk.shell(harness, "./ship")).await.allows();
        there(desk.shell(harness, "./ship prod"))
            .await
            .blocks_for("by a rule");
        there(desk.shell(harness, "cd web && ./bundle"))
            .await
            .allows();
        there(desk.shell(harness, "./bundle")).await.asks();
        there(desk.read(harness, "hr/pay.csv"))
            .await
            .blocks_for("by a rule");

        // The harness was started in the main checkout.
        let command = desk.shell(harness, "cd ../worktrees/fix && ./ship && cargo test");
        desk.hook(harness, &command).await.allows();
        let edit = desk.write(harness, worktree.join("a.rs").to_str().unwrap());
        desk.hook(harness, &edit).await.allows();
    }
}

#[tokio::test]
async fn a_standing_yes_given_in_one_worktree_holds_in_the_others() {
    let (desk, worktree) = with_a_worktree().await;
    git(&desk, &["worktree", "add", "../other"]).await;
    let event = desk.shell(Gemini, "cargo test");
    let card = desk.card(Gemini, &started_in(&worktree, &event)).await;
    assert_eq!(
        (&card["cwd"], &card["project"]),
        (&json!(worktree), &json!(desk.project))
    );
    let always = json!({ "decision": "approve", "scope": "always", "grant": "prefix" });
    desk.app
        .owner
        .answers(card["id"].as_str().unwrap(), always)
        .await
        .expect(200);
    for directory in [&desk.project, &desk.home.join("other"), &worktree] {
        desk.hook(Gemini, &started_in(directory, &event))
            .await
            .allows();
    }
}

#[tokio::test]
async fn a_directory_that_only_claims_to_be_a_worktree_is_none() {
    let (desk, worktree) = with_a_worktree().await;
    desk.sets_rules(json!({ "allow": [within(&desk, "", "./ship")], "packs": ["coding"] }))
        .await;
    desk.put(
        "copy/.git",
        &fs::read_to_string(worktree.join(".git")).unwrap(),
    );
    desk.put("project.worktrees/named/a", "");
    // Git still lists this one, but another repository has taken its place.
    fs::remove_dir_all(&worktree).unwrap();
    git(&desk, &["init", "../worktrees/fix"]).await;

    for name in ["copy", "project.worktrees/named", "worktrees/fix"] {
        let directory = desk.home.join(name);
        for event in [
            started_in(&directory, &desk.shell(ClaudeCode, "./ship")),
            desk.shell(ClaudeCode, &format!("cd ../{name} && ./ship")),
        ] {
            desk.hook(ClaudeCode, &event).await.asks();
        }
    }
    let beside = desk.shell(ClaudeCode, "git worktree add ../project.worktrees/next");
    desk.hook(ClaudeCode, &beside).await.allows();
}
