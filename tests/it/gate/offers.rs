//! The standing answers that an ask offers, and those that it must not.

use serde_json::{Value, json};

use crate::gate::{entry, with};
use crate::support::{TestApp, shell, tool};

/// Whether the ask offers a standing yes, and whether it offers a standing no.
pub fn offered(ask: &Value) -> (bool, bool) {
    let has = |side: &str| {
        let preview = ask.get(format!("{side}_preview")).is_some();
        assert_eq!(ask.get(format!("{side}_summary")).is_some(), preview);
        preview
    };
    (has("grant"), has("deny"))
}

fn always(decision: &str) -> Value {
    json!({ "decision": decision, "scope": "always" })
}

#[tokio::test]
async fn a_command_is_approved_once_unless_the_person_says_always() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;

    app.owner.approves(&agent.asks(&shell("make")).await).await;

    agent.gets("approved", [shell("make")]).await;
    agent.gets("awaiting_approval", [shell("make")]).await;
}

#[tokio::test]
async fn always_stores_just_what_the_preview_said() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;
    let ask = agent.opens(&shell("rm -f *.o")).await;
    assert_eq!(ask["grant_preview"], entry("shell", "exact", "rm -f *.o"));

    app.owner
        .answers(ask["id"].as_str().unwrap(), always("approve"))
        .await
        .expect(200);

    let stored = &app.owner.approvals_of(&agent).await[0];
    assert_eq!(
        (&stored["entry"], &stored["summary"]),
        (&ask["grant_preview"], &ask["grant_summary"])
    );
    agent
        .calls(&shell("rm -f *.o"))
        .await
        .is("approved")
        .by("person");
    agent
        .calls(&shell("rm -f *.o"))
        .await
        .is("approved")
        .by("standing");
    let others = ["rm -f main.c a.o", "rm -f *.o; make", "sudo rm -f *.o"];
    agent.gets("awaiting_approval", others.map(shell)).await;
}

#[tokio::test]
async fn a_standing_no_sees_through_wrappers_like_a_deny_rule() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;

    let ask = agent.asks(&shell("make deploy")).await;
    app.owner.answers(&ask, always("decline")).await.expect(200);

    agent
        .calls(&shell("ls && sudo make deploy"))
        .await
        .is("declined")
        .by("standing");
}

#[tokio::test]
async fn a_grant_covers_only_the_host_that_the_call_named() {
    let app = TestApp::start().await;
    let agent = app.agent("reader").await;
    let fetch = |url| tool("fetch", json!({ "url": url }));
    let ask = agent.opens(&fetch("https://docs.example.org/a")).await;
    assert_eq!(ask["grant_preview"]["host"], "docs.example.org");
    assert!(ask["deny_preview"].get("host").is_none());

    app.owner.approves_always(ask["id"].as_str().unwrap()).await;

    agent
        .gets("approved", [fetch("https://docs.example.org/b")])
        .await;
    agent
        .gets("awaiting_approval", [fetch("https://example.net/")])
        .await;
}

#[tokio::test]
async fn no_grant_is_offered_where_one_entry_could_not_say_what_goes() {
    let app = TestApp::start().await;
    let escalate = [
        entry("shell", "glob", "make *"),
        entry("tool", "exact", "send"),
    ];
    let agent = app.agent_with(json!({ "escalate": escalate })).await;

    for call in [
        shell("touch $(cat list)"),
        shell("touch 'unclosed"),
        shell("make deploy"),
        tool("send", json!({})),
        tool(
            "copy",
            json!({ "from": "https://example.org/", "to": "https://example.net/" }),
        ),
    ] {
        let ask = agent.opens(&call).await;
        assert_eq!(offered(&ask), (false, true), "{call}");
        app.owner
            .answers(ask["id"].as_str().unwrap(), always("approve"))
            .await
            .refuses("scope");
    }
}

#[tokio::test]
async fn nothing_stands_for_a_command_that_holds_a_secret_or_asks_not_to_be_remembered() {
    let app = TestApp::start().await;
    let agent = app.agent("coder").await;

    for call in [
        shell("deploy --token 4f9a1c77e02b5d38"),
        with(shell("make"), "remember", false),
    ] {
        let ask = agent.opens(&call).await;
        assert_eq!(offered(&ask), (false, false), "{call}");
        app.owner
            .answers(ask["id"].as_str().unwrap(), always("decline"))
            .await
            .refuses("scope");
    }
}

#[tokio::test]
async fn approving_a_refund_over_the_limit_does_not_lift_the_limit() {
    let app = TestApp::start().await;
    let limit = json!([{ "arg": "/amount", "op": "lte", "value": 5000 }]);
    let allow = with(entry("tool", "glob", "refund*"), "when", limit);
    let agent = app.agent_with(json!({ "allow": [allow] })).await;
    let refund = tool("refund", json!({ "amount": 6000 }));

    app.owner.approves(&agent.asks(&refund).await).await;

    agent.calls(&refund).await.is("approved");
    agent.calls(&refund).await.is("awaiting_approval");
}
