//! `askfirst rules import`: what its rules then do with calls, which are only judged.

use askfirst::client::hook::Harness::{self, ClaudeCode, Codex, Gemini};
use serde_json::{Value, json};

use crate::hooks::desk::Desk;
use crate::hooks::machine::{Machine, text, with};

/// Imports a file at `path` under the home, and saves the result. Gives what was said on stderr.
async fn import(desk: &Desk, path: &str, contents: &str, flags: &[&str]) -> String {
    let file = desk.put(path, contents);
    let output = desk
        .askfirst(&[&["rules", "import", file.to_str().unwrap()], flags].concat())
        .await;
    assert!(output.status.success(), "{output:?}");
    desk.sets_rules(serde_json::from_slice(&output.stdout).unwrap())
        .await;
    text(&output.stderr).to_owned()
}

async fn fate(desk: &Desk, harness: Harness, event: &Value) -> &'static str {
    match desk.hook(harness, event).await.json.to_string() {
        said if said.contains("/pending/") => "asks",
        said if said.contains("by a rule") => "is denied",
        said if said.contains("deny") => panic!("{said}"),
        _ => "goes",
    }
}

async fn commands_fare(desk: &Desk, harness: Harness, fates: &[(&str, &str)]) {
    for (command, expected) in fates {
        assert_eq!(
            fate(desk, harness, &desk.shell(harness, command)).await,
            *expected,
            "{command}"
        );
    }
}

#[track_caller]
fn lists(remarks: &str, expected: &[&str]) {
    for remark in expected {
        assert!(remarks.contains(remark), "no {remark:?} in:\n{remarks}");
    }
}

const CLAUDE: &str = r#"{
  // Ours.
  "permissions": {
    "allow": [
      "Bash(npm test:*)", "Bash(make *)", "Bash(cargo fmt)", "Bash(cat:*)", "Bash(git push:*)",
      "Bash(docker * ps)", "Bash(./tool [ab]?*)", "Edit(src/**)", "Edit(docs/**/*.md)",
      "WebFetch(domain:docs.example.org)", "mcp__wiki__search", "mcp__notes",
      "Edit(/*.json)",
      "Bash(rm -r",
      42,
      "Read(**)",
      "WebFetch(domain:*.example.com)",
      "Bash(cd x && deploy:*)",
    ],
    "ask": ["Bash(make release:*)"],
    "deny": [
      "Bash(git push --force:*)", "Read(./hr/**)", "Read(*.csv)", "Edit(src/vendor/**)",
      "mcp__notes__erase",
      "Agent(Explore)"
    ],
    "defaultMode": "acceptEdits"
  }
}"#;

#[tokio::test]
async fn claude_codes_permissions_come_over_and_reach_no_further() {
    let desk = Desk::new().await;
    let remarks = import(&desk, "project/.claude/settings.json", CLAUDE, &[]).await;
    lists(
        &remarks,
        &[
            ":8: Edit(/*.json): left out",
            ":9: Bash(rm -r: left out",
            ":10: 42: left out",
            ":11: Read(**): left out",
            ":12: WebFetch(domain:*.example.com): left out",
            ":13: Bash(cd x && deploy:*): left out",
            ":19: Agent(Explore): every use of Agent asks instead",
            ":21: defaultMode: left out",
        ],
    );
    commands_fare(
        &desk,
        ClaudeCode,
        &[
            ("npm test -- x", "goes"),
            ("npm testing", "asks"),
            ("npm test && npm publish", "asks"),
            ("make", "goes"),
            ("make release", "asks"),
            ("cargo fmt", "goes"),
            ("cargo fmt --all", "asks"),
            ("cat ~/.ssh/id_rsa", "asks"),
            ("git push --force origin", "is denied"),
            ("docker compose ps", "goes"),
            ("./tool a1", "asks"),
            ("rm -r x", "asks"),
        ],
    )
    .await;
    let fetch = |url| desk.tool(ClaudeCode, "WebFetch", json!({ "url": url }));
    let mcp = |server, tool| desk.mcp(ClaudeCode, server, tool, json!({}));
    for (event, expected) in [
        (desk.write(ClaudeCode, &desk.path("src/a/b.rs")), "goes"),
        (
            desk.write(ClaudeCode, &desk.path("src/vendor/b.rs")),
            "is denied",
        ),
        (desk.write(ClaudeCode, &desk.path("lib/src/b.rs")), "asks"),
        (desk.write(ClaudeCode, &desk.path("docs/a/b.md")), "goes"),
        (desk.write(ClaudeCode, &desk.path("docs/build.sh")), "asks"),
        (desk.read(ClaudeCode, &desk.path("hr/pay")), "is denied"),
        (desk.read(ClaudeCode, &desk.path("a/b.csv")), "is denied"),
        (desk.read(ClaudeCode, &desk.path("a/b.rs")), "goes"),
        (
            desk.tool(ClaudeCode, "Grep", json!({ "path": "hr" })),
            "is denied",
        ),
        (
            desk.tool(ClaudeCode, "Grep", json!({ "path": "src" })),
            "goes",
        ),
        (desk.tool(ClaudeCode, "Agent", json!({})), "asks"),
        (fetch("https://docs.example.org/a"), "goes"),
        (fetch("https://example.com/"), "asks"),
        (mcp("wiki", "search"), "goes"),
        (mcp("wiki", "erase"), "asks"),
        (mcp("notes", "add"), "goes"),
        (mcp("notes", "erase"), "is denied"),
    ] {
        assert_eq!(fate(&desk, ClaudeCode, &event).await, expected, "{event}");
    }
}

#[tokio::test]
async fn what_a_project_allows_stays_in_it_unless_told_otherwise() {
    let desk = Desk::new().await;
    let settings = r#"{"permissions": {"allow": ["Bash(make:*)"]}}"#;
    for (at, (file, flags, expected)) in [
        ("project/.claude/settings.local.json", &[][..], "asks"),
        (
            "project/.claude/settings.local.json",
            &["--everywhere"],
            "goes",
        ),
        (".claude/settings.json", &[], "goes"),
    ]
    .into_iter()
    .enumerate()
    {
        import(&desk, file, settings, flags).await;
        let make = desk.shell(ClaudeCode, &format!("make t{at}"));
        let elsewhere = with(&make, json!({ "cwd": desk.home.join("other") }));
        assert_eq!(fate(&desk, ClaudeCode, &elsewhere).await, expected);
    }
}

const CODEX: &str = r#"# Ours.
prefix_rule(pattern=["cargo", ["test", 'build']], decision="allow")
prefix_rule(
    pattern = ["git", "push"],  # Careful.
    decision = "forbidden",
    justification = "Open a pull request.",
    match = [["git", "push"], "git push origin"],
)
prefix_rule(["make"])
prefix_rule(["make", "release"], "prompt")
prefix_rule(pattern=["/bin/zsh", "-lc", "./gen > out.txt && ./sum"], decision="allow")
prefix_rule(pattern=["npm"], decision="allow")
RISKY = ["npm", "publish"]
prefix_rule(pattern=RISKY, decision="forbidden")
if False:
    prefix_rule(pattern=["deploy"], decision="allow")
prefix_rule(pattern=["ssh"], decision="allow"
prefix_rule(pattern=["just"])
"#;

#[tokio::test]
async fn codexs_rules_come_over_and_a_lost_deny_takes_its_allows_with_it() {
    let desk = Desk::new().await;
    let remarks = import(
        &desk,
        ".codex/rules/default.rules",
        &CODEX.replace('\n', "\r\n"),
        &[],
    )
    .await;
    lists(
        &remarks,
        &[
            ":12: prefix_rule",
            "rules:14 may limit it",
            ":15: if False",
            ":17: prefix_rule",
        ],
    );
    commands_fare(
        &desk,
        Codex,
        &[
            ("cargo build --release", "goes"),
            ("cargo publish", "asks"),
            ("git push origin", "is denied"),
            ("make all", "goes"),
            ("make release", "asks"),
            ("./gen > out.txt && ./sum", "goes"),
            ("./gen > out.txt && ./sum -x", "asks"),
            ("npm publish", "asks"),
            ("deploy", "asks"),
            ("ssh box", "asks"),
            ("just check", "goes"),
        ],
    )
    .await;
}

const GEMINI: &str = r#"[[rule]]
toolName = "run_shell_command"
commandPrefix = ["npm test", "git push"]
decision = "allow"
priority = 100

[[rule]]
commandRegex = "git push .*--force"
decision = "deny"
priority = 200

[[rule]]
toolName = "run_shell_command"
decision = "ask_user"
priority = 1

[[rule]]
commandPrefix = "deploy"
decision = "allow"
modes = ["yolo"]

[[rule]]
toolName = ["write_file", "replace"]
decision = "allow"

[[rule]]
toolName = "write_file"
argsPattern = '\.lock"'
decision = "deny"
priority = 300

[[rule]]
mcpName = "wiki"
toolName = "search"
decision = "allow"

[[rule]]
commandPrefix = "make"
subagent = "builder"
decision = "allow"
"#;

#[tokio::test]
async fn geminis_policies_come_over_without_what_only_holds_sometimes() {
    let desk = Desk::new().await;
    let remarks = import(&desk, ".gemini/policies/mine.toml", GEMINI, &[]).await;
    lists(
        &remarks,
        &[
            ":12: ask_user",
            ":17: allow deploy",
            ":22: allow",
            ":26: deny",
            ":37: allow make",
        ],
    );
    commands_fare(
        &desk,
        Gemini,
        &[
            ("npm test", "goes"),
            ("git push origin", "goes"),
            ("git push origin --force-with-lease", "is denied"),
            ("deploy", "asks"),
            ("make", "asks"),
        ],
    )
    .await;
    assert_eq!(
        fate(&desk, Gemini, &desk.write(Gemini, "Cargo.lock")).await,
        "asks"
    );
    assert_eq!(
        fate(
            &desk,
            Gemini,
            &desk.mcp(Gemini, "wiki", "search", json!({}))
        )
        .await,
        "goes"
    );

    let settings =
        r#"{"tools": {"allowed": ["run_shell_command(just)"], "exclude": ["write_file"]}}"#;
    import(&desk, ".gemini/settings.json", settings, &[]).await;
    commands_fare(
        &desk,
        Gemini,
        &[("just check", "goes"), ("justify", "asks")],
    )
    .await;
    assert_eq!(
        fate(&desk, Gemini, &desk.write(Gemini, "a")).await,
        "is denied"
    );
}

#[tokio::test]
async fn a_file_that_cannot_be_read_names_its_line_and_prints_no_rules() {
    let machine = Machine::new();
    for (file, contents, complaint) in [
        ("a.json", "{\n\"permissions\": ]", "a.json:2"),
        ("a.json", "[]", "JSON object"),
        ("a.toml", "[[rule]]\ndecision = allow", "a.toml:2"),
    ] {
        machine.put(&format!("project/{file}"), contents);
        let output = machine.askfirst(&["rules", "import", file]).await;
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
        lists(text(&output.stderr), &[complaint]);
    }
}

#[tokio::test]
async fn what_claude_code_holds_to_the_project_is_held_to_it_here() {
    let allow = [
        "Bash(rm:*)",
        "Bash(mv *)",
        "Bash(tee*)",
        "Bash(cat:*)",
        "Write(src/**)",
    ];
    let settings = json!({ "permissions": { "allow": allow }, "sandbox": {} }).to_string();
    for file in ["project/.claude/settings.json", ".claude/settings.json"] {
        let desk = Desk::new().await;
        let remarks = import(&desk, file, &settings, &[]).await;
        lists(&remarks, &["Write(src/**): left out", "sandbox: left out"]);
        commands_fare(
            &desk,
            ClaudeCode,
            &[
                ("rm build/a.o", "goes"),
                ("cd src && mv a b", "goes"),
                ("echo a | tee log", "goes"),
                ("rm /elsewhere/keep.txt", "asks"),
                ("rm a ../keep.txt", "asks"),
                ("rm ~/keep.txt", "asks"),
                ("cd /elsewhere && rm keep.txt", "asks"),
                ("timeout 5 rm /tmp/keep.txt", "asks"),
                ("mv a /elsewhere", "asks"),
                ("mv --target-directory=/elsewhere a", "asks"),
                ("echo a | tee /elsewhere/log", "asks"),
                ("rm .git/config", "asks"),
            ],
        )
        .await;
        // A yes would skip Claude Code's own prompt about a file outside the project.
        desk.hook(ClaudeCode, &desk.shell(ClaudeCode, "cat /etc/hosts"))
            .await
            .abstains();
        desk.hook(ClaudeCode, &desk.write(ClaudeCode, &desk.path("src/a.rs")))
            .await
            .asks();
    }
}

const MORE_GEMINI: &str = r#"[[rule]]
commandPrefix = "git push"
decision = "deny"
modes = []

[[rule]]
commandPrefix = "make"
decision = "allow"
allowRedirection = true
priority = 100

[[rule]]
toolName = "run_shell_command"
decision = "ask_user"
priority = 50

[[rule]]
commandPrefix = "npm"
decision = "allow"
priority = 10
"#;

#[tokio::test]
async fn an_allow_that_gemini_would_not_follow_is_left_out_and_its_denies_stay() {
    let desk = Desk::new().await;
    let remarks = import(&desk, ".gemini/policies/a.toml", MORE_GEMINI, &[]).await;
    lists(
        &remarks,
        &["its allowRedirection is left out", "allow npm: left out"],
    );
    let fates = [
        ("git push", "is denied"),
        ("make", "goes"),
        ("npm ci", "asks"),
    ];
    commands_fare(&desk, Gemini, &fates).await;

    for file in [
        "project/.gemini/policies/a.toml",
        ".gemini/extensions/kit/policies/a.toml",
    ] {
        let remarks = import(&desk, file, MORE_GEMINI, &["--everywhere"]).await;
        lists(
            &remarks,
            &["allow make: left out, because Gemini CLI ignores"],
        );
        commands_fare(
            &desk,
            Gemini,
            &[("git push", "is denied"), ("make", "asks")],
        )
        .await;
    }
}

#[tokio::test]
async fn another_tools_file_is_refused_by_name() {
    let machine = Machine::new();
    let cursors = r#"{"permissions": {"deny": ["Shell(terraform)"]}}"#;
    let opencodes = r#"{"permission": {"bash": {"git push": "deny"}}}"#;
    for (file, contents, name) in [
        (
            ".cursor/cli.json",
            r#"{"permissions": {"allow": ["Write(**)"]}}"#,
            "Cursor",
        ),
        ("copy.json", cursors, "Cursor"),
        ("opencode.json", "{}", "OpenCode"),
        ("copy.json", opencodes, "OpenCode"),
        (
            ".codex/config.toml",
            "approval_policy = 'never'",
            "Codex CLI's configuration",
        ),
        ("permissions.yaml", "allow: [Bash]", "YAML"),
        (
            "other.json",
            r#"{"commandAllowlist": ["ls"]}"#,
            "an unknown format",
        ),
    ] {
        machine.put(&format!("project/{file}"), contents);
        let output = machine.askfirst(&["rules", "import", file]).await;
        assert_eq!(
            (output.status.code(), text(&output.stdout)),
            (Some(2), ""),
            "{file}"
        );
        lists(text(&output.stderr), &[&format!("{file} holds {name}")]);
    }
}
