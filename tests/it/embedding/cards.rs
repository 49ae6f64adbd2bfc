//! The pages of a pass.

use serde_json::json;

use super::{ANN, BOB, Shop, assert_nothing_of_staff, refund};

#[tokio::test]
async fn the_customers_card_shows_the_call_and_nothing_of_the_console() {
    let shop = Shop::new().await;
    let call = refund(ANN, 700);
    let ask = shop.agent.asks(&call).await;
    let ann = shop.pass(json!({ "user": ANN, "ask_id": ask })).await;
    let card = ann.opens(".").await;
    for shown in [
        "Refund order 1042",
        "refund",
        "700",
        "Carried out by payments",
    ] {
        card.assert_status(200).assert_shows(shown);
    }
    card.assert_lacks("askfirst").assert_lacks("agent");
    assert_nothing_of_staff(&card.html);
    assert_eq!(card.texts("button"), ["Decline", "Approve"]);
    assert_eq!(card.header("set-cookie"), None);
    assert_eq!(card.header("referrer-policy"), Some("no-referrer"));
    assert_eq!(card.header("cache-control"), Some("no-store"));
    assert_eq!(shop.app.owner.state_of(&ask).await, "open");

    for _ in 0..2 {
        let done = card.press("Approve").await;
        done.assert_status(200).assert_shows("Approved.");
    }
    card.press("Decline").await.assert_shows("Approved.");
    shop.agent.calls(&call).await.is("approved").by("user");
}

#[tokio::test]
async fn a_card_that_was_opened_before_an_edit_approves_nothing() {
    let shop = Shop::new().await;
    let call = refund(ANN, 90_000);
    let ask = shop.agent.asks(&call).await;
    let ann = shop.customer(ANN).await;
    let before = ann.opens("").await;
    let voted = before.press("Approve").await;
    voted.assert_shows("It now waits for someone else");
    let staff = shop.app.browser(&shop.kim).await;
    let of_kim = staff.open(&format!("/pending/{ask}")).await;
    of_kim
        .assert_shows("The user voted yes")
        .assert_shows("Carried out by payments");

    let edit = json!({ "decision": "approve", "args": { "cents": 60_000 } });
    shop.kim.answers(&ask, edit).await.expect(200);
    let refused = before.press("Approve").await;
    refused.assert_status(409).assert_shows("60000");
    refused
        .assert_shows("changed after you read it")
        .assert_lacks("90000");
    assert_nothing_of_staff(&refused.html);
    let done = refused.press("Approve").await;
    assert_nothing_of_staff(&done.assert_shows("Approved.").assert_shows("60000").html);
}

#[tokio::test]
async fn the_list_holds_what_waits_for_this_user() {
    let shop = Shop::new().await;
    let ann = shop.customer(ANN).await;
    ann.opens("").await.assert_shows("Nothing waits for you");
    let mut other = refund(BOB, 1);
    other["title"] = "Of another tenant".into();
    let question = json!({
        "kind": "question", "question": "<b>Which</b> card?", "choices": ["Visa", "Amex"],
        "user": ANN, "answered_by": "user",
    });
    for call in [&other, &refund(ANN, 1), &question] {
        shop.agent.asks(call).await;
    }
    let list = ann.opens("").await;
    assert_eq!(
        list.texts("li a"),
        ["<b>Which</b> card?", "Refund order 1042"]
    );
    let card = list.click("<b>Which</b> card?").await;
    card.press("Send answer").await.assert_status(422);
    let done = card.fill("choice", "1").press("Send answer").await;
    done.assert_shows("Answered.");
    assert_eq!(shop.agent.calls(&question).await["answer"], "Amex");
    let rest = done.click("See what else waits for you").await;
    rest.press("Decline")
        .await
        .assert_shows("You declined this.");
}

#[tokio::test]
async fn only_the_agents_own_origins_may_frame_the_card_and_no_other_page() {
    let shop = Shop::new().await;
    let ask = shop.agent.asks(&refund(ANN, 1)).await;
    let (ann, agent) = (shop.customer(ANN).await, shop.agent.path(""));
    let framers = |page: &crate::support::Page| {
        let policy = page.header("content-security-policy").unwrap();
        let ancestors = policy.split_once("frame-ancestors ").unwrap().1;
        format!(
            "{ancestors} {}",
            page.header("x-frame-options").unwrap_or("-")
        )
    };
    assert_eq!(framers(&ann.opens("").await), "'none' DENY");

    for wrong in [
        "*",
        "https://*.example",
        "app.example",
        "https://a.example;x",
        "https://u@a.example",
        "data:,",
    ] {
        let change = json!({ "embed_origins": [wrong] });
        let refused = shop.app.owner.patch(&agent, change).await;
        refused.refuses("embed_origins[0]");
    }
    let change = json!({ "embed_origins": ["https://app.example:443/"] });
    shop.app.owner.patch(&agent, change).await.expect(200);
    assert_eq!(framers(&ann.opens("").await), "https://app.example -");
    let staff = shop.app.browser(&shop.app.owner).await;
    assert_eq!(
        framers(&staff.open(&format!("/pending/{ask}")).await),
        "'none' DENY"
    );
    assert_eq!(framers(&ann.opens("0").await), "'none' DENY");

    let signs_out = shop.backend.delete("/v1/user-passes?user=acme:ann");
    signs_out.await.expect(204);
    let dead = ann.opens("").await;
    assert_eq!(
        framers(dead.assert_shows("no longer works")),
        "https://app.example -"
    );
}

#[tokio::test]
async fn an_ask_that_waits_only_for_its_user_does_not_wait_for_staff_who_can_still_decline_it() {
    let shop = Shop::new().await;
    let small = shop.agent.asks(&refund(ANN, 700)).await;
    let large = shop.agent.asks(&refund(ANN, 90_000)).await;
    let browser = shop.app.browser(&shop.app.owner).await;
    let inbox = browser.open("/pending").await;
    assert_eq!(inbox.texts(".count"), ["1"]);
    assert_eq!(inbox.attributes(".asks li", "data-ask"), [large.as_str()]);
    inbox.assert_shows("1 ask waits only for its user");

    shop.kim.approves(&large).await;
    let inbox = browser.open("/pending").await;
    assert_eq!(inbox.texts("title"), ["Pending actions · askfirst"]);
    inbox.assert_shows("Nothing is waiting");
    let theirs = inbox.click("2 asks wait only for their users").await;
    assert_eq!(
        theirs.texts(".asks .badge"),
        ["1 of 2 · for its user", "0 of 1 · for its user"]
    );
    let done = theirs.fill("ask", &small).press("Decline selected").await;
    done.assert_shows("Declined 1 ask");

    let vote = format!("/v1/asks/{large}/vote");
    shop.kim.delete(&vote).await.expect(200);
    assert_eq!(browser.open("/pending").await.texts(".count"), ["1"]);
}
