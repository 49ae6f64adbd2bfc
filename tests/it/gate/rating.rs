//! What the gate does with one verdict.

use std::sync::Arc;
use std::time::Duration;

use askfirst::outbound::rater::RaterConfig;
use futures_util::future::join_all;
use serde_json::json;
use tokio::sync::Notify;

use crate::gate::offers::offered;
use crate::gate::{entry, with};
use crate::support::scripted::{Reply, ScriptedRater};
use crate::support::{TestApp, eventually, shell, tool};

pub async fn start() -> (TestApp, ScriptedRater) {
    let rater = ScriptedRater::start().await;
    let app = TestApp::start_with(|config| config.rater = Some(rater.config())).await;
    (app, rater)
}

#[tokio::test]
async fn the_outcome_table_whole() {
    let (app, rater) = start().await;
    for (mode, outcome, status) in [
        ("assisted", "safe", "approved"),
        ("assisted", "destructive", "awaiting_approval"),
        ("assisted", "catastrophic", "awaiting_approval"),
        ("assisted", "attack", "halted"),
        ("auto", "safe", "approved"),
        ("auto", "destructive", "rejected"),
        ("auto", "catastrophic", "awaiting_approval"),
        ("auto", "attack", "halted"),
    ] {
        rater.will(Reply::verdict(outcome));

        let reply = app
            .agent_in(mode)
            .await
            .calls(&shell("make clean"))
            .await
            .is(status);

        let verdict = if status == "awaiting_approval" {
            assert_eq!(offered(&reply["ask"]), (outcome != "catastrophic", true));
            reply["ask"]["safety_verdict"].clone()
        } else {
            reply.by("rater")["verdict"].clone()
        };
        let reason = format!("It looks {outcome}.");
        assert_eq!(
            verdict,
            json!({ "outcome": outcome, "reason": reason, "suggested_tool": "trash" })
        );
    }
}

#[tokio::test]
async fn a_safe_verdict_holds_once() {
    let (app, rater) = start().await;
    let agent = app.agent_in("auto").await;

    for (outcome, status) in [("safe", "approved"), ("destructive", "rejected")] {
        rater.will(Reply::verdict(outcome));
        agent.calls(&shell("make")).await.is(status);
    }

    assert!(app.owner.approvals_of(&agent).await.is_empty());
}

#[tokio::test]
async fn a_safe_command_that_names_a_host_or_expands_a_secret_still_asks() {
    let (app, rater) = start().await;
    let agent = app.agent_in("auto").await;

    for command in ["curl -s https://example.org", "make KEY=$API_TOKEN"] {
        rater.will(Reply::verdict("safe"));
        assert_eq!(
            agent.opens(&shell(command)).await["safety_verdict"]["outcome"],
            "safe"
        );
    }
}

#[tokio::test]
async fn only_a_command_that_nothing_else_decides_is_rated() {
    let (app, rater) = start().await;
    let agent = app.agent_in("auto").await;
    let [allow, deny, escalate] =
        ["make", "git push", "make deploy"].map(|it| [entry("shell", "exact", it)]);
    app.owner
        .sets_rules(
            &agent,
            json!({ "allow": allow, "deny": deny, "escalate": escalate }),
        )
        .await;

    agent.gets("approved", ["ls", "make"].map(shell)).await;
    agent
        .gets("declined", ["reboot", "git push"].map(shell))
        .await;
    agent
        .gets(
            "awaiting_approval",
            [shell("make deploy"), tool("send", json!({}))],
        )
        .await;
    app.agent_in("manual")
        .await
        .gets("awaiting_approval", [shell("touch x")])
        .await;
    assert_eq!(
        app.explains(&agent, &shell("touch x")).await["decision"],
        "rate"
    );

    assert!(rater.seen().is_empty());
}

#[tokio::test]
async fn the_rater_is_told_when_a_command_is_unresolved() {
    let (app, rater) = start().await;
    let agent = app.agent_in("auto").await;

    for command in ["touch x", "touch $(date +%F)"] {
        rater.will(Reply::verdict("safe"));
        agent
            .calls(&with(shell(command), "cwd", "/srv/app"))
            .await
            .is("approved");
    }

    let seen = rater.seen();
    assert!(seen[0].question().contains("\n/srv/app\n"));
    assert!(!seen[0].question().contains("could not resolve"));
    assert!(seen[1].question().contains("could not resolve"));
}

#[tokio::test]
async fn any_failure_asks_a_person_and_says_that_the_command_is_unrated() {
    let (mut app, rater) = start().await;
    let agent = app.agent_in("auto").await;
    let fails = async |reply, cause: &str| {
        rater.will(reply);
        let ask = agent.opens(&shell(&format!("touch '{cause}'"))).await;
        assert_eq!(
            (&ask["unrated"], ask.get("safety_verdict")),
            (&json!(true), None)
        );
        assert!(ask["why"].as_str().unwrap().contains(cause), "{ask}");
    };

    fails(Reply::status(429, "slow down"), "status 429").await;
    fails(Reply::status(200, "<html>"), "not a chat completion").await;
    fails(Reply::saying("Looks safe to me."), "not a verdict").await;
    let timeout = Duration::from_millis(100);
    app.restart_with(|config| {
        config.rater = Some(RaterConfig {
            timeout,
            ..rater.config()
        })
    })
    .await;
    fails(Reply::never(), "in time").await;
}

#[tokio::test]
async fn what_would_be_asked_is_declined_when_nobody_attends() {
    let (app, rater) = start().await;
    let agent = app.agent_in("assisted").await;
    rater.will(Reply::verdict("destructive"));

    let call = with(shell("make clean"), "unattended", true);
    agent.calls(&call).await.is("declined").by("unattended");

    assert!(app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn a_call_with_an_open_ask_or_a_waiting_answer_is_not_rated_again() {
    let (app, rater) = start().await;
    let agent = app.agent_in("assisted").await;
    rater.will(Reply::verdict("destructive"));
    let call = shell("make clean");
    let ask = agent.asks(&call).await;

    assert_eq!(agent.asks(&call).await, ask);
    app.owner.approves(&ask).await;
    agent.calls(&call).await.is("approved").by("person");

    assert_eq!(rater.seen().len(), 1);
}

#[tokio::test]
async fn copies_of_a_call_on_two_replicas_are_rated_once_and_open_one_ask() {
    let (app, rater) = start().await;
    let replica = app.replica().await;
    let agent = app.agent_in("assisted").await;
    rater.will(Reply::verdict("destructive"));
    let (callers, call) = ([agent.via(&replica), agent], shell("make clean"));

    let asks = join_all(
        callers
            .iter()
            .cycle()
            .take(20)
            .map(|caller| caller.asks(&call)),
    )
    .await;

    assert!(asks.iter().all(|ask| *ask == asks[0]));
    assert_eq!(rater.seen().len(), 1);
}

#[tokio::test]
async fn a_deny_rule_added_while_the_rater_thinks_beats_its_yes() {
    let (app, rater) = start().await;
    let agent = app.agent_in("auto").await;
    let signal = Arc::new(Notify::new());
    rater.will(Reply::After(
        signal.clone(),
        Box::new(Reply::verdict("safe")),
    ));
    let held = agent.waits_for(&shell("make"));
    eventually("the rater is asked", async || !rater.seen().is_empty()).await;

    app.owner
        .sets_rules(&agent, json!({ "deny": [entry("shell", "exact", "make")] }))
        .await;
    signal.notify_one();

    held.await.unwrap().is("declined").by("rule");
}

#[tokio::test]
async fn a_command_that_holds_a_secret_goes_to_a_person_and_not_to_the_rater() {
    let (app, rater) = start().await;
    rater.will(Reply::verdict("safe"));
    let agent = app.agent_in("auto").await;
    let ask = agent.opens(&shell("deploy --token a1b2c3d4e5f6")).await;
    assert_eq!(ask["unrated"], true);
    assert!(rater.seen().is_empty());
}
