//! A shop with many customers: no answer for one of them touches another's call.

use std::path::Path;

use askfirst::domain::base::keys::Keyring;
use reqwest::Method;
use serde_json::{Value, json};

use crate::mcp::doors;
use crate::support::{Caller, Database, Response, TestAgent, TestApp, question, tool};

fn with(mut call: Value, more: Value) -> Value {
    let fields = call.as_object_mut().unwrap();
    fields.extend(more.as_object().unwrap().clone());
    call
}

fn erase(more: Value) -> Value {
    with(tool("delete_my_data", json!({})), more)
}

fn refund(user: &str, cents: u32) -> Value {
    with(
        tool("refund", json!({ "cents": cents })),
        json!({ "user": user }),
    )
}

fn refunds(more: Value) -> Value {
    with(
        json!({ "type": "tool", "matcher": "exact", "pattern": "refund" }),
        more,
    )
}

async fn shop() -> (TestApp, TestAgent) {
    let app = TestApp::start().await;
    let agent = app.agent("shop").await;
    (app, agent)
}

#[tokio::test]
async fn the_same_call_from_two_customers_is_two_asks() {
    for field in ["user", "session"] {
        let (app, agent) = shop().await;
        let [ann, bob] = ["acme:ann", "rival:bob"].map(|id| erase(json!({ field: id })));
        let (anns, bobs) = (agent.asks(&ann).await, agent.asks(&bob).await);
        assert_ne!(anns, bobs);

        app.owner.approves(&anns).await;
        assert_eq!(agent.asks(&bob).await, bobs);
        assert_ne!(agent.asks(&erase(json!({}))).await, anns);
        app.owner.declines(&bobs).await;

        agent.calls(&ann).await.is("approved");
        agent.calls(&bob).await.is("declined");
        agent.asks(&ann).await;
    }
}

#[tokio::test]
async fn a_bare_answer_covers_one_call_unless_it_asks_to_stand() {
    let (app, agent) = shop().await;
    let answered = app
        .owner
        .approves(&agent.asks(&refund("ann", 5)).await)
        .await;
    assert_eq!(answered["answer"]["scope"], "once");
    agent.calls(&refund("ann", 5)).await.is("approved");
    let large = agent.asks(&refund("ann", 9_000_000)).await;
    app.owner.declines(&large).await;
    assert!(app.owner.approvals_of(&agent).await.is_empty());

    let switch = json!({ "decision": "approve", "ask_every_time": true });
    let ask = agent.asks(&refund("ann", 6)).await;
    assert_eq!(
        app.owner.answers(&ask, switch).await["answer"]["scope"],
        "always"
    );

    let eager = app
        .owner
        .makes_agent(json!({ "name": "eager", "always_first": true }))
        .await;
    let ask = eager.asks(&refund("ann", 5)).await;
    assert_eq!(app.owner.approves(&ask).await["answer"]["scope"], "always");
}

#[tokio::test]
async fn another_session_takes_an_answer_only_by_naming_its_ask_and_another_user_never() {
    let (app, agent) = shop().await;
    for (call, answer, status) in [
        (
            erase(json!({})),
            json!({ "decision": "approve" }),
            "approved",
        ),
        (
            question("Go on?"),
            json!({ "decision": "approve", "answer": "Yes" }),
            "answered",
        ),
    ] {
        let from = |user: &str, session: &str| {
            with(call.clone(), json!({ "user": user, "session": session }))
        };
        let ask = agent.asks(&from("ann", "monday")).await;
        app.owner.answers(&ask, answer).await.expect(200);
        let (named, pickup) = (json!({ "ask_id": ask }), format!("/v1/asks/{ask}/pickup"));

        let loose = json!({ "any_session": true });
        assert_ne!(
            agent
                .calls_with(&from("ann", "tuesday"), loose)
                .await
                .ask_id(),
            ask
        );
        agent
            .calls_with(&from("bob", "monday"), named.clone())
            .await
            .refuses("ask_id");
        agent
            .post(&pickup, json!({ "user": "bob" }))
            .await
            .expect(404);
        agent
            .post(&pickup, json!({ "user": " " }))
            .await
            .refuses("user");

        let taken = agent
            .calls_with(&from("ann", "tuesday"), named)
            .await
            .is(status);
        assert_eq!(taken["user"], "ann");
        agent
            .post(&pickup, json!({ "user": "ann" }))
            .await
            .is("closed");
    }
}

#[tokio::test]
async fn a_caller_with_one_person_behind_it_comes_back_in_a_new_session() {
    let (app, agent) = shop().await;
    let from = |session: &str| erase(json!({ "session": session, "any_session": true }));
    let ask = agent.asks(&from("monday")).await;
    app.owner.approves(&ask).await;

    assert_ne!(
        agent
            .asks(&erase(json!({ "session": "a stranger's" })))
            .await,
        ask
    );
    assert_ne!(agent.asks(&erase(json!({}))).await, ask);
    assert_ne!(
        agent
            .asks(&with(from("monday"), json!({ "user": "bob" })))
            .await,
        ask
    );

    agent.calls(&from("tuesday")).await.is("approved");
}

#[tokio::test]
async fn a_no_follows_its_user_into_other_sessions_and_nobody_else() {
    let (app, agent) = shop().await;
    let from = |user, session: &str| with(refund(user, 5), json!({ "session": session }));
    app.owner
        .declines(&agent.asks(&from("ann", "one")).await)
        .await;
    app.owner
        .sets_rules(&agent, json!({ "allow": [refunds(json!({}))] }))
        .await;

    agent.asks(&from("ann", "two")).await;
    agent.calls(&from("bob", "one")).await.is("approved");
}

#[tokio::test]
async fn a_standing_answer_is_for_exactly_its_user_even_if_the_id_looks_like_a_glob() {
    let (app, agent) = shop().await;
    let user = r"acme:*{a,[b]}\?";
    let others = ["acme:ann", "acme:*", "ACME:*{a,[b]}\\?", "acme:xab?"];
    let reply = agent.calls(&refund(user, 1)).await;
    assert!(
        reply
            .string("/ask/grant_summary")
            .contains(&format!("for the user “{user}”"))
    );
    app.owner.approves_always(&reply.ask_id()).await;
    assert_eq!(app.owner.approvals_of(&agent).await[0]["user"], user);

    agent
        .calls(&refund(user, 2))
        .await
        .is("approved")
        .by("standing");
    let nobodys = agent.asks(&tool("refund", json!({ "cents": 2 }))).await;
    app.owner.approves_always(&nobodys).await;
    let mut open = Vec::new();
    for other in others {
        open.push(agent.asks(&refund(other, 2)).await);
    }

    app.owner.declines_always(&open[1]).await;
    agent
        .calls(&refund("acme:*", 3))
        .await
        .is("declined")
        .by("standing");
    assert_eq!(app.owner.open_asks().await.len(), 3);
    agent.calls(&refund(user, 3)).await.is("approved");
    agent
        .calls(&tool("refund", json!({ "cents": 3 })))
        .await
        .is("approved");
}

#[tokio::test]
async fn withdrawing_one_users_yes_leaves_anothers_answer_and_its_replay() {
    let (app, agent) = shop().await;
    let anns = app
        .owner
        .approves_always(&agent.asks(&refund("ann", 1)).await)
        .await;
    for cents in [1, 2] {
        app.owner
            .approves(&agent.asks(&refund("bob", cents)).await)
            .await;
    }
    let keyed = async || {
        let request = agent.call_request(&refund("bob", 2), json!({}));
        Response::of(request.header("Idempotency-Key", "once")).await
    };
    keyed().await.is("approved");

    let standing = agent.path(&format!("/approvals/{}", anns.string("/answer/approval")));
    app.owner.delete(&standing).await.expect(204);

    agent.asks(&refund("ann", 1)).await;
    agent.calls(&refund("bob", 1)).await.is("approved");
    assert_eq!(keyed().await.is("approved")["replayed"], true);
}

#[tokio::test]
async fn an_enabled_server_serves_every_user() {
    let (app, agent) = shop().await;
    let read = |user: &str| {
        with(
            tool("read", json!({})),
            json!({ "server": "files", "user": user, "session": user }),
        )
    };
    let enabling = agent.asks(&read("ann")).await;
    let direct = json!({ "kind": "mcp_server", "server": "files", "user": "bob", "session": "b" });
    assert_eq!(agent.asks(&direct).await, enabling);
    app.owner.approves(&enabling).await;

    assert_eq!(agent.calls(&read("bob")).await["ask"]["kind"], "tool");
}

#[tokio::test]
async fn a_rule_for_some_users_allows_no_call_without_one_and_stops_every_such_call() {
    let (app, agent) = shop().await;
    let nobodys = tool("refund", json!({ "cents": 1 }));
    let allow = [refunds(json!({ "user": "{acme,beta}:*" }))];
    app.owner
        .sets_rules(&agent, json!({ "allow": allow }))
        .await;
    agent.calls(&refund("beta:kim", 1)).await.is("approved");
    agent.asks(&refund("rival:bob", 1)).await;
    agent.asks(&nobodys).await;

    let deny = [refunds(json!({ "user": "acme:eve" }))];
    app.owner
        .sets_rules(&agent, json!({ "allow": allow, "deny": deny }))
        .await;
    agent.calls(&refund("acme:ann", 1)).await.is("approved");
    agent.calls(&refund("acme:eve", 1)).await.is("declined");
    agent.calls(&nobodys).await.is("declined");

    for user in [" ", "acme:{"] {
        let bad = json!({ "deny": [refunds(json!({ "user": user }))] });
        app.owner
            .put(&agent.path("/rules"), bad)
            .await
            .refuses("deny[0].user");
    }
}

#[tokio::test]
async fn the_editor_saves_a_budget_for_each_user_with_a_total_beside_it() {
    let (app, agent) = shop().await;
    let page = app
        .browser(&app.owner)
        .await
        .open(&format!("/agents/{}/rules", agent.id))
        .await;
    let typed = [
        ("type", "tool"),
        ("pattern", "refund"),
        ("calls", "2"),
        ("each", "user"),
        ("all_calls", "3"),
    ];
    let page = typed
        .iter()
        .fold(page, |page, (name, value)| page.fill(name, value));
    page.press("Add rule")
        .await
        .assert_shows("up to 2 calls in any one day for each user");

    agent.calls(&refund("ann", 1)).await.is("approved");
    agent.calls(&refund("ann", 2)).await.is("approved");
    agent.asks(&refund("ann", 3)).await;
    agent.calls(&refund("bob", 1)).await.is("approved");
    agent.asks(&refund("kim", 1)).await;
}

#[tokio::test]
async fn a_spent_budget_offers_only_to_be_raised() {
    let (app, agent) = shop().await;
    let when = json!([{ "arg": "/cents", "op": "lte", "value": 50 }]);
    let bounds = json!({ "when": when, "budget": { "per": "day", "calls": 1 } });
    let first = agent.asks(&refund("ann", 1)).await;
    let bounded = with(json!({ "decision": "approve" }), bounds.clone());
    app.owner.answers(&first, bounded).await.expect(200);
    agent.calls(&refund("ann", 2)).await.is("approved");

    let over = agent.calls(&refund("ann", 3)).await.is("awaiting_approval");
    assert_eq!(over["ask"]["grants"][0]["id"], "raise");
    let browser = app.browser(&app.owner).await;
    browser
        .open(&over.link())
        .await
        .press("Approve and raise the budget")
        .await;
    agent.calls(&refund("ann", 3)).await.is("approved");
    agent
        .calls(&refund("ann", 4))
        .await
        .is("approved")
        .by("standing");
    agent.asks(&refund("ann", 9_000_000)).await;
    assert_eq!(app.owner.approvals_of(&agent).await.len(), 1);

    // An answer cannot change a rule.
    app.owner
        .sets_rules(&agent, json!({ "allow": [refunds(bounds)] }))
        .await;
    agent.calls(&refund("bob", 1)).await.is("approved");
    let over = agent.calls(&refund("bob", 2)).await;
    let always = json!({ "decision": "approve", "scope": "always" });
    app.owner
        .answers(&over.ask_id(), always)
        .await
        .refuses("scope");
    browser
        .open(&over.link())
        .await
        .assert_shows("raise the budget")
        .assert_lacks("Always approve");
}

#[tokio::test]
async fn one_user_holds_a_tenth_of_the_open_asks() {
    let app = TestApp::start_with(|config| config.limits.open_asks = 20).await;
    let agent = app.agent("shop").await;
    let first = agent.asks(&refund("eve", 1)).await;
    agent.asks(&refund("eve", 2)).await;

    agent.calls(&refund("eve", 3)).await.expect(429);
    agent.asks(&refund("eve", 2)).await;
    agent.asks(&refund("ann", 1)).await;
    app.owner.declines(&first).await;
    agent.asks(&refund("eve", 3)).await;
}

#[tokio::test]
async fn a_blank_user_is_refused() {
    let (_app, agent) = shop().await;
    for blank in ["", " ", "\u{feff}\t", "\u{200b}", "a\nb"] {
        agent.calls(&refund(blank, 1)).await.refuses("user");
    }
    let lost = json!({ "user": null });
    let call = with(refund("ann", 1), lost.clone());
    agent.calls(&call).await.refuses("user");
    let pickup = format!("/v1/asks/{}/pickup", agent.asks(&refund("ann", 1)).await);
    agent.post(&pickup, lost).await.refuses("user");
}

#[tokio::test]
async fn lists_filter_by_user_and_session_and_refuse_what_they_do_not_know() {
    let (app, agent) = shop().await;
    let odd = "=<b>Ann</b>";
    for (user, session) in [(odd, "one"), ("=<b>ann</b>", "two")] {
        let call = with(refund(user, 1), json!({ "session": session }));
        app.owner.approves(&agent.asks(&call).await).await;
        agent.calls(&call).await.is("approved");
        agent.asks(&call).await;
    }
    let users = async |list: &str, filter: (&str, &str)| {
        let request = app.owner.request(Method::GET, &format!("/v1/{list}"));
        let found = Response::of(request.query(&[filter])).await.expect(200);
        Vec::from_iter(
            found[list]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["user"].clone()),
        )
    };
    for filter in [("user", odd), ("session", "one")] {
        assert_eq!(users("asks", filter).await, [odd, odd]);
        assert_eq!(users("decisions", filter).await, [odd]);
    }
    assert!(
        app.owner
            .get("/v1/decisions.csv")
            .await
            .text
            .contains(&format!("'{odd}"))
    );
    let browser = app.browser(&app.owner).await;
    for page in ["/pending", "/pending/history"] {
        browser.open(page).await.assert_shows(odd);
    }

    let approvals = agent.path("/approvals");
    for list in [
        "/v1/asks",
        "/v1/decisions",
        "/v1/agents",
        "/v1/people",
        "/v1/activity.csv",
        &approvals,
    ] {
        app.owner
            .get(&format!("{list}?usr=ann"))
            .await
            .refuses("usr");
    }
    for list in ["/v1/asks", "/v1/decisions"] {
        app.owner
            .get(&format!("{list}?user="))
            .await
            .refuses("user");
    }
}

#[tokio::test]
async fn over_mcp_the_header_names_the_user_and_the_model_cannot() {
    let (app, agent) = shop().await;
    let send = async |user: &str, arguments: Value| {
        let params = json!({ "name": "ask_approval", "arguments": arguments });
        let message =
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        Response::of(doors::post(&agent, message).header("AskFirst-User", user)).await
    };
    let call = json!({ "tool": "delete_my_data" });
    let anns = send("ann", call.clone()).await;
    app.owner
        .approves(&anns.string("/result/structuredContent/ask/id"))
        .await;

    let forged = send("bob", with(call.clone(), json!({ "user": "ann" }))).await;
    assert!(
        forged.text.contains("is not an argument"),
        "{}",
        forged.text
    );
    assert_eq!(
        doors::status(&send("bob", call.clone()).await["result"]),
        "awaiting_approval"
    );
    send("", call.clone()).await.refuses("AskFirst-User");
    assert_eq!(
        doors::status(&send("ann", call).await["result"]),
        "approved"
    );
}

#[tokio::test]
async fn an_ask_that_was_open_in_an_earlier_release_is_picked_up_only_by_its_own_session() {
    let database = Database::without_tables().await;
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.2.0");
    let facts = std::fs::read(database.load(&fixture).await.with_extension("json")).unwrap();
    let facts: Value = serde_json::from_slice(&facts).unwrap();
    let text = |name: &str| facts[name].as_str().unwrap();
    let keys = Keyring::parse(text("secret")).unwrap();
    let app = TestApp::on(database, facts["millis"].as_i64().unwrap(), |it| {
        it.keys = keys
    })
    .await;
    let (admin, caller) = (
        Caller::new(&app.url, text("token")),
        Caller::new(&app.url, text("key")),
    );
    let agent = TestAgent {
        id: String::new(),
        caller,
    };
    let mut calls = facts["calls"].as_array().unwrap().iter().map(|it| &it[0]);
    let call = calls.find(|it| it["tool"] == "open").unwrap();
    let ask = admin.get("/v1/asks?session=s").await.string("/asks/0/id");
    let yes = json!({ "decision": "approve" });
    admin
        .post(&format!("/v1/asks/{ask}/answer"), yes)
        .await
        .expect(200);

    for stranger in [
        json!({ "session": null }),
        json!({ "session": "rival:bob" }),
    ] {
        assert_ne!(agent.calls_with(call, stranger).await.ask_id(), ask);
    }
    agent.calls_with(call, json!({})).await.is("approved");
}
