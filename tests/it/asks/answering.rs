//! What an answer may say.

use askfirst::domain::base::time::DAY;
use serde_json::json;

use crate::support::{TestApp, question, shell, tool};

#[tokio::test]
async fn a_no_carries_its_note() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = shell("make deploy");
    let answer = json!({ "decision": " Decline", "note": " Not on a Friday.\r\nMonday. " });
    app.owner
        .answers(&agent.asks(&call).await, answer)
        .await
        .expect(200);

    let reply = agent.calls(&call).await.is("declined").by("person");

    assert!(
        reply
            .string("/message")
            .starts_with("Permission denied by user")
    );
    assert_eq!(reply["note"], "Not on a Friday.\nMonday.");
    assert!(reply.json.get("args").is_none());
}

#[tokio::test]
async fn edited_arguments_come_back_once_and_the_next_call_says_what_was_answered() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = json!({ "kind": "tool", "tool": "mail", "args": { "to": "all@example.org" }, "editable": true });
    let edit =
        json!({ "decision": "approve", "scope": "always", "args": { "to": "one@example.org" } });
    app.owner
        .answers(&agent.asks(&call).await, edit)
        .await
        .expect(200);

    let reply = agent.calls(&call).await.is("approved");
    assert_eq!(
        (&reply["args"], &reply["edited"]),
        (&json!({ "to": "one@example.org" }), &json!(true))
    );
    assert!(reply.string("/message").contains("edited"));

    assert!(app.owner.approvals_of(&agent).await.is_empty());
    assert_eq!(
        agent.calls(&call).await["ask"]["answered_before"]["args"]["to"],
        "one@example.org"
    );
}

#[tokio::test]
async fn arguments_sent_back_unchanged_are_no_edit() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = tool("mail", json!({ "a": 1, "b": 2 }));
    let ask = agent.asks(&call).await;

    app.owner
        .answers(&ask, json!({ "decision": "approve", "args": { "a": 9 } }))
        .await
        .refuses("args");
    let same = r#"{"decision":"approve","args":{"b":2,"a":1}}"#;
    app.owner
        .post_text(&format!("/v1/asks/{ask}/answer"), same)
        .await
        .expect(200);

    assert!(
        agent
            .calls(&call)
            .await
            .is("approved")
            .json
            .get("edited")
            .is_none()
    );
}

#[tokio::test]
async fn an_edit_must_pass_the_floor_and_the_deny_rules_then_and_later() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let deny =
        |pattern| json!({ "deny": [{ "type": "shell", "matcher": "glob", "pattern": pattern }] });
    let edit = |command| json!({ "decision": "approve", "args": { "command": command } });
    app.owner.sets_rules(&agent, deny("git push*")).await;
    let call = json!({ "kind": "shell", "command": "make", "editable": true });
    let ask = agent.asks(&call).await;

    app.owner
        .answers(&ask, edit("rm -rf /"))
        .await
        .refuses("args");
    app.owner
        .answers(&ask, edit("git push"))
        .await
        .refuses("args");
    app.owner
        .answers(&ask, edit("npm publish"))
        .await
        .expect(200);
    app.owner.sets_rules(&agent, deny("npm publish*")).await;

    agent
        .calls_with(&call, json!({ "ask_id": ask }))
        .await
        .is("closed");
}

#[tokio::test]
async fn a_declined_call_is_not_passed_by_a_standing_yes_for_a_day() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let (unwanted, wanted) = (
        tool("mail", json!({ "to": "all" })),
        tool("mail", json!({ "to": "one" })),
    );
    app.owner
        .answers(
            &agent.asks(&unwanted).await,
            json!({ "decision": "decline", "scope": "once" }),
        )
        .await
        .expect(200);
    agent.calls(&unwanted).await.is("declined");
    app.owner.approves_always(&agent.asks(&wanted).await).await;

    let again = agent
        .calls_with(&unwanted, json!({ "ttl": 60 }))
        .await
        .is("awaiting_approval");
    assert_eq!(again["ask"]["answered_before"]["decision"], "decline");

    app.advance(DAY).await;
    agent.calls(&unwanted).await.is("approved").by("standing");
}

#[tokio::test]
async fn a_question_takes_text_or_a_choice_and_no_mode_answers_it() {
    let app = TestApp::start().await;
    let agent = app
        .owner
        .makes_agent(json!({ "name": "bot", "mode": "bypass" }))
        .await;
    let call = json!({ "kind": "question", "question": "Which?", "choices": ["Blue", "Green"] });
    let ask = agent.asks(&call).await;

    app.owner
        .answers(&ask, json!({ "decision": "approve", "answer": "  " }))
        .await
        .refuses("answer");
    app.owner
        .answers(
            &ask,
            json!({ "decision": "approve", "answer": "x", "scope": "always" }),
        )
        .await
        .refuses("scope");
    app.owner
        .answers(&ask, json!({ "decision": "approve", "answer": " green " }))
        .await
        .expect(200);

    assert_eq!(agent.calls(&call).await.is("answered")["answer"], "Green");
    app.owner
        .declines(&agent.asks(&question("Why?")).await)
        .await;
    agent.calls(&question("Why?")).await.is("declined");
}

#[tokio::test]
async fn a_scope_that_the_card_does_not_offer_is_refused_and_the_ask_stays_open() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let forgetful = app
        .owner
        .makes_agent(json!({ "name": "forgetful", "remember": false }))
        .await;
    let call = tool("t", json!({}));

    for (ask, scope) in [
        (agent.asks(&call).await, "session"),
        (
            agent
                .calls_with(&call, json!({ "remember": false }))
                .await
                .ask_id(),
            "always",
        ),
        (forgetful.asks(&call).await, "always"),
    ] {
        app.owner
            .answers(&ask, json!({ "decision": "approve", "scope": scope }))
            .await
            .refuses("scope");
        assert_eq!(app.owner.state_of(&ask).await, "open");
    }
}

#[tokio::test]
async fn watching_shows_the_state_and_picks_nothing_up() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let call = question("Which?");
    let ask = agent.asks(&call).await;
    let (watcher, path) = (agent.clone(), format!("/v1/asks/{ask}?wait=120"));
    let watching = tokio::spawn(async move { watcher.get(&path).await });
    app.until_held(&ask).await;

    app.owner
        .answers(&ask, json!({ "decision": "approve", "answer": "this" }))
        .await
        .expect(200);

    let seen = watching.await.unwrap();
    assert_eq!(
        (&seen["state"], &seen["kind"]),
        (&json!("answered"), &json!("question"))
    );
    assert_eq!(
        (seen.json.get("status"), seen.json.get("answer")),
        (None, None)
    );
    agent.calls(&call).await.is("answered");
}
