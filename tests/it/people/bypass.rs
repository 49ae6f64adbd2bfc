use serde_json::json;

use super::{activity, refund};
use crate::support::{TestApp, shell};

#[tokio::test]
async fn forbidding_bypass_holds_for_agents_that_are_in_it_on_every_replica() {
    let app = TestApp::start().await;
    let (member, replica) = (app.member("member@example.org").await, app.replica().await);
    let bypass = json!({ "name": "wild", "mode": "bypass" });
    let agent = member.makes_agent(bypass.clone()).await.via(&replica);
    agent.calls(&refund(1)).await.is("approved");

    let asked = app
        .browser(&app.owner)
        .await
        .open("/settings/safety")
        .await
        .press("Forbid bypass")
        .await;
    asked
        .assert_shows("1 agent will go into manual mode")
        .assert_shows("wild");
    asked
        .press("Yes, forbid")
        .await
        .assert_shows("1 agent went into manual mode");

    agent.calls(&refund(1)).await.is("awaiting_approval");
    assert_eq!(member.get("/v1/settings").await["forbid_bypass"], true);
    assert!(activity(&member).await.contains("by forbidding bypass"));
    for person in [&member, &app.owner] {
        person
            .post("/v1/agents", bypass.clone())
            .await
            .refuses("mode");
        person
            .patch(&agent.path(""), bypass.clone())
            .await
            .refuses("mode");
    }
    let page = app
        .browser(&member)
        .await
        .open(&format!("/agents/{}/settings", agent.id))
        .await;
    assert_eq!(
        page.attributes("[name=mode][disabled]", "value"),
        ["bypass"]
    );

    app.owner
        .patch("/v1/settings", json!({ "forbid_bypass": false }))
        .await
        .expect(200);
    assert_eq!(member.get(&agent.path("")).await["mode"], "manual");
    member.patch(&agent.path(""), bypass).await.expect(200);
}

#[tokio::test]
async fn with_bypass_forbidden_an_allow_rule_must_begin_with_a_whole_name() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let forbid = json!({ "forbid_bypass": true });
    app.owner.patch("/v1/settings", forbid).await.expect(200);
    let save = async |kind: &str, matcher: &str, pattern: &str| {
        let entry = json!({ "type": kind, "matcher": matcher, "pattern": pattern });
        app.owner
            .put(&agent.path("/rules"), json!({ "allow": [entry] }))
            .await
    };
    for (kind, matcher, patterns) in [
        (
            "shell",
            "glob",
            &[
                "*",
                "**",
                "?*",
                "g*",
                "[a-z]* *",
                "{git,*} *",
                "* status",
                "A=1 *",
                "/*",
            ][..],
        ),
        (
            "shell",
            "regexp",
            &[
                ".*",
                "git .*|.*",
                "(git )?.*",
                r"\S+ .*",
                "(?:git ){0}.+",
                "g+ .*",
            ],
        ),
        ("tool", "glob", &["*", "r*", "*_*", "__*", "mcp__*"]),
        ("tool", "hint", &["readOnlyHint"]),
        ("mcpTool", "glob", &["*"]),
        ("mcpServer", "regexp", &[".+"]),
    ] {
        for pattern in patterns {
            save(kind, matcher, pattern)
                .await
                .refuses("allow[0].pattern");
        }
    }
    for (kind, matcher, patterns) in [
        (
            "shell",
            "glob",
            &[
                "git *",
                "npm run test*",
                "{git,npm} *",
                "CI=1 cargo *",
                "./build.sh *",
            ][..],
        ),
        (
            "shell",
            "regexp",
            &[
                r"^git\s+(log|diff).*",
                "(npm|pnpm) test( .*)?",
                "make( .*)?",
                r"git\b.*",
            ],
        ),
        ("shell", "prefix", &["cargo"]),
        ("tool", "glob", &["stripe__*", "{refund,charge}"]),
        ("tool", "regexp", &["Edit|Write|MultiEdit"]),
    ] {
        for pattern in patterns {
            let saved = save(kind, matcher, pattern).await;
            assert_eq!(saved.code, 200, "{pattern}: {}", saved.text);
        }
    }
    let of_server =
        json!({ "type": "mcpTool", "server": "notes", "matcher": "glob", "pattern": "*" });
    app.owner
        .sets_rules(&agent, json!({ "allow": [of_server] }))
        .await;
}

#[tokio::test]
async fn a_stored_rule_that_names_nothing_does_not_apply_while_bypass_is_forbidden() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await.via(&app.replica().await);
    let glob =
        |kind: &str, pattern: &str| json!({ "type": kind, "matcher": "glob", "pattern": pattern });
    let allow = json!([
        glob("tool", "*"),
        glob("shell", "*"),
        glob("shell", "make *")
    ]);
    app.owner
        .sets_rules(&agent, json!({ "allow": allow }))
        .await;
    let forbid = async |forbidden: bool| {
        let changed = app
            .owner
            .patch("/v1/settings", json!({ "forbid_bypass": forbidden }));
        changed.await.expect(200)
    };
    agent.calls(&refund(1)).await.is("approved");

    forbid(true).await;
    agent.asks(&refund(2)).await;
    agent.asks(&shell("npm install")).await;
    agent.calls(&shell("make all")).await.is("approved");
    let rules = agent.path("/rules");
    app.owner
        .put(&rules, json!({ "allow": allow }))
        .await
        .expect(422);
    let tighter = json!({ "allow": allow, "deny": [glob("tool", "drop*")] });
    let saved = app.owner.put(&rules, tighter).await.expect(200);
    assert!(saved.text.contains("does not apply"), "{}", saved.text);

    forbid(false).await;
    agent.calls(&refund(3)).await.is("approved");
}
