//! A call's title, context and metadata.

use askfirst::domain::base::time::DAY;
use serde_json::{Value, json};

use crate::support::{TestApp, question, shell, tool};

fn extras(word: &str) -> Value {
    json!({
        "title": format!(" Refund\r\n{word} "),
        "context": [{ "label": "Ticket", "value": word, "url": " HTTPS://Help.example.org/7 " }, { "label": "Paid", "value": 64.8 }],
        "metadata": { "row": 7 },
    })
}

#[tokio::test]
async fn metadata_is_part_of_the_call_and_is_echoed_and_title_and_context_are_neither() {
    let app = TestApp::start().await;
    let (agent, call) = (
        app.agent("bot").await,
        tool("refund", json!({ "order": 1 })),
    );
    let first = agent.calls_with(&call, extras("teapot")).await;
    assert_eq!(first["metadata"], json!({ "row": 7 }));
    assert_eq!(
        agent.calls_with(&call, extras("kettle")).await.ask_id(),
        first.ask_id()
    );
    let bare = agent.calls(&call).await;
    assert_ne!(bare.ask_id(), first.ask_id());
    assert!(!bare.text.contains("metadata"));

    let ask = app.owner.get(&format!("/v1/asks/{}", first.ask_id())).await;
    let context = json!([
        { "label": "Ticket", "value": "teapot", "url": "https://help.example.org/7" },
        { "label": "Paid", "value": "64.8" },
    ]);
    assert_eq!(
        (&ask["title"], &ask["context"]),
        (&json!("Refund teapot"), &context)
    );
    app.owner.approves_always(&first.ask_id()).await;
    // The first is picked up, and the second passes on the standing yes.
    for _ in 0..2 {
        let reply = agent
            .calls_with(&call, extras("teapot"))
            .await
            .is("approved");
        let record = app
            .owner
            .get(&format!("/v1/decisions/{}", reply.string("/decision_id")))
            .await;
        assert_eq!(
            [&reply["metadata"], &record["metadata"]],
            [&json!({ "row": 7 }); 2]
        );
        assert_eq!(
            (&record["title"], &record["context"]),
            (&ask["title"], &context)
        );
    }
    let found = app.owner.get("/v1/decisions?q=TEAPOT").await;
    assert_eq!(found["decisions"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn what_is_over_a_limit_or_no_web_address_is_refused_when_the_agent_asks() {
    let app = TestApp::start().await;
    let agent = app.agent("bot").await;
    let fact = |more: Value| json!({ "context": [{ "label": "a", "value": "b", "url": more }] });
    let many = vec![json!({ "label": "a", "value": "b" }); 21];
    for (more, field) in [
        (fact(json!("javascript:alert(1)")), "context[0].url"),
        (fact(json!("/settings")), "context[0].url"),
        (json!({ "context": many }), "context"),
        (
            json!({ "context": [{ "label": " ", "value": "b" }] }),
            "context[0].label",
        ),
        (
            json!({ "context": [{ "label": "a", "value": "b".repeat(4001) }] }),
            "context[0].value",
        ),
        (json!({ "title": "t".repeat(257) }), "title"),
        (json!({ "metadata": "m".repeat(4095) }), "metadata"),
        (json!({ "choices": vec!["a"; 1001] }), "choices"),
    ] {
        agent
            .calls_with(&question("Why?"), more)
            .await
            .refuses(field);
    }
    assert!(app.owner.open_asks().await.is_empty());
    let most =
        json!({ "context": many[..20], "metadata": "m".repeat(4094), "choices": vec!["a"; 1000] });
    agent
        .calls_with(&question("Why?"), most)
        .await
        .is("awaiting_approval");
}

#[tokio::test]
async fn the_record_masks_their_secrets_and_they_go_with_the_arguments() {
    const SECRET: &str = "ghp_0123456789abcdefghijABCDEFGHIJ012345";
    let app = TestApp::start_with(|it| it.keep_arguments = Some(DAY)).await;
    let agent = app.agent("bot").await;
    let schema = json!({ "type": "object", "properties": { "marker": { "type": "string" } } });
    let more = json!({
        "title": format!("marker {SECRET}"),
        "context": [{ "label": "marker", "value": format!("{SECRET} {}", "long ".repeat(400)) }],
        "metadata": { "marker": SECRET },
    });
    let mut form = question("Why?");
    form["form"] = schema.clone();
    let ask = agent.calls_with(&form, more.clone()).await.ask_id();
    let answer = json!({ "decision": "approve", "values": { "marker": SECRET } });
    app.owner.answers(&ask, answer).await.expect(200);
    agent.calls_with(&form, more.clone()).await.is("answered");
    let mut read = shell("ls");
    read["args_schema"] = schema;
    agent.calls_with(&read, more).await.is("approved");

    let record = app.owner.get("/v1/decisions").await;
    assert_eq!(
        record["decisions"][1]["values"],
        json!({ "marker": "[secret]" })
    );
    assert!(!record.text.contains(SECRET));
    app.advance(DAY * 2).await;
    app.service.record.remove_old_arguments().await.unwrap();
    for path in ["/v1/decisions", "/v1/asks"] {
        let text = app.owner.get(path).await.expect(200).text;
        assert!(text.contains(&ask) && !text.contains("marker"), "{text}");
    }
}
