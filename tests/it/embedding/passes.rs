//! Keys that vouch, and what a pass can and cannot do through the API.

use askfirst::domain::base::time::{DAY, HOUR};
use serde_json::json;

use super::{ANN, BOB, Shop, assert_nothing_of_staff, refund, refund_rules};
use crate::asks::events::Stream;
use crate::support::{Caller, tool};

#[tokio::test]
async fn a_customer_approves_their_own_refund_and_no_member_of_staff_can() {
    let shop = Shop::new().await;
    let (call, ann) = (refund(ANN, 700), shop.customer(ANN).await);
    let waiting = shop.agent.calls(&call).await.is("awaiting_approval");
    assert!(!waiting.string("/message").contains("http"), "{waiting:?}");
    assert_eq!(waiting["ask"]["waits_for_user"], true);
    let ask = waiting.ask_id();

    let yes = json!({ "decision": "approve" });
    shop.app.owner.answers(&ask, yes).await.expect(403);
    let seen = ann.reads(&ask).await.expect(200);
    assert_eq!(seen["title"], "Refund order 1042");
    assert_eq!(seen["args"], json!({ "cents": 700 }));
    assert_nothing_of_staff(&seen.text);

    let held = shop.agent.waits_for(&call);
    shop.app.until_held(&ask).await;
    assert_eq!(ann.says_yes(&ask).await.expect(200)["state"], "answered");
    let reply = held.await.unwrap().is("approved");
    assert_eq!(reply["decided_by"], json!({ "stage": "user", "user": ANN }));
    let path = format!("/v1/decisions/{}", reply.string("/decision_id"));
    let record = shop.app.owner.get(&path).await;
    assert_eq!(record["decided_by"], reply["decided_by"]);
    assert_eq!(record["audience"], "payments");
    ann.says_yes(&ask).await.expect(409);
    shop.agent.calls(&call).await.is("awaiting_approval");
}

#[tokio::test]
async fn a_large_refund_needs_its_customer_and_finance_and_an_edit_clears_the_customers_yes() {
    let shop = Shop::new().await;
    let (call, ann) = (refund(ANN, 90_000), shop.customer(ANN).await);
    let ask = shop.agent.asks(&call).await;
    let voted = ann.says_yes(&ask).await.expect(200);
    assert_eq!(voted["state"], "open");
    assert!(voted["waits_for_user"].is_null());
    ann.says_yes(&ask).await.expect(409);
    shop.agent.calls(&call).await.is("awaiting_approval");

    let edit =
        json!({ "decision": "approve", "args": { "cents": 60_000 }, "note": "Note-for-staff" });
    assert_eq!(shop.kim.answers(&ask, edit).await["state"], "open");
    assert_nothing_of_staff(&ann.says_yes(&ask).await.expect(409).text);
    let seen = ann.reads(&ask).await;
    assert_eq!(seen["args"], json!({ "cents": 60_000 }));
    assert_nothing_of_staff(&seen.text);

    let yes = json!({ "decision": "approve", "revision": seen["revision"] });
    assert_nothing_of_staff(&ann.answers(&ask, yes.clone()).await.expect(200).text);
    assert_nothing_of_staff(&ann.answers(&ask, yes).await.expect(409).text);
    let reply = shop.agent.calls(&call).await.is("approved");
    assert_eq!(reply["args"], json!({ "cents": 60_000 }));
    assert_eq!(
        reply["decided_by"],
        json!({ "stage": "person", "person": "kim@example.org", "user": ANN })
    );
    assert_nothing_of_staff(&ann.api.get("/v1/asks").await.text);
}

#[tokio::test]
async fn either_side_can_decline_and_the_customer_is_not_told_who_did_or_why() {
    let shop = Shop::new().await;
    let (small, large) = (refund(ANN, 700), refund(ANN, 90_000));
    let ann = shop.customer(ANN).await;
    let ask = shop.agent.asks(&small).await;
    let no = json!({ "decision": "decline", "note": "Note-for-staff" });
    shop.app.owner.answers(&ask, no).await.expect(200);
    assert_nothing_of_staff(&ann.says_yes(&ask).await.expect(409).text);
    shop.agent.calls(&small).await.is("declined").by("person");
    let again = shop.agent.asks(&small).await;
    assert_nothing_of_staff(&ann.reads(&again).await.expect(200).text);

    let ask = shop.agent.asks(&large).await;
    shop.kim.approves(&ask).await;
    let no = json!({ "decision": "decline" });
    ann.answers(&ask, no).await.expect(200);
    shop.kim
        .delete(&format!("/v1/asks/{ask}"))
        .await
        .expect(409);
    shop.agent.calls(&large).await.is("declined").by("user");
}

#[tokio::test]
async fn a_pass_reaches_only_its_agents_asks_that_its_user_may_answer() {
    let shop = Shop::new().await;
    let other = shop.app.agent("other").await;
    shop.app.owner.sets_rules(&other, refund_rules()).await;
    let mut for_staff = tool("close_account", json!({}));
    for_staff["user"] = ANN.into();
    let (first, second) = (
        shop.agent.asks(&refund(ANN, 1)).await,
        shop.agent.asks(&refund(ANN, 2)).await,
    );
    let foreign = [
        shop.agent.asks(&refund(BOB, 1)).await,
        shop.agent.asks(&refund("acme:Ann", 1)).await,
        shop.agent.asks(&for_staff).await,
        other.asks(&refund(ANN, 1)).await,
    ];
    let ann = shop.customer(ANN).await;
    assert_eq!(ann.listed().await, [second.clone(), first.clone()]);
    for ask in &foreign {
        ann.reads(ask).await.expect(404);
        ann.says_yes(ask).await.expect(404);
        let no = json!({ "decision": "decline" });
        ann.answers(ask, no).await.expect(404);
        ann.opens(&format!("/{ask}")).await.assert_status(404);
        let wanted = json!({ "user": ANN, "ask_id": ask });
        shop.backend
            .post("/v1/user-passes", wanted)
            .await
            .expect(404);
    }
    let of_bob = ann.api.get("/v1/asks?user=globex:bob").await;
    assert_eq!(of_bob["asks"], json!([]));
    ann.api.get("/v1/asks?q=Context").await.refuses("q");

    let narrow = shop.pass(json!({ "user": ANN, "ask_id": first })).await;
    assert_eq!(narrow.listed().await, [first.as_str()]);
    narrow.says_yes(&second).await.expect(404);
    narrow.says_yes(&first).await.expect(200);
}

#[tokio::test]
async fn a_pass_answers_once_and_with_no_edit() {
    let shop = Shop::new().await;
    let (ask, ann) = (
        shop.agent.asks(&refund(ANN, 700)).await,
        shop.customer(ANN).await,
    );
    for (decision, field, value) in [
        ("approve", "scope", json!("always")),
        ("approve", "scope", json!("session")),
        ("decline", "scope", json!("always")),
        ("approve", "args", json!({ "cents": 49_999 })),
        ("approve", "grant", json!("exact")),
        ("approve", "ask_every_time", json!(false)),
    ] {
        let answer = json!({ "decision": decision, field: value });
        ann.answers(&ask, answer).await.refuses(field);
    }
    assert_eq!(shop.app.owner.state_of(&ask).await, "open");
}

#[tokio::test]
async fn a_pass_ends_with_its_time_its_key_or_its_users_passes() {
    let shop = Shop::new().await;
    let mut call = refund(ANN, 700);
    call["ttl"] = (7 * DAY).as_secs().into();
    let ask = shop.agent.asks(&call).await;
    let is_dead = async |customer: &super::Customer| {
        customer.reads(&ask).await.expect(401);
        customer.api.get("/v1/asks").await.expect(401);
        customer.api.get("/v1/events").await.expect(401);
        customer.says_yes(&ask).await.expect(401);
        let page = customer.opens("").await;
        page.assert_status(404).assert_lacks("Refund");
    };
    for wanted in [
        json!({ "user": ANN, "seconds": 3601 }),
        json!({ "user": ANN, "seconds": 604_801, "ask_id": ask }),
    ] {
        let refused = shop.backend.post("/v1/user-passes", wanted).await;
        refused.refuses("seconds");
    }
    let blank = shop.backend.post("/v1/user-passes", json!({ "user": " " }));
    blank.await.refuses("user");

    let usual = shop.customer(ANN).await;
    let mailed = json!({ "user": ANN, "ask_id": ask, "seconds": 604_800 });
    let mailed = shop.pass(mailed).await;
    shop.app.advance(HOUR).await;
    is_dead(&usual).await;
    shop.app.advance(2 * DAY).await;
    shop.app.service.tidy().await.unwrap();
    mailed.reads(&ask).await.expect(200);

    let bob = shop.customer(BOB).await;
    shop.backend.delete("/v1/user-passes").await.refuses("user");
    let signs_out = shop.backend.delete("/v1/user-passes?user=acme:ann");
    signs_out.await.expect(204);
    is_dead(&mailed).await;
    assert!(bob.listed().await.is_empty());

    let (back, agent) = (shop.customer(ANN).await, shop.agent.path(""));
    for (suspended, status) in [(true, 403), (false, 200)] {
        let change = json!({ "suspended": suspended });
        shop.app.owner.patch(&agent, change).await.expect(200);
        back.reads(&ask).await.expect(status);
    }
    let key = shop.agent.path(&format!("/keys/{}", shop.backend_key_id));
    shop.app.owner.delete(&key).await.expect(204);
    is_dead(&back).await;
    let again = shop.backend.post("/v1/user-passes", json!({ "user": ANN }));
    again.await.expect(401);
    assert_eq!(shop.app.owner.state_of(&ask).await, "open");
}

#[tokio::test]
async fn a_request_that_is_held_for_a_pass_shows_nothing_once_that_is_revoked() {
    let shop = Shop::new().await;
    let (ask, ann) = (
        shop.agent.asks(&refund(ANN, 700)).await,
        shop.customer(ANN).await,
    );
    let path = format!("/v1/asks/{ask}?wait=120");
    let held = tokio::spawn(async move { ann.api.get(&path).await });
    shop.app.until_held(&ask).await;
    let signs_out = shop.backend.delete("/v1/user-passes?user=acme:ann");
    signs_out.await.expect(204);
    shop.app.owner.declines(&ask).await;
    held.await.unwrap().expect(401);
}

#[tokio::test]
async fn a_pass_follows_only_its_own_asks_and_hears_no_name() {
    let shop = Shop::new().await;
    let ann = shop.customer(ANN).await;
    let mut events = Stream::open(&ann.api, None).await;
    shop.agent.asks(&refund(BOB, 700)).await;
    let ask = shop.agent.asks(&refund(ANN, 90_000)).await;
    shop.kim.approves(&ask).await;
    ann.says_yes(&ask).await.expect(200);
    for kind in [
        "permission.required",
        "ask.voted",
        "ask.voted",
        "ask.answered",
    ] {
        let event = events.next().await.unwrap();
        assert_eq!([&event["type"], &event["ask_id"]], [kind, ask.as_str()]);
        assert_nothing_of_staff(&event.to_string());
    }
    let signs_out = shop.backend.delete("/v1/user-passes?user=acme:ann");
    signs_out.await.expect(204);
    shop.agent.asks(&refund(ANN, 1)).await;
    assert_eq!(events.next().await, None);
}

#[tokio::test]
async fn only_an_admin_makes_a_key_that_vouches_and_it_cannot_ask() {
    let shop = Shop::new().await;
    let own = shop.kim.makes_agent(json!({ "name": "kims" })).await;
    let vouching = json!({ "name": "backend", "role": "vouch" });
    shop.kim
        .post(&own.path("/keys"), vouching)
        .await
        .expect(403);
    let origins = json!({ "embed_origins": ["https://app.example"] });
    shop.kim.patch(&own.path(""), origins).await.expect(403);
    let framed = json!({ "name": "more", "embed_origins": ["https://app.example"] });
    shop.kim.post("/v1/agents", framed).await.expect(403);

    shop.backend
        .post("/v1/asks", refund(ANN, 1))
        .await
        .expect(403);
    for (key, status) in [
        (&*shop.agent.key, 403),
        ("afv_unknown", 401),
        ("afk_unknown", 401),
    ] {
        let caller = Caller::new(&shop.app.url, key);
        let wanted = json!({ "user": ANN });
        caller.post("/v1/user-passes", wanted).await.expect(status);
    }
}
