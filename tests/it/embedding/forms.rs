//! Forms as MCP servers send them, on a user's card.

use serde_json::{Value, json};

use super::{ANN, Shop};

fn form(properties: Value, required: &[&str]) -> Value {
    json!({
        "kind": "question", "question": "Go on?", "user": ANN, "answered_by": "user",
        "form": { "type": "object", "properties": properties, "required": required },
    })
}

#[tokio::test]
async fn a_form_with_no_fields_is_a_confirmation() {
    let shop = Shop::new().await;
    let (call, ann) = (form(json!({}), &[]), shop.customer(ANN).await);
    shop.agent.asks(&call).await;
    ann.opens("")
        .await
        .press("Confirm")
        .await
        .assert_status(200);
    assert_eq!(
        shop.agent.calls(&call).await.is("answered")["values"],
        json!({})
    );

    ann.says_yes(&shop.agent.asks(&call).await)
        .await
        .expect(200);
    assert_eq!(
        shop.agent.calls(&call).await.is("answered")["values"],
        json!({})
    );
}

#[tokio::test]
async fn what_is_left_alone_keeps_its_default_or_stays_absent() {
    let shop = Shop::new().await;
    let moment =
        |default: &str| json!({ "type": "string", "format": "date-time", "default": default });
    let flag = |default: bool| json!({ "type": "boolean", "default": default });
    let fields = json!({
        "a": moment("2027-03-01T09:30:00+02:00"), "b": moment("2027-03-01T09:30:15.5Z"),
        "c": { "type": "boolean" }, "d": { "type": "boolean" }, "e": flag(false), "f": flag(true),
    });
    let (call, ann) = (form(fields, &["d"]), shop.customer(ANN).await);
    shop.agent.asks(&call).await;
    let card = ann.opens("").await;
    assert_eq!(card.value("values.0"), "2027-03-01T07:30");
    card.press("Send answer").await.assert_status(200);
    assert_eq!(
        shop.agent.calls(&call).await["values"],
        json!({ "a": "2027-03-01T09:30:00+02:00", "b": "2027-03-01T09:30:15.5Z", "d": false, "e": false, "f": true })
    );

    shop.agent.asks(&call).await;
    let card = ann.opens("").await.fill("values.0", "2027-03-02T07:30");
    let card = card
        .fill("values.1", "")
        .fill("values.2", "on")
        .untick("values.5");
    card.press("Send answer").await.assert_status(200);
    assert_eq!(
        shop.agent.calls(&call).await["values"],
        json!({ "a": "2027-03-02T07:30:00Z", "c": true, "d": false, "e": false, "f": false })
    );
}
