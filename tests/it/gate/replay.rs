//! Draft rules tried on the record, and the rules that it suggests.

use serde_json::{Value, json};

use crate::support::{TestAgent, TestApp, shell, tool};

fn refund(cents: u32) -> Value {
    tool("refund", json!({ "cents": cents }))
}

fn refunds_up_to(cents: u32) -> Value {
    json!({ "type": "tool", "matcher": "exact", "pattern": "refund",
        "when": [{ "arg": "/cents", "op": "lte", "value": cents }] })
}

fn in_project(command: &str) -> Value {
    json!({ "kind": "shell", "command": command, "cwd": "/home/kim/app", "project": "/home/kim/app" })
}

struct Desk {
    app: TestApp,
    agent: TestAgent,
}

impl Desk {
    async fn new() -> Self {
        let app = TestApp::start().await;
        let agent = app.agent("bot").await;
        Self { app, agent }
    }

    /// Makes the call, and gives it `decision` once if it asks.
    async fn call(&self, call: &Value, decision: &str) {
        let reply = self.agent.calls(call).await;
        if reply["status"] == "awaiting_approval" {
            let answer = json!({ "decision": decision, "scope": "once" });
            self.app
                .owner
                .answers(&reply.ask_id(), answer)
                .await
                .expect(200);
            self.agent.calls(call).await;
        }
    }

    /// The calls, and how many would pass, ask, be declined, are overruled and are unknown.
    async fn replay(&self, draft: Value) -> [u64; 6] {
        let reply = self
            .app
            .owner
            .post(&self.agent.path("/rules/replay"), draft)
            .await
            .expect(200);
        [
            "calls",
            "would_pass",
            "would_ask",
            "would_decline",
            "overruled",
            "unknown",
        ]
        .map(|it| reply[it].as_u64().unwrap())
    }

    async fn suggestions(&self) -> Vec<Value> {
        let reply = self
            .app
            .owner
            .get(&self.agent.path("/suggestions"))
            .await
            .expect(200);
        reply["suggestions"].as_array().unwrap().clone()
    }
}

#[tokio::test]
async fn a_replay_counts_the_calls_whose_route_would_change_and_stores_nothing() {
    let desk = Desk::new().await;
    let (owner, agent) = (&desk.app.owner, &desk.agent);
    owner
        .sets_rules(agent, json!({ "allow": [refunds_up_to(10)] }))
        .await;
    for (cents, decision) in [(5, ""), (20, "approve"), (30, "decline"), (900, "decline")] {
        desk.call(&refund(cents), decision).await;
    }
    desk.call(
        &tool("refund", json!({ "cents": 1, "memo": "x".repeat(20_000) })),
        "",
    )
    .await;
    desk.call(&shell("ls"), "").await;
    let events = desk.app.service.record.last_event().await.unwrap();

    assert_eq!(
        desk.replay(json!({ "allow": [refunds_up_to(50)] })).await,
        [6, 2, 0, 0, 1, 1]
    );
    assert_eq!(
        desk.replay(json!({ "allow": [] })).await,
        [6, 0, 1, 0, 0, 1]
    );
    assert_eq!(
        desk.replay(json!({ "deny": [refunds_up_to(20)] })).await,
        [6, 0, 0, 2, 0, 1]
    );
    assert_eq!(
        desk.replay(json!({ "allow": [], "since": "2999-01-01" }))
            .await,
        [0; 6]
    );
    let mut limited = refunds_up_to(50);
    limited["budget"] = json!({ "per": "day", "sum": { "arg": "/cents", "max": 50 } });
    assert_eq!(
        desk.replay(json!({ "allow": [limited] })).await,
        [6, 1, 0, 0, 0, 1]
    );

    let path = agent.path("/rules/replay");
    let wider = owner
        .post(&path, json!({ "allow": [refunds_up_to(50)] }))
        .await;
    assert_eq!(wider["examples"][0]["args"], json!({ "cents": 30 }));
    assert_eq!(wider["examples"][0]["overruled"], true);
    owner
        .post(&path, json!({ "since": "soon" }))
        .await
        .refuses("since");
    let bad = json!({ "deny": [{ "type": "shell", "matcher": "regexp", "pattern": "(" }] });
    owner.post(&path, bad).await.refuses("deny[0].pattern");
    assert_eq!(desk.app.service.record.last_event().await.unwrap(), events);
    let stranger = desk.app.member("kim@example.org").await;
    stranger.post(&path, json!({})).await.expect(404);
    stranger.get(&agent.path("/suggestions")).await.expect(404);
}

#[tokio::test]
async fn replaying_the_current_rules_changes_nothing_whatever_came_before() {
    let (desk, mut random) = (Desk::new().await, fastrand::Rng::with_seed(1));
    let (owner, agent) = (&desk.app.owner, &desk.agent);
    for round in 1..=8 {
        let mut budgeted = refunds_up_to(random.u32(..100));
        budgeted["budget"] = json!({ "per": "day", "calls": random.u32(1..9) });
        let side = ["deny", "escalate"][random.usize(..2)];
        let packs = Vec::from_iter(["coding", "careful"].into_iter().filter(|_| random.bool()));
        let rules =
            json!({ "allow": [budgeted], side: [refunds_up_to(random.u32(..20))], "packs": packs });
        owner.sets_rules(agent, rules.clone()).await;
        for _ in 0..6 {
            let calls = [
                refund(random.u32(..100)),
                in_project("cargo test"),
                in_project("git push"),
            ];
            let decision = ["approve", "decline"][random.usize(..2)];
            desk.call(&calls[random.usize(..3)], decision).await;
        }
        for draft in [json!({}), rules] {
            assert_eq!(desk.replay(draft).await, [round * 6, 0, 0, 0, 0, 0]);
        }
    }
}

#[tokio::test]
async fn suggestions_spare_the_most_asks_and_overrule_no_one() {
    let desk = Desk::new().await;
    for name in ["a", "b", "c"] {
        desk.call(&in_project(&format!("cargo test -p {name}")), "approve")
            .await;
        desk.call(&in_project(&format!("git push origin {name}")), "approve")
            .await;
        desk.call(&tool("erase", json!({ "page": name })), "approve")
            .await;
    }
    desk.call(&tool("erase", json!({ "page": "home" })), "decline")
        .await;
    desk.call(&refund(1), "approve").await;
    desk.call(&refund(2), "approve").await;

    let all = desk.suggestions().await;
    let brief = |it: &Value| {
        format!(
            "{} {} {}",
            it["entry"]["matcher"], it["entry"]["pattern"], it["saves"]
        )
    };
    assert_eq!(brief(&all[0]), r#""prefix" "cargo test" 3"#);
    assert_eq!(brief(&all[1]), r#""exact" "refund" 2"#);
    assert!(
        all[2..]
            .iter()
            .map(brief)
            .all(|it| it.starts_with(r#""exact" "git push origin"#))
    );
    for it in &all {
        let [_, would_pass, .., overruled, _] =
            desk.replay(json!({ "allow": [it["entry"]] })).await;
        assert_eq!((json!(would_pass), overruled), (it["saves"].clone(), 0));
    }

    // Neither what is accepted, nor what would undo a limit, is suggested again.
    let rules = json!({ "allow": [all[0]["entry"], refunds_up_to(0)] });
    desk.app.owner.sets_rules(&desk.agent, rules).await;
    assert_eq!(desk.suggestions().await.len(), all.len() - 2);
}

#[tokio::test]
async fn slow_replays_hold_up_no_agents_page_and_end_when_their_clients_hang_up() {
    let app = TestApp::start().await;
    let (busy, idle) = (app.bypassing_agent("busy").await, app.agent("idle").await);
    for number in 0..40 {
        let command = format!("make {number} {}", "some words ".repeat(400));
        busy.calls(&shell(&command)).await.is("approved");
    }
    let glob =
        |n| json!({ "type": "shell", "matcher": "glob", "pattern": format!("*some*words*{n}x*") });
    let draft = json!({ "deny": Vec::from_iter((0..1000).map(glob)) });
    let browser = app.browser(&app.owner).await;
    let replays = [(); 2].map(|()| {
        let request = (app.owner).request(reqwest::Method::POST, &busy.path("/rules/replay"));
        tokio::spawn(request.json(&draft).send())
    });

    for _ in 0..5 {
        let page = browser.open(&format!("/agents/{}/rules", idle.id)).await;
        page.assert_status(200);
    }

    for replay in replays {
        assert!(!replay.is_finished());
        replay.abort();
    }
    let quick = app.owner.post(&idle.path("/rules/replay"), json!({})).await;
    quick.expect(200);
}

#[tokio::test]
async fn a_masked_field_leaves_a_call_unknown_only_to_a_rule_that_reads_it() {
    let desk = Desk::new().await;
    let args = json!({ "cents": 5, "idempotency_key": "7d0c2f6e-51b7-4a0e-9d53-0c1f6b1c9a11", "password": "tulip" });
    desk.call(&tool("refund", args), "approve").await;

    let by_amount = json!({ "allow": [refunds_up_to(10)] });
    assert_eq!(desk.replay(by_amount).await, [1, 1, 0, 0, 0, 0]);
    let mut by_password = refunds_up_to(10);
    by_password["when"] = json!([{ "arg": "/password", "op": "eq", "value": "tulip" }]);
    let draft = json!({ "allow": [by_password] });
    assert_eq!(desk.replay(draft).await, [1, 0, 0, 0, 0, 1]);
}
