//! A question's form, and the schema of an editable call.

use serde_json::{Value, json};

use crate::support::{TestApp, question, shell, tool};

fn asking(properties: Value) -> Value {
    let mut call = question("How should it be sent?");
    call["form"] = json!({ "type": "object", "properties": properties });
    call
}

#[tokio::test]
async fn values_are_checked_by_the_server_and_reach_the_agent_with_every_digit() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let mut call = asking(json!({
        "to": { "type": "string", "format": "email" },
        "on": { "type": "string", "format": "date" },
        "boxes": { "type": "integer", "minimum": 1 },
        "speed": { "type": "string", "oneOf": [{ "const": "s", "title": "Slow" }, { "const": "f", "title": "Fast" }] },
        "extras": { "type": "array", "items": { "enum": ["card", "wrap"] }, "maxItems": 1 },
    }));
    call["form"]["required"] = json!(["boxes"]);
    let ask = agent.asks(&call).await;
    for (values, field) in [
        (json!(null), "values"),
        (json!({}), "values.boxes"),
        (json!({ "boxes": 0 }), "values.boxes"),
        (json!({ "boxes": "2" }), "values.boxes"),
        (json!({ "boxes": 1, "to": "nobody" }), "values.to"),
        (json!({ "boxes": 1, "on": "2027-02-30" }), "values.on"),
        (json!({ "boxes": 1, "speed": "Fast" }), "values.speed"),
        (
            json!({ "boxes": 1, "extras": ["card", "wrap"] }),
            "values.extras",
        ),
        (json!({ "boxes": 1, "admin": true }), "values.admin"),
    ] {
        app.owner
            .answers(&ask, json!({ "decision": "approve", "values": values }))
            .await
            .refuses(field);
    }
    let values = r#"{"boxes":123456789012345678901234567890,"speed":"f"}"#;
    let answer = format!(r#"{{"decision":"approve","values":{values}}}"#);
    let path = format!("/v1/asks/{ask}/answer");
    app.owner.post_text(&path, &answer).await.expect(200);
    app.owner
        .answers(&ask, json!({ "decision": "approve", "values": {} }))
        .await
        .expect(409);
    let reply = agent.calls(&call).await.is("answered");
    assert!(
        reply.text.contains(&format!(r#""values":{values}"#)),
        "{}",
        reply.text
    );

    let plain = agent.asks(&question("How should it be sent?")).await;
    let answer = json!({ "decision": "approve", "answer": "Fast", "values": {} });
    app.owner.answers(&plain, answer).await.refuses("values");
    let again = agent.asks(&call).await;
    assert_ne!(again, plain);
    app.owner.declines(&again).await;
}

#[tokio::test]
async fn a_schema_that_no_card_could_show_or_check_is_refused_when_the_agent_asks() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let text = json!({ "type": "string" });
    let many: Value = (0..51).map(|it| (it.to_string(), text.clone())).collect();
    let choices = Vec::from_iter((0..1001).map(|it| it.to_string()));
    for (properties, field) in [
        (many, "form.properties"),
        (json!({ "a": { "type": "object" } }), "form.properties.a"),
        (
            json!({ "a": { "type": "array", "items": text } }),
            "form.properties.a",
        ),
        (
            json!({ "a": { "type": "string", "enum": choices } }),
            "form.properties.a",
        ),
        (
            json!({ "a": { "type": "string", "format": "password" } }),
            "form.properties.a",
        ),
        (
            json!({ "a": { "type": "string", "title": "t".repeat(70_000) } }),
            "form",
        ),
    ] {
        agent.calls(&asking(properties)).await.refuses(field);
    }
    let form = asking(json!({ "a": text }));
    agent
        .calls_with(&form, json!({ "choices": ["x"] }))
        .await
        .refuses("choices");
    agent
        .calls_with(&form, json!({ "args_schema": {} }))
        .await
        .refuses("args_schema");
    agent
        .calls_with(&shell("make"), json!({ "form": form["form"] }))
        .await
        .refuses("form");
    for schema in [
        json!({ "type": "array" }),
        json!({ "$ref": "other.json" }),
        json!({ "required": 7 }),
    ] {
        let refused = agent
            .calls_with(&shell("make"), json!({ "args_schema": schema }))
            .await
            .expect(422);
        assert!(
            refused.string("/field").starts_with("args_schema"),
            "{}",
            refused.text
        );
    }
    assert!(app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn an_edit_must_fit_the_schema_and_the_call_as_it_was_sent_need_not() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let mut call = tool("refund", json!({ "cents": 9000 }));
    call["editable"] = true.into();
    let without = agent.asks(&call).await;
    call["args_schema"] =
        json!({ "properties": { "cents": { "type": "integer", "maximum": 5000 } } });
    let edit =
        |cents| json!({ "decision": "approve", "scope": "once", "args": { "cents": cents } });
    for cents in [9000, 5000] {
        let ask = agent.asks(&call).await;
        assert_ne!(ask, without);
        let refused = app
            .owner
            .answers(&ask, edit(5001))
            .await
            .refuses("args.cents");
        assert!(refused.text.contains("must be at most 5000"));
        app.owner.answers(&ask, edit(cents)).await.expect(200);
        assert_eq!(
            agent.calls(&call).await.is("approved")["args"]["cents"],
            cents
        );
    }
}
