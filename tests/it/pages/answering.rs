use askfirst::domain::base::time::{DAY, HOUR};
use serde_json::json;

use crate::pages::{Scene, refund, with};
use crate::support::{question, shell, tool};

#[tokio::test]
async fn approving_says_done_and_to_tell_an_agent_that_is_not_waiting() {
    let scene = Scene::new().await;
    let card = scene.card(&refund(50)).await;
    assert_eq!(
        card.texts("button"),
        [
            "Decline",
            "Approve once",
            "Always approve",
            "Always decline"
        ]
    );
    let done = card.press("Always approve").await;
    done.assert_shows("Done")
        .assert_shows("can be closed")
        .assert_shows("tell the agent");
    done.assert_shows("The yes stands for the tool “refund”, with any arguments");
    scene
        .agent
        .calls(&refund(50))
        .await
        .is("approved")
        .by("person");
    scene
        .agent
        .calls(&refund(60))
        .await
        .is("approved")
        .by("standing");
}

#[tokio::test]
async fn a_waiting_agent_resumes_and_needs_no_telling() {
    let scene = Scene::new().await;
    let ask = scene.agent.asks(&refund(50)).await;
    let waiting = scene.agent.waits_for(&refund(50));
    scene.app.until_held(&ask).await;
    let done = scene.card(&refund(50)).await.press("Approve once").await;
    done.assert_shows("Done").assert_lacks("tell the agent");
    waiting.await.unwrap().is("approved");
    scene.agent.calls(&refund(50)).await.is("awaiting_approval");
}

#[tokio::test]
async fn a_second_answer_is_told_who_answered_and_how() {
    let scene = Scene::new().await;
    let card = scene.card(&refund(50)).await;
    let (one, other) = tokio::join!(card.press("Approve once"), card.press("Approve once"));
    let mut statuses = [one.status, other.status];
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409]);
    let late = card.press("Decline").await;
    late.assert_status(409)
        .assert_shows("already answered: owner@example.org approved it");
    scene.agent.calls(&refund(50)).await.is("approved");
}

#[tokio::test]
async fn a_late_yes_does_not_count() {
    let scene = Scene::new().await;
    let card = scene.card(&refund(50)).await;
    scene.app.advance(DAY).await;
    card.press("Approve once")
        .await
        .assert_status(410)
        .assert_shows("expired");
    scene.agent.calls(&refund(50)).await.is("awaiting_approval");
}

#[tokio::test]
async fn undo_works_until_the_answer_is_picked_up() {
    let scene = Scene::new().await;
    let done = scene.card(&refund(50)).await.press("Approve once").await;
    done.press("Undo").await.assert_shows("taken back");
    let done = scene.card(&refund(50)).await.press("Approve once").await;
    scene.agent.calls(&refund(50)).await.is("approved");
    done.press("Undo")
        .await
        .assert_status(409)
        .assert_shows("already picked");
}

#[tokio::test]
async fn a_no_carries_its_note_and_the_next_card_recalls_it() {
    let scene = Scene::new().await;
    let card = scene.card(&shell("make deploy")).await;
    card.fill("note", "Not on\na Friday").press("Decline").await;
    let reply = scene
        .agent
        .calls(&shell("make deploy"))
        .await
        .is("declined");
    assert_eq!(reply["note"], "Not on\na Friday");
    let again = scene.card(&shell("make deploy")).await;
    again
        .assert_shows("answered before: owner@example.org declined it")
        .assert_shows("a Friday");
}

#[tokio::test]
async fn a_yes_can_be_for_one_session_and_an_hour() {
    let Scene {
        app,
        agent,
        browser,
    } = Scene::new().await;
    let call = |amount, session| with(refund(amount), json!({ "session": session }));
    let card = browser.open(&agent.calls(&call(1, "a")).await.link()).await;
    card.fill("seconds", "3600")
        .press("Approve for this conversation")
        .await;
    agent.calls(&call(2, "a")).await.is("approved");
    agent.calls(&call(2, "b")).await.is("awaiting_approval");
    app.advance(HOUR).await;
    agent.calls(&call(3, "a")).await.is("awaiting_approval");
}

#[tokio::test]
async fn a_plain_no_leaves_nothing_standing_and_always_approve_does() {
    let scene = Scene::new().await;
    let call = |amount| with(refund(amount), json!({ "harness": "codex" }));
    scene.card(&call(1)).await.press("Decline").await;
    scene.card(&call(2)).await.press("Always approve").await;
    scene
        .agent
        .calls(&call(3))
        .await
        .is("approved")
        .by("standing");
}

#[tokio::test]
async fn ask_every_time_stays_on_until_a_card_turns_it_off() {
    let scene = Scene::new().await;
    let stale = scene.card(&refund(9)).await;
    scene
        .card(&refund(1))
        .await
        .fill("ask_every_time", "on")
        .press("Always approve")
        .await;
    stale.press("Always approve").await;
    scene
        .card(&refund(2))
        .await
        .assert_shows("Ask every time is on")
        .press("Always approve")
        .await;
    scene
        .card(&refund(3))
        .await
        .untick("ask_every_time")
        .press("Always approve")
        .await;
    scene
        .agent
        .calls(&refund(4))
        .await
        .is("approved")
        .by("standing");
}

#[tokio::test]
async fn a_refused_edit_keeps_what_was_typed_and_a_good_one_reaches_the_agent() {
    let scene = Scene::new().await;
    let call = with(
        tool("mail", json!({ "to": "a@example.org" })),
        json!({ "editable": true }),
    );
    let card = scene.card(&call).await;
    let refused = card
        .fill("args", r#"{"to": b}"#)
        .fill("note", "Use b")
        .press("Approve once")
        .await;
    refused.assert_status(422).assert_shows("is not JSON");
    assert_eq!(
        [refused.value("args"), refused.value("note")],
        [r#"{"to": b}"#, "Use b"]
    );

    let done = refused
        .fill("args", r#"{"to": "b@example.org"}"#)
        .press("Approve once")
        .await;
    done.assert_shows("this one call, once")
        .assert_shows("b@example.org");
    let reply = scene.agent.calls(&call).await.is("approved");
    assert_eq!(
        (&reply["edited"], &reply["args"]["to"]),
        (&json!(true), &json!("b@example.org"))
    );
}

#[tokio::test]
async fn an_editor_that_is_left_alone_edits_nothing() {
    let scene = Scene::new().await;
    let text = "\nmake 'a\r\nb\u{200b}' </textarea>\n";
    for call in [shell(text), tool("write", json!({ "text": text }))] {
        let call = with(call, json!({ "editable": true }));
        scene
            .card(&call)
            .await
            .press("Approve once")
            .await
            .assert_shows("Done");
        assert!(scene.agent.calls(&call).await.is("approved")["edited"].is_null());
    }
}

#[tokio::test]
async fn a_command_cannot_be_edited_through_the_floor() {
    let scene = Scene::new().await;
    let call = with(shell("make clean"), json!({ "editable": true }));
    let refused = scene
        .card(&call)
        .await
        .fill("command", "rm -rf /")
        .press("Approve once")
        .await;
    refused.assert_status(422);
    refused
        .fill("command", "make tidy")
        .press("Approve once")
        .await;
    assert_eq!(
        scene.agent.calls(&call).await["args"]["command"],
        "make tidy"
    );
}

#[tokio::test]
async fn only_the_other_asks_that_are_ticked_are_answered_too() {
    let scene = Scene::new().await;
    let (ticked, unread) = (
        scene.agent.asks(&refund(111)).await,
        scene.agent.asks(&refund(222)).await,
    );
    let card = scene.card(&refund(333)).await;
    card.assert_shows("111")
        .assert_shows("222")
        .assert_shows("A standing no also declines 2 other open asks");
    assert!(card.texts("[name=also][checked]").is_empty());
    card.fill("also", &ticked)
        .press("Approve once")
        .await
        .assert_shows("1 other ask got the same answer");
    assert_eq!(scene.app.owner.state_of(&ticked).await, "answered");
    assert_eq!(scene.app.owner.state_of(&unread).await, "open");
    scene
        .card(&refund(222))
        .await
        .press("Always decline")
        .await
        .assert_shows("The no stands");
}

#[tokio::test]
async fn a_question_takes_a_choice_or_text_but_not_nothing() {
    let scene = Scene::new().await;
    let call = with(
        question("Which region?"),
        json!({ "choices": ["Europe", "Asia"] }),
    );
    let card = scene.card(&call).await;
    card.assert_shows("asks to have a question answered")
        .assert_lacks("Always");
    let refused = card.press("Send answer").await;
    refused.assert_status(422);
    refused.fill("choice", "1").press("Send answer").await;
    assert_eq!(
        scene.agent.calls(&call).await.is("answered")["answer"],
        "Asia"
    );
    scene
        .card(&call)
        .await
        .fill("answer", " Both ")
        .press("Send answer")
        .await;
    assert_eq!(scene.agent.calls(&call).await["answer"], "Both");
}

#[tokio::test]
async fn a_servers_read_only_marks_count_only_if_the_box_is_ticked() {
    let scene = Scene::new().await;
    let read = |server| {
        with(
            tool("list", json!({})),
            json!({ "server": server, "annotations": { "readOnlyHint": true } }),
        )
    };
    let card = scene.card(&read("doubted")).await;
    card.assert_shows("asks to enable the MCP server doubted")
        .press("Enable")
        .await;
    scene
        .card(&read("doubted"))
        .await
        .assert_shows("asks to run list");
    scene
        .card(&read("trusted"))
        .await
        .fill("trust_read_only", "on")
        .press("Enable")
        .await;
    scene
        .agent
        .calls(&read("trusted"))
        .await
        .is("approved")
        .by("read_only");
}
