//! A field for each argument of a call, and for each value of a form.

use serde_json::{Value, json};

use crate::pages::{Scene, with};
use crate::support::{question, tool};

fn editable(args: Value) -> Value {
    with(tool("send", args), json!({ "editable": true }))
}

#[tokio::test]
async fn changing_one_field_keeps_every_digit_and_line_break_of_the_others() {
    let scene = Scene::new().await;
    let kept = r#""id":90071992547409931234567,"rate":1.10,"mixed":"a\r\nb\n\u202e","cc":["x"],"no":null,"urgent":true"#;
    let call = format!(
        r#"{{"kind":"tool","tool":"send","editable":true,"wait":0,"args":{{"body":"\nHi,\r\n","text":"\u8acb\r\nb","amount":59.90,{kept}}}}}"#
    );
    let card = scene
        .browser
        .open(&scene.agent.post_text("/v1/asks", &call).await.link())
        .await;
    assert_eq!(
        [card.value("args.1"), card.value("args.2")],
        ["請\r\nb", "59.90"]
    );
    assert!(card.value("args").contains("請"));
    card.fill("args.1", "請\nb\nc")
        .fill("args.2", " 049,50 ")
        .press("Approve once")
        .await
        .assert_shows("Done");
    let reply = scene
        .agent
        .post_text("/v1/asks", &call)
        .await
        .is("approved");
    let args =
        format!(r#""args":{{"body":"\nHi,\r\n","text":"請\r\nb\r\nc","amount":49.50,{kept}}}"#);
    assert!(reply.text.contains(&args), "{}", reply.text);
}

#[tokio::test]
async fn an_edit_that_does_not_fit_is_refused_beside_its_field_with_all_else_kept() {
    let scene = Scene::new().await;
    let schema = json!({
        "properties": {
            "cents": { "type": "integer", "title": "Amount", "maximum": 5000 },
            "how": { "$ref": "#/$defs/How" },
            "memo": { "anyOf": [{ "type": "string" }, { "type": "null" }], "title": "Memo" },
        },
        "$defs": { "How": { "enum": ["card", "credit"] } },
    });
    let args = json!({ "cents": 700, "how": "card", "note": "undescribed" });
    let call = with(editable(args), json!({ "args_schema": schema }));
    let mut card = scene.card(&call).await;
    assert_eq!(card.texts(".call dt"), ["Amount cents", "how", "note"]);
    card = card
        .fill("args.1", "1")
        .fill("args.3", "Postage")
        .fill("note", "Less");
    for (typed, problem) in [
        ("5001", "must be at most 5000"),
        ("1,250", "must be a number, such as 12.50"),
        ("7.5", "must be a whole number"),
    ] {
        card = card.fill("args.0", typed).press("Approve once").await;
        card.assert_status(422);
        assert_eq!(
            card.texts("[id='args.0.about'] .fault"),
            [format!("“Amount” {problem}.")]
        );
        assert_eq!(
            ["args.0", "args.1", "args.3", "note"].map(|it| card.value(it)),
            [typed, "1", "Postage", "Less"]
        );
    }
    let both = card
        .clone()
        .fill("args.0", "500")
        .fill("args", r#"{"cents": 1}"#);
    both.press("Approve once")
        .await
        .assert_status(422)
        .assert_shows("Put one of the two back");
    card.fill("args.0", "500")
        .press("Always approve")
        .await
        .assert_shows("this one call, once");
    let edited = json!({ "cents": 500, "how": "credit", "note": "undescribed", "memo": "Postage" });
    assert_eq!(scene.agent.calls(&call).await["args"], edited);
    assert!(scene.app.owner.approvals_of(&scene.agent).await.is_empty());
}

#[tokio::test]
async fn a_form_is_filled_in_and_its_values_are_on_the_card_and_the_record() {
    let scene = Scene::new().await;
    let form = json!({ "type": "object", "required": ["b_speed"], "properties": {
        "a_extras": { "type": "array", "items": { "anyOf": [{ "const": "c", "title": "Card" }, { "const": "w", "title": "Wrap" }] } },
        "b_speed": { "type": "string", "title": "Delivery", "enum": ["s", "f"], "enumNames": ["Slow", "Fast"] },
        "c_sign": { "type": "boolean", "default": true },
        "d_at": { "type": "string", "format": "date-time" },
        "e_voucher": { "type": "number", "default": 5 },
        "f_to": { "type": "string", "format": "email" },
    } });
    let call = with(question("How?"), json!({ "form": form }));
    let card = scene
        .card(&call)
        .await
        .fill("values.0", "0")
        .fill("values.0", "1");
    let card = card.untick("values.2").fill("values.3", "2027-01-31T09:30");
    let refused = card.press("Send answer").await;
    assert_eq!(refused.texts(".fault"), ["“Delivery” is required."]);
    let done = refused.fill("values.1", "1").press("Send answer").await;
    done.assert_shows("Delivery b_speed f");
    let reply = scene.agent.calls(&call).await.is("answered");
    let values = json!({ "a_extras": ["c", "w"], "b_speed": "f", "c_sign": false, "d_at": "2027-01-31T09:30:00Z", "e_voucher": 5 });
    assert_eq!(reply["values"], values);
    let record = format!("/pending/history/{}", reply.string("/decision_id"));
    scene
        .browser
        .open(&record)
        .await
        .assert_shows("Delivery b_speed f");
}

#[tokio::test]
async fn the_fields_that_the_first_release_posted_still_answer() {
    let scene = Scene::new().await;
    let call = editable(json!({ "urgent": true, "to": "a" }));
    let path = format!("/pending/{}/answer", scene.agent.asks(&call).await);
    scene
        .browser
        .post(&path, &[("decision", "approve"), ("args", r#"{"to":"b"}"#)])
        .await;
    assert_eq!(scene.agent.calls(&call).await["args"], json!({ "to": "b" }));

    let ask = scene.agent.asks(&call).await;
    scene
        .browser
        .post("/pending", &[("decision", "approve"), ("ask", &ask)])
        .await;
    scene.agent.calls(&call).await.is("approved").by("person");

    let path = format!("/pending/{}/answer", scene.agent.asks(&call).await);
    scene
        .browser
        .post(&path, &[("decision", "approve"), ("scope", "always")])
        .await;
    assert!(scene.agent.calls(&call).await.is("approved")["edited"].is_null());
    scene.agent.calls(&call).await.is("approved").by("standing");
}

#[tokio::test]
async fn recipients_are_edited_one_on_each_line_whatever_their_shape() {
    let scene = Scene::new().await;
    let ann = json!({ "emailAddress": { "address": "ann@example.org", "name": "Ann" } });
    let args = json!({
        "bcc": [], "cc": [ann], "ids": [1, 2], "labels": ["a, b"],
        "to": ["kim@example.org", "dan@example.org"],
    });
    let call = editable(args);
    let card = scene.card(&call).await;
    let key = |name: &str| {
        let labels = card.texts(".editor .inputs label");
        let at = labels.iter().position(|it| it.starts_with(name));
        format!("args.{}", at.unwrap())
    };
    assert_eq!(card.value(&key("to")), "kim@example.org\r\ndan@example.org");
    assert_eq!(card.value(&key("cc")), "ann@example.org");

    let typed = [
        (
            "to",
            " kim@example.org \n\nzoë@example.org, Noor <noor@example.org>;\n",
        ),
        ("cc", "lee@example.org\nann@example.org"),
        ("bcc", "Doe, Jo <jo@example.org>"),
        ("labels", ""),
    ];
    let form = (typed.iter()).fold(card.clone(), |form, (name, text)| {
        form.fill(&key(name), text)
    });
    form.press("Approve once").await.assert_shows("Done");

    assert_eq!(
        scene.agent.calls(&call).await.is("approved")["args"],
        json!({
            "to": ["kim@example.org", "zoë@example.org", "Noor <noor@example.org>"],
            "cc": [{ "emailAddress": { "address": "lee@example.org" } }, ann],
            "bcc": ["Doe, Jo <jo@example.org>"], "ids": [1, 2], "labels": [],
        })
    );
}

#[tokio::test]
async fn once_a_call_is_edited_its_card_shows_the_new_values_first() {
    let scene = Scene::new().await;
    let call = editable(json!({ "cents": 700 }));
    let card = scene.card(&call).await;
    let done = card.fill("args.0", "450").press("Approve once").await;
    assert_eq!(done.texts(".arguments dd"), ["450", "700"]);
    done.assert_shows(&format!("{} edited this call", scene.app.owner.email));

    let again = done.press("Undo").await;
    assert_eq!(again.texts(".arguments dd"), ["700"]);
    again.assert_lacks("edited this call");
    again.fill("args.0", "540").press("Approve once").await;
    assert_eq!(scene.agent.calls(&call).await["args"]["cents"], 540);
}
