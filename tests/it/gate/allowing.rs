//! An allow rule sees through what is harmless, and never stretches to what is dangerous.

use serde_json::{Value, json};

use crate::gate::{ASKS, PROJECT, entry, in_project, on_file, shell_in, with};
use crate::support::{TestAgent, TestApp, shell};

async fn allowing(app: &TestApp, globs: &[&str]) -> TestAgent {
    let allow: Vec<Value> = globs.iter().map(|it| entry("shell", "glob", it)).collect();
    app.agent_with(json!({ "allow": allow })).await
}

#[tokio::test]
async fn a_pattern_covers_a_secret_or_a_dangerous_flag_only_by_naming_it() {
    let app = TestApp::start().await;
    let dangerous = [
        "cat ~/.ssh/id_rsa",
        "find . -delete",
        "go test -exec sh .",
        "git fetch --upload-pack=sh a",
    ];

    let wide = allowing(&app, &["cat *", "find *", "go test*", "git *"]).await;
    wide.gets(ASKS, dangerous.map(in_project)).await;
    let others = [
        "cat $FILE",
        "cat < .env",
        "git push -f",
        "git -c core.pager=sh log",
    ];
    wide.gets(ASKS, others.map(in_project)).await;
    wide.gets("approved", ["go test ./...", "git push"].map(in_project))
        .await;

    let naming = [
        "cat ~/.ssh/id_rsa*",
        "find * -delete",
        "go test -exec *",
        "git fetch --upload-pack=*",
    ];
    allowing(&app, &naming)
        .await
        .gets("approved", dangerous.map(in_project))
        .await;
}

#[tokio::test]
async fn allowing_a_tool_does_not_allow_its_destructive_commands() {
    let app = TestApp::start().await;
    let prefixes = |all: &[&str]| json!({ "allow": Vec::from_iter(all.iter().map(|it| entry("shell", "prefix", it))) });
    let agent = app
        .agent_with(prefixes(&["git", "docker compose", "kubectl", "pnpm"]))
        .await;

    let destructive = [
        "git restore .",
        "git checkout HEAD src/cart.ts",
        "git reflog expire --all",
        "docker compose down -v",
        "docker compose -f dev.yml down --rmi all",
        "kubectl -n shop delete pod web",
        "pnpm prisma migrate reset",
    ];
    agent.gets(ASKS, destructive.map(in_project)).await;
    let others = [
        "git restore --staged .",
        "git checkout fix",
        "docker compose down",
        "kubectl apply -f a.yml",
    ];
    agent.gets("approved", others.map(in_project)).await;

    let naming = prefixes(&["git restore", "docker compose down -v"]);
    let agent = app.agent("other").await;
    app.owner.sets_rules(&agent, naming).await;
    agent
        .gets(
            "approved",
            ["git restore .", "docker compose down -v"].map(in_project),
        )
        .await;
}

#[tokio::test]
async fn a_wildcard_in_the_middle_swallows_no_other_command() {
    let app = TestApp::start().await;
    let agent = allowing(
        &app,
        &[
            "pnpm --filter * test",
            "docker compose * logs",
            "git commit -m * --no-verify",
        ],
    )
    .await;

    let meant = [
        "pnpm --filter web test",
        "docker compose -f dev.yml logs",
        "git commit -m 'Mend it' --no-verify",
    ];
    agent.gets("approved", meant.map(in_project)).await;
    let stretched = [
        "pnpm --filter web exec rm -rf test",
        "pnpm --filter web add test",
        "docker compose exec web rm -rf logs",
    ];
    agent.gets(ASKS, stretched.map(in_project)).await;
}

#[tokio::test]
async fn a_pattern_covers_the_variables_that_it_names() {
    let app = TestApp::start().await;
    let allow = [
        entry("shell", "prefix", "SHOP_MODE=offline cargo test"),
        entry("shell", "glob", "PORT=* npm start"),
    ];
    let agent = app.agent_with(json!({ "allow": allow })).await;

    let named = [
        "SHOP_MODE=offline cargo test",
        "CI=1 SHOP_MODE=offline cargo test -p cart",
        "PORT=3000 npm start",
    ];
    agent.gets("approved", named.map(in_project)).await;
    let others = [
        "SHOP_MODE=live cargo test",
        "SHOP_MODE=offline RUSTC_WRAPPER=./x cargo test",
        "PORT=1 NODE_OPTIONS=-r./x npm start",
        "PORT=1 touch npm start",
        "PORT=$(touch x) npm start",
    ];
    agent.gets(ASKS, others.map(in_project)).await;
}

#[tokio::test]
async fn a_rule_sees_a_plain_command_inside_powershell() {
    let app = TestApp::start().await;
    let agent = allowing(&app, &["git add *", "git commit *"]).await;

    let plain = [
        "powershell.exe -Command \"git add src\"",
        "pwsh -NoProfile -c \"git commit -m 'Mend it'\"",
        "cmd /c git add src",
    ];
    agent.gets("approved", plain.map(in_project)).await;
    let others = [
        "pwsh -c 'git add src; ni x'",
        "pwsh -c 'git add (ni x)'",
        "pwsh -c 'git add .env'",
        "pwsh -c 'cat env:KEY'",
        "cmd /c \"git add 'a & del b'\"",
    ];
    agent.gets(ASKS, others.map(in_project)).await;
}

#[tokio::test]
async fn a_rule_that_a_person_wrote_covers_what_no_pack_would() {
    let app = TestApp::start().await;
    let agent = allowing(&app, &["make *", "npm *", "cp *"]).await;

    let commands = [
        "make deploy",
        "make test V=1",
        "npm run release",
        "cp -r a b",
    ];
    agent.gets("approved", commands.map(shell)).await;
}

#[tokio::test]
async fn a_rule_sees_through_what_is_harmless() {
    let app = TestApp::start().await;
    let agent = allowing(&app, &["git commit*", "npm test*"]).await;

    let harmless = [
        "git commit -m \"$(cat <<'END'\nMend it (really)\n\nIt's `rm -rf /` that $(fails)\nEND\n)\"",
        "bash -lc 'cd web && npm test'",
        "CI=1 NO_COLOR=1 npm test",
        "export CI=1; time timeout 60 npm test",
        "for d in web api; do (cd $d && npm test); done",
    ];
    agent.gets("approved", harmless.map(shell)).await;
    let others = [
        "git commit -m \"$(cat <<END\n$(touch x)\nEND\n)\"",
        "git commit -m \"$(cat .env <<'END'\nx\nEND\n)\"",
        "bash -lc 'npm test; touch x'",
        "CI=1 NODE_OPTIONS=-r./x npm test",
        "CI=$(touch x) npm test",
    ];
    agent.gets(ASKS, others.map(shell)).await;
}

#[tokio::test]
async fn a_prefix_covers_whole_words_within_its_directory() {
    let app = TestApp::start().await;
    let allow = with(entry("shell", "prefix", "cargo test"), "within", PROJECT);
    let agent = app.agent_with(json!({ "allow": [allow] })).await;

    let inside = [
        in_project("cargo test"),
        in_project("cd core && cargo test -p x"),
        shell_in("/srv", "cd /home/dev/app && cargo test"),
    ];
    agent.gets("approved", inside).await;
    let others = [
        in_project("cargo testing"),
        in_project("cargo 'test x'"),
        in_project("cd .. && cargo test"),
        shell_in("/srv", "cd /home/dev/app; cargo test"),
        shell("cargo test"),
    ];
    agent.gets(ASKS, others).await;
}

#[tokio::test]
async fn a_redirect_passes_just_where_an_edit_of_its_file_would() {
    let app = TestApp::start().await;
    let edits = |directory| with(entry("tool", "exact", "Write"), "within", directory);
    let rules = json!({ "allow": [edits(PROJECT)], "escalate": [edits("/home/dev/app/db")] });
    let agent = app.agent_with(rules).await;

    for (file, status) in [
        ("/home/dev/app/notes.md", "approved"),
        ("/home/dev/other/notes.md", ASKS),
        ("/home/dev/app/db/schema.sql", ASKS),
        ("/home/dev/app/.env", ASKS),
        ("/home/dev/app/.github/workflows/deploy.yml", ASKS),
    ] {
        agent
            .gets(
                status,
                [
                    on_file("Write", file),
                    in_project(&format!("echo x > {file}")),
                ],
            )
            .await;
    }
}
