//! Connecting a vendor, acquiring it, and entering its credential again.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::connections::scene::{KEY, Scene, acquire, definition, run, yes_with};

#[tokio::test]
async fn each_scheme_carries_the_credential_in_its_own_way() {
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("me:{KEY}")));
    let pasted = json!({ "secret": format!("\u{feff} {KEY}\r\n"), "username": "me" });
    for (auth, header, expected) in [
        (
            json!({ "scheme": "bearer" }),
            "authorization",
            format!("Bearer {KEY}"),
        ),
        (
            json!({ "scheme": "header", "header": "X-Key" }),
            "x-key",
            KEY.to_owned(),
        ),
        (
            json!({ "scheme": "header", "name": "Authorization", "prefix": "Token" }),
            "authorization",
            format!("Token {KEY}"),
        ),
        (json!({ "scheme": "basic" }), "authorization", basic),
        (
            json!({ "scheme": "query", "param": "key" }),
            "",
            format!("/api/notes/1?key={KEY}"),
        ),
    ] {
        let scene = Scene::unconnected().await;
        scene.vendor.books().key.clone_from(&expected);
        scene.connect(auth, pasted.clone()).await;
        scene.equip().await;

        let reply = scene.get().await.got(200);
        let seen = scene.vendor.last();
        assert_eq!(
            seen.headers
                .get(header)
                .map_or(seen.uri.as_str(), |it| it.to_str().unwrap()),
            expected
        );
        assert!(
            reply.text.contains("[redacted]") && !reply.text.contains(&expected),
            "{}",
            reply.text
        );
    }
}

#[tokio::test]
async fn the_scheme_none_sends_no_credential_and_never_asks_for_one() {
    let scene = Scene::unconnected().await;
    scene
        .connect(json!({ "scheme": "none" }), Value::Null)
        .await;
    scene.equip().await;
    scene.get().await.got(401);
    assert!(!scene.vendor.last().headers.contains_key("authorization"));
    assert!(scene.app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn a_yes_without_the_credential_changes_nothing() {
    let scene = Scene::unconnected().await;
    let (owner, ask) = (
        &scene.app.owner,
        scene.agent.asks(&scene.bearer_proposal()).await,
    );
    for yes in [json!({ "decision": "approve" }), yes_with(" \n")] {
        owner.answers(&ask, yes).await.refuses("credential.secret");
    }
    assert_eq!(owner.state_of(&ask).await, "open");
    assert!(scene.connections().await.is_empty());
}

#[tokio::test]
async fn a_proposal_that_could_not_be_used_is_refused_before_anyone_is_asked() {
    let scene = Scene::unconnected_with(|config| config.private_hosts.clear()).await;
    for (change, field) in [
        (json!({ "hosts": ["api.acme.example"] }), "base_url"),
        (json!({ "hosts": ["*"] }), "hosts[0]"),
        (json!({ "hosts": [] }), "hosts"),
        (json!({ "vendor": "a__b" }), "vendor"),
        (
            json!({ "auth": { "scheme": "bearer", "token": "t" } }),
            "auth.token",
        ),
    ] {
        scene
            .agent
            .calls_with(&scene.bearer_proposal(), change)
            .await
            .refuses(field);
    }
    let private = scene
        .agent
        .calls(&scene.bearer_proposal())
        .await
        .refuses("base_url");
    assert!(private.text.contains("--allow-private-host"));
    scene.agent.calls(&acquire()).await.expect(404);
    assert!(scene.app.owner.open_asks().await.is_empty());
}

#[tokio::test]
async fn no_mode_connects_or_acquires_by_itself() {
    let scene = Scene::ready().await;
    let free = scene
        .app
        .owner
        .makes_agent(json!({ "name": "free", "mode": "bypass" }))
        .await;
    let credential = json!({ "kind": "credential", "connection": "acme", "reason": "401" });
    for call in [scene.bearer_proposal(), acquire(), credential] {
        free.calls(&call).await.is("awaiting_approval");
    }
}

#[tokio::test]
async fn a_connection_cannot_be_led_elsewhere_under_its_approvals() {
    let scene = Scene::unconnected().await;
    let mut elsewhere = scene.bearer_proposal();
    elsewhere["base_url"] = json!(format!("{}/other", scene.vendor.url));
    let early = scene.agent.asks(&elsewhere).await;
    let scene = scene.with_tools().await;

    scene.agent.calls(&elsewhere).await.expect(409);
    scene
        .app
        .owner
        .answers(&early, yes_with(KEY))
        .await
        .expect(409);
    scene.get().await.got(200);
    assert_eq!(scene.vendor.last().uri, "/api/notes/1");
}

#[tokio::test]
async fn an_approver_may_decline_a_connection_but_not_enter_its_credential() {
    let scene = Scene::unconnected().await;
    let approver = scene.app.member("approver@example.org").await;
    scene
        .app
        .owner
        .patch(
            &scene.agent.path(""),
            json!({ "approvers": [approver.email] }),
        )
        .await
        .expect(200);
    let ask = scene.agent.asks(&scene.bearer_proposal()).await;
    approver.answers(&ask, yes_with(KEY)).await.expect(403);
    approver.declines(&ask).await;
    assert!(scene.connections().await.is_empty());
}

#[tokio::test]
async fn a_connection_and_its_tools_are_their_owners_alone() {
    let scene = Scene::ready().await;
    let other = scene.app.member("other@example.org").await;
    let stranger = other.makes_agent(json!({ "name": "stranger" })).await;
    let (connection, tool) = ("/v1/connections/acme", "/v1/tools/acme__get");
    let secret = json!({ "secret": "another" });

    for caller in [&other.caller, &stranger.caller] {
        assert_eq!(
            caller.get("/v1/connections").await["connections"],
            json!([])
        );
        assert_eq!(caller.get("/v1/tools").await["tools"], json!([]));
    }
    stranger.calls(&acquire()).await.expect(404);
    stranger.put(tool, definition("GET", "/")).await.expect(404);
    run(&stranger, "get", json!({ "id": "1" }))
        .await
        .expect(404);
    for whose in ["", "?owner=owner@example.org"] {
        other
            .delete(&format!("{connection}{whose}"))
            .await
            .expect(404);
        other.delete(&format!("{tool}{whose}")).await.expect(404);
        other
            .put(&format!("{connection}/credential{whose}"), secret.clone())
            .await
            .expect(404);
    }
    scene.agent.delete(connection).await.expect(403);
    scene.agent.delete(tool).await.expect(403);
    scene
        .agent
        .put(&format!("{connection}/credential"), secret)
        .await
        .expect(403);
    scene
        .agent
        .post("/v1/connections", json!({}))
        .await
        .expect(403);
    scene
        .app
        .owner
        .put(tool, definition("GET", "/"))
        .await
        .expect(403);
    scene.get().await.got(200);
    assert_eq!(scene.vendor.count(), 1);
}

#[tokio::test]
async fn a_member_connects_without_an_agent_and_an_admin_can_revoke_it() {
    let scene = Scene::unconnected().await;
    let member = scene.app.member("member@example.org").await;
    let mut new = scene.bearer_proposal();
    new.as_object_mut().unwrap().remove("kind");
    new["credential"] = json!({ "secret": KEY });
    assert_eq!(
        member.post("/v1/connections", new).await.expect(201)["owner"],
        "member@example.org"
    );

    scene
        .app
        .owner
        .delete("/v1/connections/acme")
        .await
        .expect(404);
    scene
        .app
        .owner
        .delete("/v1/connections/ACME?owner=Member@example.org")
        .await
        .expect(204);
    assert!(scene.connections().await.is_empty());
}

#[tokio::test]
async fn dry_runs_and_publishing_wait_for_a_yes_to_acquire_which_then_stands_unlisted() {
    let scene = Scene::unconnected().await;
    let (owner, agent) = (&scene.app.owner, &scene.agent);
    scene
        .connect(json!({ "scheme": "bearer" }), json!({ "secret": KEY }))
        .await;
    owner.declines(&agent.asks(&acquire()).await).await;
    agent.calls(&acquire()).await.is("declined");
    scene.dry_run("GET", "/notes").await.expect(403);
    scene
        .publish("get", definition("GET", "/notes"))
        .await
        .expect(403);
    assert_eq!(
        agent.get("/v1/connections").await["connections"][0]["acquired"],
        false
    );

    scene.acquire(agent).await;
    agent.calls(&acquire()).await.is("approved").by("standing");
    assert_eq!(
        agent.get("/v1/connections").await["connections"][0]["acquired"],
        true
    );
    assert!(owner.approvals_of(agent).await.is_empty());
    assert_eq!(scene.vendor.count(), 0);
}

#[tokio::test]
async fn each_time_the_vendor_changes_its_key_a_person_is_asked_once_and_the_approvals_stay() {
    let scene = Scene::ready().await;
    let owner = &scene.app.owner;
    owner.approves(&scene.add("first").await.ask_id()).await;
    scene.add("first").await.got(200);

    for key in ["second-key", "third-key"] {
        scene.vendor.books().key = key.into();
        let refused = scene.add("next").await.got(401);
        assert!(refused.string("/message").ends_with(&refused.link()));
        assert_eq!(scene.get().await.got(401).ask_id(), refused.ask_id());
        let open = owner.open_asks().await;
        assert_eq!(
            (open.len(), &open[0]["summary"]),
            (1, &json!("re-enter the credential for Acme Notes"))
        );
        assert!(scene.connections().await[0]["refused_at"].is_string());

        owner
            .answers(&refused.ask_id(), yes_with(key))
            .await
            .expect(200);
        scene.add("next").await.got(200).by("standing");
        assert!(scene.connections().await[0]["refused_at"].is_null());
    }
}

#[tokio::test]
async fn entering_the_credential_without_an_ask_wakes_the_agents_that_ask_for_it() {
    let scene = Scene::ready().await;
    let call = json!({ "kind": "credential", "connection": "Acme", "reason": "It said 403" });
    let ask = scene.agent.asks(&call).await;
    let held = scene.agent.waits_for(&call);
    scene.app.until_held(&ask).await;

    scene.vendor.books().key = "second-key".into();
    scene
        .app
        .owner
        .put(
            "/v1/connections/acme/credential",
            json!({ "secret": "second-key" }),
        )
        .await
        .expect(200);
    held.await.unwrap().is("approved");
    scene.get().await.got(200);
}

#[tokio::test]
async fn undoing_a_yes_to_connect_removes_the_connection() {
    let scene = Scene::unconnected().await;
    let (owner, ask) = (
        &scene.app.owner,
        scene.agent.asks(&scene.bearer_proposal()).await,
    );
    owner.answers(&ask, yes_with(KEY)).await.expect(200);
    assert_eq!(scene.connections().await.len(), 1);

    assert_eq!(
        owner.delete(&format!("/v1/asks/{ask}")).await.expect(200)["state"],
        "open"
    );
    assert!(scene.connections().await.is_empty());

    owner.answers(&ask, yes_with(KEY)).await.expect(200);
    assert_eq!(scene.connections().await.len(), 1);
}

#[tokio::test]
async fn a_credential_that_has_replaced_another_cannot_be_undone() {
    let scene = Scene::ready().await;
    let (owner, ask) = (
        &scene.app.owner,
        scene.agent.asks(&scene.bearer_proposal()).await,
    );
    owner.answers(&ask, yes_with(KEY)).await.expect(200);
    owner.delete(&format!("/v1/asks/{ask}")).await.expect(409);
    assert_eq!(owner.state_of(&ask).await, "answered");
    scene.get().await.got(200);
}
