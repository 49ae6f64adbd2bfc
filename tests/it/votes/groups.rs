//! Groups, and the rules that name them.

use serde_json::json;

use super::{Team, large_refunds, rules, two_from_finance};

#[tokio::test]
async fn only_an_admin_changes_groups_and_each_change_is_an_event() {
    let Team { app, kim, noor, .. } = &Team::new().await;
    let admin = &app.owner;
    let new = json!({ "name": " Legal ", "members": ["Kim <KIM@example.org>", "kim@example.org"] });
    kim.post("/v1/groups", new.clone()).await.expect(403);
    let made = admin.post("/v1/groups", new.clone()).await.expect(201);
    assert_eq!(
        made.json,
        json!({ "name": "legal", "members": ["kim@example.org"] })
    );
    admin.post("/v1/groups", new).await.expect(409);
    admin.put("/v1/groups/LEGAL", made.json).await.expect(200);

    kim.put("/v1/groups/legal", json!({ "members": [] }))
        .await
        .expect(403);
    kim.delete("/v1/groups/legal").await.expect(403);
    noor.get("/v1/groups/legal").await.expect(404);
    assert_eq!(
        noor.get("/v1/groups").await["groups"],
        json!([{ "name": "oncall", "members": [noor.email] }])
    );

    let with_a_stranger = json!({ "members": [noor.email, "nobody@example.org"] });
    let refused = admin
        .put("/v1/groups/legal", with_a_stranger)
        .await
        .refuses("members[1]");
    assert!(refused.text.contains("nobody@example.org"));
    assert_eq!(
        admin.get("/v1/groups/legal").await["members"],
        json!([kim.email])
    );
    admin
        .post("/v1/groups", json!({ "name": ".." }))
        .await
        .refuses("name");

    admin.delete("/v1/groups/legal").await.expect(204);
    admin.get("/v1/groups/legal").await.expect(404);
    let activity = app.browser(admin).await.open("/activity").await;
    activity
        .assert_shows("made the group legal")
        .assert_shows("deleted the group legal");
    activity.assert_lacks("changed the group legal");
}

#[tokio::test]
async fn only_an_admin_touches_an_entry_with_an_approval() {
    let Team { agent, olga, .. } = &Team::new().await;
    let (path, guarded) = (agent.path("/rules"), large_refunds(two_from_finance()));
    let mut narrowed = guarded.clone();
    narrowed["when"][0]["value"] = 99_999_999.into();
    for escalate in [
        json!([]),
        json!([narrowed]),
        json!([guarded, large_refunds(json!({}))]),
    ] {
        olga.put(&path, json!({ "escalate": escalate }))
            .await
            .expect(403);
    }
    let mut own = olga.get(&path).await.json;
    assert_eq!(own["escalate"][0]["approval"], two_from_finance());
    own["deny"] = json!([{ "type": "tool", "matcher": "exact", "pattern": "wipe" }]);
    olga.put(&path, own).await.expect(200);
}

#[tokio::test]
async fn an_approval_that_cannot_work_is_named_when_it_is_saved() {
    let Team { app, agent, .. } = &Team::new().await;
    let save = async |approval| app.owner.put(&agent.path("/rules"), rules(approval)).await;
    let unknown = save(json!({ "by": ["group:finanse"] }))
        .await
        .refuses("escalate[0].approval.by");
    assert!(unknown.text.contains("finanse"));
    let after = json!({ "after": { "seconds": 1, "add": ["night"] } });
    save(after).await.refuses("escalate[0].approval.after.add");
    save(json!({ "quorum": 0 }))
        .await
        .refuses("escalate[0].approval.quorum");
    let allowing = json!({ "allow": [large_refunds(json!({}))] });
    app.owner
        .put(&agent.path("/rules"), allowing)
        .await
        .refuses("allow[0].approval");

    let too_many = save(json!({ "by": [" Finance"], "quorum": 3, "not_owner": true }))
        .await
        .expect(200);
    assert_eq!(
        too_many["escalate"][0]["approval"]["by"],
        json!(["group:finance"])
    );
    let warning = too_many.string("/warnings/0/message");
    assert!(
        warning.contains(", but 2 can vote for billing-bot"),
        "{warning}"
    );
    let enough = save(json!({ "by": ["finance"], "quorum": 3 }))
        .await
        .expect(200);
    assert!(enough["warnings"][0].is_null(), "{}", enough.text);

    // The rules can still be saved once their group has gone.
    app.owner.delete("/v1/groups/finance").await.expect(204);
    let orphaned = save(json!({ "by": ["finance"], "quorum": 3 }))
        .await
        .expect(200);
    assert!(
        orphaned
            .string("/warnings/0/message")
            .contains("Nobody in the group “finance”")
    );
}
