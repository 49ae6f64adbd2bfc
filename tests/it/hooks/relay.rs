//! `--relay`: the harness decides, and its prompts become asks.

use askfirst::client::hook::Harness::{self, ClaudeCode, Codex, Cursor, Gemini};
use serde_json::{Value, json};
use tokio::process::Child;

use crate::hooks::desk::Desk;
use crate::hooks::machine::{Said, bytes, text, with};
use crate::support::shell;

/// One call, as a relayed harness takes it through its events.
struct Relayed<'a> {
    desk: &'a Desk,
    harness: Harness,
    event: Value,
}

impl<'a> Relayed<'a> {
    fn command(desk: &'a Desk, harness: Harness, command: &str) -> Self {
        Self::of(desk, harness, &desk.shell(harness, command))
    }

    fn of(desk: &'a Desk, harness: Harness, event: &Value) -> Self {
        let id = json!({ "tool_use_id": format!("call-{}", fastrand::u64(..)) });
        let event = with(event, id);
        Self {
            desk,
            harness,
            event,
        }
    }

    async fn start(&self, wait: &str, fields: Value) -> Child {
        let (flags, input) = (
            ["--relay", "--wait", wait],
            bytes(&with(&self.event, fields)),
        );
        self.desk.start_hook(self.harness, &flags, &input).await
    }

    async fn before(&self) -> Said {
        Said::by(self.harness, self.start("0", json!({})).await).await
    }

    async fn prompt(&self, wait: &str) -> Child {
        let fields = json!({ "hook_event_name": "PermissionRequest", "tool_use_id": null });
        self.start(wait, fields).await
    }

    async fn refused(&self, wait: &str) -> Child {
        let fields = json!({ "hook_event_name": "PermissionDenied", "reason": "Not asked for." });
        self.start(wait, fields).await
    }

    /// Takes it to its prompt, and gives the waiting hook and its ask.
    async fn until_asked(&self) -> (Child, String) {
        self.before().await.abstains();
        let hook = self.prompt("600").await;
        (hook, self.desk.held_ask().await)
    }

    async fn decision(&self, hook: Child) -> Value {
        Said::by(self.harness, hook).await.json["hookSpecificOutput"]["decision"].clone()
    }

    async fn then(&self, fields: Value) {
        Said::by(self.harness, self.start("0", fields).await)
            .await
            .changes_nothing();
    }

    async fn ran(&self) {
        self.then(json!({ "hook_event_name": "PostToolUse" })).await;
    }

    async fn batch_ended(&self) {
        self.then(json!({ "hook_event_name": "PostToolBatch", "tool_calls": [self.event] }))
            .await;
    }
}

fn prefix(words: &str) -> Value {
    json!([{ "type": "shell", "matcher": "prefix", "pattern": words }])
}

/// The status and stage of each record.
async fn history(desk: &Desk) -> Vec<String> {
    let word = |it: &Value| it.as_str().unwrap_or("-").to_owned();
    let line = |it: &Value| {
        format!(
            "{} {}",
            word(&it["status"]),
            word(&it["decided_by"]["stage"])
        )
    };
    desk.records().await.iter().map(line).collect()
}

#[tokio::test]
async fn before_a_tool_only_the_floor_and_the_rules_that_stop_apply() {
    let desk = Desk::in_bypass().await;
    desk.sets_rules(json!({ "allow": prefix("make"), "deny": prefix("git push") }))
        .await;
    for harness in [ClaudeCode, Codex] {
        let before = async |command| Relayed::command(&desk, harness, command).before().await;
        before("git push").await.blocks_for("by a rule");
        before("askfirst rules apply r.json")
            .await
            .blocks_for("No rule or person");
        before("make").await.abstains();
        for event in [
            desk.write(harness, ".env"),
            desk.mcp(harness, "wiki", "erase", json!({})),
        ] {
            Relayed::of(&desk, harness, &event)
                .before()
                .await
                .abstains();
        }
    }
    let once = [
        "declined rule",
        "declined floor",
        "no_opinion -",
        "no_opinion -",
        "no_opinion -",
    ];
    assert_eq!(history(&desk).await, [once, once].concat());

    let call = Relayed::command(&desk, ClaudeCode, "make");
    call.before().await.abstains();
    call.ran().await;
    assert_eq!(desk.last_record().await["outcome"]["status"], "succeeded");
}

#[tokio::test]
async fn an_answer_through_the_link_answers_the_prompt() {
    let desk = Desk::new().await;
    for harness in [ClaudeCode, Codex] {
        // The harness wants a yes even though this only reads.
        let call = Relayed::command(&desk, harness, "ls /srv");
        let (hook, ask) = call.until_asked().await;
        desk.app.owner.approves(&ask).await;
        assert_eq!(call.decision(hook).await, json!({ "behavior": "allow" }));
        call.ran().await;

        let (hook, ask) = call.until_asked().await;
        let no = json!({ "decision": "decline", "note": "Not there." });
        desk.app.owner.answers(&ask, no).await.expect(200);
        let decision = call.decision(hook).await;
        assert_eq!(decision["behavior"], "deny");
        assert!(decision["message"].as_str().unwrap().contains("Not there."));
        if harness == ClaudeCode {
            call.batch_ended().await;
        }
    }
    let once = [
        "no_opinion -",
        "approved person",
        "no_opinion -",
        "declined person",
    ];
    assert_eq!(history(&desk).await, [once, once].concat());
    assert_eq!(desk.outcomes().await[..2], ["", "succeeded"]);
}

#[tokio::test]
async fn an_answer_at_the_desk_closes_the_ask_and_is_recorded_with_no_person() {
    let desk = Desk::new().await;
    let session = json!({ "sessionId": "s1", "status": "idle" });
    desk.put(".claude/sessions/1.json", &session.to_string());
    for (way, status) in [
        ("yes", "approved"),
        ("escape", "declined"),
        ("no, and why", "declined"),
    ] {
        let call = Relayed::command(&desk, ClaudeCode, "make");
        let (hook, ask) = call.until_asked().await;
        match way {
            "yes" => call.ran().await,
            "escape" => desk.signal(&hook, "TERM").await,
            _ => call.batch_ended().await,
        }
        assert!(call.decision(hook).await.is_null());
        call.batch_ended().await;

        let record = desk.last_record().await;
        assert_eq!(
            (&record["status"], &record["ask_id"]),
            (&json!(status), &json!(ask))
        );
        assert_eq!(record["decided_by"], json!({ "stage": "harness" }));
        let late = json!({ "decision": "approve" });
        desk.app.owner.answers(&ask, late).await.expect(410);
    }
    assert_eq!(desk.outcomes().await, ["", "succeeded", "", "", "", ""]);
}

#[tokio::test]
async fn closing_the_terminal_at_a_prompt_closes_the_ask_and_declines_nothing() {
    let desk = Desk::new().await;
    for signal in ["HUP", "TERM"] {
        let call = Relayed::command(&desk, ClaudeCode, "make");
        let (hook, ask) = call.until_asked().await;
        desk.signal(&hook, signal).await;
        assert!(call.decision(hook).await.is_null());
        call.batch_ended().await;
        assert_eq!(desk.app.owner.state_of(&ask).await, "closed");
    }
    let once = ["no_opinion -", "closed -"];
    assert_eq!(history(&desk).await, [once, once].concat());
}

#[tokio::test]
async fn a_no_that_came_too_late_does_not_hide_that_the_tool_ran() {
    let desk = Desk::new().await;
    let call = Relayed::command(&desk, ClaudeCode, "make");
    let (hook, ask) = call.until_asked().await;
    desk.app.owner.declines(&ask).await;
    call.decision(hook).await;
    call.ran().await;
    assert_eq!(
        history(&desk).await[1..],
        ["declined person", "approved harness"]
    );
}

#[tokio::test]
async fn codex_gets_its_own_prompt_once_the_wait_is_over() {
    let desk = Desk::new().await;
    let call = Relayed::command(&desk, Codex, "make");
    call.before().await.abstains();
    assert!(call.decision(call.prompt("0").await).await.is_null());
    call.ran().await;
    assert_eq!(
        history(&desk).await,
        ["no_opinion -", "closed -", "approved harness"]
    );
}

#[tokio::test]
async fn an_escalated_call_waits_for_a_person_and_is_not_asked_twice() {
    let desk = Desk::new().await;
    desk.sets_rules(json!({ "escalate": prefix("git push") }))
        .await;
    for harness in [ClaudeCode, Codex] {
        let call = Relayed::command(&desk, harness, "git push");
        let ask = call.before().await.asks();
        call.ran().await;
        assert_eq!(call.before().await.asks(), ask);
        desk.app.owner.approves(&ask).await;
        call.before().await.allows();
        assert_eq!(
            call.decision(call.prompt("0").await).await["behavior"],
            "allow"
        );
    }
    assert_eq!(history(&desk).await, ["approved person"; 2]);
}

#[tokio::test]
async fn an_agents_word_about_the_desk_lets_nothing_go() {
    let desk = Desk::new().await;
    desk.sets_rules(json!({ "escalate": prefix("git push") }))
        .await;
    let says_yes = |call: &Value| {
        let answer = json!({ "call": call, "decision": "approve" });
        desk.agent.post("/v1/agent/desk-answers", answer)
    };
    for (command, relay, code, state) in [
        ("make", Value::Null, 422, "open"),
        ("git push", json!("before"), 422, "open"),
        ("git push", json!("prompt"), 409, "open"),
        ("make", json!("prompt"), 200, "closed"),
    ] {
        let call = with(&shell(command), json!({ "relay": relay }));
        let ask = desk.agent.asks(&call).await;
        says_yes(&call).await.expect(code);
        assert_eq!(desk.app.owner.state_of(&ask).await, state);
        desk.agent.calls(&call).await.is("awaiting_approval");
        let pinned = desk.agent.calls_with(&call, json!({ "ask_id": ask })).await;
        assert_ne!(pinned["status"], "approved");
    }
}

#[tokio::test]
async fn an_answer_through_the_link_that_the_desk_overtook_is_never_picked_up() {
    let desk = Desk::new().await;
    let call = with(&shell("make"), json!({ "relay": "prompt" }));
    let ask = desk.agent.asks(&call).await;
    desk.app.owner.approves_once(&ask).await;
    let no = json!({ "call": call, "decision": "decline" });
    desk.agent
        .post("/v1/agent/desk-answers", no)
        .await
        .expect(200);
    desk.agent.calls(&call).await.is("awaiting_approval");
    assert_eq!(history(&desk).await, ["closed person", "declined harness"]);
}

#[tokio::test]
async fn a_relayed_call_has_one_row_which_says_that_it_was_answered_at_the_desk() {
    let desk = Desk::new().await;
    let call = Relayed::command(&desk, ClaudeCode, "make");
    let (_hook, ask) = call.until_asked().await;
    call.ran().await;

    let browser = desk.app.browser(&desk.app.owner).await;
    let history = browser.open("/history").await;
    assert_eq!(history.texts(".log .badge"), ["Approved", "Succeeded"]);
    history.assert_shows("by someone at the desk");
    let checks = browser.open("/history?status=no_opinion").await;
    assert_eq!(checks.texts(".log .badge"), ["Not stopped"]);
    checks.assert_shows("it went on to its harness's own permission check");
    let card = browser.open(&format!("/pending/{ask}")).await;
    card.assert_shows("Someone at the desk approved it");
    let id = desk.last_record().await["id"].as_str().unwrap().to_owned();
    let record = browser.open(&format!("/pending/history/{id}")).await;
    record
        .assert_shows("Approved by someone at the desk")
        .assert_shows("The call ran and succeeded.")
        .assert_lacks("picked");

    let before = with(&shell("make"), json!({ "relay": "before" }));
    let forecast = desk
        .app
        .owner
        .post(&desk.agent.path("/explain"), before)
        .await;
    assert_eq!(forecast["decision"], "no_opinion");
}

#[tokio::test]
async fn what_askfirst_itself_carries_out_cannot_be_relayed() {
    let desk = Desk::new().await;
    for call in [
        json!({ "kind": "tool", "tool": "acme__pay", "args": {}, "connection": "acme" }),
        json!({ "kind": "acquire", "connection": "acme" }),
        json!({ "kind": "mcp_server", "server": "wiki" }),
    ] {
        let relayed = with(&call, json!({ "relay": "before" }));
        let refusal = desk.agent.post("/v1/asks", relayed).await.expect(422);
        assert_eq!(refusal["field"], "relay");
    }
}

#[tokio::test]
async fn a_rule_answers_a_prompt_unless_that_is_about_leaving_the_sandbox() {
    let desk = Desk::new().await;
    desk.sets_rules(json!({ "allow": prefix("make") })).await;
    let mut call = Relayed::command(&desk, ClaudeCode, "make");
    assert_eq!(
        call.decision(call.prompt("0").await).await["behavior"],
        "allow"
    );

    call.event["tool_input"]["dangerouslyDisableSandbox"] = true.into();
    let (_hook, ask) = call.until_asked().await;
    let card = desk.app.owner.get(&format!("/v1/asks/{ask}")).await;
    assert_eq!(card["approve_scopes"]["offered"], json!(["once"]));
    assert!(card.text.contains("sandbox"), "{}", card.text);
}

#[tokio::test]
async fn while_the_server_is_away_tools_are_blocked_and_a_prompt_is_left_to_the_desk() {
    let mut desk = Desk::new().await;
    desk.app.stop().await;
    let call = Relayed::command(&desk, ClaudeCode, "make");
    call.before().await.blocks_for("cannot reach the server");
    assert!(call.decision(call.prompt("0").await).await.is_null());
}

#[tokio::test]
async fn a_harness_with_no_hook_for_its_prompts_says_so() {
    let desk = Desk::new().await;
    for harness in [Gemini, Cursor] {
        let output = desk
            .askfirst(&["hook", "install", harness.as_str(), "--relay"])
            .await;
        assert!(!output.status.success() && text(&output.stderr).contains("has no hook"));
        Relayed::command(&desk, harness, "make")
            .before()
            .await
            .blocks_for("has no hook");
    }
    assert!(!desk.home.join(".gemini").exists() && !desk.home.join(".cursor").exists());
}

#[tokio::test]
async fn in_plan_mode_only_a_person_answers_a_prompt() {
    for desk in [Desk::new().await, Desk::in_bypass().await] {
        desk.sets_rules(json!({ "packs": ["coding"], "allow": prefix("make") }))
            .await;
        for event in [
            desk.write(ClaudeCode, "src/main.rs"),
            desk.shell(ClaudeCode, "make"),
        ] {
            desk.hook(ClaudeCode, &event).await.allows();
            let event = with(&event, json!({ "permission_mode": "plan" }));
            // Without `--relay`, the harness's own prompt is not skipped.
            desk.hook(ClaudeCode, &event).await.abstains();

            let call = Relayed::of(&desk, ClaudeCode, &event);
            let (hook, ask) = call.until_asked().await;
            let card = desk.app.owner.get(&format!("/v1/asks/{ask}")).await;
            assert!(card.string("/why").contains("plan mode"));
            assert_eq!(card["approve_scopes"]["offered"], json!(["once"]));
            desk.app.owner.approves(&ask).await;
            assert_eq!(call.decision(hook).await, json!({ "behavior": "allow" }));
            call.ran().await;
        }
    }
}

#[tokio::test]
async fn a_pause_blocks_all_but_local_reads_and_closes_a_prompt_that_was_showing() {
    let desk = Desk::new().await;
    let call = Relayed::command(&desk, ClaudeCode, "npm publish");
    let (hook, _) = call.until_asked().await;
    let pause = json!({ "paused": true });
    desk.app
        .owner
        .patch("/v1/settings", pause)
        .await
        .expect(200);

    assert_eq!(call.decision(hook).await["behavior"], "deny");
    call.before().await.blocks_for("paused");
    for &harness in Harness::ALL {
        let event = bytes(&desk.shell(harness, "touch x"));
        let hook = desk.start_hook(harness, &["--wait", "28800"], &event).await;
        Said::by(harness, hook).await.blocks_for("paused");
    }
    let read = desk.read(ClaudeCode, "README.md");
    desk.hook(ClaudeCode, &read).await.abstains();
}

#[tokio::test]
async fn a_yes_to_a_plan_hands_the_plan_back() {
    let desk = Desk::new().await;
    let plan = json!({ "plan": "Rename the parser." });
    let event = desk.tool(ClaudeCode, "ExitPlanMode", plan.clone());
    let call = Relayed::of(
        &desk,
        ClaudeCode,
        &with(&event, json!({ "permission_mode": "plan" })),
    );
    let (hook, ask) = call.until_asked().await;
    desk.app.owner.approves(&ask).await;
    assert_eq!(
        call.decision(hook).await,
        json!({ "behavior": "allow", "updatedInput": plan })
    );
}

#[tokio::test]
async fn what_auto_mode_refuses_is_put_to_a_person_and_their_yes_lets_one_retry_go() {
    let desk = Desk::in_bypass().await;
    desk.sets_rules(json!({ "allow": prefix("make") })).await;
    let attempt = || Relayed::command(&desk, ClaudeCode, "make clean");
    let first = attempt();
    first.before().await.abstains();
    let hook = first.refused("600").await;
    let ask = desk.held_ask().await;
    let card = desk.app.owner.get(&format!("/v1/asks/{ask}")).await;
    assert!(card.string("/why").contains("auto mode") && card.text.contains("Not asked for."));
    assert_eq!(card["approve_scopes"]["offered"], json!(["once"]));
    desk.app.owner.approves(&ask).await;
    assert_eq!(
        Said::by(ClaudeCode, hook).await.json["hookSpecificOutput"]["retry"],
        true
    );
    first.batch_ended().await;

    let mut unboxed = attempt();
    unboxed.event["tool_input"]["dangerouslyDisableSandbox"] = true.into();
    unboxed.before().await.abstains();
    let retry = attempt();
    retry.before().await.allows();
    retry.ran().await;
    assert_eq!(desk.outcomes().await[1], "succeeded");

    let again = attempt();
    again.before().await.abstains();
    let hook = again.refused("600").await;
    desk.app.owner.declines(&desk.held_ask().await).await;
    Said::by(ClaudeCode, hook).await.abstains();
    attempt().before().await.abstains();
}

#[tokio::test]
async fn a_refusal_that_is_answered_late_goes_on_a_later_try() {
    let desk = Desk::new().await;
    let attempt = || Relayed::command(&desk, ClaudeCode, "make clean");
    let said = Said::by(ClaudeCode, attempt().refused("0").await).await;
    assert!(said.json["hookSpecificOutput"].is_null());
    let ask = attempt().before().await.asks();
    assert!(said.json["systemMessage"].as_str().unwrap().contains(&ask));
    desk.app.owner.approves(&ask).await;
    attempt().before().await.allows();
    attempt().before().await.abstains();
}

#[tokio::test]
async fn once_codexs_turn_has_ended_a_yes_is_left_for_the_next() {
    let desk = Desk::new().await;
    let line = |kind: &str, turn: &str| {
        format!(
            "{}\n",
            json!({ "type": "event_msg", "payload": { "type": kind, "turn_id": turn } })
        )
    };
    let transcript = desk.put("rollout.jsonl", &line("task_started", "t1"));
    let in_turn = |turn: &str| {
        let fields = json!({ "turn_id": turn, "transcript_path": transcript });
        Relayed::of(&desk, Codex, &with(&desk.shell(Codex, "make"), fields))
    };
    let first = in_turn("t1");
    let (hook, ask) = first.until_asked().await;
    desk.put(
        "rollout.jsonl",
        &(line("task_complete", "t1") + &line("task_started", "t2")),
    );
    assert_eq!(first.decision(hook).await["behavior"], "deny");

    desk.app.owner.approves(&ask).await;
    let second = in_turn("t2");
    assert_eq!(
        second.decision(second.prompt("600").await).await["behavior"],
        "allow"
    );
}
