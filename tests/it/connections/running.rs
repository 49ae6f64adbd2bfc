//! Dry runs, publishing, and runs through the gate.

use std::time::Duration;

use askfirst::domain::accounts::person::Viewer;
use serde_json::json;

use crate::connections::scene::{Scene, definition, run, run_in_background};
use crate::support::{eventually, tool};

#[tokio::test]
async fn a_dry_run_sends_what_only_fetches_and_describes_the_rest() {
    let scene = Scene::ready().await;
    assert_eq!(
        scene.dry_run("get", "/notes?tag=a b").await.expect(200)["result"]["status"],
        200
    );
    assert_eq!(scene.vendor.last().uri, "/api/notes?tag=a%20b");
    assert_eq!(scene.dry_run("HEAD", "/notes").await["sent"], true);
    for method in ["POST", "PUT", "PATCH", "DELETE"] {
        let described = scene.dry_run(method, "/notes").await.expect(200);
        assert_eq!(described["sent"], false);
        assert_eq!(
            described["request"]["url"],
            format!("{}/api/notes", scene.vendor.url)
        );
    }
    assert_eq!(scene.vendor.count(), 2);
}

#[tokio::test]
async fn a_write_goes_after_a_yes_exactly_as_it_was_shown() {
    let scene = Scene::ready().await;
    let body = r#"{"wait":0,"args":{"text":"\",\"admin\":true {n}","n":9007199254740993}}"#;
    let send = || scene.agent.post_text("/v1/tools/acme__add/run", body);
    let ask = send().await.is("awaiting_approval").ask_id();
    let call = scene
        .app
        .service
        .asks
        .show(Viewer::Admin, ask.parse().unwrap())
        .await
        .unwrap()
        .ask
        .call;
    let shown = call.connection.unwrap().request.unwrap();
    assert_eq!(scene.vendor.count(), 0);

    scene.app.owner.approves_once(&ask).await;
    assert!(
        send()
            .await
            .got(200)
            .text
            .contains(r#""body":{"id":9007199254740993,"#)
    );
    let seen = scene.vendor.last();
    assert_eq!(
        seen.body,
        r#"{"n":9007199254740993,"text":"\",\"admin\":true {n}"}"#
    );
    assert_eq!(
        (
            seen.method.as_str(),
            format!("{}{}", scene.vendor.url, seen.uri),
            Some(seen.body)
        ),
        (shown.method.as_str(), shown.url.into(), shown.body)
    );
    send().await.is("awaiting_approval");
    assert_eq!(scene.vendor.count(), 1);
}

#[tokio::test]
async fn the_badge_comes_from_the_method_and_rules_apply_to_reads_too() {
    let scene = Scene::ready().await;
    for (method, badge) in [("GET", "read"), ("PUT", "write"), ("DELETE", "destructive")] {
        assert_eq!(
            scene.publish("it", definition(method, "/notes")).await["badge"],
            badge
        );
    }
    assert_eq!(
        run(&scene.agent, "it", json!({})).await["ask"]["badge"],
        "destructive"
    );
    let claim = json!({ "args": {}, "annotations": { "readOnlyHint": true } });
    scene
        .agent
        .post("/v1/tools/acme__it/run", claim)
        .await
        .refuses("annotations");

    scene.get().await.got(200).by("read_only");
    let deny = json!({ "deny": [{ "type": "tool", "matcher": "glob", "pattern": "acme__*" }] });
    scene.app.owner.sets_rules(&scene.agent, deny).await;
    assert!(scene.get().await.is("declined")["result"].is_null());
    assert_eq!(scene.vendor.count(), 1);
}

#[tokio::test]
async fn a_changed_definition_asks_again_and_an_unchanged_one_does_not() {
    let scene = Scene::ready().await;
    scene
        .app
        .owner
        .approves(&scene.add("a").await.ask_id())
        .await;
    assert_eq!(
        scene.publish("add", definition("POST", "/notes")).await["revision"],
        1
    );
    scene.add("b").await.got(200).by("standing");

    assert_eq!(
        scene.publish("add", definition("POST", "/admins")).await["revision"],
        2
    );
    scene.add("a").await.is("awaiting_approval");
    assert_eq!(scene.vendor.count(), 1);
}

#[tokio::test]
async fn a_yes_to_a_lookalike_call_does_not_run_the_tool() {
    let scene = Scene::ready().await;
    let lookalike = tool("acme__add", json!({ "text": "a" }));
    let version = scene
        .agent
        .get("/v1/tools")
        .await
        .string("/tools/0/version");
    scene
        .agent
        .calls_with(&lookalike, json!({ "version": version }))
        .await
        .refuses("version");

    let asked = scene
        .agent
        .calls_with(&lookalike, json!({ "connection": "acme" }))
        .await;
    assert_eq!(
        scene.app.owner.approves(&asked.ask_id()).await["hosts"],
        json!(["127.0.0.1"])
    );
    scene.add("a").await.is("awaiting_approval");
}

#[tokio::test]
async fn bad_arguments_and_paths_are_refused_before_anyone_is_asked_or_anything_is_sent() {
    let scene = Scene::ready().await;
    run(&scene.agent, "add", json!({ "n": "seven" }))
        .await
        .refuses("args.n");
    run(&scene.agent, "add", json!([1])).await.refuses("args");
    run(&scene.agent, "get", json!({})).await.refuses("args.id");
    run(&scene.agent, "get", json!({ "id": "../../token" }))
        .await
        .refuses("args.id");
    run(&scene.agent, "missing", json!({})).await.expect(404);
    for path in [
        "/../token",
        &scene.vendor.url,
        &scene.vendor.url.replace("http:", ""),
    ] {
        scene.dry_run("GET", path).await.refuses("path");
        scene
            .publish("it", definition("GET", path))
            .await
            .refuses("request.path");
    }
    scene
        .publish("a b", definition("GET", "/"))
        .await
        .refuses("name");
    assert!(scene.app.owner.open_asks().await.is_empty());
    assert_eq!(scene.vendor.count(), 0);
}

#[tokio::test]
async fn a_host_that_is_no_longer_allowed_is_sent_nothing() {
    let mut scene = Scene::ready().await;
    scene
        .app
        .restart_with(|config| config.private_hosts.clear())
        .await;
    let reply = scene.get().await;
    assert_eq!(reply["result"]["outcome"], "not_sent");
    assert!(reply.string("/message").contains("--allow-private-host"));
    assert_eq!(scene.vendor.count(), 0);
}

#[tokio::test]
async fn a_redirect_is_not_followed_and_a_long_reply_is_cut() {
    let scene = Scene::unconnected_with(|config| config.vendor_bounds.bytes = 1000)
        .await
        .with_tools()
        .await;
    let moved = scene.dry_run("GET", "/moved").await;
    assert!(moved.string("/result/error").contains("redirect"));
    assert_eq!(scene.vendor.count(), 1);

    let long = scene.dry_run("GET", "/long").await;
    assert_eq!(long["result"]["truncated"], true);
    assert!((1..=1000).contains(&long.string("/result/body").len()));
}

#[tokio::test]
async fn a_vendor_that_never_replies_has_an_unknown_outcome_and_is_not_asked_again() {
    let limit = Duration::from_secs(1);
    let scene = Scene::unconnected_with(|config| config.vendor_bounds.time = limit)
        .await
        .with_tools()
        .await;
    scene
        .app
        .owner
        .approves_once(&scene.add("a").await.ask_id())
        .await;
    let _paused = scene.vendor.pause.write().await;

    let reply = scene.add("a").await.is("approved");
    assert_eq!(reply["result"]["outcome"], "unknown");
    assert!(reply["result"]["status"].is_null());
    scene.add("a").await.is("awaiting_approval");
    assert_eq!(scene.vendor.count(), 1);
}

#[tokio::test]
async fn of_twenty_callers_racing_for_one_yes_one_sends() {
    let scene = Scene::ready().await;
    let replica = scene.app.replica().await;
    scene
        .app
        .owner
        .approves_once(&scene.add("a").await.ask_id())
        .await;
    let agents = [scene.agent.clone(), scene.agent.via(&replica)];
    let start = |n: usize| {
        run_in_background(
            &agents[n % 2],
            "add",
            json!({ "args": { "text": "a" } }),
            None,
        )
    };
    let mut approved = 0;
    for racer in (0..20).map(start).collect::<Vec<_>>() {
        approved += usize::from(racer.await.unwrap()["status"] == "approved");
    }
    assert_eq!((approved, scene.vendor.count()), (1, 1));
}

#[tokio::test]
async fn a_caller_that_hangs_up_gets_the_result_by_its_key_and_nothing_is_sent_again() {
    let scene = Scene::ready().await;
    let replica = scene.app.replica().await;
    scene
        .app
        .owner
        .approves_once(&scene.add("a").await.ask_id())
        .await;
    let body = json!({ "args": { "text": "a" }, "wait": 60 });
    let paused = scene.vendor.pause.write().await;
    let first = run_in_background(&scene.agent, "add", body.clone(), Some("k"));
    eventually("the request arrives", async || scene.vendor.count() == 1).await;
    first.abort();

    let again = run_in_background(&scene.agent.via(&replica), "add", body, Some("k"));
    drop(paused);
    assert_eq!(again.await.unwrap().got(200)["replayed"], true);
    assert_eq!(scene.vendor.count(), 1);
}

#[tokio::test]
async fn a_reply_is_decoded_by_its_charset_and_still_loses_the_credential() {
    let scene = Scene::ready().await;
    for (path, start) in [("/latin-1", "Müller "), ("/utf-16", "Mü ")] {
        let body = scene.dry_run("GET", path).await.string("/result/body");
        assert!(
            body.starts_with(start) && !body.contains("marker"),
            "{body}"
        );
    }
}
