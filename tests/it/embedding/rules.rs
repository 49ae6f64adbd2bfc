//! Rules and questions that are for the application's own user.

use serde_json::{Value, json};

use super::{ANN, Shop, refund, refund_rules};
use crate::channels::receiver::{Receiver, start_app, until_waiting};
use crate::support::{question, tool};

fn needing(approval: Value) -> Value {
    json!({ "escalate": [{ "type": "tool", "matcher": "exact", "pattern": "refund", "approval": approval }] })
}

#[tokio::test]
async fn the_user_stands_alone_in_an_approval_and_a_group_of_that_name_needs_its_prefix() {
    let shop = Shop::new().await;
    let (owner, rules) = (&shop.app.owner, shop.agent.path("/rules"));
    for (approval, field) in [
        (json!({ "by": ["user", "finance"] }), "by"),
        (json!({ "by": ["user"], "quorum": 2 }), "quorum"),
        (
            json!({ "by": ["user"], "after": { "seconds": 9, "add": ["finance"] } }),
            "after",
        ),
        (
            json!({ "by": ["finance"], "after": { "seconds": 9, "add": ["user"] } }),
            "after.add",
        ),
    ] {
        let refused = owner.put(&rules, needing(approval)).await;
        refused.refuses(&format!("escalate[0].approval.{field}"));
    }
    let saved = owner
        .put(&rules, needing(json!({ "by": [" User "] })))
        .await;
    assert_eq!(saved["escalate"][0]["approval"], json!({ "by": ["user"] }));
    assert!(saved["warnings"].as_array().is_none_or(Vec::is_empty));

    let group = json!({ "name": "user", "members": [shop.kim.email] });
    owner.post("/v1/groups", group).await.expect(201);
    let by_group = needing(json!({ "by": ["group:user"] }));
    owner.sets_rules(&shop.agent, by_group).await;
    let ask = shop.agent.asks(&refund(ANN, 1)).await;
    shop.customer(ANN).await.says_yes(&ask).await.expect(404);
    shop.kim.approves(&ask).await;
}

#[tokio::test]
async fn a_call_with_no_user_is_declined_and_told_why_whenever_the_rule_came() {
    let shop = Shop::new().await;
    let (owner, call) = (&shop.app.owner, tool("refund", json!({ "cents": 1 })));
    let declined = shop.agent.calls(&call).await.is("declined").by("rule");
    assert!(declined.string("/message").contains("names no `user`"));

    owner.sets_rules(&shop.agent, json!({})).await;
    let (open, approved) = (shop.agent.asks(&call).await, refund(ANN, 2));
    let ask = shop.agent.asks(&approved).await;
    owner.approves(&ask).await;
    owner.sets_rules(&shop.agent, refund_rules()).await;
    assert_eq!(owner.state_of(&open).await, "answered");
    let declined = shop.agent.calls(&call).await.is("declined");
    assert!(declined.string("/message").contains("names no `user`"));

    shop.agent.calls(&approved).await.is("awaiting_approval");
    shop.customer(ANN).await.says_yes(&ask).await.expect(200);
    shop.agent.calls(&approved).await.is("approved").by("user");
}

#[tokio::test]
async fn a_question_is_answered_by_its_user_and_by_nobody_else() {
    let shop = Shop::new().await;
    let mut call = question("Which card should get the money?");
    call["answered_by"] = "user".into();
    shop.agent.calls(&call).await.refuses("user");
    call["user"] = ANN.into();
    let ask = shop.agent.asks(&call).await;
    shop.app.owner.sets_rules(&shop.agent, json!({})).await;
    let answer = json!({ "decision": "approve", "answer": "The Visa" });
    let by_staff = shop.app.owner.answers(&ask, answer.clone()).await;
    by_staff.expect(403);
    let ann = shop.customer(ANN).await;
    ann.answers(&ask, answer).await.expect(200);
    let reply = shop.agent.calls(&call).await.is("answered").by("user");
    assert_eq!(reply["answer"], "The Visa");

    let of_tool = json!({ "answered_by": "user" });
    let refused = shop.agent.calls_with(&refund(ANN, 1), of_tool).await;
    refused.refuses("answered_by");
}

#[tokio::test]
async fn staff_hear_only_of_an_ask_that_needs_them() {
    let shop = Shop::on(start_app().await).await;
    let (of_owner, _) = Receiver::for_webhook(&shop.app.owner).await;
    let (of_kim, _) = Receiver::for_webhook(&shop.kim).await;
    shop.agent.asks(&refund(ANN, 700)).await;
    let large = shop.agent.asks(&refund(ANN, 90_000)).await;
    let usual = shop.agent.asks(&tool("close_account", json!({}))).await;
    assert_eq!(of_kim.message(1).await.json["data"]["id"], large);
    assert_eq!(of_owner.message(1).await.json["data"]["id"], usual);
    until_waiting(&shop.app, 0).await;
    assert_eq!([of_owner.messages().len(), of_kim.messages().len()], [1, 1]);
}

#[tokio::test]
async fn an_admin_sets_it_all_up_in_the_console() {
    let shop = Shop::new().await;
    let agent = shop.app.agent("second").await;
    let admin = shop.app.browser(&shop.app.owner).await;
    let page = admin.open(&format!("/agents/{}/rules", agent.id)).await;
    let rule = [
        ("effect", "escalate"),
        ("type", "tool"),
        ("pattern", "refund"),
        ("by_user", "on"),
    ];
    let filled = (rule.into_iter()).fold(page, |page, (name, value)| page.fill(name, value));
    let saved = filled.press("Add rule").await;
    saved.assert_shows("It needs a yes from the call's own user");
    let saved = saved.press("Edit").await.press("Save this rule").await;
    let rules = shop.app.owner.get(&agent.path("/rules")).await;
    assert_eq!(rules["escalate"][0]["approval"], json!({ "by": ["user"] }));

    saved.assert_shows("The rules are saved.");
    let settings = admin.open(&format!("/agents/{}/settings", agent.id)).await;
    let wrong = settings.fill("embed_origins", "https://app.example/chat");
    let refused = wrong.press("Save sites").await;
    refused.assert_status(422).assert_shows("with no path");
    let typed = " HTTPS://App.Example/, http://localhost:3000";
    let saved = refused
        .fill("embed_origins", typed)
        .press("Save sites")
        .await;
    assert_eq!(
        saved.value("embed_origins"),
        "http://localhost:3000, https://app.example"
    );

    let filled = saved.fill("key_name", "backend").fill("key_role", "vouch");
    let made = filled.press("Create key").await;
    let key = &made.texts(".fresh pre")[0];
    assert!(key.starts_with("afv_"));
    assert_eq!(made.html.matches(key.as_str()).count(), 1);
}
