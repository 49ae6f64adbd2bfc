//! The built-in tools, which behave alike on both transports.

use serde_json::json;

use crate::mcp::doors::{Door, status};
use crate::mcp::pipes::{call, text_of};
use crate::support::TestApp;

const REFUND: &str = r#"{"tool":"refund","args":{"order":42}}"#;

#[tokio::test]
async fn a_new_ask_returns_its_link_without_being_held() {
    let app = TestApp::start().await;
    for (mut door, _) in Door::both(&app).await {
        let result = tokio::select! {
            result = door.calls("ask_approval", REFUND) => result,
            () = crate::support::eventually("the ask is held", async || {
                let open = app.owner.open_asks().await;
                open.iter().any(|it| app.service.asks.is_awaited(it["id"].as_str().unwrap().parse().unwrap()))
            }) => panic!("the first call was held"),
        };
        assert_eq!(status(&result), "awaiting_approval");
        assert_eq!(result["isError"], false);
        let link = result["structuredContent"]["ask"]["url"].as_str().unwrap();
        assert!(
            result["content"][0]["text"]
                .as_str()
                .unwrap()
                .ends_with(link)
        );
    }
}

#[tokio::test]
async fn the_same_call_waits_for_the_yes_and_picks_it_up_once() {
    let app = TestApp::start().await;
    for (mut door, _) in Door::both(&app).await {
        let ask = door.asks("ask_approval", REFUND).await;
        let (result, _) = tokio::join!(door.calls("ask_approval", REFUND), async {
            app.until_held(&ask).await;
            app.owner.approves_once(&ask).await
        });
        assert_eq!(status(&result), "approved");
        assert_eq!(result["structuredContent"]["args"], json!({ "order": 42 }));
        assert_ne!(door.asks("ask_approval", REFUND).await, ask);
    }
}

#[tokio::test]
async fn a_no_is_an_error_that_carries_the_note() {
    let app = TestApp::start().await;
    for (mut door, _) in Door::both(&app).await {
        let ask = door.asks("ask_approval", REFUND).await;
        let no = json!({ "decision": "decline", "note": "Already refunded" });
        app.owner.answers(&ask, no).await.expect(200);
        let result = door.calls("ask_approval", REFUND).await;
        assert_eq!(result["isError"], true);
        assert!(text_of(&result).starts_with("Permission denied by user"));
        assert!(text_of(&result).contains("Already refunded"));
    }
}

#[tokio::test]
async fn a_command_goes_through_the_shell_gate() {
    let app = TestApp::start().await;
    for (mut door, _) in Door::both(&app).await {
        let read = json!({ "command": "git status", "tool": null });
        assert_eq!(status(&door.calls("ask_approval", read).await), "approved");
        let call = json!({ "command": "touch x", "description": "Makes x.", "justification": "It is needed." });
        let ask = door.asks("ask_approval", call).await;
        let card = app.owner.get(&format!("/v1/asks/{ask}")).await;
        assert_eq!(card["kind"], "shell");
        assert_eq!(card["justification"], "Makes x.\nIt is needed.");
    }
}

#[tokio::test]
async fn a_question_comes_back_with_its_answer() {
    let app = TestApp::start().await;
    for (mut door, _) in Door::both(&app).await {
        let question = json!({ "question": "Which region?", "choices": ["eu", "us"] });
        let ask = door.asks("ask_question", &question).await;
        let answer = json!({ "decision": "approve", "answer": "eu" });
        app.owner.answers(&ask, answer).await.expect(200);
        let result = door.calls("ask_question", &question).await;
        assert_eq!(result["structuredContent"]["answer"], "eu");
        assert_eq!(result["isError"], false);

        let form = json!({ "type": "object", "properties": { "replicas": { "type": "integer" } } });
        let question = json!({ "question": "How many?", "form": form });
        let ask = door.asks("ask_question", &question).await;
        let answer = json!({ "decision": "approve", "values": { "replicas": 3 } });
        app.owner.answers(&ask, answer).await.expect(200);
        let result = door.calls("ask_question", &question).await;
        assert_eq!(result["structuredContent"]["values"]["replicas"], 3);
        let forged = json!({ "question": "Why?", "context": [{ "label": "a", "value": "b" }] });
        assert_eq!(door.calls("ask_question", &forged).await["isError"], true);
    }
}

#[tokio::test]
async fn every_digit_reaches_the_gate_and_comes_back() {
    let app = TestApp::start().await;
    let args = r#"{"a":123456789012345678901234567890,"b":0.10000000000000000001,"c":1e999}"#;
    let arguments = format!(r#"{{"tool":"pay","args":{args}}}"#);
    for (mut door, _) in Door::both(&app).await {
        let ask = door.asks("ask_approval", &arguments).await;
        assert!(
            app.owner
                .get(&format!("/v1/asks/{ask}"))
                .await
                .text
                .contains(args)
        );
        app.owner.approves_once(&ask).await;
        door.asks("ask_approval", arguments.replace("7890,", "7891,"))
            .await;

        let result = door.calls("ask_approval", &arguments).await;
        assert_eq!(status(&result), "approved");
        assert!(text_of(&result).contains(args));
        assert_eq!(result["structuredContent"]["args_json"], args);
        assert!(result["structuredContent"]["args"].is_null());
    }
}

#[tokio::test]
async fn bad_arguments_are_named_and_ask_nobody() {
    let app = TestApp::start().await;
    for (mut door, _) in Door::both(&app).await {
        for (tool, arguments, cause) in [
            (
                "ask_approval",
                r#"{"tool":"t","args":{"a":1,"\u0061":2}}"#,
                "twice",
            ),
            (
                "ask_approval",
                r#"{"tool":"t","annotations":{"readOnlyHint":true}}"#,
                "`annotations`",
            ),
            (
                "ask_approval",
                r#"{"tool":"t","kind":"question"}"#,
                "`kind`",
            ),
            ("ask_approval", r#"{"tool":"t","command":"ls"}"#, "`tool`"),
            ("ask_approval", r#"{"tool":"t","args":[]}"#, "`args`"),
            ("ask_approval", "{}", "`command`"),
            ("ask_question", "[]", "object"),
            ("ask_question", "null", "`question`"),
            ("run_tool", r#"{"name":".."}"#, "`name`"),
            ("dry_run", r#"{"connection":7}"#, "`connection`"),
        ] {
            let result = door.calls(tool, arguments).await;
            assert_eq!(result["isError"], true, "{arguments}");
            assert!(text_of(&result).contains(cause), "{result}");
        }
        assert_eq!(
            door.send(call(1, "nothing", "{}")).await["error"]["code"],
            -32602
        );
    }
    assert!(app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn a_call_with_two_sets_of_arguments_asks_nobody() {
    let app = TestApp::start().await;
    for (mut door, _) in Door::both(&app).await {
        let twice = call(
            1,
            "ask_approval",
            r#"{"tool":"t"},"arguments":{"tool":"u"}"#,
        );
        assert!(door.send(twice).await["error"].is_object());
    }
    assert!(app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn both_transports_list_the_same_tools_and_know_each() {
    let app = TestApp::start().await;
    let [(mut stdio, _), (mut http, _)] = Door::both(&app).await;
    let tools = stdio.tools().await;
    assert_eq!(tools, http.tools().await);
    assert!(!tools.is_empty());
    for tool in tools {
        let reply = http
            .send(call(1, tool["name"].as_str().unwrap(), "{}"))
            .await;
        assert!(reply["result"].is_object(), "{reply}");
    }
}

#[tokio::test]
async fn a_byte_order_mark_and_a_carriage_return_do_no_harm() {
    let app = TestApp::start().await;
    for (mut door, _) in Door::both(&app).await {
        let message = format!("\u{feff}{}\r", call(1, "ask_approval", REFUND));
        assert_eq!(
            status(&door.send(message).await["result"]),
            "awaiting_approval"
        );
    }
}

#[tokio::test]
async fn a_blank_optional_field_is_absent() {
    let app = TestApp::start().await;
    for (mut door, _) in Door::both(&app).await {
        for (plain, padded) in [
            (
                REFUND,
                r#"{"tool":"refund","args":{"order":42},"command":"","cwd":" ","ref":""}"#,
            ),
            (
                r#"{"command":"make"}"#,
                r#"{"command":"make","tool":"","args":{},"description":""}"#,
            ),
        ] {
            let ask = door.asks("ask_approval", padded).await;
            app.owner.approves_once(&ask).await;
            assert_eq!(status(&door.calls("ask_approval", plain).await), "approved");
        }
        let blank = door.calls("ask_question", r#"{"question":""}"#).await;
        assert!(
            text_of(&blank).contains("`question` is required"),
            "{blank}"
        );
        door.asks(
            "ask_approval",
            r#"{"tool":"ship","description":"Ship \ud83d"}"#,
        )
        .await;
    }
}
