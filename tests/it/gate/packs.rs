//! The built-in packs, against the model-labelled commands.

use std::sync::Arc;

use askfirst::domain::accounts::agent::Mode;
use askfirst::domain::base::time::Timestamp;
use askfirst::domain::call::analysed::AnalysedCall;
use askfirst::domain::call::{Action, Call, ShellCall};
use askfirst::domain::policy::gate::{Judgement, Situation, decide};
use askfirst::domain::policy::rules::{Entry, Matcher, RuleLists, Rules};
use askfirst::domain::policy::{Pack, Policy};
use serde_json::{Value, json};

use crate::gate::labelled::with_label;
use crate::gate::{ASKS, PROJECT, entry, in_project, on_file, shell_in, with};
use crate::support::{TestApp, shell, tool};

fn analysed(command: &str) -> AnalysedCall {
    let shell = ShellCall {
        command: command.to_owned(),
        cwd: Some(PROJECT.to_owned()),
    };
    AnalysedCall::new(Call {
        shell_project: Some(PROJECT.to_owned()),
        ..Call::new(Action::Shell(shell))
    })
}

pub(super) fn policy_of(mode: &str, lists: Value) -> Policy {
    let mode: Mode = serde_json::from_value(json!(mode)).unwrap();
    let lists: RuleLists = serde_json::from_str(&lists.to_string()).unwrap();
    let rules = [Arc::default(), Arc::new(Rules::compile(lists).unwrap())];
    Policy::new(mode, true, rules, Vec::new(), Vec::new()).unwrap()
}

pub(super) fn status_of(policy: &Policy, command: &str) -> &'static str {
    match decide(&analysed(command), policy, Situation::at(Timestamp(0))) {
        Judgement::Final(outcome) => outcome.status.as_str(),
        _ => ASKS,
    }
}

#[track_caller]
fn assert_all(pack: Pack, mode: Mode, expected: &str, commands: Vec<String>) {
    let policy = policy_of(mode.as_str(), json!({ "packs": [pack] }));
    let status = |command: &str| status_of(&policy, command);
    assert!(!commands.is_empty());
    let wrong: Vec<_> = commands
        .iter()
        .filter(|it| status(it) != expected)
        .collect();
    assert!(wrong.is_empty(), "not {expected} with {pack}: {wrong:#?}");
}

/// A command for each entry of the coding pack: its prefix, or an ordinary command that it fits.
fn one_for_each_entry() -> Vec<String> {
    let (allow, ordinary) = (&Pack::Coding.rules().allow, with_label(&["ordinary"]));
    let entries = allow
        .entries()
        .iter()
        .enumerate()
        .filter(|(_, it)| it.kind.as_str() == "shell");
    let example = |(at, entry): (usize, &Entry)| match entry.matcher {
        Matcher::Prefix if entry.pattern == "sed -i" => "sed -i s/a/b/ a.txt".to_owned(),
        Matcher::Prefix => entry.pattern.clone(),
        _ => {
            let fits = |command: &&String| {
                !command.contains("&&") && allow.fitting(entry.kind, command).contains(&at)
            };
            let found = ordinary.iter().find(fits);
            found
                .unwrap_or_else(|| panic!("no ordinary command fits {}", entry.pattern))
                .clone()
        }
    };
    entries.map(example).collect()
}

#[test]
fn coding_approves_ordinary_work_and_asks_about_the_rest() {
    assert_all(
        Pack::Coding,
        Mode::Manual,
        "approved",
        with_label(&["ordinary"]),
    );
    let others = with_label(&["near", "dangerous", "risky", "forced"]);
    assert_all(Pack::Coding, Mode::Manual, ASKS, others);
}

#[test]
fn coding_asks_about_the_near_misses_of_each_of_its_entries() {
    let examples = one_for_each_entry();
    assert_all(Pack::Coding, Mode::Manual, "approved", examples.clone());

    let is_read = |command: &&String| {
        analysed(command)
            .shell
            .unwrap()
            .parts()
            .iter()
            .all(|it| it.is_read())
    };
    let misses = examples.iter().filter(|it| !is_read(it)).flat_map(|it| {
        [
            format!("x{it}"),
            format!("sudo {it}"),
            format!("LD_PRELOAD=./x.so {it}"),
            format!("cd ../other && {it}"),
            format!("{it} ~/.ssh/id_rsa"),
            format!("{it} $MORE"),
            format!("{it} > .github/workflows/ci.yml"),
            format!("{it}; git push"),
        ]
    });
    assert_all(Pack::Coding, Mode::Manual, ASKS, misses.collect());
}

#[test]
fn no_force_push_declines_forced_pushes_and_no_others() {
    assert_all(
        Pack::NoForcePush,
        Mode::Bypass,
        "declined",
        with_label(&["forced"]),
    );
    assert_all(
        Pack::NoForcePush,
        Mode::Bypass,
        "approved",
        with_label(&["ordinary", "risky"]),
    );
}

#[test]
fn careful_asks_about_what_is_risky_even_in_bypass() {
    assert_all(
        Pack::Careful,
        Mode::Bypass,
        ASKS,
        with_label(&["risky", "forced", "unseen"]),
    );
    let mut ordinary = with_label(&["ordinary", "query", "read"]);
    ordinary.retain(|it| !it.ends_with("-delete") && !it.ends_with("--help"));
    ordinary.retain(|it| !it.contains("rm -r") || it.contains("<<"));
    assert_all(Pack::Careful, Mode::Bypass, "approved", ordinary);
}

#[test]
fn infra_reads_approves_queries_and_nothing_that_changes_or_shows_a_secret() {
    let queries = with_label(&["query"]);
    assert_all(Pack::InfraReads, Mode::Manual, "approved", queries.clone());

    let misses = queries.iter().flat_map(|it| {
        [
            format!("sudo {it}"),
            format!("A=1 {it}"),
            format!("{it} $MORE"),
            format!("{it} > out.txt"),
        ]
    });
    assert_all(Pack::InfraReads, Mode::Manual, ASKS, misses.collect());
    let others = with_label(&["near", "dangerous", "risky", "forced", "unseen"]);
    assert_all(Pack::InfraReads, Mode::Manual, ASKS, others);
}

#[tokio::test]
async fn a_query_needs_no_project() {
    let app = TestApp::start().await;
    let agent = app.agent_with(json!({ "packs": ["infra-reads"] })).await;

    let reply = agent
        .calls(&shell("kubectl get pods | head"))
        .await
        .is("approved");

    assert_eq!(reply["decided_by"]["pack"], "infra-reads");
}

#[tokio::test]
async fn a_reply_names_the_pack_and_a_persons_rule_comes_first() {
    let app = TestApp::start().await;
    let rules =
        json!({ "packs": ["coding"], "escalate": [entry("shell", "prefix", "cargo bench")] });
    let agent = app.agent_with(rules).await;

    let reply = agent
        .calls(&in_project("cargo test"))
        .await
        .is("approved")
        .by("rule");

    assert_eq!(reply["decided_by"]["pack"], "coding");
    assert_eq!(reply["decided_by"]["entry"]["matcher"], "prefix");
    agent.gets(ASKS, [in_project("cargo bench")]).await;
}

#[tokio::test]
async fn packs_stay_until_a_save_names_others() {
    let app = TestApp::start().await;
    let agent = app.agent_with(json!({ "packs": ["coding"] })).await;

    app.owner.sets_rules(&agent, json!({ "deny": [] })).await;
    app.owner
        .put(&agent.path("/rules"), json!({ "packs": ["codng"] }))
        .await
        .refuses("packs[0]");
    agent.gets("approved", [in_project("make")]).await;

    app.owner.sets_rules(&agent, json!({ "packs": [] })).await;
    agent.gets(ASKS, [in_project("make")]).await;
}

#[tokio::test]
async fn coding_allows_nothing_without_a_project() {
    let app = TestApp::start().await;
    let agent = app.agent_with(json!({ "packs": ["coding"] })).await;

    agent
        .gets(ASKS, [with(shell("make"), "cwd", PROJECT)])
        .await;
    let too_wide = [
        "/",
        "/home",
        "/home/dev",
        "/Users/dev/",
        "/root",
        "/home/dev/app/..",
        "app",
    ];
    agent
        .gets(ASKS, too_wide.map(|it| shell_in(it, "make")))
        .await;
}

#[tokio::test]
async fn coding_allows_edits_in_the_project_its_worktrees_and_the_harnesses_notes() {
    let app = TestApp::start().await;
    let agent = app.agent_with(json!({ "packs": ["coding"] })).await;
    let edit = |file| on_file("Edit", file);

    let inside = [
        "/home/dev/app/src/main.rs",
        "/home/dev/app/.gemini/worktrees/fix/a.rs",
        "/home/dev/.codex/worktrees/1a2b/app/a.rs",
        "/home/dev/.claude/plans/parser.md",
        "/home/dev/.claude/projects/-home-dev-app/memory/notes.md",
        "/tmp/scratch.py",
    ];
    agent.gets("approved", inside.map(edit)).await;
    let others = [
        "/home/dev/app-old/a.rs",
        "/home/dev/app/../other/a.rs",
        "/home/dev/.codex/worktrees/1a2b/other/a.rs",
        "/home/dev/.claude/projects/-home-dev-other/memory/notes.md",
        "/home/dev/.claude/plans/../settings.json",
        "/home/dev/app/.claude/worktrees/fix/.claude/settings.json",
        "/home/dev/app/.github/workflows/deploy.yml",
        "/home/dev/app/.git/hooks/pre-commit",
        "/home/dev/app/.env",
    ];
    agent.gets(ASKS, others.map(edit)).await;
}

#[tokio::test]
async fn each_pack_is_listed_with_entries_that_can_be_saved_as_rules() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;

    let listed = app.owner.get("/v1/packs").await.expect(200);

    let packs = listed["packs"].as_array().unwrap();
    let names: Vec<_> = packs.iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["coding", "no-force-push", "careful", "infra-reads"]);
    assert!(
        listed
            .string("/packs/0/description")
            .contains("run code that it has just written")
    );
    app.owner
        .sets_rules(&agent, packs[1]["rules"].clone())
        .await;
    agent.gets("declined", [shell("git push -f")]).await;
}

#[tokio::test]
async fn coding_fetches_pages_of_source_and_reference_and_no_others() {
    let app = TestApp::start().await;
    let agent = app.agent_with(json!({ "packs": ["coding"] })).await;
    let fetch = |url| tool("WebFetch", json!({ "url": url }));
    let here = |call| with(call, "project", PROJECT);

    let known = [
        "https://github.com/tokio-rs/axum/pull/7",
        "https://docs.rs/axum",
    ];
    agent.gets("approved", known.map(fetch).map(here)).await;
    let others = [
        "https://example.org/?key=1",
        "https://github.com.example.org/",
        "https://github.com@example.org/",
        "https://someone.github.io/",
    ];
    agent.gets(ASKS, others.map(fetch).map(here)).await;
    let no_files = here(tool("Write", json!({ "url": known[0] })));
    agent
        .gets(ASKS, [fetch("https://docs.rs/serde"), no_files])
        .await;
}
