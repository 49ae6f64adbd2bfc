//! Bringing back an earlier version of the rules.

use serde_json::json;

use super::{ASKS, entry, with};
use crate::support::{TestApp, shell, tool};

#[tokio::test]
async fn a_version_comes_back_with_just_its_packs_as_a_new_version() {
    let app = TestApp::start().await;
    let first = json!({ "deny": [entry("tool", "exact", "erase")] });
    let agent = app.agent_with(first.clone()).await;
    let second = json!({ "allow": [entry("tool", "exact", "ping")], "packs": ["no-force-push"] });
    app.owner.sets_rules(&agent, second).await;
    let waiting = agent.asks(&tool("erase", json!({}))).await;
    let path = agent.path("/rules/restore");
    let restore = async |version: u32| app.owner.post(&path, json!({ "version": version })).await;

    let restored = restore(1).await.expect(200);

    assert_eq!(restored["deny"], first["deny"]);
    assert_ne!(app.owner.state_of(&waiting).await, "open");
    agent
        .gets(ASKS, [tool("ping", json!({})), shell("git push -f")])
        .await;
    let versions = app.owner.get(&agent.path("/rules/versions")).await;
    assert_eq!(versions["versions"][0]["number"], 3);
    restore(2).await.expect(200);
    agent.gets("declined", [shell("git push --force")]).await;
    for missing in [0, 5, u32::MAX] {
        restore(missing).await.expect(404);
    }
    app.owner.post(&path, json!({})).await.refuses("version");
    let stranger = app.member("kim@example.org").await;
    stranger
        .post(&path, json!({ "version": 1 }))
        .await
        .expect(404);
}

#[tokio::test]
async fn a_restore_is_held_to_all_that_a_save_is() {
    let app = TestApp::start().await;
    let member = app.member("kim@example.org").await;
    let agent = member.makes_agent(json!({ "name": "bot" })).await;
    let (path, first) = (agent.path("/rules/restore"), json!({ "version": 1 }));
    let wide = json!({ "allow": [entry("tool", "glob", "*")] });
    member.sets_rules(&agent, wide).await;
    let approval = json!({ "by": [app.owner.email] });
    let guarded = with(entry("tool", "exact", "deploy"), "approval", approval);
    app.owner
        .sets_rules(&agent, json!({ "escalate": [guarded] }))
        .await;

    member.post(&path, first.clone()).await.expect(403);
    let forbid = json!({ "forbid_bypass": true });
    app.owner.patch("/v1/settings", forbid).await.expect(200);
    app.owner
        .post(&path, first.clone())
        .await
        .refuses("allow[0].pattern");

    for deny in [json!([entry("tool", "exact", "erase")]), json!([])] {
        app.owner
            .put("/v1/rules", json!({ "deny": deny }))
            .await
            .expect(200);
    }
    member
        .post("/v1/rules/restore", first.clone())
        .await
        .expect(403);
    app.owner.post("/v1/rules/restore", first).await.expect(200);
    agent.gets("declined", [tool("erase", json!({}))]).await;
}
