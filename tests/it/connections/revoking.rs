//! Taking a connection or a tool back.

use askfirst::service::Caller;
use askfirst::wire::AskRequest;
use serde_json::json;

use crate::connections::scene::{KEY, Scene, acquire, definition, run, run_in_background};
use crate::support::mock::Vendor;
use crate::support::tool;

#[tokio::test]
async fn revoking_ends_every_yes_and_ask_for_the_vendor_across_agents_and_nothing_else() {
    let scene = Scene::ready().await;
    let (owner, first, second) = (
        &scene.app.owner,
        &scene.agent,
        scene.app.agent("second").await,
    );
    owner
        .approves_always(&scene.add("standing").await.ask_id())
        .await;
    owner
        .approves_always(&first.asks(&tool("unrelated", json!({}))).await)
        .await;
    let unrelated = first.asks(&tool("another", json!({}))).await;
    let uncollected = run(&second, "add", json!({ "text": "once" }))
        .await
        .ask_id();
    owner.approves_once(&uncollected).await;
    let acquiring = second.asks(&acquire()).await;
    let open = run(&second, "add", json!({ "text": "open" }))
        .await
        .ask_id();
    let held = run_in_background(
        &second,
        "add",
        json!({ "args": { "text": "open" }, "wait": 120 }),
        None,
    );
    scene.app.until_held(&open).await;

    scene.revoke().await;

    held.await.unwrap().is("closed");
    for ask in [&uncollected, &acquiring, &open] {
        assert_eq!(
            owner.get(&format!("/v1/asks/{ask}")).await["closed_because"],
            "revoked"
        );
    }
    let pinned = json!({ "args": { "text": "once" }, "ask_id": uncollected });
    run_in_background(&second, "add", pinned, None)
        .await
        .unwrap()
        .is("closed");
    second
        .calls_with(&acquire(), json!({ "ask_id": acquiring }))
        .await
        .is("closed");
    scene.add("standing").await.expect(404);
    scene.get().await.expect(404);
    scene.dry_run("GET", "/notes").await.expect(404);
    assert_eq!(first.get("/v1/tools").await["tools"], json!([]));
    assert_eq!(owner.get("/v1/tools").await["tools"][0]["connected"], false);

    assert_eq!(owner.approvals_of(first).await.len(), 1);
    assert_eq!(owner.state_of(&unrelated).await, "open");
    assert_eq!(scene.vendor.count(), 0);
}

#[tokio::test]
async fn a_held_copy_that_a_revoke_stops_does_not_name_the_record_of_the_copy_that_went() {
    let scene = Scene::ready().await;
    let (service, owner) = (&scene.app.service, &scene.app.owner);
    let mut call = json!({ "kind": "tool", "tool": "refund", "args": {}, "connection": "acme" });
    let ask = scene.agent.asks(&call).await;
    let Ok((Caller::Agent(agent), _)) = service.agents.authenticate(&scene.agent.key).await else {
        panic!("the key is not an agent's");
    };
    let copy = call.clone();
    call["wait"] = 120.into();
    let request: AskRequest = serde_json::from_str(&call.to_string()).unwrap();
    let (call, handling) = request.into_call(&service.config.limits).unwrap();
    // It is left unpolled, so that it wakes only after both the pickup and the revoke.
    let mut held = Box::pin(service.calls.submit(&agent, call, handling));
    tokio::select! {
        _ = &mut held => panic!("it was not held"),
        () = scene.app.until_held(&ask) => {}
    }

    owner.approves_once(&ask).await;
    scene.agent.calls(&copy).await.is("approved");
    scene.revoke().await;

    let id = held.await.unwrap().decision_id.unwrap();
    let record = owner.get(&format!("/v1/decisions/{id}")).await;
    assert_eq!(record["status"], "closed");
}

#[tokio::test]
async fn connecting_again_brings_no_yes_back_and_keeps_a_standing_no() {
    let mut scene = Scene::ready().await;
    let owner = scene.app.owner.clone();
    scene
        .publish("wipe", definition("DELETE", "/notes"))
        .await
        .expect(200);
    owner
        .declines(&run(&scene.agent, "wipe", json!({})).await.ask_id())
        .await;
    owner.approves(&scene.add("a").await.ask_id()).await;
    scene.revoke().await;
    scene.vendor = Vendor::start(KEY).await;
    scene
        .connect(json!({ "scheme": "bearer" }), json!({ "secret": KEY }))
        .await;

    scene.add("a").await.is("awaiting_approval");
    run(&scene.agent, "wipe", json!({})).await.is("declined");
    scene.get().await.expect(403);
    scene.dry_run("GET", "/notes").await.expect(403);
    assert_eq!(scene.vendor.count(), 0);

    scene.acquire(&scene.agent).await;
    scene.get().await.got(200);
}

#[tokio::test]
async fn a_revoke_that_races_answers_and_pickups_on_another_replica_leaves_nothing_that_can_go() {
    let scene = Scene::unconnected().await;
    let replica = scene.app.replica().await;
    let agent = scene.agent.via(&replica);
    for round in 0..8 {
        scene
            .connect(json!({ "scheme": "bearer" }), json!({ "secret": KEY }))
            .await;
        scene.equip().await;
        let args = json!({ "text": format!("round {round}") });
        let ask = run(&agent, "add", args.clone())
            .await
            .is("awaiting_approval")
            .ask_id();
        let before = scene.vendor.count();

        let (_, racer, ()) = tokio::join!(
            replica
                .owner
                .answers(&ask, json!({ "decision": "approve" })),
            run_in_background(&agent, "add", json!({ "args": args, "wait": 120 }), None),
            scene.revoke(),
        );

        let went = racer.unwrap()["result"]["outcome"] == "replied";
        assert_eq!(scene.vendor.count(), before + usize::from(went));
        assert!(["closed", "picked_up"].contains(&replica.owner.state_of(&ask).await.as_str()));
        assert!(replica.owner.approvals_of(&agent).await.is_empty());
        assert!(replica.owner.open_asks().await.is_empty());
        run(&agent, "add", args).await.expect(404);
    }
}

#[tokio::test]
async fn removing_a_tool_ends_its_yeses_even_if_it_is_published_again() {
    let scene = Scene::ready().await;
    let ask = scene.add("a").await.ask_id();
    scene.app.owner.approves(&ask).await;
    scene
        .app
        .owner
        .delete("/v1/tools/acme__add")
        .await
        .expect(204);
    assert_eq!(scene.app.owner.state_of(&ask).await, "closed");
    scene.add("a").await.expect(404);

    scene
        .publish("add", definition("POST", "/notes"))
        .await
        .expect(200);
    scene.add("a").await.is("awaiting_approval");
}
