use serde_json::{Value, json};

use super::{activity, auditor, page_of, path_of, refund, two_votes_from};
use crate::connections::scene::{KEY, Scene};
use crate::support::{TestApp, TestPerson, tool};

/// `heir` connects acme with a key of their own.
async fn connect_own(scene: &Scene, heir: &TestPerson) {
    let mut connection = scene.bearer_proposal();
    connection.as_object_mut().unwrap().remove("kind");
    connection["credential"] = json!({ "secret": "another key" });
    heir.post("/v1/connections", connection).await.expect(201);
}

#[tokio::test]
async fn one_screen_hands_on_agents_and_connections_whose_credentials_still_work() {
    let mut scene = Scene::ready().await;
    let (kim, heir) = (
        scene.app.admin("kim@example.org").await,
        scene.app.member("heir@example.org").await,
    );
    let (leaver, agent) = (scene.app.owner.clone(), scene.agent.clone());
    leaver.approves_always(&agent.asks(&refund(1)).await).await;
    agent.calls(&refund(1)).await.is("approved");
    let address = format!("{}/remove", page_of(&scene.app, &leaver).await);
    let page = scene.app.browser(&kim).await.open(&address).await;
    page.assert_shows("notes-bot")
        .assert_shows("Acme Notes")
        .assert_shows("refund");
    assert_eq!(page.value("heir"), kim.email);

    page.fill("heir", &heir.email)
        .fill("keep_keys", "on")
        .press("Yes, remove")
        .await
        .assert_shows("heir@example.org has taken over");

    leaver.get("/v1/me").await.expect(401);
    assert_eq!(
        heir.get(&agent.path("")).await["owner"],
        heir.email.as_str()
    );
    scene.app.restart().await;
    scene.get().await.got(200);
    assert_eq!(
        scene.vendor.last().headers["authorization"],
        format!("Bearer {KEY}")
    );
    agent.calls(&refund(2)).await.is("approved");
    let log = activity(&heir).await;
    assert!(log.contains("gave the connection Acme Notes") && log.contains("gave the agent to"));
}

#[tokio::test]
async fn an_heirs_own_connection_is_not_reached_by_the_yeses_for_the_leavers() {
    let scene = Scene::ready().await;
    let kim = scene.app.admin("kim@example.org").await;
    connect_own(&scene, &kim).await;
    let waiting = scene.add("a note").await.is("awaiting_approval").ask_id();

    kim.delete(&format!(
        "{}?heir={}&keep_keys=true",
        path_of(&scene.app.owner),
        kim.email
    ))
    .await
    .expect(204);

    assert_eq!(kim.state_of(&waiting).await, "closed");
    scene.dry_run("GET", "/notes/1").await.expect(403);
    assert_eq!(kim.get("/v1/tools").await["tools"], json!([]));
    assert_eq!(scene.vendor.count(), 0);
}

#[tokio::test]
async fn connections_can_be_deleted_and_standing_yeses_withdrawn_while_noes_stay() {
    let scene = Scene::ready().await;
    let (kim, leaver, agent) = (
        scene.app.admin("kim@example.org").await,
        &scene.app.owner,
        &scene.agent,
    );
    let erase = tool("erase", json!({}));
    leaver.approves(&agent.asks(&refund(1)).await).await;
    let no = json!({ "decision": "decline", "scope": "always" });
    leaver
        .answers(&agent.asks(&erase).await, no)
        .await
        .expect(200);

    let choices = "heir=kim@example.org&delete_connections=true&withdraw_yeses=true&keep_keys=true";
    kim.delete(&format!("{}?{choices}", path_of(leaver)))
        .await
        .expect(204);

    agent.calls(&refund(2)).await.is("awaiting_approval");
    agent
        .calls(&tool("erase", json!({ "all": true })))
        .await
        .is("declined");
    assert_eq!(kim.get("/v1/connections").await["connections"], json!([]));
}

#[tokio::test]
async fn an_owner_is_not_removed_without_an_heir_who_can_act() {
    let app = TestApp::start().await;
    let (member, auditor) = (app.member("member@example.org").await, auditor(&app).await);
    member.makes_agent(json!({ "name": "their-bot" })).await;
    let refused = app.owner.delete(&path_of(&member)).await.expect(409);
    assert!(refused.text.contains("owns the agent their-bot"));
    for heir in [member.email.as_str(), &auditor.email, "nobody@example.org"] {
        app.owner
            .delete(&format!("{}?heir={heir}", path_of(&member)))
            .await
            .refuses("heir");
    }
    member.get("/v1/me").await.expect(200);
}

#[tokio::test]
async fn only_an_admin_changes_an_owner_and_the_agent_leaves_its_connections_behind() {
    let scene = Scene::ready().await;
    let (app, agent) = (&scene.app, &scene.agent);
    let member = app.member("member@example.org").await;
    connect_own(&scene, &member).await;
    let page = app
        .browser(&app.owner)
        .await
        .open(&format!("/agents/{}/settings", agent.id))
        .await;
    page.fill("owner", " Member@example.org")
        .press("Change owner")
        .await
        .assert_shows("member@example.org now owns the agent");

    scene.dry_run("GET", "/notes/1").await.expect(403);
    member
        .post(&agent.path("/key"), json!({}))
        .await
        .expect(200);
    let back = json!({ "owner": app.owner.email });
    member
        .patch(&agent.path(""), back.clone())
        .await
        .expect(403);
    app.owner
        .patch(&agent.path(""), json!({ "owner": "nobody@example.org" }))
        .await
        .refuses("owner");
    app.owner.patch(&agent.path(""), back).await.expect(200);
    member.get(&agent.path("")).await.expect(404);
}

#[tokio::test]
async fn the_screen_says_first_what_is_lost_and_the_record_has_it() {
    let scene = Scene::ready().await;
    let (app, leaver, agent) = (&scene.app, &scene.app.owner, &scene.agent);
    let kim = app.admin("kim@example.org").await;
    connect_own(&scene, &kim).await;
    let group = json!({ "name": "security", "members": [leaver.email] });
    leaver.post("/v1/groups", group).await.expect(201);
    leaver
        .sets_rules(agent, two_votes_from(&["security", "kim@example.org"]))
        .await;
    leaver.approves_once(&agent.asks(&refund(1)).await).await;
    leaver
        .post("/v1/people", json!({ "email": "new@example.org" }))
        .await
        .expect(201);
    let callback = json!({ "url": format!("{}/hook", scene.vendor.url) });
    leaver
        .put(&agent.path("/callback"), callback)
        .await
        .expect(200);
    let tool = leaver.get("/v1/tools").await.string("/tools/0/name");

    let address = format!("{}/remove", page_of(app, leaver).await);
    let page = app.browser(&kim).await.open(&address).await;
    for words in [
        "Their keys and callbacks end",
        "nobody who can vote security",
        "cannot be approved notes-bot: refund",
        "go for good notes-bot: run refund",
        "they sent end new@example.org",
        "If they take over, Acme Notes is deleted",
        &tool,
    ] {
        page.assert_shows(words);
    }
    page.press("Yes, remove")
        .await
        .assert_shows("You ended 1 key. You ended 1 callback.");

    agent.calls(&refund(2)).await.expect(401);
    let log = activity(&kim).await;
    let line = log.lines().find(|it| it.contains("left behind")).unwrap();
    let event: Value = serde_json::from_str(line).unwrap();
    assert_eq!(event["before"]["invitations"], json!(["new@example.org"]));
    assert_eq!(event["before"]["connections"], json!(["Acme Notes"]));
    assert!(event["before"]["tools"].to_string().contains(&tool));
    assert_eq!(event["before"]["keys"].as_array().unwrap().len(), 1);
    assert_eq!(event["after"]["groups_with_no_voter"], json!(["security"]));
}
